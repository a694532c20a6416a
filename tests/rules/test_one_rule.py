"""What an answer reports on its own rows is what its policy does to them."""

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from oracles import ENGINES, Point, arguments, assert_same, engine, samples, tallied

import cutline
from cutline import Costs, InfeasibleError, InputError, Policy
from cutline.assessment.assess import assess

FIGURES = Point._fields[1:]
SCORES = st.sampled_from(
    [st.integers(0, 8).map(lambda n: n / 8), st.integers(1, 5).map(float), st.floats(-6, 6)]
)
LIMITS = st.sampled_from([{}, {"max_alerts": 4}, {"min_recall": 0.6}, {"exact": True}])
OPTIONS = st.fixed_dictionaries(
    {"rank_by": st.sampled_from(["score", "expected-loss"]), "lower_is_positive": st.booleans()}
)


def saved(answer, folder):
    answer.policy.save(folder / "one.json")
    return Policy.load(folder / "one.json")


def answered(ask, **given):
    try:
        return ask(**given)
    except InfeasibleError:
        reject()
    except InputError as error:
        if "one class" in str(error):
            reject()
        raise


@pytest.mark.parametrize("name", ENGINES)
@given(SCORES.flatmap(lambda scores: samples(scores=scores)), LIMITS, OPTIONS)
def test_a_decision_counts_what_its_policy_flags(name, tmp_path_factory, rows, limits, options):
    rows = [rows[0]._replace(label=True), *rows, rows[0]._replace(label=False)]
    with engine(name, long=True):
        given = arguments(rows, name)
        decision = answered(cutline.decide, **given, **limits, **options)
        policy = saved(decision, tmp_path_factory.getbasetemp())
        flagged = policy.apply(data=given["data"])
        reviewed = cutline.review(policy, data=given["data"])
    assert_same(decision.point, tallied(rows, flagged.tolist()), FIGURES)
    assert_same(reviewed.delivered, decision.point)


@pytest.mark.parametrize("name", ENGINES)
@given(
    SCORES.flatmap(lambda scores: samples(scores=scores, weighted=False)),
    st.integers(1, 4),
    st.none() | st.floats(0, 3),
    OPTIONS,
)
def test_a_queue_counts_what_its_policy_flags(name, tmp_path_factory, rows, room, bar, options):
    days = np.datetime64("2024-03-04") + np.arange(len(rows)) % 3
    with engine(name, long=True):
        given = arguments(rows, name, day=days)
        queue = answered(
            cutline.queue, **given, time="day", capacity=room, threshold=bar, **options
        )
        flagged = saved(queue, tmp_path_factory.getbasetemp()).apply(data=given["data"])
    applied, tops = (
        tallied(rows, flagged.tolist()),
        [period.checked for period in queue._future.performance.periods],
    )
    assert queue.total.alerts == pytest.approx(applied.alerts)
    assert sum(top.tp_worst for top in tops) <= applied.tp <= sum(top.tp_best for top in tops)
    if all(top.share in (0, 1) for top in tops):
        assert_same(queue.total, applied, FIGURES)


@pytest.mark.parametrize("ceiling", [400, 900, None])
def test_recalibrated_grades_are_flagged_as_they_were_counted(ceiling):
    rng = np.random.default_rng(0)
    grades = rng.integers(1, 6, 3000)
    labels = rng.random(3000) < grades**2 / 150
    decision = cutline.decide(
        labels, grades, costs=Costs(100, 5), rank_by="expected-loss", max_alerts=ceiling
    )
    flagged = decision.policy.apply(grades)
    assert (flagged.sum(), labels[flagged].sum()) == (decision.point.alerts, decision.point.tp)
    assert flagged.any() == (ceiling != 400)


@given(
    SCORES.flatmap(lambda scores: samples(scores=scores)),
    st.lists(st.integers(0, 4), min_size=7, max_size=7).filter(any),
    OPTIONS,
)
def test_a_queues_sweeps_count_what_the_allocator_gives_at_each_capacity(rows, week, options):
    days = np.datetime64("2024-03-04") + np.arange(len(rows)) % 3
    given = arguments(rows, "numpy", day=days)
    queue = answered(cutline.queue, **given, time="day", capacity=week, **options)
    own = queue._future.performance
    for at, size in enumerate(own.capacities.sizes[:8]):
        allocated = assess(own.rule.resized(int(size)), own.data).counts
        for name in ("tp", "fp", "cost"):
            swept = getattr(own.capacities.counts[at], name)
            assert swept == pytest.approx(getattr(allocated, name), abs=1e-9)
