"""Recognising a policy's log in a table by the names of its columns."""

from collections.abc import Callable, Mapping
from typing import Any

from cutline.core.messages.names import folded

_LOGGED = ("observed", "propensity")


def log_columns(given: Mapping[str, Any], is_column: Callable[[str], bool]) -> dict[str, str]:
    """Return each role's column in a policy's log, or nothing if the table holds no log.

    `given` holds what the user gave for each role. Where that describes the labels in another way,
    no log is read.
    """
    role_of = {folded(name): role for role, name in given.items() if isinstance(name, str)}
    if given["blocked"] is not None:
        return {}
    if any(given[role] is not None and role not in role_of for role in _LOGGED):
        return {}
    columns = {
        name: name for name in _LOGGED if role_of.get(name, name) == name and is_column(name)
    }
    if not columns:
        return {}
    if len(columns) == 1 and not (is_column("reason") and is_column("policy")):
        return {}
    if taken := next(filter(is_column, ("action", "flagged")), None):
        columns["taken"] = taken
    return columns
