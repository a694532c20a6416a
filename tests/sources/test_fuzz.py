"""cutline's own parsers, on damaged text: each reads what is still sound, and refuses the rest.

What is sound is worked out here, without the parsers. CUTLINE_EXAMPLES scales the runs, which are
seeded.
"""

import csv
import io
import json
import math
import os
import random
import re
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cells import parse_column
from oracles import draw, names_in_cost
from tables import open_table

import cutline
from cutline import InputError
from cutline.cli import flags
from cutline.core.money.expressions import parse
from cutline.sources.fields import ReadOptions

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


def or_none(read, text):
    """Return what one of Python's own parsers makes of some text, if anything."""
    try:
        return read(text)
    except ValueError:
        return None


def number_in(text):
    """Return the number that some text means, NaN if it is missing, or None if it is no number."""
    if text.strip().lower() in ("", "nan", "-nan", "+nan"):
        return math.nan
    if text[0] in "[{":
        items = re.findall(r"[^][{},;\s]+", text)
        return number_in(items[0]) if len(items) == 1 else None
    text = text.replace("\uff11", "1").strip()
    text = re.sub(r"^([(+-]?) ?(?:[$€]|USD) ?| ?(?:[$€]|USD)(\)?)$", r"\1\2", text, count=1)
    text = re.sub(r" ?%$", "e-2", re.sub(r"^\((.*)\)$", r"-\1", text))
    if re.fullmatch(r"[+-]?[1-9](\d{0,2}([,' ]\d{3})+|\d?(,\d\d)+,\d{3})(\.\d*)?", text):
        text = re.sub("[,' ]", "", text)
    return or_none(float, text) if re.fullmatch(r"[0-9.eE+-]+", text) else None


def test_numbers_keep_their_digits():
    seeds = ["0.125", "$1,200.50", "(7,5 €)", "12.5%", "1 200,5", "-1e-3", "[0.25]", "USD 3"]
    for text in [*seeds, *mutants(seeds, 5 * RUNS)]:
        column, meant = pl.Series("x", [text]), number_in(text)
        if meant is None:
            with pytest.raises(InputError, match='Column "x" holds'):
                parse_column(column, "number", ReadOptions(decimal="."))
        else:
            (value,) = parse_column(column, "number", ReadOptions(decimal="."))
            assert value == (None if math.isnan(meant) else meant), text


def test_any_float_reads_back_with_either_mark_and_with_thousands():
    values = np.random.default_rng(0).lognormal(0, 9, 10 * RUNS).tolist()
    for marks in (",.", ".,", " ,", "'."):
        text = pl.Series("x", [f"{v:,}".translate(str.maketrans(",.", marks)) for v in values])
        assert parse_column(text, "number", ReadOptions()).to_list() == values


def is_month_first(text):
    """Whether some text is a date that only has a month if that comes first."""
    clock = r"[T,: ]+\d\d?:\d\d(:\d\d)? ?(PM)? ?(Z|[+-][01]\d)?"
    layout = rf"(\d{{1,3}})[-/., ]+(\d\d)[-/., ]+(\d{{1,4}})\.?({clock})?"
    found = re.fullmatch(layout, text.replace("\uff11", "1").strip(), re.ASCII)
    if not found:
        return False
    first, second, year = found.group(1, 2, 3)
    return int(second) > 12 and not (int(first) > 12 and len(year) == 4)


def test_times_agree_with_python_and_only_the_wrong_order_is_refused():
    seeds = ["2024-03-25T14:30:00.5+09:00", "2024-03-25 14:30", "25/03/2024", "3/25/24 2:30 PM"]
    seeds += ["25MAR2024:14:30:00", "March 25th, 2024", "45376.5", "1711377000", "20240325"]
    iso = r"[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?([+-]\d\d:[0-5]\d)?)?"
    options = ReadOptions(date_order="dmy")
    for text in [*seeds, *mutants(seeds, 3 * RUNS)]:
        if is_month_first(text):
            with pytest.raises(InputError, match="cannot be read as dmy"):
                parse_column(pl.Series("x", [text]), "time", options)
            continue
        (time,) = parse_column(pl.Series("x", [text]), "time", options)
        found = time["wall"] if isinstance(time, dict) else time
        meant = or_none(datetime.fromisoformat, text)
        wall = meant and meant.replace(tzinfo=None)
        if re.fullmatch(iso, text, re.ASCII):
            assert found == wall, text
        elif wall and text[4] == "-" and text[10:11] in ("", " ", "T"):
            assert found in (None, wall), text
        if text in seeds:
            assert f"{found:%F}" == "2024-03-25", text


