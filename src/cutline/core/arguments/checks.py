"""Checks on the numbers that users pass as options."""

import math
from numbers import Integral, Real
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote

LONGEST_NAME = 100


def _refusal(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"{option(name)} is {quote(value)}. It must be {wanted}.")


def _number(value: Any) -> float:
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan


def share(name: str, value: object, *, ends: bool = True) -> float:
    """Return a number from 0 to 1; strictly between them unless `ends` is set."""
    number = _number(value)
    if 0 < number < 1 or (ends and number in (0, 1)):
        return number
    wanted = "from 0 to 1" if ends else "above 0 and below 1"
    hint = f": for {number:g}%, write {number / 100:g}" if 1 < number < 100 else ""
    raise _refusal(name, value, f"a number {wanted}{hint}")


def amount(name: str, value: object, *, zero: bool = True) -> float:
    """Return a finite number that is not negative; above zero unless `zero` is set."""
    number = _number(value)
    if 0 < number < math.inf or (zero and number == 0):
        return number
    raise _refusal(name, value, "a number, 0 or more" if zero else "a number above 0")


def whole(name: str, value: object) -> int:
    """Return a whole number that is not negative."""
    number = _number(value)
    if isinstance(value, Integral) and number >= 0:
        return int(value)
    if number >= 0 and number.is_integer():
        return int(number)
    raise _refusal(name, value, "a whole number, 0 or more")


def threshold(value: object) -> float:
    """Return a threshold: any number, or infinity to flag nothing."""
    if math.isnan(number := _number(value)):
        raise _refusal("threshold", value, "a number")
    return number + 0.0


def model_name(value: object) -> None:
    """Refuse a model's name that is given, and is not one short line of text."""
    if value is None:
        return
    is_text = isinstance(value, str) and value.strip() and value.isprintable()
    if not is_text or len(str(value)) > LONGEST_NAME:
        raise InputError(
            f"{option('model')} is the model's name, and must be one line of text, of 1 to "
            f"{LONGEST_NAME} characters. Write it as in {option('model', 'gbm-2026-03')}."
        )


def choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is none of the choices."""
    if value not in choices:
        raise _refusal(name, value, listing(map(quote, choices), "or"))
