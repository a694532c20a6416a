"""One row at a time gets what it would in a table."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from exported import ROWS, SEGMENTS, policy_of
from hypothesis import given
from hypothesis import strategies as st

from cutline import InputError
from cutline.results.policy import record_of

pytestmark = pytest.mark.filterwarnings("ignore:The policy has not seen")

ROW_BY_ROW = [
    *("threshold", "float32", "lower", "nothing", "loss", "calibrated loss", "lower loss"),
    *("segments", "lower segments", "bands", "least cost", "equal costs", "classes"),
    *("live prices", "live bands", "priced misses", "calibrated segments"),
    *("holdout", "audit by loss", "forced segments", "logged least cost"),
]


def outcome(call):
    try:
        return call()
    except InputError:
        return InputError


@pytest.mark.parametrize("name", ROW_BY_ROW)
def test_each_row_alone_gets_what_it_gets_among_the_others(name):
    policy = policy_of(name)
    for frame in (policy.test_rows().drop_nulls("wanted"), ROWS.head(60)):
        wanted = policy.apply(data=frame).tolist()
        assert [policy.apply_one(row) for row in frame.to_dicts()] == wanted
        assert [policy.log_one(row) for row in frame.head(9).to_dicts()] == policy.log(
            data=frame.head(9)
        ).to_dicts()
        listed = ({name: [value] for name, value in row.items()} for row in frame.to_dicts())
        assert [policy.apply(data=row).item() for row in listed] == wanted


VALUES = st.one_of(
    st.floats(0, 1),
    st.floats(0, 1, width=32).map(np.float32),
    st.floats(),
    st.integers(-5, 900),
    st.sampled_from([None, True, "0.5", "$1,200", "junk", 2**60, 1e31]),
)


@pytest.mark.parametrize("name", ["threshold", "loss", "lower loss", "segments", "least cost"])
@given(VALUES, VALUES, st.sampled_from([*SEGMENTS, " 7 ", 7, 7.0, "\x1c7", "*/  --", "new", ""]))
def test_any_value_is_read_or_refused_as_in_a_table(name, score, amount, segment):
    policy = policy_of(name)
    row = {record_of(policy).columns["score"]: score, "amount": amount, "region": segment}
    twice = {name: [value, value] for name, value in row.items()}
    assert outcome(lambda: policy.apply_one(row)) == outcome(lambda: policy.apply(data=twice)[0])


def test_every_way_to_give_one_row():
    plain, graded = policy_of("threshold"), policy_of("classes")
    assert plain.apply_one(plain.threshold) is True
    assert plain.apply_one(np.nextafter(plain.threshold, 0)) is False
    assert plain.apply(np.array([0.99])).tolist() == plain.apply("s", data={"s": [1]}).tolist()
    assert policy_of("segments").apply([0.2], segment=["서울"]).tolist() == [True]
    assert policy_of("segments").apply_one({"p": 0.08, "region": "*/  --"}) is True
    row = {"low": 0.1, "mid": 0.1, "high": 0.8, "amount": 99}
    assert graded.apply([[0.1, 0.1, 0.8]], data={"amount": [99]}) == [graded.apply_one(row)]
    assert graded.apply_one(row) == graded.apply(data=pl.DataFrame([row]))[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: policy_of("queue").apply_one(0.5), r"policy.live\(\)"),
        (lambda: policy_of("threshold").apply_one(float("nan")), "missing or not finite"),
        (lambda: policy_of("threshold").apply_one({"q": 1}), 'no column "p"'),
        (lambda: policy_of("threshold").apply([0.5], segment=["a"]), "does not use segment"),
        (lambda: policy_of("loss").apply_one(0.5), "varies by row"),
        (lambda: policy_of("segments").apply_one(0.5), "segment"),
        (lambda: policy_of("classes").apply_one(ROWS.row(0, named=True) | {"low": 2}), "sum to 1"),
    ],
)
def test_a_row_that_cannot_be_decided_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_neither_polars_nor_numba_is_imported(tmp_path):
    for name in ("threshold", "calibrated loss", "segments", "bands", "least cost", "classes"):
        policy_of(name).save(tmp_path / f"{name}.json")
    code = f"""
import pathlib, sys, cutline
row = {ROWS.select(pl.selectors.numeric(), region=pl.lit("7")).row(0, named=True)}
for path in pathlib.Path().glob("*.json"):
    policy = cutline.Policy.load(path)
    assert policy.apply_one(row) == policy.apply(data={{k: [v] for k, v in row.items()}})[0]
assert cutline.Policy.load("threshold.json").apply([0.99])[0]
assert not {{"polars", "numba", "sqlglot"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
