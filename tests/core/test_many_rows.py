"""The shortcuts for many rows, each held to the plain way."""

import numpy as np
import polars as pl
import pytest

import cutline
from cutline.assessment.alternatives import reranking
from cutline.assessment.monitoring import actual
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import above, distinct, sums_by
from cutline.core.numeric.hashing import hashed
from cutline.core.rows.groups import coded
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Times
from cutline.core.tallies import counting
from cutline.core.tallies.cuts import rounded_down
from cutline.core.tallies.lookup import bins_of, next_below
from cutline.fitting import least_cost, shortlist
from cutline.metrics import posterior
from cutline.rules.calibrator import Calibrator

COSTS = cutline.Costs(fn="amount", fp=5)
ACTIONS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "call": {"positive": "amount*0.4 + 5", "negative": 1},
    "review": {"positive": "amount*0.1 + 5", "negative": 3},
    "decline": {"positive": 0, "negative": "amount*0.03 + 20"},
}


def payments(size, seed=0, days=10):
    """Return rows whose scores overstate their chances."""
    rng = np.random.default_rng(seed)
    scores = rng.beta(0.3, 3, size)
    return pl.DataFrame(
        {
            "y": rng.random(size) < 0.6 * scores,
            "s": scores,
            "amount": rng.lognormal(4, 1, size),
            "weight": rng.choice([1.0, 4.0], size),
            "day": np.datetime64("2026-03-02") + rng.integers(0, days, size),
            "country": rng.choice(["a", "b", "c"], size),
        }
    )


def with_and_without_kernels(work, monkeypatch):
    found = []
    for has_kernels in (True, False):
        monkeypatch.setattr(threads, "has_kernels", lambda size, answer=has_kernels: answer)
        found.append(work())
    return found


@pytest.mark.parametrize("size", [1, 7, 20_000])
def test_the_kernels_give_what_numpy_does(size, monkeypatch):
    rng = np.random.default_rng(size)
    places, values = rng.integers(0, size, 9_000), rng.normal(size=9_000)
    cuts = np.unique(rng.choice(values, min(size, 500)))[::-1]

    def work():
        sums = sums_by(places, values, size), sums_by(places, None, size)
        return sums, hashed(places, values), next_below(cuts, values), bins_of(cuts, values)

    (sums, *others), (plain_sums, *plain_others) = with_and_without_kernels(work, monkeypatch)
    np.testing.assert_allclose(sums, plain_sums, atol=1e-10)
    np.testing.assert_equal(others, plain_others)
    np.testing.assert_equal(others[-1], above(cuts, values))


@pytest.mark.parametrize("cuts", [[], [0.3], [0.5, 0.1], [2.0, -1.0], [float(np.float32(0.1))]])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_comparing_with_few_cuts_counts_as_a_search_does(cuts, kind, monkeypatch):
    rows = payments(3_000)
    sample = Sample(rows["y"].to_numpy(), rows["s"].round(1).to_numpy().astype(kind))
    monkeypatch.setattr(threads, "BLOCK", 700)
    compared = counting.count(sample, np.array(cuts)).slots.packed()
    monkeypatch.setattr(counting, "_FEW_CUTS", -1)
    np.testing.assert_equal(compared, counting.count(sample, np.array(cuts)).slots.packed())


def test_lines_with_counts_are_tallied_alike_in_kernels(monkeypatch):
    rows, rng = payments(3_000), np.random.default_rng(0)
    y, s, amount, weight = (rows[name].to_numpy() for name in ("y", "s", "amount", "weight"))
    sample = Sample(y, s, weight, counts=rng.random(3_000), label_weights=rng.choice([1, 2], 3_000))
    sample = sample.priced({"tp": 0.0, "fp": amount / 9, "fn": amount, "tn": 0.0})
    plain = counting.count(sample, cuts := distinct(s[:200])).slots.packed()
    monkeypatch.setattr(threads, "LARGE", 0)
    np.testing.assert_allclose(counting.count(sample, cuts).slots.packed(), plain, atol=1e-7)


