"""The wording that messages share: options as a user types them, quotes, lists and counts."""

import json
from collections.abc import Iterable
from contextvars import ContextVar

#: Set by the command line, so that a message offers `--positive fraud`, not `positive="fraud"`.
speaks_flags: ContextVar[bool] = ContextVar("speaks_flags", default=False)

_FLAGS = {"weights": "weight", "counts": "count", "thresholds": "threshold"}
_MOST_LISTED = 30
_LONGEST_QUOTE = 60


def option(name: str, value: object = None) -> str:
    """Spell an option, with a value if one is given, as this user would type it.

    >>> option("positive", "fraud"), option("drop_missing", True), option("min_recall")
    ('positive="fraud"', 'drop_missing=True', 'min_recall')
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not speaks_flags.get():
        return name if value is None else f"{name}={quote(value)}"
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    if value is False:
        return flag.replace("--", "--no-")
    text = str(value)
    return f"{flag} {text if text.replace('-', '').replace('.', '').isalnum() else quote(text)}"


def quote(value: object) -> str:
    """Show a user's value in a message: text in quotes, shortened, with no control characters."""
    if not isinstance(value, str):
        return str(value)
    short = value if len(value) <= _LONGEST_QUOTE else value[: _LONGEST_QUOTE - 3] + "..."
    return json.dumps(short, ensure_ascii=False)


def listing(items: Iterable[str], last: str = "and") -> str:
    """Join items as a sentence would, naming only the first few of a long list.

    >>> listing(["a", "b", "c"])
    'a, b and c'
    """
    words = list(items)
    if len(words) > _MOST_LISTED:
        words = [*words[:_MOST_LISTED], f"{len(words) - _MOST_LISTED:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """Put a number before its noun.

    >>> counted(1, "row"), counted(1500, "row")
    ('1 row', '1,500 rows')
    """
    digits = f"{number:,.2f}".rstrip("0").rstrip(".")
    return f"{digits} {noun if digits == '1' else plural or noun + 's'}"


def uncapitalised(text: str) -> str:
    """Start text with a small letter, leaving the rest as it is."""
    return text[:1].lower() + text[1:]


def capitalised(text: str) -> str:
    """Start text with a capital, leaving the rest as it is."""
    return text[:1].upper() + text[1:]


def missing_extra(extra: str) -> str:
    """Say how to install an optional part of cutline."""
    return f'This needs the {extra} extra. Install it with: pip install "cutline[{extra}]"'