def has_a_header(content):
    """Whether a row names both columns, and the rows below it are as wide."""
    content = content.removeprefix("\ufeff")
    declared = re.match(r'"?sep=([^\w"\n])"?[,; \t]*\n', content)
    separator = declared[1] if declared and declared[1].isascii() else ","
    rows = [row for row in csv.reader(io.StringIO(content), delimiter=separator) if any(row)]
    names = [cell.strip().lower() for cell in rows[-3]] if len(rows) > 2 else []
    return names[1:3] == ["y", "s"] and not any(names[3:])


def test_a_damaged_header_changes_no_row(tmp_path):
    wanted = {"label": ("y", "label"), "score": ("s", "number")}
    for header in mutants(["id,y,s", '"id","y","s"', "Title\nid,y,s", "sep=,\nid,y,s"], 3 * RUNS):
        content = header + "\na,1,0.5\nb,0,0.25\n"
        (tmp_path / "a.csv").write_text(content, encoding="utf-8")
        if has_a_header(content):
            rows = open_table(tmp_path / "a.csv", wanted, ReadOptions()).read()
            assert rows["score"].drop_nulls().to_list() == [0.5, 0.25], header
        else:
            with pytest.raises(InputError):
                open_table(tmp_path / "a.csv", wanted, ReadOptions()).read()


def test_a_cost_means_what_it_means_in_python():
    columns = {"a": np.array([3.0]), "fee": np.array([7.0])}
    for text in mutants(["a*0.8 + 20", "-2*fee - a*1e3*2 + .5", "a"], 50 * RUNS):
        names = names_in_cost(text)
        if re.search(r"\d\s*-\s*\$?\d|[\d.]\.\.|\.\.[\d.]", text):  # Ranges have their own tests.
            continue
        if names is None:
            with pytest.raises(InputError, match="The cost"):
                parse(text, columns.__contains__)
            continue
        cost = parse(text, columns.__contains__)
        assert [term.column for term in cost.terms] == names, text
        if set(names) <= set(columns):
            # Python takes no line break in a sum, and no zero before a whole number.
            python = re.sub(r"(?<![\d.])0+(?=\d)", "", " ".join(text.split()))
            assert cost.evaluate(columns) == pytest.approx(eval(python, {"a": 3, "fee": 7})), text


def week_in(text):
    """Return the seven capacities that some text means, or None."""
    by_name = r"\s*mon\s*-\s*fri\s*=(.*),\s*sat\s*=(.*),\s*sun\s*=(.*)"
    if named := re.fullmatch(by_name, text, re.S | re.I):
        parts = [named[1]] * 5 + [named[2], named[3]]
    else:
        parts = [part.removeprefix("=") for part in text.split(",")]
    sizes = [or_none(float, part) for part in parts] * (7 if len(parts) == 1 else 1)
    are_whole = all(size is not None and 0 <= size < 2**53 and size % 1 == 0 for size in sizes)
    return sizes if len(sizes) == 7 and are_whole and any(sizes) else None


def test_a_capacity_gives_its_queue_or_a_refusal():
    labels, scores = draw(0, 60, 0.3)
    days = np.datetime64("2024-03-04") + np.arange(60) % 7
    seeds = ["3", "3,3,3,3,3,1,0", "mon-fri=3,sat=1,sun=0"]
    for text in [*seeds, *mutants(seeds, 2 * RUNS)]:
        if week := week_in(text):
            queue = cutline.queue(labels, scores, time=days, capacity=flags.capacity(text))
            assert queue.periods["capacity"].to_list() == week, text
            assert queue.total.alerts == np.minimum(week, np.bincount(np.arange(60) % 7)).sum()
        else:
            with pytest.raises(InputError, match=r"capacity|weekday"):
                cutline.queue(labels, scores, time=days, capacity=flags.capacity(text))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    yield path