@pytest.mark.parametrize("size", [1, 127, 128, 129, 300])
def test_groups_are_summed_alike_however_many_they_are(size):
    rng = np.random.default_rng(size)
    labels, groups = rng.random(9_000) < 0.3, rng.integers(0, size, 9_000)
    slots = counting.grouped(Sample(labels, np.zeros(9_000)), groups, size)
    np.testing.assert_equal(slots.positive["rows"], np.bincount(groups, labels, size))
    np.testing.assert_equal(slots.negative["rows"], np.bincount(groups, ~labels, size))


def test_quantiles_of_large_shapes_are_those_of_a_gamma():
    from scipy.special import gammaincinv

    shapes = np.array([2.25, 999, 1_000, 1e4, 1e6])
    levels = np.linspace(1e-4, 1 - 1e-4, 999)[:, None].repeat(len(shapes), axis=1)
    errors = posterior._gamma_quantiles(shapes, levels) - gammaincinv(shapes, levels)
    assert np.all(np.abs(errors) < 0.001 * np.sqrt(shapes))


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_a_segment_may_first_show_in_the_last_block(kind, monkeypatch):
    rows = payments(3_000).sort("country").cast({"country": kind})
    monkeypatch.setattr(threads, "BLOCK", 400)
    found = cutline.evaluate("y", "s", data=rows, thresholds=[0.1], by="country").segments
    assert {each.segment: each.rows for each in found} == dict(
        rows.group_by("country").len().rows()
    )


