"""Reading a table's figures back from its text, so that a cell holds only what the page shows."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from cutline.core.messages.numbers import Money
from cutline.present.document import Table

#: How a period or a day is written, for `strptime` and for Excel.
_DATES = {
    "%Y-%m-%d": "yyyy-mm-dd",
    "%Y-%m-%d %H:%M": "yyyy-mm-dd hh:mm",
    "%Y-%m": "yyyy-mm",
}
#: Excel has no earlier dates.
_FIRST_YEAR = 1900
_RANGE = re.compile(r"(?:(?P<value>.+) \()?(?P<low>.+) to (?P<high>.+?)(?(value)\))")


class Cell(NamedTuple):
    """A value, and the number format with which Excel shows it as the page does."""

    value: str | float | datetime.datetime
    number_format: str = ""


class Column(NamedTuple):
    """A heading and its cells, with the text that each of them shows."""

    heading: str
    cells: Sequence[Cell]
    texts: Sequence[str]


def columns_of(table: Table, money: Money) -> Iterator[Column]:
    """Give a table's columns, with each end of an interval in a column of its own."""
    for at, (heading, *texts) in enumerate(zip(table.header, *table.rows, strict=True)):
        if at in table.names:
            yield Column(heading, list(map(Cell, texts)), texts)
            continue
        parts = [_value_and_ends(text, money) for text in texts]
        split = {heading: texts}
        if any(low for _, low, _ in parts):
            values, lows, highs = map(list, zip(*parts, strict=True))
            split = {heading: values} if any(values) else {}
            split |= {f"{heading}, low": lows, f"{heading}, high": highs}
        for name, own in split.items():
            yield Column(name, [read(text, money) for text in own], own)


def read(text: str, money: Money) -> Cell:
    """Return the number or the date that some text shows, or else the text.

    Words beside a figure go into its format.

    >>> read("about $1,250", Money("$"))
    Cell(value=1250.0, number_format='"about $"#,##0;"about -$"#,##0')
    >>> read("5.5%", Money()), read("none", Money()).value
    (Cell(value=0.055, number_format='0.0%'), 'none')
    """
    return _number(text, money) or _date(text) or Cell(text)


def _value_and_ends(text: str, money: Money) -> tuple[str, str, str]:
    found = _RANGE.fullmatch(text)
    if found and _number(found["low"], money) and _number(found["high"], money):
        return found["value"] or "", found["low"], found["high"]
    return text, "", ""


def _number(text: str, money: Money) -> Cell | None:
    prefix, suffix = map(re.escape, money.affixes)
    found = re.fullmatch(
        rf"(?P<words>(?:about|over|under|[TF][PN]) )?(?P<sign>[-+]?)(?P<currency>{prefix})?"
        r"(?P<whole>[0-9][0-9,]*)(?P<decimals>\.[0-9]+)?(?P<power>e[-+][0-9]+)?(?P<percent>%)?"
        rf"(?P<after>(?:{suffix})?(?: \*| or \w+| \([a-z ]+\))?)",
        text,
    )
    if not found:
        return None
    words, sign, currency, whole, decimals, power, percent, after = found.groups("")
    value = Decimal(sign + whole.replace(",", "") + decimals + power) / (100 if percent else 1)
    digits = "#,##0" if "," in whole else "0"
    digits += re.sub(r"\d", "0", decimals) + ("E+00" if power else "") + percent + _literal(after)
    shown = _literal(words + sign.strip("-") + currency) + digits
    if words or currency or sign == "+":  # Excel would put a minus before all of these.
        shown += f";{_literal(f'{words}-{currency}')}{digits}"
    return Cell(float(value), shown)


def _date(text: str) -> Cell | None:
    styles = _DATES
    if quarter := re.fullmatch(r"(\d{4})( Q([1-4]))", text):
        text, styles = f"{quarter[1]}-{3 * int(quarter[3]) - 2}", {"%Y-%m": f'yyyy"{quarter[2]}"'}
    for style, shown in styles.items():
        with suppress(ValueError):
            day = datetime.datetime.strptime(text, style)
            return Cell(day, shown) if day.year >= _FIRST_YEAR else None
    return None


def _literal(text: str) -> str:
    """Quote text for a number format, in which a quote can only stand outside the others."""
    return '\\"'.join(f'"{part}"' if part else "" for part in text.split('"'))
