"""Rows as R, Weka, pandas, PyTorch and cutline's own `apply` give them."""

import gzip
import lzma
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import draw

import cutline
from cutline import Costs, InputError

LABELS, SCORES = draw(0, 400)
SCORES = SCORES.round(5)
COSTS = Costs(fn=20, fp=3)


def cheapest(labels, scores, **more):
    return cutline.evaluate(labels, scores, costs=COSTS, **more).min_cost()


WANTED = cheapest(LABELS, SCORES)


def write_table(path, sep=" ", quote=True, row_names=True, blank_name=False, dec=".", eol="\n"):
    """Write the rows with the settings of R's write.table."""

    def text(cell):
        return f'"{cell}"' if quote else cell

    header = [text(name) for name in [*[""] * blank_name, "fraud", "town", "score"]]
    lines = [sep.join(header)]
    for at, (label, score) in enumerate(zip(LABELS, SCORES, strict=True)):
        name = text(f"case {at}" if row_names == "text" else str(3 * at + 1))
        town = text("New York" if quote else "Seoul") if at % 7 else "NA"
        cells = ["TRUE" if label else "FALSE", town, str(score).replace(".", dec)]
        lines.append(sep.join([*[name] * bool(row_names), *cells]))
    path.write_bytes(eol.join([*lines, ""]).encode())
    return path


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"row_names": False},
        {"row_names": "text"},
        {"quote": False},
        {"quote": False, "row_names": False},
        {"blank_name": True},
        {"dec": ","},
        {"eol": "\r\n"},
        {"sep": "\t"},
        {"sep": "\t", "quote": False},
        {"sep": ","},
        {"sep": ";", "dec": ","},
        {"sep": ",", "blank_name": True},
    ],
    ids=str,
)
def test_a_table_is_read_however_r_writes_it(settings, tmp_path):
    path = write_table(tmp_path / "rows.txt", **settings)
    assert cheapest("fraud", "score", data=path) == WANTED


def test_apply_gives_back_the_names_of_rs_rows(cli, tmp_path):
    policy = cutline.decide(LABELS, SCORES, costs=COSTS).policy
    policy.save(tmp_path / "policy.json")
    write_table(tmp_path / "rows.txt")
    cli("apply policy.json rows.txt --score score --output out.csv")
    found = pl.read_csv(tmp_path / "out.csv")
    assert found.columns == ["", "fraud", "town", "score", "flagged"]
    assert found[:3, 0].to_list() == [1, 4, 7]
    assert found["flagged"].cast(pl.Boolean).to_list() == policy.apply(SCORES).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "id,score,fraud\n1,0,53,1\n2,0,25,0\n3,0,75,1\n",
        '"id" "score" "fraud" "at"\n"a" 0 1 2024-03-05 10:00:00\n"b" 1 0 2024-03-05 11:00:00\n',
        "score\tfraud\n1\t0\t1\n1\t1\t0\n",
    ],
)
def test_a_cell_too_many_for_another_reason_never_shifts_the_columns(text, tmp_path):
    (tmp_path / "rows.txt").write_text(text)
    with pytest.raises(InputError, match=r"columns, but line 2 has"):
        cutline.evaluate("fraud", "score", data=tmp_path / "rows.txt")


