"""Limits, prices, weekdays and segments for several actions, against trying everything."""

from itertools import combinations_with_replacement, product

import cases
import numpy as np
import polars as pl
import pytest
from answers import told
from exported import ACTIONS, FIXED, ROWS, make_rows
from hypothesis import given
from hypothesis import strategies as st
from rules.test_actions import costs_of, problems, table, total
from scipy.optimize import linprog

import cutline
from cutline import InfeasibleError, InputError, Policy
from cutline.results.answer import context_of
from cutline.rules import transport

SHARES = st.sampled_from([0, 0.2, 0.35, 0.5, 0.8, 1])
BY_LOSS = {"rank_by": "expected-loss"}
MANY = make_rows(12_000, seed=2).with_columns(
    p=pl.col("p") * 0.99 + pl.Series(np.random.default_rng(0).random(12_000)) / 100
)


def triage(rows=MANY, actions=ACTIONS, **more):
    return cutline.triage("y", "p", data=rows, actions=actions, **more)


def keeps(actions, labels, rates, recall):
    caught = np.mean(np.asarray(actions)[labels] != "approve")
    return caught >= recall and all(np.mean(np.equal(actions, a)) <= r for a, r in rates.items())


@given(problems(most=9, least_actions=3), st.data())
def test_exact_bands_are_the_cheapest_of_all_that_keep_the_limits(problem, data):
    rows, prices = problem
    rates = data.draw(st.dictionaries(st.sampled_from(list(prices)), SHARES, max_size=2))
    recall, costs, names = data.draw(SHARES), costs_of(rows, prices), np.array(list(prices))
    every = (
        names[np.searchsorted(chosen, rows["s"], side="right")]
        for chosen in combinations_with_replacement([*sorted(set(rows["s"])), 2], len(prices) - 1)
    )
    kept = [
        total(costs, each) for each in every if keeps(each, rows["y"].to_numpy(), rates, recall)
    ]
    terms = {"actions": table(prices), "max_rate": rates, "min_recall": recall, "exact": True}
    if kept:
        assert cutline.triage("y", "s", data=rows, **terms).cost == min(kept)
    else:
        with pytest.raises(InfeasibleError):
            cutline.triage("y", "s", data=rows, **terms)


@pytest.mark.parametrize("seed", range(12))
def test_a_price_gives_the_least_expected_cost_under_a_ceiling(seed):
    rng, prices = (
        np.random.default_rng(seed),
        {"approve": (9, 0), "review": (3, 1), "decline": (0, 2)},
    )
    rows = pl.DataFrame({"y": np.arange(7) % 2 == 0, "s": rng.random(7), "x": rng.uniform(1, 3, 7)})
    rates, expected = (
        {"decline": 2 / 7, **({"review": 3 / 7} if seed % 2 else {})},
        costs_of(rows, prices, "s"),
    )
    terms = {"actions": table(prices), "max_rate": rates, "calibrate": False, **BY_LOSS}
    chosen = cutline.triage("y", "s", data=rows, **terms).policy.apply(data=rows)
    every = (np.array(each) for each in product(prices, repeat=7))
    kept = (total(expected, each) for each in every if keeps(each, rows["y"].to_numpy(), rates, 0))
    assert keeps(chosen, rows["y"].to_numpy(), rates, 0)
    assert total(expected, chosen) == pytest.approx(min(kept))


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
@pytest.mark.parametrize("daily", [{}, {"capacity": {"review": 300}, "time": "at"}])
def test_limits_are_just_met_and_have_a_price(rank_by, daily):
    terms = {"actions": FIXED, "rank_by": rank_by, **daily}
    free = triage(**terms)
    rate = 0.6 * free.actions["decline"].rows / len(MANY)
    answer = triage(max_rate={"decline": rate}, **terms)
    assert 0.97 * rate <= np.mean(answer.policy.apply(data=MANY) == "decline") <= rate
    assert answer.limit_prices == {"max_rate:decline": pytest.approx(answer.cost - free.cost)}
    assert 'ceiling on the rate of "decline"' in told(answer)
    floor = (1 + free.outcome.recall) / 2
    caught = triage(min_recall=floor, **terms)
    assert floor <= caught.outcome.recall < floor + 0.004
    assert caught.binding == ("min_recall",)
    assert triage(min_recall=0.1, max_rate={"decline": 0.99}, **terms).binding == ()


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_limits_that_conflict_say_how_far_each_must_give(rank_by):
    terms = {"rows": ROWS, "rank_by": rank_by, "max_rate": {"o'review": 0.1, "decline": 0.05}}
    with pytest.raises(InfeasibleError, match="min_recall alone would have to fall to 0") as error:
        triage(min_recall=0.9, **terms)
    nearest = error.value.nearest
    assert triage(min_recall=nearest["min_recall"], **terms).outcome.recall >= nearest["min_recall"]
    terms["max_rate"]["decline"] = nearest["max_rate:decline"]
    assert triage(min_recall=0.9, **terms).outcome.recall >= 0.9


