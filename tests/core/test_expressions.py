import re
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import names_in_cost

import cutline
from cutline import Costs, InputError
from cutline.core.money.expressions import CostExpression, Term, parse

ROWS = {
    "y": [1, 0],
    "s": [0.2, 0.9],
    "amount": [100.0, 7.0],
    "fee": [3.0, 1.0],
    "net-loss": [11.0, 0.0],
    "loss amount": [50.0, 0.0],
    "amount + fee": [1.0, 0.0],
    "fee*2": [17.0, 0.0],
    "2024": [9.0, 0.0],
}
MISSES = {
    "amount*0.8 + 20": 100,
    "20+0.8*amount": 100,
    "amount\xa0*\xa00.8\xa0+\xa020": 100,
    "amount - fee*3 - 1e1": 81,
    "-amount": -100,
    "amount * -1": -100,
    "2*amount*0.25": 50,
    "loss amount*2 + fee": 103,
    "net-loss*2 - fee": 19,
    "amount + fee": 1,
    "amount+fee": 103,
    "fee*2": 17,
    "2024": 9,
    "amount + 2024": 2124,
    "1 + 2": 3,
}


@pytest.mark.parametrize("form", ["dictionary", "frame", "lazy", "csv", "parquet", "xlsx"])
def test_a_cost_is_a_sum_and_a_column_of_that_very_name_wins(form, tmp_path):
    frame, path = pl.DataFrame(ROWS), tmp_path / f"rows.{form}"
    data = {"dictionary": ROWS, "frame": frame, "lazy": frame.lazy()}.get(form, path)
    if data is path:
        getattr(frame, "write_excel" if form == "xlsx" else f"write_{form}")(path)
    found = {
        text: cutline.evaluate("y", "s", data=data, costs=Costs(text, 0)).at(1).cost
        for text in MISSES
    }
    assert found == MISSES


def test_standard_input_is_read_once(cli):
    flags = "--label y --score s --fn-cost a*2+1 --fp-cost 99"
    assert "That costs 9," in cli("evaluate -", flags, stdin="y,s,a\n1,0.1,4\n0,0.9,1\n").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amount*fee", "multiplies a column by"),
        ("amount +", "lacks a number"),
        ("amount**2", "lacks a number"),
        ("", "lacks a number"),
        ("amount/2", 'no column "amount/2"'),
        ("amount-2024", 'no column "amount-2024".*with spaces'),
        ("amout*2", 'Did you mean "amount"'),
        ("__import__('os').getcwd()", "no column"),
        ("amount*1e999", "not finite"),
        ("amount*1e29", "past the limit"),
        ("amount + 1e31", "past the limit"),
        ("fee+" * 300, "longer than"),
    ],
)
def test_a_cost_that_cannot_be_read_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        cutline.evaluate("y", "s", data=ROWS, costs=Costs(text, 1))


NUMBERS = st.floats(-1e20, 1e20)


@given(NUMBERS, st.lists(st.builds(Term, st.sampled_from(["a", "b c"]), NUMBERS), max_size=3))
def test_a_cost_reads_back_as_it_is_written(constant, terms):
    cost = CostExpression(constant, tuple(terms))
    assert parse(str(cost)) == cost


@given(st.text("ab+-*. 019e", max_size=12))
def test_any_text_is_read_or_refused(text):
    if ".." in text:  # It holds a range, or is refused.
        with suppress(InputError):
            parse(text)
        return
    is_column = {"a", "a-b"}.__contains__
    # Where it stands alone, "a-b" is one name.
    names = names_in_cost(re.sub(r"(^|[-+*])( *)a-b(?= *([-+*]|$))", r"\1\2a_b", text))
    if names is None:
        with pytest.raises(InputError, match="The cost"):
            parse(text, is_column)
        return
    cost = parse(text, is_column)
    assert [term.column for term in cost.terms] == [name.replace("_", "-") for name in names]
    columns = {term.column: np.ones(1) for term in cost.terms}
    assert cost.evaluate(columns) == pytest.approx(cost.constant + sum(t.times for t in cost.terms))
