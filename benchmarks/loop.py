"""A policy that runs on its own log, against the truth.

    python benchmarks/loop.py [trials] [first seed] [log|audit|samples ...]

Payments get approve, review or decline, with a daily capacity and an allow-list. Reviews are
labelled within hours, chargebacks in weeks, and declines only if they are let through.
"""

import sys

import numpy as np
import polars as pl
from payments import DAY, START, export, month_end
from scipy.special import expit, logit

import cutline

ROWS_A_MONTH, RATE, PLACES = 40_000, 0.03, 40
#: How far apart the classes lie under each model, and the power that distorts its chances.
MODELS = {"old": (2.2, 1.5), "new": (2.6, 0.7)}
ACTIONS = {
    "approve": {"positive": "amount + 15", "negative": 0},
    "review": {"positive": "amount*0.1 + 4", "negative": 4},
    "decline": {"positive": 0, "negative": "amount*0.15 + 8"},
}
RULE = {
    "actions": ACTIONS,
    "rank_by": "expected-loss",
    "capacity": {"review": PLACES},
    "time": "time",
    "override": "forced",
}
HOLDOUT = {"holdout": {"decline": 0.1}, "key": "id"}
LOG = {"taken": "action", "observed": "observed", "propensity": "propensity"}


def payments(rng, first, months, rows=ROWS_A_MONTH):
    """Return payments with both models' scores, each model's true chances, and the labels."""
    size = rows * months
    ends = (START + np.array([first, first + months])).astype("datetime64[us]")
    fraud, (near, far) = rng.random(size) < RATE, (apart for apart, _ in MODELS.values())
    signals = {"new": rng.normal(size=size) + far * fraud}
    signals["old"] = signals["new"] * near / far + rng.normal(
        0, (1 - (near / far) ** 2) ** 0.5, size
    )
    columns = {}
    for name, (apart, power) in MODELS.items():
        chance = expit(logit(RATE) + apart * signals[name] - apart**2 / 2)
        columns |= {name: chance**power, f"true {name}": chance}
    return pl.DataFrame(
        {
            "id": rng.integers(0, 2**60, size),
            "time": np.sort(ends[0] + (ends[1] - ends[0]) * rng.random(size)),
            "amount": rng.lognormal(4, 0.8, size).round(2),
            "forced": np.where(rng.random(size) < 0.04, "approve", ""),
            "fraud": fraud,
            **columns,
        }
    )


def logged(rng, policy, rows):
    """Return the rows with the policy's log, and with when any fraud will be reported."""
    rows = rows.hstack(policy.log(data=rows))
    days = np.where(rows["action"] == "review", 0.05, 24) * rng.lognormal(0, 0.7, len(rows))
    seen = (rows["fraud"] & rows["observed"]).to_numpy()
    reported = np.where(seen, rows["time"].to_numpy() + DAY * days, np.datetime64("NaT", "us"))
    return rows.with_columns(reported=reported)


def true_cost(rows, actions):
    """Return what some actions cost on average, by the best chances there are."""
    chance, amount = rows["true new"].to_numpy(), rows["amount"].to_numpy()
    costs = {
        "approve": chance * (amount + 15),
        "review": chance * amount * 0.1 + 4,
        "decline": (1 - chance) * (amount * 0.15 + 8),
    }
    return float(sum(cost @ (np.asarray(actions) == name) for name, cost in costs.items()))


def knowing(rows, model):
    """Return the actions of the rule that knows the true chance behind each score."""
    unlogged = rows.head(9_000).drop("observed", "propensity", strict=False)
    best = cutline.triage("fraud", f"true {model}", data=unlogged, calibrate=False, **RULE)
    return best.policy.apply(data=rows)


def first_policy(rng):
    return cutline.triage("fraud", "old", data=payments(rng, -2, 2), **RULE, **HOLDOUT).policy


def from_four_months(rng, future, best):
    """Fit each model to the old one's log: its regret, its cost's error, and whether it covers."""
    rows, day = logged(rng, first_policy(rng), payments(rng, 0, 4)), month_end(3)
    found = []
    for model in MODELS:
        late = {"label_time": "reported", "as_of": day}
        fitted = cutline.triage("fraud", model, data=export(rows, day), **RULE, **LOG, **late)
        cost = true_cost(future, fitted.policy.apply(data=future))
        truth, promised = cost * len(rows) / len(future), fitted.expected_cost
        covers = promised.low <= truth <= promised.high
        found.append([cost / best[model] - 1, promised.value / truth - 1, covers])
    return found


def audited(rng, future):
    """Return the error of recall from a log in which 2% of the passed rows get a label."""
    terms = {"costs": cutline.Costs(fn=100, fp=10), "audit": 0.02, "key": "id"}
    policy = cutline.decide("fraud", "old", data=payments(rng, -2, 2), **terms).policy
    rows = payments(rng, 0, 3)
    rows = rows.hstack(policy.log(data=rows)).with_columns(pl.col("fraud") & pl.col("observed"))
    log = LOG | {"taken": "flagged", "threshold": policy.threshold}
    recall = cutline.decide("fraud", "old", data=rows, **terms, **log).expected_recall
    chance = future["true new"].to_numpy()
    truth = chance @ (future["old"] >= policy.threshold).to_numpy() / chance.sum()
    return [recall.value - truth, abs(recall.value - truth), recall.low <= truth <= recall.high]


def against_even(rng):
    """Return each sample's standard error over that of an even one of the same price or size."""
    rows, costs = payments(rng, 0, 4), cutline.Costs(fn="amount + 15", fp=20)
    chance, amount = rows["true old"].to_numpy(), rows["amount"].to_numpy()
    terms = {"costs": costs, "rank_by": "expected-loss", "key": "id"}
    found = []
    for reason, share in (("holdout", 0.1), ("audit", 0.02)):
        policy = cutline.decide("fraud", "old", data=rows, **terms, **{reason: share}).policy
        chances = policy.log(data=rows)["propensity"].to_numpy()
        own = chances < 1
        price = np.maximum(chance * (amount + 35) - 20, 0)[own] if reason == "holdout" else None
        even, doubt = np.average(chances[own], weights=price), (chance * (1 - chance))[own]
        found.append(np.sqrt(doubt @ (1 / chances[own] - 1) / (doubt.sum() * (1 / even - 1))))
    return found


def main(trials=100, first=1_000, *parts):
    rngs = [np.random.default_rng(seed) for seed in range(int(first), int(first) + int(trials))]
    future = payments(np.random.default_rng(0), 0, 36)
    parts = parts or ("log", "audit", "samples")
    if "log" in parts:
        best = {model: true_cost(future, knowing(future, model)) for model in MODELS}
        found = np.array([from_four_months(rng, future, best) for rng in rngs])
        for model, (regret, error, covers) in zip(MODELS, found.transpose(1, 2, 0), strict=True):
            print(
                f"four months, {model} model: regret {regret.mean():.2%}; cost off by "
                f"{error.mean():+.1%}, or {np.abs(error).mean():.1%} either way; "
                f"covers {covers.mean():.1%}"
            )
    if "audit" in parts:
        bias, error, covers = np.mean([audited(rng, future) for rng in rngs], axis=0)
        print(
            f"2% audited: recall off by {bias:+.3f}, or {error:.3f} either way; covers {covers:.1%}"
        )
    if "samples" in parts:
        print(
            "error against an even sample: holdout {:.2f}, audit {:.2f}".format(
                *against_even(rngs[0])
            )
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
