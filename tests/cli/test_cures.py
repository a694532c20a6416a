"""Following an error's first suggestion gives the right answer, or it suggests no flag."""

import json
import re
import shlex

import numpy as np
import polars as pl
import pytest
from polars import col, when

RNG = np.random.default_rng(0)
SCORES = RNG.beta(0.3, 3, 20_000).round(4)
ROWS = pl.DataFrame({"y": (RNG.random(20_000) < SCORES) * 1, "s": SCORES}).with_row_index("n")
ROWS = ROWS.with_columns(t=pl.date(2024, 3, col("n") % 12 + 1), loss=1200 + col("n") % 7)
TRUE_RECALL = ROWS.filter(y=1)["s"].ge(0.2).mean()
DECIDE = "decide f.csv --label y --score s --time t --fn-cost loss --fp-cost 5 --threshold 0.2"

SOME = col("n") % 50 != 0
CURABLE = {
    "words for labels": {"y": when(col("y") == 1).then(pl.lit("bad")).otherwise(pl.lit("fine"))},
    "a few blank labels": {"y": when(SOME).then("y")},
    "a few blank scores": {"s": when(SOME).then("s")},
    "a few blank times": {"t": when(SOME).then("t")},
    "days first": {"t": col("t").dt.strftime("%d/%m/%Y")},
    "thousands": {"loss": pl.format("1,{}", col("loss") - 1000)},
}
INCURABLE = {
    "labels of checked rows": {"y": when(col("s") > 0.2).then("y")},
    "labels of passed rows": {"y": when(col("s") < 0.4).then("y")},
    "costs of positives": {"loss": when(col("y") == 1).then("loss")},
    "costs of negatives": {"loss": when(col("y") == 0).then("loss")},
    "scores of easy cases": {"s": when((col("y") == 0) | (col("s") > 0.1)).then("s")},
    "no times": {"t": pl.lit("week 3")},
}


def suggestion(cli, changes):
    ROWS.with_columns(**changes).write_csv("f.csv")
    message = " ".join(cli(DECIDE, code=2).stderr.split())
    found = re.search(r'--drop-missing|--[a-z-]+ (?:"[^"]+"|dmy|bad)', message)
    return found and shlex.split(found[0])


@pytest.mark.parametrize("fault", CURABLE)
def test_the_cure_works(cli, fault):
    answer = json.loads(cli(DECIDE, "--json", *suggestion(cli, CURABLE[fault])).stdout)
    assert answer["point"]["recall"] == pytest.approx(TRUE_RECALL, abs=0.01)


@pytest.mark.parametrize("fault", INCURABLE)
def test_no_flag_is_offered_that_would_bias_the_answer(cli, fault):
    assert suggestion(cli, INCURABLE[fault]) is None


def test_a_guarantee_is_offered_only_where_it_can_be_had(cli):
    ROWS.with_columns(w=col("n") % 3 + 1).write_csv("f.csv")
    floor = "decide f.csv --label y --score s --fn-cost 5 --fp-cost 5 --min-recall 0.7"
    assert "add --confidence 0.95" in " ".join(cli(floor).stdout.split())
    cli(floor, "--confidence 0.95")
    assert "--confidence" not in cli(floor, "--weight w").stdout


def test_a_flag_that_is_given_twice_is_noted(cli):
    ROWS.write_csv("f.csv")
    done = cli("decide f.csv --label y --score s --fn-cost 5 --fn-cost=50 --fp-cost 5 --details")
    assert '--fn-cost is given as "5" and "50"' in done.stderr
    assert "A miss costs 50" in done.stdout
