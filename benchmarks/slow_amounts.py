"""Labels whose delay follows the amount, against the truth.

    python benchmarks/slow_amounts.py [runs] [first seed] [decide|month|log] [shape/noise ...]

`decide` fits three months on their last day. `month` then takes the policy's delays to the next
month, on its 10th and its last day. `log` fits a triage's log, whose reviews take hours.
"""

import sys

import numpy as np
import polars as pl
from payments import DAY, START, export, month_end
from scipy.special import expit, logit, ndtr

import cutline
from cutline.api.rows import tally
from cutline.assessment.labels.completion import LabelTerms, as_known, completed
from cutline.core.rows.as_of import AsOf
from cutline.results.policy import record_of
from cutline.sources.actions import by_action
from cutline.sources.inputs import load

ROWS_A_MONTH, RATE, APART, FALSE_ALARM = 26_000, 0.02, 2.0, 5
COSTS = cutline.Costs(fn="amount", fp=FALSE_ALARM)
LATE = {"time": "time", "label_time": "reported"}
ACTIONS = {
    "approve": {"positive": "amount + 15", "negative": 0},
    "review": {"positive": "amount*0.1 + 4", "negative": 4},
    "decline": {"positive": 0, "negative": "amount*0.15 + 8"},
}
TRIAGE = {"actions": ACTIONS, "rank_by": "expected-loss", "capacity": {"review": 25}}

#: The usual delay of each amount, in days.
SHAPES = {
    "none": lambda amount: np.full(len(amount), 18.0),
    "power": lambda amount: 18 * (amount / 55) ** 0.35,
    "step": lambda amount: np.where(amount > 100, 32, 14),
    # No constant was tuned on the shapes below.
    "weak": lambda amount: 20 * (amount / 55) ** 0.12,
    "steep": lambda amount: 13 * (amount / 55) ** 0.5,
    "falling": lambda amount: 22 * (amount / 55) ** -0.3,
    "high-step": lambda amount: np.where(amount > 250, 36, 15),
    "step-down": lambda amount: np.where(amount > 70, 12, 26),
    "level": lambda amount: 6 + 28 * amount / (amount + 60),
}
#: What multiplies that delay. No constant was tuned on the last two.
NOISES = {
    "lognormal": lambda rng, size: rng.lognormal(0, 0.55, size),
    "gamma": lambda rng, size: rng.gamma(3, 1 / 2.7, size),
    "weibull": lambda rng, size: 1.25 * rng.weibull(1.5, size),
    "waves": lambda rng, size: np.where(
        rng.random(size) < 0.35, rng.exponential(0.2, size), rng.gamma(10, 0.14, size)
    ),
}


def payments(rng, first, months, world, larger=0.0):
    """Return payments with their true labels. A fraud's log amount is `larger` by so much."""
    size, (shape, noise) = ROWS_A_MONTH * months, world.split("/")[:2]
    ends = (START + np.array([first, first + months])).astype("datetime64[us]")
    time, fraud = np.sort(ends[0] + (ends[1] - ends[0]) * rng.random(size)), rng.random(size) < RATE
    signal, amount = rng.normal(APART * fraud), rng.lognormal(4 + larger * fraud, 1)
    reported = time + DAY * SHAPES[shape](amount) * NOISES[noise](rng, size)
    return pl.DataFrame(
        {
            "id": rng.integers(0, 2**60, size),
            "time": time,
            "amount": amount,
            "score": expit(logit(RATE) + APART * signal - APART**2 / 2),
            "fraud": fraud,
            "reported": np.where(fraud, reported, np.datetime64("NaT", "us")),
        }
    )


def true_cost(threshold, rows, larger):
    """Return what a threshold costs on so many rows, on average."""
    signal = (logit(threshold) - logit(RATE) + APART**2 / 2) / APART
    missed = RATE * ndtr(signal - APART) * np.exp(4.5 + larger)
    return rows * (missed + (1 - RATE) * ndtr(-signal) * FALSE_ALARM)


def judged(estimate, truth):
    return {
        "error": estimate.value / truth - 1,
        "covers": estimate.low <= truth <= estimate.high,
        "width": (estimate.high - estimate.low) / truth,
    }


def has_pace(policy):
    return bool(record_of(policy).promise.delays.paces)


