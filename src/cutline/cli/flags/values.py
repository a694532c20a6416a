"""Reading the text of flags into the values that the Python functions take."""

from decimal import Decimal
from typing import Any

import typer

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, quote
from cutline.rules import weekdays


def parse_share(text: str) -> float:
    """Read 0.8, or 80%."""
    try:
        return float(Decimal(text[:-1]) / 100 if text.endswith("%") else text)
    except (ValueError, ArithmeticError):
        raise typer.BadParameter(f"{quote(text)} is no share. Write 0.8 or 80%.") from None


def number_or_column(text: str) -> float | str:
    """Read a number, and leave any other text as it is."""
    try:
        return float(text)
    except ValueError:
        return text


def scores(given: list[str] | None) -> Any:
    """Read one column, or CLASS=COL for each class."""
    given = list(dict.fromkeys(given or ()))
    if len(given) < 2:
        return given[0] if given else None
    pairs = [text.partition("=") for text in given]
    by_class = {label.strip(): column for label, equals, column in pairs if equals}
    if len(by_class) < len(given):
        raise InputError("Give --score once, or as CLASS=COL once for each class.")
    return by_class


def fields(given: list[str] | None) -> Any:
    """Read clinic, or clinic,budget."""
    return [name.strip() for text in given or () for name in text.split(",")]


def shares(given: list[str] | None) -> Any:
    """Read 0.05, or decline=5% once for each action."""
    parts = [part.rpartition("=") for text in given or () for part in text.split(",")]
    found = {action.strip(): parse_share(share) for action, _, share in parts}
    if len(found) < len(parts) or ("" in found and len(found) > 1):
        raise InputError(
            f"Give one share, or ACTION=SHARE once for each, not {listing(given or ())}."
        )
    return found.get("", found or None)


def capacity(text: str | list[str] | None) -> Any:
    """Read 30, 30,30,30,30,30,10,0, mon-fri=30,sat-sun=0, review=200, or review:mon-fri=40,..."""
    if not text:
        return None
    if not isinstance(text, str):  # Of several plain capacities the last counts, as for any flag.
        text = ",".join(text) if all("=" in each for each in text) else text[-1]
    parts = [part.rpartition("=") for part in text.split(",")]
    sizes = [number_or_column(size) for _, _, size in parts]
    if not any(days for days, _, _ in parts):
        return sizes[0] if len(sizes) == 1 else sizes
    found: dict[str, Any] = {}
    action = ""
    for (name, _, _), size in zip(parts, sizes, strict=True):
        before, _, days = name.rpartition(":")
        action = (before or action) if weekdays.are_days(days) else ""
        own = found.setdefault(action, {}) if action else found
        if not isinstance(own, dict) or (days if action else name) in own:
            raise InputError(f"--capacity {text} names a day or an action twice. Name each once.")
        own[days if action else name] = size
    return found
