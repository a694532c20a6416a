"""The arguments that say how labels come, and the checks on them together."""

from collections.abc import Container, Mapping
from typing import Any, cast

from cutline.core.arguments.argument_types import Column, Date, Duration
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.evidence.checks.logs import weighting_cure
from cutline.sources.inputs import Inputs

#: Arguments that have no meaning together, and why.
_CLASHES = {
    ("observed", "blocked"): "each is the opposite of the other",
    ("override", "entity"): "an entity's rows could be forced both ways",
    **{
        ("prevalence", name): "it fixes the share of positives that would be estimated"
        for name in ("label_time", "blocked", "observed")
    },
}


class LabelInputs(Inputs, total=False):
    """The arguments that say how to read labelled rows."""

    label_time: Column | None
    as_of: Date | None
    label_delay: Duration | None
    blocked: Column | None
    observed: Column | None
    propensity: Column | None
    taken: Column | None
    override: Column | None


def inputs_among(arguments: Mapping[str, Any]) -> LabelInputs:
    """Pick the arguments on reading rows out of a public function's `locals()`."""
    names = LabelInputs.__annotations__
    return cast(LabelInputs, {name: arguments[name] for name in names if name in arguments})


def says_when_labels_come(inputs: LabelInputs) -> bool:
    """Whether the arguments give each label's time, or a delay for all."""
    return inputs.get("label_time") is not None or inputs.get("label_delay") is not None


def check_together(given: set[str], found: Container[str]) -> None:
    """Refuse an argument that needs another, or clashes with one.

    `given` names every column and option in force, and `found` those that cutline found itself.
    """
    for name in ("label_time", "label_delay"):
        if name in given and "time" not in given:
            raise InputError(
                f"{option(name)} needs to know when each row happened. Give {option('time')}."
            )
    if "as_of" in given and not given & {"label_time", "label_delay"}:
        raise InputError(
            f"{option('as_of')} says when the labels were read, which does not say how late they "
            f"come. Add {option('label_time')} or {option('label_delay')}."
        )
    if "propensity" in given and not given & {"blocked", "observed"}:
        raise InputError(
            "A propensity is the chance that a row's outcome would be observed. Say which were "
            f"with {option('observed')}, or which were not with {option('blocked')}.\n"
            + weighting_cure()
        )
    for (name, other), reason in _CLASHES.items():
        if {name, other} <= given:
            with_what = "a policy's log, which these rows hold" if other in found else option(other)
            cure = f"Leave out {option(name)}." if other in found else "Leave one out."
            raise InputError(f"{option(name)} cannot be used with {with_what}: {reason}. {cure}")
