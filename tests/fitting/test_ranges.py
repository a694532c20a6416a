"""Costs that are known only roughly, against trying every threshold at every corner."""

from itertools import product

import numpy as np
import pytest
from answers import told
from exported import FIXED, ROWS
from hypothesis import given
from hypothesis import strategies as st

import cutline
from cutline import Costs, InputError, Policy
from cutline.assessment.alternatives.ranges import Regret, refit
from cutline.core.messages.numbers import percent
from cutline.core.money.expressions import parse
from cutline.results.answer import context_of
from cutline.sources.actions import by_action, read_costs

ENDS = st.lists(st.integers(1, 60), min_size=2, max_size=2).map(sorted)


def decide(**more):
    return cutline.decide("y", "p", data=ROWS, **more)


def drawn(rows=20_000):
    rng = np.random.default_rng(0)
    labels = rng.random(rows) < 0.05
    return labels, rng.normal(1.8 * labels), rng


def regrets(labels, scores, miss, alarm, floor=0):
    """Return the thresholds that keep a floor on recall, and their regret at each corner."""
    cuts = np.append(np.unique(scores), np.inf)
    flagged = scores >= cuts[:, None]
    kept = flagged[:, labels].mean(axis=1) >= floor
    fn, fp = (~flagged & labels).sum(axis=1)[kept], (flagged & ~labels).sum(axis=1)[kept]
    costs = np.array([a * fn + b * fp for a, b in product(miss, alarm)])
    return cuts[kept], costs / costs.min(axis=1, keepdims=True) - 1


@given(st.integers(0, 999), ENDS, ENDS, st.sampled_from([0, 0.7]))
def test_the_exact_threshold_has_the_least_worst_regret(seed, miss, alarm, floor):
    rng, miss = np.random.default_rng(seed), [miss[0], miss[1] + 1]
    labels = np.arange(80) < 25
    scores = np.append(-9, rng.normal(labels[1:]).round(1))
    costs = Costs("{}..{}".format(*miss), "{}..{}".format(*alarm))
    decision = cutline.decide(labels, scores, costs=costs, exact=True, min_recall=floor)
    cuts, table = regrets(labels, scores, miss, alarm, floor)
    assert decision.worst_regret == pytest.approx(table.max(axis=0).min())
    assert table.max(axis=0)[cuts == decision.threshold] == pytest.approx(decision.worst_regret)


@pytest.mark.parametrize(
    ("text", "middle", "written"),
    [
        ("25..100", 50, "25..100"),
        ("0..10", 5, "0..10"),
        ("-8..-2", -4, "-8..-2"),
        ("-2..6", 2, "-2..6"),
        ("20 - 2..8", 16, "-8..-2 + 20"),
        ("1. .. 4 * 3", 6, "3..12"),
        ("x*0.5..2 + 20", 30, "x*0.5..2 + 20"),
        ("5..5", 5, "5"),
    ],
)
def test_a_range_stands_at_its_middle_and_is_written_as_it_is_read(text, middle, written):
    cost = parse(text)
    assert (cost.evaluate({"x": 10.0}), str(cost)) == (pytest.approx(middle), written)
    assert parse(written) == cost


def test_a_range_of_no_width_is_the_plain_number():
    assert decide(costs=Costs("30..30", "9")).to_dict() == decide(costs=Costs(30, 9)).to_dict()


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ("250..25", "runs backwards"),
        ("1..2*3..4", "one range by another"),
        ("25..", "A range is two numbers"),
        ("1...5", "A range is two numbers"),
        ("2-20", r"a range as 2\.\.20"),
        (" + ".join(["1..2"] * 7), "7 ranges, and the limit is 6"),
    ],
)
def test_a_range_with_no_meaning_is_refused(cost, message):
    with pytest.raises(InputError, match=message):
        decide(costs=Costs(cost, 5))


