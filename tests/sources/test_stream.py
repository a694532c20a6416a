import copy
import gc
import re
import tempfile
from unittest import mock

import numpy as np
import polars as pl
import pytest
from answers import told
from oracles import assert_alike, draw

import cutline
from cutline import Costs, InputError
from cutline.core.tallies import cuts, tally
from cutline.sources import batched, inputs, spool, stream

COSTS = Costs(fn="amount", fp=5)
ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 5, "negative": 3},
    "decline": {"positive": 0, "negative": 20},
}


@pytest.fixture
def frame():
    labels, scores = draw(0, 3000)
    rng = np.random.default_rng(1)
    days = np.datetime64("2024-03-04") + rng.integers(0, 6, 3000)
    more = {
        "amount": rng.gamma(2, 40, 3000).round(2),
        "day": days,
        "region": rng.choice(["a", "b"], 3000),
    }
    return pl.DataFrame({"y": labels, "s": scores.round(3), **more})


@pytest.fixture
def streaming(monkeypatch):
    def start():
        monkeypatch.setattr(inputs, "MOST_ROWS_HELD", 0)
        monkeypatch.setattr(inputs, "BATCH_ROWS", 700)
        monkeypatch.setattr(batched, "BATCH_ROWS", 1)

    return start


def in_parts(frame, folder, suffix):
    for i, part in enumerate(frame.iter_slices(700)):
        getattr(part, f"write_{suffix}")(folder / f"part{i}.{suffix}")
    return str(folder / f"*.{suffix}")


@pytest.mark.parametrize("form", ["csv", "parquet", "lazy"])
def test_every_answer_is_the_same_streamed(frame, streaming, tmp_path, form):
    def answers(data):
        rows = {"data": data, "costs": COSTS}
        decision = cutline.decide("y", "s", min_recall=0.8, by="region", **rows)
        return [
            cutline.evaluate(
                "y", "s", top_k=[40, 900], intervals=True, prevalence=0.01, **rows
            ).to_dict(),
            decision.to_dict(),
            cutline.queue("y", "s", time="day", capacity=20, by="region", **rows).to_dict(),
            cutline.compare("y", ["s", "amount"], **rows).to_dict(),
            cutline.triage("y", "s", data=data, actions=ACTIONS, capacity={"review": 90}).to_dict(),
            cutline.review(decision.policy, data=data, time="day").to_dict(),
        ]

    expected = answers(frame)
    streaming()
    found = answers(frame.lazy() if form == "lazy" else in_parts(frame, tmp_path, form))
    assert_alike(found, expected)


def test_bad_rows_are_counted_and_placed_across_batches(frame, streaming):
    streaming()
    damaged = frame.with_columns(frame["s"].scatter([5, 1500], None)).lazy()
    with pytest.raises(InputError, match=r"in 2 rows: row 6 .* and row 1,501"):
        cutline.evaluate("y", "s", data=damaged)
    assert (
        cutline.evaluate("y", "s", data=damaged, drop_missing=True)
        .notes[0]
        .startswith("Dropped 2 rows")
    )


def test_a_stream_is_read_four_times_at_most(frame, streaming, monkeypatch):
    streaming()
    readings, reduce = [], stream.Stream.reduce
    monkeypatch.setattr(stream.Stream, "reduce", lambda *a: readings.append(1) or reduce(*a))
    found = cutline.decide("y", "s", data=frame.lazy(), costs=COSTS).to_dict()
    assert len(readings) == 4
    monkeypatch.setattr(stream, "has_room", lambda size: False)
    assert cutline.decide("y", "s", data=frame.lazy(), costs=COSTS).to_dict() == found
    assert len(readings) > 8


def test_an_answer_on_a_stream_that_was_copied_can_be_copied(frame, streaming, tmp_path):
    streaming()
    frame.write_parquet(tmp_path / "rows.parquet")
    decision = cutline.decide("y", "s", data=tmp_path / "rows.parquet", costs=COSTS)
    wanted = decision.to_dict()
    assert copy.deepcopy(decision).to_dict() == wanted


def test_a_copy_that_cannot_be_written_changes_nothing(frame, streaming, monkeypatch):
    streaming()
    wanted = cutline.decide("y", "s", data=frame.lazy(), costs=COSTS).to_dict()
    monkeypatch.setattr(spool.pickle, "dump", dump := mock.Mock(side_effect=OSError("Quota")))
    assert cutline.decide("y", "s", data=frame.lazy(), costs=COSTS).to_dict() == wanted
    dump.assert_called_once()


