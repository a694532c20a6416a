"""Numbers and sums of money as text."""

import math
from dataclasses import dataclass
from decimal import Decimal

from cutline.core.messages import numbers
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option

UNDEFINED = "undefined"
_LONGEST = 12
#: The currencies that have no cents.
_WHOLE_CURRENCIES = frozenset(
    ("₩", "KRW", "원", "WON", "¥", "JPY", "円", "YEN", "₫", "VND", "CLP", "ISK")
)


def amount(value: float | None) -> str:
    """Write a count or a sum of money: to the cent, or to three digits if it is under 1.

    >>> amount(3405.0), amount(62715.0900001), amount(1.8), amount(0.00123), amount(-0.0)
    ('3,405', '62,715.09', '1.80', '0.00123', '0')
    """
    if value is None or math.isnan(value):
        return UNDEFINED
    if abs(value) < 0.995 or abs(value) >= 1e15:
        return f"{value + 0.0:.3g}"
    # At half a cent, the order of a sum must not decide the last digit.
    return f"{round(float(value), 6):,.2f}".removesuffix(".00")


def rough(value: float) -> str:
    """Write an estimated amount, without cents that would claim too much.

    >>> rough(3521.77), rough(12.34), rough(0.5)
    ('3,522', '12.3', '0.5')
    """
    if math.isnan(value):
        return UNDEFINED
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"


def share(value: float, digits: int = 4) -> str:
    """Write a ratio, with enough digits that a small one does not read as zero.

    >>> share(28 / 82), share(0.0000123)
    ('0.3415', '0.0000123')
    """
    if math.isnan(value):
        return UNDEFINED
    if 0 < abs(value) < 10.0 ** (1 - digits):
        return typed(float(f"{value:.3g}"))
    return f"{value + 0.0:.{digits}f}"


def percent(value: float) -> str:
    """Write a share as a percentage that never rounds to 0% or 100% unless it is.

    >>> percent(0.756), percent(0.0547), percent(0.9996), percent(1)
    ('76%', '5.5%', 'over 99%', '100%')
    """
    if math.isnan(value):
        return UNDEFINED
    if 0.995 <= value < 1:
        return "over 99%"
    return f"{value:.0%}" if abs(value) >= 0.0995 else f"{typed(float(f'{100 * value:.2g}'))}%"


def excess(value: float) -> str:
    """Write by what share one figure exceeds another, which may well be 100% or more.

    >>> excess(0.997), excess(0.0547), excess(12.5)
    ('100%', '5.5%', '1,250%')
    """
    return f"{value:,.0%}" if value >= 0.995 else percent(value)


def typed(value: float) -> str:
    """Write a threshold or a setting with all its digits, as a person would type it.

    >>> typed(0.07389), typed(5.0), typed(0.00001), typed(float("inf"))
    ('0.07389', '5', '0.00001', 'inf')
    """
    text = repr(float(value))
    return f"{Decimal(text).normalize():f}" if 1e-7 <= abs(value) < 1e16 or not value else text


@dataclass(frozen=True)
class Money:
    """Writes amounts with their currency: a sign goes before, and a code or a word after.

    >>> Money("$").rough(-3521.77), Money("EUR").amount(1.8), Money().rough(19.327)
    ('-$3,522', '1.80 EUR', '19.30')
    """

    currency: str | None = None

    def __post_init__(self) -> None:
        text = self.currency
        if text is not None and not (
            isinstance(text, str)
            and text.strip() == text
            and 0 < len(text) <= _LONGEST
            and text.isprintable()
            and not text[-1].isdigit()
        ):
            raise InputError(
                f"{option('currency')} must be a sign or a code of at most {_LONGEST} characters, "
                "such as $ or EUR."
            )

    def amount(self, value: float | None) -> str:
        """Write a sum that was counted."""
        if value is not None and abs(value) >= self.whole_from:
            value = round(round(value, 6), 0)
        return self._labelled(numbers.amount(value), value)

    def rough(self, value: float) -> str:
        """Write a sum that was estimated."""
        is_small = abs(value) < 100
        return (
            self.amount(float(f"{value:.3g}"))
            if is_small
            else self._labelled(numbers.rough(value), value)
        )

    @property
    def whole_from(self) -> float:
        """The least sum that is written with no decimals. A smaller one is a price or a mean."""
        return 10 if (self.currency or "").upper() in _WHOLE_CURRENCIES else math.inf

    @property
    def affixes(self) -> tuple[str, str]:
        """What stands before a figure, and after it."""
        before, _, after = self._labelled("\0", 0).partition("\0")
        return before, after

    def _labelled(self, figure: str, value: float | None) -> str:
        if self.currency is None or value is None or math.isnan(value):
            return figure
        if self.currency[-1].isalpha():
            return f"{figure} {self.currency}"
        sign = "-" if figure.startswith("-") else ""
        return f"{sign}{self.currency}{figure.removeprefix('-')}"


#: Writes amounts with no currency.
PLAIN = Money()