def three_months(rng, world, larger):
    rows, day = payments(rng, 0, 3, world, larger), month_end(2)
    return cutline.decide("fraud", "score", data=export(rows, day), costs=COSTS, as_of=day, **LATE)


def decide(rng, world, larger):
    found = three_months(rng, world, larger)
    truth = true_cost(found.threshold, 3 * ROWS_A_MONTH, larger)
    return judged(found.expected_cost, truth) | {"pace": has_pace(found.policy)}


def early(policy, rows, world, day):
    """Return how far off the share reported by a day is, and whether two errors cover that."""
    rows = rows.filter(pl.col("time").dt.date() <= day.item())
    roles = {"label": "fraud", "score": "score", **LATE}
    data = tally(load(roles, by_action(COSTS), {"data": export(rows, day)}))
    terms = LabelTerms(AsOf.of(day))
    found = completed(*as_known(data, terms), terms, promise=record_of(policy).promise)
    chances, errors = found.late.reported(data.source.collect("a benchmark"))
    shape, noise = world.split("/")[:2]
    ages = (terms.as_of.moment - rows["time"].to_numpy()) / DAY
    noises = np.sort(NOISES[noise](np.random.default_rng(0), 200_000))
    true = np.searchsorted(noises, ages / SHAPES[shape](rows["amount"].to_numpy())) / len(noises)
    off = chances.sum() - true.sum()
    return {"day 10": off / true.sum(), "covers": abs(off) <= 2 * errors.sum()}


def month(rng, world, larger):
    policy = three_months(rng, world, larger).policy
    rows, day = payments(rng, 3, 1, world, larger), month_end(3)
    review = cutline.review(policy, data=export(rows, day), as_of=day)
    truth = true_cost(policy.threshold, ROWS_A_MONTH, larger)
    return {
        "error": review.delivered.cost / truth - 1,
        "kept": review.verdict == "keep",
        "waits": review.verdict == "wait",
        "alarm": bool(review.alarms),
        **early(policy, rows, world, month_end(2, 10)),
    }


def log(rng, world, larger):
    terms = TRIAGE | {"time": "time", "holdout": {"decline": 0.1}, "key": "id"}
    policy = cutline.triage(
        "fraud", "score", data=payments(rng, -1, 1, world, larger), **terms
    ).policy
    rows, day = payments(rng, 0, 3, world, larger), month_end(2)
    rows = rows.hstack(policy.log(data=rows))
    checked = rows["time"] + pl.Series(DAY * rng.lognormal(np.log(0.1), 0.7, len(rows)))
    reported = pl.when(action="review").then(checked).otherwise("reported")
    rows = rows.with_columns(reported=pl.when(pl.col("fraud") & pl.col("observed")).then(reported))
    found = cutline.triage(
        "fraud", "score", data=export(rows, day), taken="action", as_of=day, **TRIAGE | LATE
    )
    future = payments(rng, 3, 12, world, larger)
    actions, amount = np.asarray(found.policy.apply(data=future)), future["amount"].to_numpy()
    chance = expit(logit(future["score"].to_numpy()) + larger * (np.log(amount) - 4 - larger / 2))
    costs = {
        "approve": chance * (amount + 15),
        "review": chance * amount * 0.1 + 4,
        "decline": (1 - chance) * (amount * 0.15 + 8),
    }
    truth = sum(cost @ (actions == name) for name, cost in costs.items()) / 4
    return judged(found.expected_cost, truth) | {"pace": has_pace(found.policy)}


def main(runs=40, first=1_000, part="decide", *worlds):
    """Print each world's means. A third part, as in power/gamma/0.5, makes frauds larger."""
    trial = {"decide": decide, "month": month, "log": log}[part]
    for world in worlds or [f"{shape}/{noise}" for shape in SHAPES for noise in NOISES]:
        results, larger = [], float([*world.split("/"), 0][2])
        for seed in range(int(first), int(first) + int(runs)):
            try:
                results.append(trial(np.random.default_rng([seed, *world.encode()]), world, larger))
            except cutline.InsufficientEvidenceError:
                continue
        names = results[0] if results else ()
        means = (f"{name} {np.nanmean([each[name] for each in results]):6.1%}" for name in names)
        print(
            f"{world:22} no fit {1 - len(results) / int(runs):4.0%}", *means, sep="  ", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