def test_the_widest_range_is_the_one_to_pin_down():
    labels, scores, _ = drawn()
    decision = cutline.decide(labels, scores, costs=Costs("25..250", "4..5"))
    assert list(decision.pin_down) == ["fn 25..250", "fp 4..5"]
    assert decision.worst_regret > decision.pin_down["fn 25..250"] > 0.9 * decision.worst_regret
    assert "Pin down the 25 to 250 in the cost of a miss" in " ".join(str(decision).split())


def payments(size=20_000):
    rng = np.random.default_rng(0)
    scores = rng.beta(0.15, 2, size)
    rows = {"y": rng.random(size) < scores, "s": scores, "amount": rng.lognormal(4, 1, size)}
    return rows | {"shop": np.arange(size) % 2, "forced": np.where(scores > 0.9, "flag", "")}


def left_by(decision, name):
    return decision.worst_regret - decision.pin_down[name]


@pytest.mark.parametrize("floor", [0, 0.9])
@pytest.mark.parametrize(("miss", "alarm"), [((10, 1000), (2, 20)), ((1, 90), (1, 60))])
def test_what_is_left_is_the_worst_over_every_value_of_the_range(miss, alarm, floor):
    rows = payments(3_000)
    labels, scores = rows["y"], rows["s"].round(2)
    costs = Costs("{}..{}".format(*miss), "{}..{}".format(*alarm))
    decision = cutline.decide(labels, scores, costs=costs, exact=True, min_recall=floor)

    def least_worst(miss, alarm):
        return regrets(labels, scores, miss, alarm, floor)[1].max(axis=0).min()

    wanted = {
        f"fn {costs.fn}": max(least_worst([v], alarm) for v in np.geomspace(*miss, 600)),
        f"fp {costs.fp}": max(least_worst(miss, [v]) for v in np.geomspace(*alarm, 600)),
    }
    for name, left in wanted.items():
        assert left_by(decision, name) == pytest.approx(left, rel=0.01)


@pytest.mark.parametrize(
    ("term", "ends", "others", "more", "within"),
    [
        ("", (10, 1000), {}, {}, 0.03),
        ("", (0, 9000), {}, {}, 0.03),
        ("", (10, 1000), {"tp": "-3..-1", "tn": "-1..0.1"}, {"exact": True}, 0.03),
        ("", (10, 1000), {}, {"threshold": 0.3}, 0.03),
        ("amount*", (0.1, 10), {}, {}, 0.03),
        # These are fitted anew at a few values, and the noise of a fit is not searched.
        ("", (-50, 1000), {}, {}, 0.15),
        ("amount*", (0.1, 10), {}, {"rank_by": "expected-loss"}, 0.15),
        ("", (3, 1000), {}, {"per_segment": "shop"}, 0.15),
        ("", (10, 1000), {}, {"override": "forced"}, 0.15),
    ],
)
def test_what_is_left_is_the_worst_of_deciding_anew(term, ends, others, more, within):
    low, high = ends

    def costs(miss):
        return Costs(f"{term}{miss}", "2..20", **others)

    def regret_if_known(miss):
        known = read_costs(by_action(costs(miss)), lambda name: name == "amount")[0]
        return Regret(refit(decision._future.fit, known)).worst

    decision = cutline.decide("y", "s", data=payments(), costs=costs(f"{low}..{high}"), **more)
    lefts = [regret_if_known(miss) for miss in np.geomspace(low if low > 0 else 5, high, 33)]
    found = left_by(decision, f"fn {low}..{high}")
    assert found == pytest.approx(max(lefts), rel=within)
    assert found > max(lefts[0], lefts[-1]) + 0.005
    first, saved = next(iter(decision.pin_down.items()))
    assert context_of(decision).regret.first_to_pin_down() == (first, saved)
    assert f"down to {percent(round(left_by(decision, first), 3))}" in told(decision)


