"""The real traffic: so many rows in a period."""

import re
from dataclasses import dataclass
from decimal import Decimal

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import listing, option, quote

DAYS_A_YEAR = 365.25
#: The days in each period, from the shortest.
DAYS_IN = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": DAYS_A_YEAR / 12, "year": DAYS_A_YEAR}
ADJECTIVES = dict(zip(DAYS_IN, ("hourly", "daily", "weekly", "monthly", "yearly"), strict=True))
MOST_ROWS = 1e15

_ABBREVIATIONS = {"h": "hour", "hr": "hour", "d": "day", "wk": "week", "mo": "month", "yr": "year"}
_PERIODS = {
    **{per: per for per in DAYS_IN},
    **{adjective: per for per, adjective in ADJECTIVES.items()},
    **_ABBREVIATIONS,
}
_POWERS = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_VOLUME = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?:[, _][0-9]{3})+|[0-9]+)(?P<part>\.[0-9]+)?"
    rf" ?(?P<unit>{'|'.join(_POWERS)})(?: rows?)?"
    rf"(?: ?/ ?| (?:per|an?|each|every) | (?=[a-z]+ly))(?P<per>{'|'.join(_PERIODS)})"
)


@dataclass(frozen=True)
class Traffic:
    """So many rows in each `per`."""

    rows: float
    per: str

    @classmethod
    def of(cls, volume: object) -> "Traffic":
        """Read the argument `volume`.

        >>> str(Traffic.of("1.2M per year")), str(Traffic.of("200,000 a month"))
        ('1200000/year', '200000/month')
        """
        found = _VOLUME.fullmatch(" ".join(str(volume).lower().split()))
        if found is None:
            raise _refusal(volume, "is not a number of rows in a period")
        whole, part = re.sub("[, _]", "", found["whole"]), found["part"] or ""
        if len(part) == len(".000") and len(whole) <= 3 and int(whole) and not found["unit"]:
            raise _refusal(volume, "has a point that may mark thousands or a fraction")
        rows = float(Decimal(f"{whole}{part}e{_POWERS[found['unit']]}"))
        if not 0 < rows <= MOST_ROWS:
            raise _refusal(volume, f"must be above 0 and at most {MOST_ROWS:g} rows")
        return cls(rows, _PERIODS[found["per"]])

    def rows_in(self, per: str) -> float:
        """Return the rows in a period of any length."""
        return self.rows * (DAYS_IN[per] / DAYS_IN[self.per])

    def __str__(self) -> str:
        return f"{typed(self.rows)}/{self.per}"


def _refusal(volume: object, cause: str) -> InputError:
    return InputError(
        f"The volume {quote(str(volume))} {cause}. Write it as {option('volume', '200000/month')} "
        f"or {option('volume', '1.2M/year')}. The period is {listing(DAYS_IN, 'or')}."
    )