ARFF = b"% Scores\n@RELATION scored\n@attribute fraud {0,1}\n@attribute score real\n@data\n1,0.5\n"
RDA = b"RDX3\nX\n\0\0\0\x03\0\x04\x02\x01"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.arff", ARFF, "an ARFF file.*Export it as CSV"),
        ("rows.txt", ARFF, "an ARFF file"),
        ("rows.arff.gz", gzip.compress(ARFF), "an ARFF file"),
        ("rows.rda", lzma.compress(RDA), "R's data files.*write.csv"),
        ("rows.RData", gzip.compress(RDA), "R's data files"),
        ("rows.rds", gzip.compress(RDA[5:]), "R's data files"),
        ("rows", RDA, "R's data files"),
        ("rows.pkl", b"\x80\x05\x95\x10\0\0", "a Python pickle"),
        ("rows.npy", b"\x93NUMPY\x01\0v\0", "a NumPy file"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_format_that_is_not_read_is_named_with_its_cure(name, content, words, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        cutline.evaluate("fraud", "score", data=tmp_path / name)


@pytest.mark.parametrize(
    ("form", "stray", "order"),
    [("{:02}/04/2026", "04/13/2026", "dmy"), ("4.{}.2026", "25.4.2026", "mdy")],
)
@pytest.mark.parametrize("strays", [1, 6])
def test_a_few_strays_do_not_settle_the_order_of_day_and_month(form, stray, order, strays):
    days = [form.format(1 + at % 12) for at in range(len(LABELS))]
    rows = {"y": LABELS, "s": SCORES, "day": [*days[:-strays], *[stray] * strays]}
    terms = {"data": rows, "time": "day", "capacity": 5}
    with pytest.raises(InputError, match="could be day first or month first"):
        cutline.queue("y", "s", **terms)
    with pytest.raises(InputError, match=f"cannot be read as {order}.*{stray}"):
        cutline.queue("y", "s", date_order=order, **terms)


def test_a_stray_among_dates_that_show_their_order_is_named():
    days = [f"{1 + at % 28:02}/04/2026" for at in range(len(LABELS) - 1)]
    with pytest.raises(InputError, match=r"month first, among .*04/13/2026"):
        cutline.queue(LABELS, SCORES, time=[*days, "04/13/2026"], capacity=5)


def test_a_run_of_days_that_just_reaches_the_13th_shows_its_order():
    days = [f"04/{1 + at % 13:02}/2026" for at in range(len(LABELS))]
    queue = cutline.queue(LABELS, SCORES, time=days, capacity=5)
    assert queue.periods["period"].dt.month().to_list() == [4] * 13


@pytest.mark.parametrize("names", [("0", "1"), (0, 1)])
@pytest.mark.parametrize("table", [pd.DataFrame, dict])
def test_columns_that_are_named_by_numbers_are_found(names, table):
    rows = table({0: LABELS, 1: SCORES, 2: np.full(len(LABELS), 20.0)})
    assert cheapest(*names, data=rows) == WANTED
    policy = cutline.decide(*names, data=rows, costs=COSTS).policy
    assert policy.apply(data=rows).tolist() == policy.apply(SCORES).tolist()
    with pytest.raises(InputError, match='There is no column "7"'):
        cheapest("7", "1", data=rows)


@pytest.mark.parametrize("positive", [b"fraud", np.bytes_("fraud"), [b"fraud"], "fraud"])
@pytest.mark.parametrize("column", [np.array, list, pl.Series, pd.Series])
def test_bytes_are_one_label(positive, column):
    labels = column([b"fraud" if each else b"ok" for each in LABELS])
    assert cheapest(labels, SCORES, positive=positive) == WANTED


class Tensor:
    """What cutline meets of a PyTorch tensor, with its refusals."""

    def __init__(self, values, *, requires_grad=False, bytes=4, is_sparse=False):
        self.values, self.settings = np.asarray(values), locals()
        self.shape = self.values.shape

    def changed(self, **more):
        names = ("requires_grad", "bytes", "is_sparse")
        return Tensor(self.values, **{name: self.settings[name] for name in names} | more)

    def __array__(self, dtype=None, copy=None):
        if self.settings["requires_grad"]:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        if self.settings["bytes"] == 2 or self.settings["is_sparse"]:
            raise TypeError("Got unsupported ScalarType BFloat16")
        return self.values

    def __len__(self):
        return len(self.values)

    def is_floating_point(self):
        return True

    def element_size(self):
        return self.settings["bytes"]

    def float(self):
        return self.changed(bytes=4)

    def detach(self):
        return self.changed(requires_grad=False)

    def cpu(self):
        return self


@pytest.mark.parametrize("settings", [{"requires_grad": True}, {"bytes": 2}])
def test_a_tensor_is_read_with_a_gradient_or_in_a_narrow_float(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor))
    assert cheapest(LABELS, Tensor(SCORES[:, None], **settings)) == WANTED
    with pytest.raises(InputError, match="one dense tensor"):
        cheapest(LABELS, Tensor(SCORES, is_sparse=True))


@pytest.mark.parametrize("start", ["=", "+", "-", "@"])
def test_a_review_reads_what_apply_wrote_for_a_spreadsheet(start, cli, tmp_path):
    actions = {
        "approve": {"positive": 20, "negative": 0},
        f"{start}check": {"positive": 0, "negative": 3},
    }
    ids, shops = (
        [f"{start}{name}{n % size}" for n in range(400)] for name, size in (("k", 400), ("s", 2))
    )
    rows = pl.DataFrame({"id": ids, "shop": shops, "s": SCORES})
    outcomes = {"outcomes": pl.DataFrame({"id": ids, "y": LABELS}), "key": "id"}
    policy = cutline.triage("y", "s", data=rows, actions=actions, **outcomes).policy
    rows.write_csv(tmp_path / "rows.csv")
    policy.save(tmp_path / "policy.json")
    cli("apply policy.json rows.csv --output out.csv")
    assert f"'{start}check" in (tmp_path / "out.csv").read_text()
    clean = rows.with_columns(action=policy.apply(data=rows))
    found, wanted = (
        cutline.review(policy, data=each, by="shop", **outcomes).to_dict()
        for each in (tmp_path / "out.csv", clean)
    )
    assert found == wanted


def test_a_regret_of_nearly_the_whole_cost_is_a_sentence(monkeypatch):
    monkeypatch.setattr("cutline.assessment.alternatives.ranges.Regret.worst", 0.997)
    said = str(cutline.decide(LABELS, SCORES, costs=Costs("-5..100", 5)))
    assert "should cost at most 100% more than" in " ".join(said.split())