@pytest.mark.parametrize("more", [{}, {"threshold": 0.35}])
def test_the_worst_regret_may_lie_where_a_sure_gain_turns_into_a_cost(more):
    rows = payments(3_000)
    labels, scores = rows["y"], rows["s"].round(2)
    costs = Costs(100, 5, tn="-40..4")
    decision = cutline.decide(labels, scores, costs=costs, exact=True, **more)
    cuts = np.append(np.unique(scores), np.inf)
    flagged, table = scores >= cuts[:, None], []
    for passed in np.linspace(-40, 4, 89):
        errors = 100 * (~flagged & labels).sum(axis=1) + (5 - passed) * (flagged & ~labels).sum(
            axis=1
        )
        table.append((errors - errors.min()) / (errors.min() + max(passed, 0) * (~labels).sum()))
    worst = np.max(table, axis=0)
    assert worst[np.searchsorted(cuts, decision.threshold)] == pytest.approx(decision.worst_regret)
    assert more or decision.worst_regret == pytest.approx(worst.min())


def test_a_range_that_touches_zero_still_flags_the_riskiest_rows():
    labels, scores, _ = drawn()
    decision = cutline.decide(labels, scores, costs=Costs("0..200", 5))
    assert 0.3 < decision.point.recall < 0.9
    assert decision.worst_regret < 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda fn: cutline.queue("y", "p", data=ROWS, time="at", capacity=60, costs=Costs(fn, 9)),
        lambda fn: cutline.triage(
            "y", "p", data=ROWS, actions=FIXED | {"approve": {"positive": fn, "negative": 0}}
        ),
        lambda fn: decide(costs=Costs(fn, 9), per_segment="region"),
    ],
)
def test_every_rule_reports_its_regret_and_keeps_its_ranges(ask, tmp_path):
    wide, narrow = ask("12..300"), ask("50..72")
    assert wide.worst_regret > narrow.worst_regret >= 0
    assert ask(60).worst_regret is None
    wide.policy.save(tmp_path / "p.json")
    assert Policy.load(tmp_path / "p.json") == wide.policy


def test_a_comparison_finds_where_two_models_cross():
    """One model is sure of half the cases, and the other ranks them all fairly well."""
    labels, broad, rng = drawn(60_000)
    sharp = rng.normal(9 * (labels & (rng.random(len(labels)) < 0.5)))
    models = {"sharp": sharp, "broad": broad}
    comparison = cutline.compare(labels, models, costs=Costs("2..100", 1))
    (crossing,) = comparison.crossings
    ends = [cutline.compare(labels, models, costs=Costs(crossing * by, 1)) for by in (0.7, 1.4)]
    assert [each.leaders[0] for each in ends] == ["sharp", "broad"]
    assert [comparison.scenarios[at].leader for at in (0, -1)] == ["sharp", "broad"]
    assert "depends on what a miss costs" in comparison.verdict
    assert "ratios" in comparison.figures()
    twins = {"one": broad, "other": rng.normal(1.8 * labels)}
    assert cutline.compare(labels, twins, costs=Costs("2..100", 1)).crossings == ()


def test_gaps_are_against_the_reference_that_is_asked_for():
    decision = decide(costs=Costs(30, 9), by="region", reference=7)
    rows = ROWS.with_columns(flagged=decision.policy.apply(data=ROWS))
    (reference,) = (group for group in decision.groups if group.reference)
    own, other = (rows.filter(region=name) for name in ("7", "it's"))
    (group,) = (group for group in decision.groups if group.group == "it's")
    assert reference.group == "7"
    for label, gap in ((True, "recall_gap"), (False, "fpr_gap")):
        wanted = other.filter(y=label)["flagged"].mean() - own.filter(y=label)["flagged"].mean()
        assert getattr(group, gap).value == pytest.approx(wanted)
    with pytest.raises(InputError, match="which is no group"):
        decide(costs=Costs(30, 9), by="region", reference="Mars")
