"""Matching users' names, and shortening them so that they stay distinct."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable

_CUT = "…"
#: An ending shorter than this, such as a number, keeps the word before it.
_TELLING = 3
_LAST_WORD = re.compile(r"[^\W_]{0,8}\Z")


def apart(names: Iterable[str], width: int) -> dict[str, str]:
    """Return each name in `width` columns or fewer. A long one is cut where others are like it.

    >>> stem = "fraud_probability_model_2026_q3_"
    >>> list(apart([stem + "champion", stem + "challenger", "old"], 24).values())
    ['fraud_pr…champion', 'fraud_pr…challenger', 'old']
    """
    distinct = list(dict.fromkeys(names))
    short = {name: _head(name, width) for name in distinct}
    groups: dict[str, list[str]] = {}
    for name in distinct:
        groups.setdefault(_head(name, width * 2 // 3), []).append(name)
    for group in groups.values():
        shared = _LAST_WORD.sub("", os.path.commonprefix(group))  # noqa: RUF071 (these are no paths)
        if max(map(len, group)) - len(shared) < _TELLING:
            shared = _LAST_WORD.sub("", shared[:-1])
        for name in group:
            if len(group) > 1 and short[name] != name:
                start = _head(shared, width // 3 + 1)
                short[name] = _head(
                    start + _ends(name[len(shared) :], width - columns(start)), width
                )
    uses = Counter(short.values())
    for number, name in enumerate(distinct, 1):
        if uses[short[name]] > 1 and short[name] != name:
            mark = f" #{number}"
            short[name] = _head(short[name], width - len(mark)) + mark
    return short


def columns(text: str) -> int:
    """Return the width of text, in which a Hangul or Chinese letter counts as two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _head(text: str, width: int) -> str:
    if columns(text[: width + 1]) <= width:
        return text
    kept = text[:width]
    while kept and columns(kept) >= width:
        kept = kept[:-1]
    return kept + _CUT


def _ends(text: str, width: int) -> str:
    """Shorten text by cutting out its middle, since similar names often differ at the end."""
    if columns(text) <= width:
        return text
    tail = _head(text[::-1], width // 3 + 1).removesuffix(_CUT)[::-1]
    return _head(text, width - columns(tail)) + tail


def unused(name: str, taken: Container[str]) -> str:
    """Return a name for something of cutline's own that is none of the user's."""
    while name in taken:
        name += "_"
    return name


def folded(name: str | None) -> str:
    """Return a name without its case, stray spaces and Unicode normal form."""
    return " ".join(unicodedata.normalize("NFKC", name or "").casefold().split())
