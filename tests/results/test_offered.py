"""What an answer offers: the manual's names, one frame, and records that print shortly."""

import dataclasses
import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import pytest
from answers import KINDS, answer, told

import cutline
from cutline.core.output.result import Result
from cutline.metrics.registry import METRICS
from cutline.results.answer import Answer

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
NAMED = set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", MANUAL))))


def offered(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def reached(value):
    """A value and all of cutline's own objects that its public attributes lead to."""
    if isinstance(value, Mapping | tuple | list):
        for item in list(value.values() if isinstance(value, Mapping) else value)[:2]:
            yield from reached(item)
    elif type(value).__module__.startswith("cutline") and not isinstance(value, str):
        yield value
        for name in offered(value):
            try:
                yield from reached(getattr(value, name))
            except cutline.InsufficientEvidenceError:  # A review that waits has no policy.
                assert name == "policy"


@pytest.mark.parametrize("kind", KINDS)
def test_autocomplete_offers_only_what_the_manual_names(kind):
    unnamed = {
        f"{type(each).__name__}.{name}"
        for each in reached(answer(kind))
        for name in offered(each)
        if name not in NAMED
    }
    assert not unnamed


@pytest.mark.parametrize("kind", KINDS)
def test_records_print_in_one_short_line(kind):
    for record in reached(answer(kind)):
        if not isinstance(record, Answer | cutline.Policy):
            assert isinstance(record, Result)
            assert len(repr(record)) <= 200
            assert "\n" not in repr(record)


def test_a_threshold_that_is_copied_from_a_record_is_exact():
    point = answer("decide").point
    assert float(re.search(r"threshold=([^,]+)", repr(point))[1]) == point.threshold
    assert len(repr(answer("compare").models)) < 400


def test_a_point_has_every_metric():
    fields = {each.name for each in dataclasses.fields(cutline.OperatingPoint)}
    assert fields == {"threshold", "tp", "fp", "fn", "tn", *METRICS}


@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_has_a_frame_of_numbers(kind):
    frame = answer(kind).to_frame()
    assert isinstance(frame, pl.DataFrame)
    assert frame.height > 1
    assert all(dtype.is_numeric() for dtype in frame.dtypes[1:])


def test_the_frames_hold_the_answers_own_figures():
    def row(kind, **key):
        return answer(kind).to_frame().filter(**key).row(0, named=True)

    decision, cost = answer("decide"), row("decide", measure="cost")
    assert cost["here"] == decision.point.cost
    assert cutline.Estimate(cost["expected"], cost["low"], cost["high"]) == decision.expected_cost
    name, threshold = next(iter(answer("decide, 40 segments").thresholds.items()))
    assert row("decide, 40 segments", segment=name)["threshold"] == threshold
    assert row("evaluate, all asked", rule="top 30")["tp"] == answer("evaluate").top_k(30).tp
    assert row("queue", capacity=10)["tp"] == answer("queue").total.tp
    assert answer("triage").to_frame()["cost"].sum() == pytest.approx(answer("triage").cost)
    assert row("compare", model="other")["roc_auc"] == answer("compare").models["other"].roc_auc
    assert row("backtest", rule="frozen")["cost"] == answer("backtest").frozen.cost
    kept = row("review, keep", measure="recall")
    assert kept["delivered"] == answer("review, keep").delivered.recall
    assert kept["promised"] == answer("review, keep").promised["recall"].value
    assert answer("review, wait").to_frame().filter(measure="cost")["delivered"].is_nan().all()


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_that_has_been_shown_can_be_pickled(kind):
    said = told(answer(kind))
    assert told(pickle.loads(pickle.dumps(answer(kind)))) == said


@pytest.mark.parametrize("thing", [cutline.Costs(fn=1, fp=1), cutline.Policy])
def test_what_users_make_offers_only_what_the_manual_names(thing):
    assert set(offered(thing)) <= NAMED