def test_a_file_that_changes_between_passes_is_caught(frame, streaming, tmp_path):
    streaming()
    frame.write_csv(tmp_path / "rows.csv")
    ev = cutline.evaluate("y", "s", data=tmp_path / "rows.csv", costs=COSTS)
    frame.with_columns(frame["amount"].scatter(7, 1.0)).write_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match="rows changed"):
        ev.at(0.5)


def test_too_many_cuts_are_refused_until_the_coarse_mode_is_asked_for(
    frame, streaming, monkeypatch
):
    exact = cutline.evaluate("y", "s", data=frame).roc_auc
    streaming()
    monkeypatch.setattr(batched.Batched, "most_cuts", 50)
    monkeypatch.setattr(cuts, "COARSE_CUTS", 40)
    with pytest.raises(InputError, match="coarse=True"):
        cutline.evaluate("y", "s", data=frame.lazy())
    ev = cutline.evaluate("y", "s", data=frame.lazy(), coarse=True)
    bounds = ev.to_dict()["error_bounds"]["roc_auc"]
    assert bounds["low"] < exact < bounds["high"] < bounds["low"] + 0.05
    assert "Coarse mode" in told(ev)
    assert (
        "rounded" in cutline.decide("y", "s", data=frame.lazy(), costs=COSTS, coarse=True).notes[0]
    )
    with pytest.raises(InputError, match="step="):
        ev.table()


@pytest.mark.parametrize(
    ("terms", "long", "most"),
    [
        ({"costs": Costs(100, 5)}, 10**9, 3),
        ({"costs": Costs(100, 5), "min_precision": 0.3}, 10**9, 3),
        ({"costs": Costs(100, 5), "min_recall": 0.9, "confidence": 0.95}, 10**9, 3),
        ({"maximize": "precision", "min_recall": 0.7}, 10**9, 3),
        ({"costs": Costs(100, 5), "exact": True}, 10**9, 2),
        ({"costs": Costs(100, 5)}, 64, 3),
        ({"costs": COSTS}, 10**9, 4),
    ],
)
def test_a_printed_decision_reads_the_file_few_times(
    frame, streaming, tmp_path, monkeypatch, terms, long, most
):
    monkeypatch.setattr(tally, "LONG", long)
    frame = frame.with_columns(s=draw(0, 3000)[1])
    wanted = str(cutline.decide("y", "s", data=frame, **terms))
    streaming()
    passes = []
    token = stream.watcher.set(lambda frames, number, _: passes.append(number) or frames)
    found = str(cutline.decide("y", "s", data=in_parts(frame, tmp_path, "parquet"), **terms))
    stream.watcher.reset(token)
    assert 2 <= len(passes) <= most
    assert re.sub("Costs vary.*?(?=Once agreed)", "", found, flags=re.S) == re.sub(
        "Costs vary.*?(?=Once agreed)", "", wanted, flags=re.S
    )


@pytest.mark.parametrize("terms", [{}, {"per": "week"}, {"skip_caught": True}, {"by": "region"}])
def test_a_queue_of_entities_is_the_same_streamed(frame, streaming, tmp_path, monkeypatch, terms):
    rng = np.random.default_rng(2)
    days = pl.Series(np.datetime64("2024-03-04") + rng.integers(0, 20, 3000)).scatter(5, None)
    frame = frame.with_columns(card=rng.integers(0, 200, 3000), day=days)
    terms = {**terms, "time": "day", "entity": "card", "capacity": 9, "drop_missing": True}
    wanted = cutline.queue("y", "s", data=frame, costs=COSTS, **terms).to_dict()
    streaming()
    monkeypatch.setattr(batched, "BATCH_ROWS", 500)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    if "skip_caught" not in terms:  # That goes through the periods in turn, so it holds them all.
        monkeypatch.delattr(stream.Stream, "collect")
    found = cutline.queue("y", "s", data=in_parts(frame, tmp_path, "csv"), costs=COSTS, **terms)
    assert_alike(found.to_dict(), wanted)
    assert len(list(scratch.glob("*/*"))) > 1
    del found
    gc.collect()
    assert not list(scratch.iterdir())


def test_a_queues_page_does_not_read_the_file_again_for_each_capacity(frame, streaming, tmp_path):
    streaming()
    rows, passes = in_parts(frame.with_columns(s=draw(0, 3000)[1]), tmp_path, "parquet"), []
    queue = cutline.queue("y", "s", data=rows, time="day", capacity=40, threshold=0.123456789)
    assert queue.intervals  # These take passes of their own, whatever the capacities.
    token = stream.watcher.set(lambda frames, number, _: passes.append(number) or frames)
    queue.report(tmp_path / "page.html")
    stream.watcher.reset(token)
    assert len(passes) <= 10
