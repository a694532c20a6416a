"""Ignoring the settings that do not apply, where a typed flag would win or be refused.

Names here are those of the commands' parameters. One that a command lacks is simply not in force,
so a command that gains a flag needs no change here.
"""

import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.cli import flags
from cutline.cli.policy_settings import COST_FLAGS, DELAY_FLAGS, settled_by
from cutline.core.money.costs import TWO_ACTIONS
from cutline.fitting.goal import LIMITS
from cutline.policy.record import PolicyRecord
from cutline.results.policy import Policy, record_of
from cutline.rules.weekdays import are_days
from cutline.sources.fields import ReadOptions

_ANY_RULE = ("compare", "backtest")


@dataclass(frozen=True)
class NoEffect:
    """Settings that have no effect `beside` any of some flags, or `without` any of others."""

    settings: tuple[str, ...]
    beside: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    #: The commands in which the settings have no effect. Empty means every command.
    commands: tuple[str, ...] = ()


#: Only settings that would have no effect are here. One that clashes with another and would change
#: the answer, such as a limit, is refused as a typed flag is.
_NO_EFFECT = (
    NoEffect(("note", "review_by"), without=("save",)),
    NoEffect(("every_score",), without=("report",)),
    NoEffect(("step", "dialect"), without=("table",)),
    NoEffect(("table",), without=("dialect",), commands=("export",)),
    NoEffect(("reference",), without=("by",)),
    NoEffect(("as_of",), without=DELAY_FLAGS),
    NoEffect(
        ("key",), without=("holdout", "audit", "propensity", "policy", "outcomes", "key_column")
    ),
    NoEffect(("drop_unmatched",), without=("outcomes",)),
    NoEffect(COST_FLAGS, beside=("actions",)),
    NoEffect(
        ("action_capacity", "max_rate", "no_calibrate"), without=("actions",), commands=_ANY_RULE
    ),
    NoEffect(("min_precision", "min_recall"), without=("by",), commands=("queue",)),
    NoEffect(
        ("by", "volume"),
        without=(*COST_FLAGS, *LIMITS, "threshold", "top_k"),
        commands=("evaluate",),
    ),
    NoEffect(("volume",), without=(*COST_FLAGS, "maximize", "actions"), commands=("compare",)),
    NoEffect(("volume",), beside=("capacity",)),
    NoEffect(("per", "entity", "skip_caught", "tie_break"), without=("capacity",)),
    NoEffect(("timezone",), without=("time",)),
    NoEffect(("timezone",), without=("capacity",), commands=("compare",)),
    NoEffect(("time", "timezone"), beside=("alert_ceiling",)),
)


def without_unused_settings(context: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a command's arguments, with the default for each setting that does not apply."""
    options = {each.name: each for each in context.command.params}
    given = dict(given)
    settings = {n for n in given if context.get_parameter_source(n).name == "DEFAULT_MAP"}

    def reset(name: str) -> None:
        settings.remove(name)
        given[name] = options[name].default

    record = None
    if settings and "policy" in given:
        record = _policy(
            context, given, is_live=given.get("live", False) and "live" not in settings
        )
        for name in settings & settled_by(record, given, settings):
            reset(name)
    facts = {"key_column": "file"} if "key" in settings and _has_key_column(given) else {}
    command = context.info_name
    while unused := _first_without_effect(command, facts | _in_force(given, record), settings):
        reset(unused)
    return given


def _has_key_column(given: Mapping[str, Any]) -> bool:
    """Whether the command's file has keys to be held to. A pipe cannot be looked into."""
    from cutline.sources.files.table import TableFiles

    file = str(given.get("file") or "-")
    if file == "-" or Path(file).is_fifo() or given.get("spark") or "policy" in given:
        return False
    return TableFiles(file, [given["key"]], ReadOptions.among(given)).has_column(given["key"])


def _policy(context: Any, given: dict[str, Any], *, is_live: bool) -> PolicyRecord:
    """Return the policy as the command will run it."""
    policy = Policy.load(given["policy"])
    if not given["policy"].expanduser().is_file():  # A pipe cannot be read again.
        given["policy"] = Path(context.with_resource(tempfile.TemporaryDirectory()), "policy.json")
        policy.save(given["policy"])
    return record_of(policy.live() if is_live else policy)


def _first_without_effect(
    command: str, in_force: Mapping[str, str], settings: Collection[str]
) -> str | None:
    """Return a setting that has no effect beside all that is in force."""
    for row in _NO_EFFECT:
        is_beside = not row.beside or in_force.keys() & row.beside
        if (
            command in (row.commands or (command,))
            and is_beside
            and not in_force.keys() & row.without
        ):
            for fact in row.settings:
                if in_force.get(fact) in settings:
                    return in_force[fact]
    return None


def _in_force(given: Mapping[str, Any], record: PolicyRecord | None) -> dict[str, str]:
    """Return the flags that have a value and the facts that hold, each with the name it is from."""
    found = {
        name: name for name, value in given.items() if value is not None and value is not False
    }
    if "capacity" in found:
        # Only a capacity by action has a name that is no weekday's.
        capacity = flags.capacity(given["capacity"])
        by_action = isinstance(capacity, dict) and not all(map(are_days, capacity))
        if by_action:
            found["action_capacity"] = "capacity"
        elif record and record.rule.capacity is None and record.rule.needs.actions == TWO_ACTIONS:
            found["alert_ceiling"] = "capacity"
    if record is None:
        return found
    own = [*record.columns, *record.rule.needs.roles]
    if record.rule.capacity is not None:
        own.append("capacity")
    if record.label_delay_days is not None:
        own.append("label_delay")
    return dict.fromkeys(own, "policy") | found
