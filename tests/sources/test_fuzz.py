"""cutline's own parsers, on damaged text: each gives an answer or an `InputError`.

CUTLINE_EXAMPLES scales the runs, which are seeded.
"""

import json
import math
import os
import random
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cells import parse_column
from oracles import draw

import cutline
from cutline import InputError
from cutline.cli import flags
from cutline.core.expressions import parse
from cutline.sources.files import ReadOptions, open_table

RUNS = int(os.environ.get("CUTLINE_EXAMPLES", 60))
NOISE = [
    *"0123456789 .,;:+-*/=%$€()[]{}'\"\\\t\n\0eETZé\u0661\uff11\ufeff",
    "",
    "",
    "9" * 20,
    "nan",
]


def mutants(seeds, runs, seed=0):
    chance = random.Random(seed)
    for _ in range(runs):
        text = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(NOISE) + text[at + chance.choice([0, 1, 1, 4]) :]
        yield text


def test_numbers_keep_their_digits():
    seeds = ["0.125", "$1,200.50", "(7,5 €)", "12.5%", "1 200,5", "-1e-3", "[0.25]", "USD 3"]
    for text in mutants(seeds, 5 * RUNS):
        with suppress(InputError):
            (value,) = parse_column(pl.Series("x", [text]), "number", ReadOptions(decimal="."))
            with suppress(ValueError):
                assert value is None or value == float(text), text


def test_any_float_reads_back_with_either_mark_and_with_thousands():
    values = np.random.default_rng(0).lognormal(0, 9, 10 * RUNS).tolist()
    for marks in (",.", ".,", " ,", "'."):
        text = pl.Series("x", [f"{v:,}".translate(str.maketrans(",.", marks)) for v in values])
        assert parse_column(text, "number", ReadOptions()).to_list() == values


def test_times_agree_with_python_where_both_read_them():
    seeds = ["2024-03-25T14:30:00.5+09:00", "2024-03-25 14:30", "25/03/2024", "3/25/24 2:30 PM"]
    seeds += ["25MAR2024:14:30:00", "March 25th, 2024", "45376.5", "1711377000", "20240325"]
    for text in mutants(seeds, 3 * RUNS):
        with suppress(InputError):
            (time,) = parse_column(pl.Series("x", [text]), "time", ReadOptions(date_order="dmy"))
            with suppress(ValueError):
                wall = datetime.fromisoformat(text).replace(tzinfo=None)
                is_iso = text[4] == "-" and text[10:11] in ("", " ", "T")
                found = time["wall"] if isinstance(time, dict) else time
                assert found in (None, wall) or not is_iso, text


def test_a_damaged_header_changes_no_row(tmp_path):
    wanted = {"label": ("y", "label"), "score": ("s", "number")}
    for header in mutants(["id,y,s", '"id","y","s"', "Title\nid,y,s", "sep=,\nid,y,s"], 3 * RUNS):
        (tmp_path / "a.csv").write_text(header + "\na,1,0.5\nb,0,0.25\n", encoding="utf-8")
        with suppress(InputError):
            rows = open_table(tmp_path / "a.csv", wanted, ReadOptions()).read()
            assert rows["score"].drop_nulls().to_list() == [0.5, 0.25], header


def test_a_cost_means_what_it_means_in_python():
    columns = {"a": np.array([3.0]), "fee": np.array([7.0])}
    for text in mutants(["a*0.8 + 20", "-2*fee - a*1e3*2 + .5", "a"], 50 * RUNS):
        with suppress(InputError):
            cost = parse(text, columns.__contains__)
            if {term.column for term in cost.terms} <= set(columns):
                with suppress(SyntaxError):
                    meant = eval(text.strip(), {"a": 3.0, "fee": 7.0})
                    assert cost.evaluate(columns) == pytest.approx(meant), text


def test_a_capacity_gives_a_queue_or_a_refusal():
    labels, scores = draw(0, 60, 0.3)
    days = np.datetime64("2024-03-04") + np.arange(60) % 7
    for text in mutants(["3", "3,3,3,3,3,1,0", "mon-fri=3,sat=1,sun=0"], 2 * RUNS):
        with suppress(InputError):
            queue = cutline.queue(labels, scores, time=days, capacity=flags.capacity(text))
            assert 0 <= queue.total.alerts <= 60, text


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    yield path


@pytest.mark.parametrize("more", [{}, {"per_segment": "g"}])
def test_a_damaged_policy_is_refused_or_can_be_used(cli, more):
    labels, scores = draw(0, 300, 0.3)
    pl.DataFrame({"y": labels, "s": scores, "g": np.arange(300) % 2}).write_csv("rows.csv")
    made = cutline.decide("y", "s", data="rows.csv", costs=cutline.Costs(5, 1), **more)
    text, chance = json.dumps(made.policy.to_dict()), random.Random(0)
    odd = [-1, 0, 1e300, -1e300, 1e-300, math.nan, None, "", "x", [], {}, True]
    for _ in range(RUNS):
        policy = holder = json.loads(text)
        *path, last = chance.choice(list(filter(None, leaves(policy))))
        for key in path:
            holder = holder[key]
        holder[last] = chance.choice(odd)
        Path("p.json").write_text(json.dumps(policy))
        with suppress(InputError):
            loaded = cutline.Policy.load("p.json")
            assert len(loaded.apply(data="rows.csv")) == 300
            cli("apply p.json rows.csv --output out.csv --json")
            json.dumps(cutline.review(loaded, data="rows.csv").to_dict(), allow_nan=False)