def test_a_review_and_a_backtest_hold_a_rule_to_its_ceiling():
    policy = triage(max_rate={"decline": 0.02}, **BY_LOSS).policy
    assert cutline.review(policy, data=MANY).limits["max_rate:decline"].met
    riskier = make_rows(9_000, seed=3).filter(pl.col("p") > 0.3)
    review = cutline.review(policy, data=riskier)
    assert review.limits["max_rate:decline"].broken
    assert np.mean(review.policy.apply(data=riskier) == "decline") <= 0.02
    terms = {"actions": ACTIONS, "time": "at", "every": "week", "max_rate": {"decline": 0.02}}
    check = cutline.backtest("y", "p", data=MANY, **terms).limits["retuned"]["max_rate:decline"]
    assert check.delivered.value == pytest.approx(0.02, abs=0.008)


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_each_weekday_has_its_own_places(rank_by):
    capacity = {"o'review": {"mon-fri": 40, "sat": 10, "sun": 0}}
    policy = triage(capacity=capacity, time="at", rank_by=rank_by).policy
    reviewed = MANY.filter(policy.apply(data=MANY) == "o'review")
    sizes = reviewed.group_by("day").len().select(pl.col("day").dt.weekday(), "len")
    assert set(sizes.rows()) == {(day, 40) for day in range(1, 6)} | {(6, 10)}
    assert policy.capacity["o'review"]["sat"] == 10


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
@pytest.mark.parametrize("capacity", [{"o'review": 60}, {"o'review": 60, "decline": 20}])
def test_the_live_rule_fills_the_places_and_says_what_busy_days_cost(rank_by, capacity, tmp_path):
    whole = MANY.filter(pl.col("day") < pl.col("day").max())  # The last day is only a part.
    answer = triage(whole, capacity=capacity, time="at", rank_by=rank_by)
    answer.policy.save(tmp_path / "p.json")
    live = Policy.load(tmp_path / "p.json").live()
    assert (live, live.capacity) == (answer.policy.live(), None)
    rows = whole.with_columns(action=live.apply(data=whole))
    days, room = rows["day"].n_unique(), pl.col("action").replace_strict(capacity, default=10**9)
    for action, size in capacity.items():
        assert 0.97 * size * days <= (rows["action"] == action).sum() <= size * days
    no_places = triage(
        whole, capacity=dict.fromkeys(capacity, 0), time="at", rank_by=rank_by
    ).policy
    served = (room / pl.len().over("day", "action")).clip(0, 1)

    def cost(column):
        review = pl.when("y").then(pl.col("amount") * 0.1 + 5).otherwise(3)
        others = pl.when(pl.col(column) == "decline").then(
            ~pl.col("y") * (pl.col("amount") * 0.03 + 40)
        )
        return (
            others.when(pl.col(column) == "o'review")
            .then(review)
            .otherwise(pl.col("y") * (pl.col("amount") + 20))
        )

    rows = rows.with_columns(instead=no_places.apply(data=whole))
    spent = rows.select((served * cost("action") + (1 - served) * cost("instead")).sum()).item()
    assert live.overflow.extra_cost == pytest.approx((spent - answer.cost) / days)
    assert 0 < live.overflow.share < 1
    live.save(tmp_path / "live.json")
    assert cutline.review(Policy.load(tmp_path / "live.json"), data=whole).verdict == "keep"


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_the_live_rule_fills_only_the_share_of_a_last_day_that_the_rows_cover(rank_by):
    capacity, days = {"o'review": 60, "decline": 20}, MANY["at"].max() - MANY["at"].min()
    given = triage(capacity=capacity, time="at", rank_by=rank_by).policy.live().apply(data=MANY)
    for action, size in capacity.items():
        wanted = size * days.total_seconds() / 86_400
        assert (given == action).sum() == pytest.approx(wanted, rel=0.03)


