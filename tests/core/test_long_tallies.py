"""The shortcuts of a tally with many cuts, held to those of one with few."""

from contextvars import ContextVar

import numpy as np
import pytest
from oracles import assert_alike, draw

import cutline
from cutline import Costs
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import above, distinct
from cutline.core.rows.sample import Sample
from cutline.core.tallies import counting, lookup, tally
from cutline.results.answer import context_of


def sample_of(seed, size=400):
    rng = np.random.default_rng(seed)
    return Sample(
        rng.random(size) < 0.4, rng.normal(size=size).round(2), rng.integers(1, 4, size) / 2
    )


def same(one, other):
    sums = (
        np.array_equal(a.packed(), b.packed())
        for a, b in ((one.gaps, other.gaps), (one.ties, other.ties))
    )
    return np.array_equal(one.cuts, other.cuts) and all(sums)


@pytest.mark.parametrize("seed", range(5))
def test_parts_of_a_tally_are_what_counting_again_gives(seed, monkeypatch):
    monkeypatch.setattr(tally, "LONG", 64)
    rows, rng = sample_of(seed), np.random.default_rng(seed)
    cuts = distinct(rows.scores[rows.labels])
    whole = counting.count(rows, cuts)
    assert len(whole.outline.cuts) < len(cuts) / 2
    assert same(whole.outline, counting.count(rows, whole.outline.cuts))
    reached = np.cumsum(whole.steps.weight)
    for start, stop in np.sort(rng.choice(len(cuts) + 1, (20, 2), replace=False)):
        assert same(whole.stretch(start, stop), counting.count(rows, cuts[start:stop]))
        kept = np.flatnonzero(rng.random(len(cuts)) < start / len(cuts))
        assert same(whole.thinned(kept), counting.count(rows, cuts[kept]))
        inner = counting.complete(rows.between(*whole.bounds(stop)))
        more = distinct([*cuts, *inner.cuts])
        assert same(whole.spliced(stop, inner), counting.count(rows, more))
        step, higher = whole.reaching(depth := rng.uniform(0, reached[-1]))
        assert (step, higher) == (np.searchsorted(reached, depth), np.append(0, reached)[step])


@pytest.mark.parametrize("large", [0, 10**9])
def test_rows_are_placed_alike_with_and_without_the_kernel(large, monkeypatch):
    monkeypatch.setattr(threads, "LARGE", large)
    scores = sample_of(0).scores
    cuts = distinct([*scores[:50], 9, -9])
    assert np.array_equal(lookup.bins_of(cuts, scores), above(cuts, scores))
    assert np.array_equal(
        lookup.slots_of(cuts, scores), 2 * above(cuts, scores) + np.isin(scores, cuts)
    )
    wanted = [scores[scores < cut].max(initial=-np.inf) for cut in cuts]
    assert lookup.next_below(cuts, scores).tolist() == wanted


@pytest.mark.parametrize("costs", [Costs(100, 5), Costs(1, 50), Costs(5, 3, tp=9), Costs(1e6, 1)])
def test_searches_that_skip_most_cuts_find_the_same_points(costs, monkeypatch):
    def answers():
        ev = cutline.evaluate(*draw(1, 20_000), costs=costs)
        floors = (0, 0.05, 0.3, 0.7, 0.99, 1)
        found = [*map(ev.recall_at_precision, floors), *map(ev.precision_at_recall, floors)]
        return [ev.min_cost(), *found, context_of(ev).reported.baselines["best_f1"], ev.top_k(777)]

    wanted = answers()
    monkeypatch.setattr(tally, "LONG", 128)
    assert [p and (p.threshold, p.tp, p.fp) for p in answers()] == [
        p and (p.threshold, p.tp, p.fp) for p in wanted
    ]


def test_statistics_from_the_outline_are_those_from_every_cut(monkeypatch):
    labels, scores = draw(2, 200_000)
    rival = scores * np.random.default_rng(0).lognormal(0, 0.1, len(scores))

    def answers():
        d = cutline.decide(labels, scores, costs=Costs(100, 5))
        assert d.policy.apply(scores).sum() == d.point.alerts
        auc = cutline.compare(labels, {"a": scores, "b": rival}).differences[0].roc_auc
        return d.file_optimum.threshold, [d.point.cost, d.expected_cost.low, auc.high - auc.low]

    exact, figures = answers()
    monkeypatch.setattr(tally, "LONG", 4096)
    assert labels.sum() > tally.LONG
    assert answers() == (exact, pytest.approx(figures, rel=0.003))


@pytest.mark.parametrize("miss", [100, "amount"])
def test_pooled_rows_give_the_same_bands_and_as_good_thresholds_by_segment(miss, monkeypatch):
    labels, scores = draw(3, 30_000)
    rng = np.random.default_rng(0)
    data = {"amount": rng.gamma(2, 50, len(labels)), "shop": rng.integers(0, 3, len(labels))}
    scores = scores ** (1 + data["shop"])
    actions = {
        "approve": {"positive": miss, "negative": 0},
        "review": {"positive": 10, "negative": 3},
        "decline": {"positive": 0, "negative": 20},
    }

    def answers():
        t = cutline.triage(labels, scores, data=data, actions=actions).to_dict()
        d = cutline.decide(labels, scores, data=data, costs=Costs(miss, 5), per_segment="shop")
        return t, d.point.cost, d.segment_saving

    wanted, cost, saving = answers()
    monkeypatch.setattr(threads, "BLOCK", 5000)
    found, near, pooled = answers()
    assert_alike(found, wanted)
    assert near == pytest.approx(cost, rel=0.005)
    assert saving.low > 0
    assert pooled.value == pytest.approx(saving.value, abs=(saving.high - saving.low) / 4)


def test_rows_that_compete_for_places_are_held_out_once_each(monkeypatch):
    rng = np.random.default_rng(0)
    scores = rng.integers(1, 30, 6000) / 30
    actions = {
        "approve": {"positive": 100, "negative": 0},
        "review": {"positive": 10, "negative": 3},
        "decline": {"positive": 0, "negative": 20},
    }
    terms = {"actions": actions, "capacity": {"review": 700}, "rank_by": "expected-loss"}
    labels = rng.random(6000) < scores**3
    wanted = cutline.triage(labels, scores, **terms).expected_cost.value
    monkeypatch.setattr(threads, "BLOCK", 500)
    assert cutline.triage(labels, scores, **terms).expected_cost.value == pytest.approx(wanted)


def test_threads_speak_as_their_caller_does(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK", 1)
    monkeypatch.setenv("CUTLINE_THREADS", "2")
    voice = ContextVar("voice", default="Python")
    voice.set("flags")
    assert threads.over_blocks(lambda _: voice.get(), 4) == ["flags"] * 4