@pytest.mark.parametrize("lift", [1.0, 0.3])
@pytest.mark.parametrize(
    "terms",
    [{}, {"min_recall": 0.9}, {"lower_is_positive": True}, {"override": "forced"}],
)
def test_thresholds_by_segment_are_counted_exactly_on_lines(lift, terms, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK", 2_000)
    scores = pl.when(country="a").then(pl.col("s") * lift).otherwise("s")
    rows = payments(9_000).with_columns(
        s=-scores if "lower_is_positive" in terms else scores,
        forced=pl.when(pl.col("amount") > 600).then(pl.lit("flag")),
    )
    found = cutline.decide("y", "s", data=rows, costs=COSTS, per_segment="country", **terms)
    rows = rows.with_columns(flagged=pl.Series(found.policy.apply(data=rows)))
    cost = pl.when("flagged").then(5.0 * ~pl.col("y")).otherwise(pl.col("amount") * pl.col("y"))
    assert found.point.cost == pytest.approx(rows.select(cost.sum()).item(), rel=1e-12)
    alerts = dict(rows.group_by("country").agg(pl.sum("flagged")).rows())
    assert {each.segment: each.alerts for each in found.segments} == alerts


def test_a_calibrator_interpolates_to_the_last_digit():
    rng = np.random.default_rng(0)
    knots, chances = np.sort(rng.normal(size=50)), np.sort(rng.random(50))
    curve = Calibrator(tuple(knots.tolist()), tuple(chances.tolist()))
    scores = np.append(2 * rng.normal(size=9_000), knots)
    np.testing.assert_allclose(curve(scores), np.interp(scores, knots, chances), rtol=1e-15)
    assert curve(scores).tolist() == list(map(curve.of_one, scores.tolist()))


def test_a_calibrator_spans_the_largest_floats():
    curve = Calibrator((-1e308, 1e308), (0.25, 0.5))
    assert curve(np.array([-1.7e308, 9e307, 1.7e308])).tolist() == [0.25, 0.25, 0.5]


@pytest.mark.parametrize("per", ["hour", "day", "week", "month"])
def test_times_in_order_fall_in_the_same_periods(per):
    rng = np.random.default_rng(0)
    hours = np.sort(rng.choice([*range(-900, -600), *range(-30, 900)], 5_000))
    wall, order = np.datetime64("1970-01-01", "us") + hours.astype("m8[h]"), rng.permutation(5_000)
    own, shuffled = Times(wall).periods(per), Times(wall[order]).periods(per)
    assert own.names == shuffled.names
    np.testing.assert_equal(own.codes[order], shuffled.codes)


@pytest.mark.parametrize("numbers", [[3, 5, 4, 3], [-2, 7, 0, 7], [10**15, 1]])
def test_codes_are_those_of_numpy(numbers):
    np.testing.assert_equal(coded(np.array(numbers)), np.unique(numbers, return_inverse=True))


def test_rounding_scores_down_keeps_their_order_and_parts_those_near_one():
    from scipy.special import expit

    chances = expit(np.random.default_rng(0).normal(0, 15, 5_000))
    scores = np.sort([*chances, *-chances, *(9 * chances), 0.5, -0.5, 1, -1, 0])
    for bits in range(1, 60):
        rounded = rounded_down(scores, bits)
        assert np.all(rounded <= scores)
        assert np.all(np.diff(rounded) >= 0)
        np.testing.assert_equal(rounded_down(rounded, bits + 1), rounded_down(scores, bits + 1))
    assert len(set(rounded_down(np.array([0.9999, 0.99999, -0.9999, -0.99999]), 48))) == 4


LIMITS = {
    "a ceiling": {"max_rate": {"decline": 0.002}},
    "two ceilings": {"max_rate": {"decline": 0.002, "review": 0.02}},
    "and a floor": {"max_rate": {"decline": 0.002}, "min_recall": 0.9},
    "and weights": {"max_rate": {"decline": 0.002}, "weights": "weight"},
    "and a capacity": {"max_rate": {"decline": 0.004}, "capacity": {"review": 15}, "time": "day"},
    "on the action with the capacity": {
        "max_rate": {"review": 0.005},
        "capacity": {"review": 15, "call": 30},
        "time": "day",
        "per_segment": "country",
    },
}


def triage(rows, **more):
    terms = {"actions": ACTIONS, "rank_by": "expected-loss"} | more
    return cutline.triage("y", "s", data=rows, **terms)


@pytest.mark.parametrize("kind", LIMITS)
def test_prices_from_a_shortlist_are_those_from_all_the_rows(kind, monkeypatch):
    rows, sizes = payments(12_000), []
    plain = triage(rows, **LIMITS[kind])

    def watched(*arguments):
        sizes.append((found := shortlist.shortlist(*arguments)).total(len))
        return found

    monkeypatch.setattr(shortlist, "FEW_ROWS", 0)
    monkeypatch.setattr(least_cost, "shortlist", watched)
    short = triage(rows, **LIMITS[kind])
    assert 0 < max(sizes) < len(rows) / 5
    assert short.cost == pytest.approx(plain.cost, rel=1e-4)
    np.testing.assert_equal(short.policy.apply(data=rows), plain.policy.apply(data=rows))


@pytest.mark.parametrize("miss", [1, 10_000])
def test_a_shortlist_may_hold_no_row_or_every_one(miss, monkeypatch):
    rows = payments(3_000).with_columns(s=(pl.col("s") > 0.2) * 0.3 + 0.05)
    actions = {
        "approve": {"positive": miss, "negative": 0},
        "review": {"positive": 100, "negative": 3},
        "decline": {"positive": 2, "negative": 20},
    }
    terms = {"actions": actions, "max_rate": {"decline": 0.2}, "capacity": {"review": 20}}
    plain = triage(rows, **terms).cost
    monkeypatch.setattr(shortlist, "FEW_ROWS", 0)
    assert triage(rows, **terms).cost == plain


@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("weights", [None, "weight"])
def test_places_among_many_rows_go_to_the_same_ones(digits, weights, monkeypatch):
    rows = payments(6_000).with_columns(pl.col("s").round(digits))
    rows = rows.filter((pl.col("day").dt.weekday() < 6) | (pl.col("s") < 0.01))
    terms = {"time": "day", "weights": weights}

    def answers():
        queue = cutline.queue("y", "s", data=rows, capacity=20, costs=COSTS, **terms)
        several = triage(rows, capacity={"review": 15, "call": 30}, **terms)
        return [*queue.periods["cost"], several.cost]

    plain = answers()
    monkeypatch.setattr(threads, "BLOCK", 500)
    assert answers() == pytest.approx(plain, rel=1e-12)


def test_many_rows_may_have_no_band_for_a_limited_action(monkeypatch):
    actions = {
        "approve": {"positive": 3, "negative": 1},
        "watch": {"positive": 2, "negative": 2},
        "review": {"positive": 1, "negative": 3},
    }
    rows, terms = ([1] + [0] * 10, [0.0] * 11), {"actions": actions, "capacity": {"approve": 0}}
    plain = cutline.triage(*rows, **terms).cost
    monkeypatch.setattr(threads, "BLOCK", 4)
    assert cutline.triage(*rows, **terms).cost == plain


def test_a_shortlist_does_not_hang_on_order_or_batches(monkeypatch):
    monkeypatch.setattr(shortlist, "FEW_ROWS", 0)
    rows, limits = payments(4_000, days=3), LIMITS["and a capacity"]
    whole = triage(rows, **limits)
    monkeypatch.setattr(threads, "BLOCK", 100)
    assert str(triage(rows.reverse(), **limits)) == str(whole)


@pytest.mark.parametrize(
    "terms",
    [
        {},
        {"weights": "weight"},
        {"costs": cutline.Costs(fn="amount", fp="amount*0.05 + 2", tp=1)},
        {"costs": cutline.Costs(fn=150, fp="amount*0.1")},
    ],
)
@pytest.mark.parametrize("digits", [2, 9])
def test_a_grid_says_what_expected_loss_would_save(terms, digits, monkeypatch):
    rows = payments(150_000).with_columns(pl.col("s").round(digits))

    def decide(rows=rows, **more):
        return cutline.decide("y", "s", data=rows, **{"costs": COSTS} | terms | more)

    by_score, by_loss = decide(), decide(rank_by="expected-loss")
    monkeypatch.setattr(reranking, "_MANY_ROWS", 0)
    saving = by_score.expected_loss_saving
    true = by_score.expected_cost.value - by_loss.expected_cost.value
    # Both figures are cross-fitted, and differ by the noise of that.
    assert abs(saving - true) < (by_score.expected_cost.high - by_score.expected_cost.low) / 4
    assert decide(rows.reverse()).expected_loss_saving == pytest.approx(saving, rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_mean_amounts_of_a_grid_are_no_leak(seed, monkeypatch):
    monkeypatch.setattr(reranking, "_MANY_ROWS", 0)
    rng = np.random.default_rng(seed)
    labels = rng.random(20_000) < 0.05
    scores = np.where(rng.random(20_000) < np.where(labels, 0.85, 0.05), 0.6, 0.01)
    rows = {"y": labels, "s": scores, "amount": rng.uniform(70, 120, 20_000)}
    saving = cutline.decide("y", "s", data=rows, costs=COSTS).expected_loss_saving
    assert saving == pytest.approx(0, abs=1)


def test_a_review_of_rounded_scores_counts_exactly(monkeypatch):
    rows = payments(30_000, days=90)
    delays = np.random.default_rng(1).gamma(2, 7, len(rows)).astype("m8[D]")
    reported = pl.Series(rows["day"].to_numpy() + delays)
    rows = rows.with_columns(reported=pl.when("y").then(reported))
    late = {"time": "day", "label_time": "reported", "as_of": "2026-05-30"}
    policy = cutline.decide("y", "s", data=rows, costs=COSTS, threshold=0.5, **late).policy
    exact = cutline.review(policy, data=rows, as_of=late["as_of"])
    monkeypatch.setattr(actual, "_MOST_CUTS", 3_000)
    rounded = cutline.review(policy, data=rows, as_of=late["as_of"])
    assert (rounded.verdict, rounded.notes) == ("revise", exact.notes)
    assert rounded.actual_cost.value == pytest.approx(exact.actual_cost.value)
    assert rounded.policy.threshold == pytest.approx(exact.policy.threshold, rel=0.02)
