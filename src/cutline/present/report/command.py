"""The part of a command line that reads the same rows again."""

import datetime
from typing import Any

import numpy as np

from cutline.core.as_of import DAY, duration
from cutline.core.origin import Origin

_COLUMNS = {
    "label": "--label",
    "score": "--score",
    "weight": "--weight",
    "segment": "--by",
    "time": "--time",
    "label_time": "--label-time",
    "blocked": "--blocked",
}


def reading_words(origin: Origin) -> list[str]:
    """Return the file and the input flags, unquoted, with capitals for what came as values.

    >>> reading_words(Origin({"label": "is fraud", "score": None}, None, {"drop_missing": True}))
    ['FILE', '--label', 'is fraud', '--score', 'SCORE_COLUMN', '--drop-missing']
    """
    file = origin.file or "FILE"
    words = [f"./{file}" if file.startswith("-") and file != "-" else file]
    for role, flag in _COLUMNS.items():
        if role in origin.columns:
            words += [flag, _column(origin, role)]
    for name, value in origin.options.items():
        words += _option("--" + name.replace("_", "-"), value)
    return words


def _column(origin: Origin, role: str) -> str:
    """Return the name of a role's column, or a placeholder if it came as values."""
    return origin.columns.get(role) or f"{role.upper()}_COLUMN"


def has_placeholders(origin: Origin) -> bool:
    """Whether the reader must fill in a file or a column."""
    return origin.file is None or None in origin.columns.values()


def _option(flag: str, value: Any) -> list[str]:
    if flag in ("--drop-missing", "--lower-is-positive"):
        return [flag] if value else []
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return [flag, f"{duration(flag, value) / DAY:g}d"]
    values = (
        sorted(value, key=str) if isinstance(value, list | tuple | set | frozenset) else [value]
    )
    return [word for each in values for word in (flag, str(each))]
