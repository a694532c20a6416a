"""A cell holds the figure that the page shows, in a format that shows it in the same way."""

from datetime import datetime

import pytest

from cutline.core.messages.numbers import Money
from cutline.present.document import Table
from cutline.present.formats.cells import columns_of, read


@pytest.mark.parametrize(
    ("currency", "text", "value", "number_format"),
    [
        (None, "1,577", 1577, "#,##0"),
        (None, "-0.0018", -0.0018, "0.0000"),
        (None, "3.405e-27", 3.405e-27, "0.000E+00"),
        (None, "over 99%", 0.99, '"over "0%;"over -"0%'),
        (None, "+4.4", 4.4, '"+"0.0;"-"0.0'),
        (None, "10 (now)", 10, '0" (now)"'),
        (None, "FP 1,621", 1621, '"FP "#,##0;"FP -"#,##0'),
        ("₩", "-₩3,522", -3522, '"₩"#,##0;"-₩"#,##0'),
        ("EUR", "1.80 EUR", 1.8, '0.00" EUR"'),
        ('"$', '"$5', 5, '\\""$"0;"-"\\""$"0'),
        (None, "2026-03-02", datetime(2026, 3, 2), "yyyy-mm-dd"),
        (None, "2026-03-02 14:00", datetime(2026, 3, 2, 14), "yyyy-mm-dd hh:mm"),
        (None, "2026-03", datetime(2026, 3, 1), "yyyy-mm"),
        (None, "2026 Q3", datetime(2026, 7, 1), 'yyyy" Q3"'),
        (None, "1850-03-02", "1850-03-02", ""),
        (None, "undefined", "undefined", ""),
    ],
)
def test_a_figure_is_read_with_its_format(currency, text, value, number_format):
    assert read(text, Money(currency)) == (value, number_format)


def test_the_ends_of_an_interval_get_columns_of_their_own():
    rows = [["1 to 2", "$5 (-$1 to $9)", "1% to over 99%"], ["007", "reference", "undefined"]]
    found = columns_of(Table(["", "cost", "range"], rows), Money("$"))
    assert {column.heading: [cell.value for cell in column.cells] for column in found} == {
        "": ["1 to 2", "007"],
        "cost": [5, "reference"],
        "cost, low": [-1, ""],
        "cost, high": [9, ""],
        "range": ["", "undefined"],
        "range, low": [0.01, ""],
        "range, high": [0.99, ""],
    }