ODD = [-1, 0, 1e300, -1e300, 1e-300, math.nan, None, "", "x", [], {}, True]
SMALL, HUGE, TEXT = [0, 1e-300], [1e300, -1e300], ["", "x"]
#: The odd values that a field may hold, beside its own. The first pattern that matches counts.
MAY_HOLD = {
    "note": TEXT,
    "rule.threshold": [-1, *SMALL, *HUGE, None],
    "rule.thresholds.*": [-1, *SMALL, *HUGE, None],
    "rule.ranking.lower_is_positive": [True],
    "costs.t?": SMALL,
    "costs.actions.pass.negative": [{}],
    "costs.actions.flag.positive": [{}],
    "costs.actions.pass.negative.constant": SMALL,
    "costs.actions.flag.positive.constant": SMALL,
    "goal": [{}],
    "goal.exact": [True],
    "goal.max_alerts": [*SMALL, 1e300],
    "goal.m??_*": SMALL,
    "columns.*tive": [],
    "columns.*": TEXT,
    "expected.alerts.*": [*SMALL, None],
    "expected.precision.value": [*SMALL, None],
    "expected.recall.value": [*SMALL, None],
    "expected.*.*": [-1, *SMALL, None],
    "baseline.restated": [True],
    "baseline.counts.*": SMALL,
    "baseline.mean_costs.t?": SMALL,
    "baseline.mean_costs.f?": [],
    "baseline.*.??": [-1, *SMALL],
    "baseline.mean_costs": [None],
    "baseline.cost_shares": [None],
}
#: What only some formats allow.
MAY_ALSO_HOLD = {
    1: {"columns.label": [None], "columns.score": [None], "expected.cost": [None]},
    2: {"rule.thresholds": [{}], "costs": [None], "columns": [{}]},
    4: {"columns": [{}], "currency": ["x"], "label_delay_days": SMALL, "version": TEXT},
}


def is_sound(policy, path, value):
    field, own = ".".join(map(str, path)), policy
    for key in path:
        own = own[key]
    allowed = next((values for name, values in MAY_HOLD.items() if fnmatch(field, name)), [])
    if path[0] in policy.get("checksums", ()):
        allowed = [0] if own == 0 and type(own) is float else []
    allowed = [own, *allowed, *MAY_ALSO_HOLD[policy["format"]].get(field, [])]
    # As text, since 0 equals False.
    return repr(value) in map(repr, allowed)


def write_changed(policy, path, value):
    changed = holder = json.loads(json.dumps(policy))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    Path("p.json").write_text(json.dumps(changed))


@pytest.fixture(params=[1, 2, 4], ids="format {}".format)
def policy(request, cli):
    """A policy that was made on rows.csv: by a release that wrote an earlier format, or today."""
    labels, scores = draw(0, 300, 0.3)
    pl.DataFrame({"y": labels, "s": scores, "g": np.arange(300) % 2}).write_csv("rows.csv")
    if request.param < 4:
        stored = Path(__file__).parent / f"policies/format-{request.param}.json"
        return json.loads(stored.read_text("utf-8"))
    return cutline.decide("y", "s", data="rows.csv", costs=cutline.Costs(5, 1)).policy.to_dict()


def changes(policy):
    return [(path, value) for path in leaves(policy) if path for value in ODD]


def test_a_damaged_policy_loads_only_if_it_is_sound(policy):
    for path, value in changes(policy):
        write_changed(policy, path, value)
        if is_sound(policy, path, value):
            assert isinstance(cutline.Policy.load("p.json"), cutline.Policy)
        else:
            with pytest.raises(InputError, match=r"p\.json"):
                cutline.Policy.load("p.json")


def refused_by(path, value):
    """Name what cannot be done with a sound policy, on the rows that it was made on."""
    field = ".".join(map(str, path))
    if field in ("columns", "columns.score", "columns.per_segment"):
        return ["apply", "review"]
    if field == "columns.label":
        return ["verdict"]
    return ["review"] if field == "columns.weight" and value is not None else []


def test_a_changed_policy_can_be_used_unless_the_rows_do_not_suit_it(policy, cli):
    sound = [change for change in changes(policy) if is_sound(policy, *change)]
    unsuited = [change for change in sound if refused_by(*change)]
    for path, value in unsuited + random.Random(0).sample(sound, min(RUNS // 3, len(sound))):
        write_changed(policy, path, value)
        loaded, refusing = cutline.Policy.load("p.json"), refused_by(path, value)
        if "apply" in refusing:
            with pytest.raises(InputError):
                loaded.apply(data="rows.csv")
        else:
            assert len(loaded.apply(data="rows.csv")) == 300
        cli("apply p.json rows.csv --output out.csv --json", code=2 if "apply" in refusing else 0)
        if "review" in refusing:
            with pytest.raises(InputError):
                cutline.review(loaded, data="rows.csv")
        else:
            review = cutline.review(loaded, data="rows.csv").to_dict()
            assert json.loads(json.dumps(review, allow_nan=False))["rows"] == 300
            assert review["verdict"] == "wait" or "verdict" not in refusing
