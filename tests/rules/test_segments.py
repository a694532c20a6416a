"""A threshold for each segment, against trying everything and against known truth."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import ENGINES, arguments, assert_same, engine, samples, tallied
from scipy.special import expit

import cutline
from cutline import Costs, InputError, Policy

COSTS = Costs(100, 5)
SMALL = samples(most=9, scores=st.integers(0, 4).map(lambda quarters: quarters / 4))
LIMITS = st.sampled_from([{}, {"max_alerts": 3}, {"min_recall": 0.6}])


def with_both_classes(rows):
    rows = [rows[0]._replace(label=True), *rows, rows[0]._replace(label=False)]
    return rows, np.array(list("abc"))[np.arange(len(rows)) % 3]


def population(seed, offsets, size=10_000):
    rng = np.random.default_rng(seed)
    segment, odds = rng.integers(0, len(offsets), size), 1.8 * rng.normal(size=size) - 4
    chance = expit(odds + np.array(offsets)[segment])
    return {"y": rng.random(size) < chance, "s": expit(odds), "country": segment, "p": chance}


def decided(rows, **more):
    return cutline.decide("y", "s", data=rows, per_segment="country", **{"costs": COSTS} | more)


@settings(max_examples=30)
@given(SMALL, LIMITS)
def test_exact_thresholds_are_the_cheapest_of_all_that_meet_the_limits(rows, limits):
    rows, segment = with_both_classes(rows)
    scores, codes = np.array([row.score for row in rows]), np.arange(len(rows)) % 3
    every = (
        tallied(rows, (scores >= np.array(cuts)[codes]).tolist())
        for cuts in product([*set(scores), 2], repeat=3)
    )
    least = min(
        point.cost
        for point in every
        if point.alerts <= limits.get("max_alerts", np.inf)
        and point.recall >= limits.get("min_recall", 0)
    )
    given = arguments(rows, segment=segment)
    assert cutline.decide(**given, per_segment="segment", exact=True, **limits).point.cost == least


@pytest.mark.parametrize("name", [ENGINES[0], ENGINES[-1]])
@settings(max_examples=15)
@given(SMALL, LIMITS, st.booleans())
def test_an_answer_counts_what_its_policy_flags(name, tmp_path_factory, rows, limits, lower):
    rows, segment = with_both_classes(rows)
    path = tmp_path_factory.getbasetemp() / "segments.json"
    with engine(name):
        given = arguments(rows, name, segment=segment)
        answer = cutline.decide(**given, per_segment="segment", lower_is_positive=lower, **limits)
        answer.policy.save(path)
        flagged = Policy.load(path).apply(data=given["data"])
    assert_same(answer.point, tallied(rows, flagged.tolist()), ["tp", "fp", "fn", "tn", "cost"])
    assert answer.point.alerts <= limits.get("max_alerts", np.inf)
    assert answer.point.recall >= limits.get("min_recall", 0)


@pytest.mark.parametrize(("offsets", "worth"), [([0] * 6, False), ([-2, -1, 0, 0, 1, 2], True)])
def test_thresholds_are_near_the_best_and_say_whether_they_pay(offsets, worth):
    answer, future = decided(population(1, offsets)), population(2, offsets, 200_000)

    def cost(flagged):
        return np.where(flagged, 5 * (1 - future["p"]), 100 * future["p"]).sum() / 20

    own, saving = cost(answer.policy.apply(data=future)), answer.segment_saving
    assert own < 1.02 * cost(future["p"] > 5 / 105)
    assert saving.low < cost(future["s"] >= answer.threshold) - own < saving.high
    assert (saving.low > 0) == worth == ("does as well" not in " ".join(str(answer).split()))


def test_a_shared_ceiling_goes_where_it_saves_most():
    rows = population(3, [-2, 2])
    answer = decided(rows, max_alerts=400)
    low, high = sorted(answer.segments, key=lambda each: each.segment)
    assert low.alerts + high.alerts <= 400
    assert high.alerts > 10 * low.alerts
    assert (
        answer.point.cost
        < cutline.decide("y", "s", data=rows, costs=COSTS, max_alerts=400).point.cost
    )


def test_a_new_segment_gets_the_common_threshold_and_a_note(cli):
    answer = decided(population(4, [-2, 2], 3_000))
    answer.policy.save("p.json")
    scores = [answer.threshold, np.nextafter(answer.threshold, 0)]
    pl.DataFrame({"s": scores, "country": "7"}).write_csv("new.csv")
    said = cli("apply p.json new.csv --output out.csv").output
    assert "has not seen 1 segment" in " ".join(said.split())
    assert pl.read_csv("out.csv")["flagged"].cast(bool).to_list() == [True, False]


def test_a_review_knows_codes_that_became_floats_and_names_new_segments():
    rows = population(4, [-2, 2], 3_000)
    answer = decided(rows)
    assert answer.policy.threshold is None
    floats = cutline.review(answer.policy, data=rows, segment=[f"{n}.0" for n in rows["country"]])
    assert floats.delivered.cost == answer.point.cost
    others = cutline.review(answer.policy, data=rows, segment=rows["country"] + 5)
    assert any("has not seen 2 segments" in note for note in others.notes)


def test_positives_with_nothing_at_stake_still_give_thresholds():
    rows = {"y": [1, 1, 1, 0, 1], "s": [0.5, 0.5, 1, 0.5, 0], "country": list("abcab")}
    costs = Costs(fn=-3, fp=-2, tp=-3, tn=[12, -2, -2, 11, 2])
    assert decided(rows, costs=costs, max_alerts=3, lower_is_positive=True).point.alerts <= 3


def test_one_rule_on_both_sides_saves_nothing():
    saving = decided(population(8, [0, 0], 500) | {"s": np.full(500, 0.3)}).segment_saving
    assert (saving.value, saving.low, saving.high) == (0, 0, 0)


def test_a_review_sees_one_segment_move():
    policy = decided(population(5, [-1, 1, 0])).policy
    assert cutline.review(policy, data=population(6, [-1, 1, 0])).verdict == "keep"
    assert cutline.review(policy, data=population(6, [1, -1, 0])).verdict == "revise"


@pytest.mark.parametrize(
    ("segments", "more", "message"),
    [(201, {}, "more than 200 values"), (3, {"min_recall": 0.8, "confidence": 0.9}, "guarantee")],
)
def test_what_cannot_be_served_is_refused(segments, more, message):
    with pytest.raises(InputError, match=message):
        decided(population(7, [0] * segments), **more)


@pytest.mark.parametrize("exact", [False, True])
def test_a_segment_that_gives_the_label_away_is_refused(exact):
    rows = population(0, [0, 1, -1])
    reason = np.where(rows["y"], np.array(["lost", "stolen", "fake"])[rows["country"]], "none")
    for telling in (rows["y"], reason):
        with pytest.raises(InputError, match='"country" puts the positives in segments of their'):
            decided(rows | {"country": telling}, exact=exact)


def test_a_segment_that_is_nearly_all_positive_is_no_leak():
    rows = population(0, [0] * 49 + [15])
    assert rows["y"][rows["country"] == 49].mean() > 0.98
    answer = decided(rows)
    assert answer.thresholds["49"] < answer.thresholds["0"]
