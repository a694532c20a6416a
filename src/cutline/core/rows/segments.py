"""Which segment a value is, however a file, a frame or a database stores it."""

import re
from functools import lru_cache

#: Past this, a double no longer tells whole numbers apart, so they are matched as text.
LARGEST_NUMBER = 2.0**53
NUMBER = r"^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?$"
BOOLEANS = {"true": 1.0, "false": 0.0}
#: What a missing number, and the start of a day, print as.
_BLANKS = ("", "nan", "NaN", "NAN")
_MIDNIGHTS = ("", *(f"{gap}00:00:00{rest}" for gap in " T" for rest in ("", ".000", ".000000")))


@lru_cache(maxsize=4096)
def identity(name: str) -> float | str:
    """Return what all the spellings of a value share: the number that it is, or else its text.

    >>> [identity(name) for name in ("True", "1.0", "1e-5", "NaN", "2024-03-05 00:00:00", "DE")]
    [1.0, 1.0, 1e-05, '', '2024-03-05', 'DE']
    """
    if re.fullmatch(NUMBER, name) and abs(float(name)) < LARGEST_NUMBER:
        return float(name) + 0.0
    if name.lower() in BOOLEANS:
        return BOOLEANS[name.lower()]
    return next((text for text in ("", name[:10]) if name in spellings(text)), name)


def spellings(text: str) -> tuple[str, ...]:
    """Return every name whose identity is this text."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return tuple(text + midnight for midnight in _MIDNIGHTS)
    return (text,) if text else _BLANKS
