"""The arguments that ask for a rule: checked together, and turned into a goal and rows."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from typing import Any, get_args

from cutline.api.label_inputs import LabelInputs, inputs_among
from cutline.api.rows import LabelledRows, load_labelled
from cutline.assessment.samples import REASONS
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import Places, Share
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import TWO_CLASSES, Costs, how_to_give_costs, missing_costs
from cutline.core.rows.times import Per
from cutline.core.rows.traffic import Traffic
from cutline.fitting.goal import LIMITS, Goal, Maximize, checked_limits
from cutline.rules.rankings import RANKINGS, RankBy
from cutline.sources.actions import GivenCosts, by_action, negative_first, score_roles

_THRESHOLD_GOALS = (*LIMITS, "maximize", "confidence", "per_segment")
_ACTION_GOALS = ("min_recall", "per_segment")
#: For some arguments, the others that have no meaning beside each.
_NOT_WITH = {
    "actions": (
        *(n for n in _THRESHOLD_GOALS if n not in _ACTION_GOALS),
        "costs",
        "entity",
        "skip_caught",
    ),
    "threshold": ("per_segment",),
    "entity": ("holdout", "audit"),
}


@dataclass(frozen=True, eq=False)
class Request:
    """What a user asked of `decide`, `queue`, `triage`, `compare` or `backtest`."""

    labels: Any
    scores: Any
    inputs: LabelInputs
    _: KW_ONLY
    #: The floors and ceilings, by their names in `LIMITS`.
    limits: Mapping[str, float | None] = field(default_factory=dict)
    costs: Costs | None = None
    actions: GivenCosts | None = None
    max_rate: Mapping[str, float] | None = None
    maximize: Maximize | None = None
    confidence: float | None = None
    exact: bool = False
    rank_by: RankBy | None = None
    calibrate: bool = True
    threshold: float | None = None
    per_segment: Any = None
    capacity: Places | Mapping[str, Places] | None = None
    time: Any = None
    per: Per | None = None
    timezone: str | None = None
    entity: Any = None
    skip_caught: bool = False
    holdout: Share | None = None
    audit: Share | None = None
    key: Any = None
    labels_complete: bool = False
    model: str | None = None
    volume: str | None = None
    #: The columns of any roles that do not bear on the rule.
    others: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **replaced: Any) -> "Request":
        """Make a request from a public function's `locals()`, with some values replaced.

        An argument goes to the field of its name, or into `inputs` or `limits`. The function
        itself must use any other.
        """
        given = {
            **arguments,
            "inputs": inputs_among(arguments),
            "limits": {name: arguments.get(name) for name in LIMITS},
            **replaced,
        }
        return cls(**{each.name: given[each.name] for each in fields(cls) if each.name in given})

    def __post_init__(self) -> None:
        checks.model_name(self.model)
        checks.choice("per", self.per or "day", get_args(Per))
        checks.choice("rank_by", self.rank_by or "score", tuple(RANKINGS))
        for name, others in _NOT_WITH.items():
            if self.has(name):
                self.refuse(others, "with", name)
        if self.actions is None:
            self.refuse(["max_rate"], "without", "actions")
            self.refuse(_THRESHOLD_GOALS if self.has("capacity") else (), "with", "capacity")
        if self.key is None:
            for name in filter(self.has, REASONS):
                raise InputError(
                    f"{option(name)} draws rows by a hash of their ids, so that every system draws "
                    f"the same. Name the column of those with {option('key')}."
                )
        if self.actions is None and not self.calibrate:
            raise InputError(
                f"{option('calibrate', False)} cannot be used without {option('actions')}."
            )
        if self.actions is None and self.capacity is None:
            self.refuse(("per", "entity", "skip_caught"), "without", "capacity")
        if self.volume is not None:
            self._check_volume()

    def _check_volume(self) -> None:
        Traffic.of(self.volume)
        if self.has("capacity"):
            ceiling = option("max_alert_rate" if self.actions is None else "max_rate")
            raise InputError(
                f"{option('volume')} cannot be used with {option('capacity')}: at another traffic "
                "the same places go to other rows, so these figures would not scale.\n"
                f"Give the places as a share of the traffic, with {ceiling}. Or leave out "
                f"{option('volume')}, and give all the rows of some real periods, with "
                f"{option('time')}."
            )
        if not (self.sets_a_goal or self.agreed):
            raise InputError(
                f"{option('volume')} shows what a rule comes to at that traffic, and there is no "
                f"goal to choose one by. Give costs, as in {how_to_give_costs()}, or "
                f"{option('maximize')} with a limit."
            )

    def has(self, name: str) -> bool:
        """Whether an argument was given."""
        value = self.limits.get(name) if name in LIMITS else getattr(self, name)
        return value is not None and value is not False

    def refuse(self, names: Sequence[str], how: str, other: str) -> None:
        """Refuse any of `names` that was given. `how` is "with" or "without" `other`."""
        for name in filter(self.has, names):
            raise InputError(f"{option(name)} cannot be used {how} {option(other)}. Leave it out.")

    @property
    def sets_a_goal(self) -> bool:
        """Whether any argument bears on which rule is best."""
        return any(map(self.has, (*_THRESHOLD_GOALS, "costs", "actions", "exact", "capacity")))

    @property
    def agreed(self) -> bool:
        """Whether the threshold is given and not fitted. A queue never has a fitted one."""
        return self.actions is None and (self.has("threshold") or self.has("capacity"))

    @cached_property
    def goal(self) -> Goal:
        """The objective and the limits. A request to choose a threshold by neither is refused."""
        limits, maximize, confidence = checked_limits(self.limits), self.maximize, self.confidence
        if confidence is not None:
            confidence = checks.share("confidence", confidence, ends=False)
        if "min_value_recall" in limits and self.costs is None:
            raise missing_costs("The share of the money that is caught")
        if maximize is not None:
            checks.choice("maximize", maximize, get_args(Maximize))
            if not limits:
                against = "min_precision" if maximize == "recall" else "min_recall"
                raise InputError(
                    f"With no limit, the most {maximize} is had by flagging nearly everything or "
                    f"nearly nothing. Add a limit, such as {option(against, 0.5)}."
                )
        elif not (self.costs or self.actions or self.agreed):
            measure = "precision" if "min_recall" in limits else "recall"
            measure = "specificity" if "min_npv" in limits else measure
            raise InputError(
                "There is no goal to decide by. Say what a miss and a false alarm cost, or what to "
                f"make the most of under your limits:\n{how_to_give_costs()}\n"
                + option("maximize", measure)
            )
        return Goal(
            limits, maximize, confidence, bool(self.exact), by_name("max_rate", self.max_rate)
        )

    def load(self) -> LabelledRows:
        """Open the rows."""
        inputs: Any = dict(self.inputs)
        costs, roles = self.actions or by_action(self.costs), {"score": self.scores}
        classes = tuple(next(iter(self.actions.values()))) if self.actions else TWO_CLASSES
        if self.actions and classes != TWO_CLASSES:
            for name in filter(inputs.get, ("positive", "lower_is_positive", "prevalence")):
                raise InputError(f"{option(name)} is for one score and two classes. Leave it out.")
            roles = score_roles(self.scores, classes)
            costs = negative_first(self.actions, inputs.pop("negative", None))
        elif self.actions and isinstance(self.scores, Mapping):
            raise InputError(
                'The costs are for "positive" and "negative", so give one score: that of being '
                "positive. For a score by class, name the costs' columns as the classes are."
            )
        roles |= {"time": self.time, "entity": self.entity, "per_segment": self.per_segment}
        shares: dict[str, Any] = {name: getattr(self, name) for name in filter(self.has, REASONS)}
        roles = {"label": self.labels, **roles, "key": self.key, **self.others}
        rows = load_labelled(
            roles,
            costs,
            inputs,
            labels_complete=self.labels_complete,
            timezone=self.timezone,
            per=self.per or "day",
        )
        if self.volume is not None:
            rows = rows.also(options={"volume": Traffic.of(self.volume)})
        return rows.also(options=shares | ({"model": self.model} if self.has("model") else {}))


def by_name(name: str, given: Any) -> dict[str, float]:
    """Check an argument that gives a number to each of some actions, and return those numbers."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(
            f"{option(name)} must say which action it is for: decline=0.01, or in Python "
            '{"decline": 0.01}.'
        )
    return {str(action).strip(): checks.amount(name, n) for action, n in (given or {}).items()}