def test_segments_get_their_own_calibration_where_that_pays():
    shifted = MANY.with_columns(p=pl.when(region="7").then(pl.col("p") / 6).otherwise("p"))
    apart, alike = (triage(rows, per_segment="region") for rows in (shifted, MANY))
    assert apart.segment_saving.low > 0
    assert apart.cost < 1.02 * triage(**BY_LOSS).cost < triage(shifted, **BY_LOSS).cost
    assert alike.segment_saving.low < 0
    assert "One calibration for all does as well" in told(alike)


def test_the_grid_is_what_the_policy_does():
    answer = triage(**BY_LOSS)
    assert len({cell.action for cell in answer.grid}) == 3
    for cell in answer.grid:
        assert answer.policy.apply_one({"p": cell.score, "amount": cell.amount}) == cell.action


@pytest.mark.parametrize("rank_by", ["score", "expected-loss"])
def test_under_a_capacity_the_grid_counts_what_the_rows_got(rank_by):
    answer = triage(capacity={"o'review": 60}, time="at", rank_by=rank_by)
    for action, own in answer.actions.items():
        given = sum(cell.rows * cell.shares.get(action, 0) for cell in answer.grid)
        assert given == pytest.approx(own.rows)


def test_a_factor_is_the_table_multiplied():
    doubled = FIXED | {"review": {"positive": 20, "negative": 6}}
    found = triage(ROWS, FIXED, cost_factor={"review": 2})
    assert found.to_dict() == triage(ROWS, doubled).to_dict()
    assert context_of(triage(ROWS, FIXED)).repriced("review", 2).cost == found.cost


@pytest.mark.parametrize("seed", range(8))
def test_solving_for_the_near_ties_alone_loses_nothing(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    gains, sizes = rng.lognormal(size=400) * rng.normal(1, 0.4, (3, 400)), rng.integers(1, 3, 400)
    gains[gains < 0.2], room = -np.inf, [60, 150, 30 + 90 * seed]
    gains[0, np.isinf(gains).all(axis=0)] = 0.1
    monkeypatch.setattr(transport, "_NEAR_TIES", 2)
    taken, usable = transport.transport(gains, sizes * 1.0, room), np.where(gains > 0, gains, -1)
    uses = np.vstack([np.tile(np.eye(400), 3), np.repeat(np.eye(3), 400, axis=1)])
    best = linprog(-usable.ravel(), uses, [*sizes, *room])
    assert np.all(uses @ taken.ravel() <= np.add([*sizes, *room], 1e-9))
    assert np.sum(taken * usable) == pytest.approx(-best.fun)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"max_rate": 0.1}, "which action it is for"),
        ({"max_rate": {"block": 0.1}}, '"block", which is no action'),
        ({"max_rate": {"decline": 3}}, "for 3%, write 0.03"),
        ({"capacity": {"decline": [1, 2, 3, 4, 5, 6, 7]}}, "for each day or hour"),
        ({"per_segment": "region", "calibrate": False}, "calibrates one score"),
        ({"cost_factor": {"block": 2}}, "cost_factor"),
    ],
)
def test_what_has_no_meaning_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        triage(ROWS, **more)


@pytest.mark.parametrize(("review", "decline"), [(0.0667, 0.02), (0.02, 0.02), (0.005, 0.03)])
def test_two_ceilings_that_pass_rows_to_each_other_are_both_kept_at_the_least_cost(review, decline):
    rows = cases.ROWS.gather_every(10)
    limits = {"review": review, "decline": decline}
    answer = cutline.triage(
        "fraud", "score", data=rows, actions=cases.ACTIONS, rank_by="expected-loss", max_rate=limits
    )
    assert all(answer.actions[name].rows <= rate * len(rows) for name, rate in limits.items())
    chance = rows["score"].to_numpy()
    losses = np.array([100 * chance, 3 + 7 * chance, 20 * (1 - chance)])
    given = answer.policy.apply(data=rows)
    cost = sum(losses[at, given == name].sum() for at, name in enumerate(cases.ACTIONS))
    # The riskiest rows are declined and the next reviewed, as far as the ceilings allow.
    order, declined = np.argsort(-chance), int(decline * len(rows))
    parts = np.split(order, [declined, declined + int(review * len(rows))])
    least = sum(losses[action, part].sum() for action, part in zip((2, 1, 0), parts, strict=True))
    assert cost <= 1.01 * least
