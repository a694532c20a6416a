"""Simulate `review` and `backtest` on labels that come late or never, with known truth.

Usage: python benchmarks/late_labels.py [RUNS [SEED]]
"""

import sys

import numpy as np
from joblib import Parallel, delayed
from payments import DELAYS, blocking, export, month_end, payments

import cutline

COSTS = cutline.Costs(fn="amount", fp=5)
LATE = {"time": "time", "label_time": "reported"}
MEASURES = ("precision", "recall", "cost")


def errors(review, truth, prefix):
    """Return each delivered figure over the true one."""
    return {f"{prefix} {m}": getattr(review.delivered, m) / getattr(truth, m) - 1 for m in MEASURES}


def reviews(delay, seed):
    """Decide on six months, and review the next one at several ages."""
    rng = np.random.default_rng([seed, *delay.encode()])
    past = export(payments(rng, 0, 6, delay), month_end(5))
    try:
        policy = cutline.decide("fraud", "score", data=past, costs=COSTS, **LATE).policy
    except cutline.InsufficientEvidenceError:
        return {"six months: wait": True}

    def review(rows, days, **more):
        day = month_end(6, days)
        return cutline.review(policy, data=export(rows, day), as_of=day, **more)

    rows = payments(rng, 6, 1, delay)
    truth = cutline.evaluate("fraud", "score", data=rows, costs=COSTS).at(policy.threshold)
    aged = {days: review(rows, days, by="country") for days in (0, 14, 30, 90)}
    moved = [review(payments(rng, 6, 1, delay, shift), 30) for shift in (1, -1)]
    attacked = review(payments(rng, 6, 1, delay, attack="BR"), 30, by="country")
    stopped = blocking(rng, rows, policy.apply(data=rows), 0.1).drop("time", "reported")
    held_out = cutline.review(policy, data=stopped, blocked="blocked")
    return {
        "six months: wait": False,
        **{f"revised, day {days}": each.verdict == "revise" for days, each in aged.items()},
        "wait, day 0": aged[0].verdict == "wait",
        "kept, day 30": aged[30].verdict == "keep",
        "alarm, day 0": bool(aged[0].alarms),
        "alarm, day 30": bool(aged[30].alarms),
        "scores up: revised": moved[0].verdict == "revise",
        "scores down: revised": moved[1].verdict == "revise",
        "attack: named": any('"BR"' in alarm for alarm in attacked.alarms),
        **errors(aged[0], truth, "day 0:"),
        **errors(aged[30], truth, "day 30:"),
        "10% holdout: revised": held_out.verdict == "revise",
        "10% holdout: alarm": bool(held_out.alarms),
        **errors(held_out, truth, "10% holdout:"),
    }


def retuning(delay, seed):
    """Return what a year of retuning on late labels costs beyond retuning on complete ones."""
    rows = payments(np.random.default_rng([seed, 1, *delay.encode()]), 0, 12, delay)

    def cost(**more):
        return cutline.backtest("fraud", "score", data=rows, costs=COSTS, **more).retuned.cost

    return {"retuning: extra cost": cost(**LATE) / cost(time="time") - 1}


def simulate(delay, runs, seed):
    found = {}
    for trial, times in ((reviews, runs), (retuning, max(runs // 10, 1))):
        results = [trial(delay, seed + run) for run in range(times)]
        for name in max(results, key=len):
            found[name] = np.nanmean([each.get(name, np.nan) for each in results])
    print(f"Done: {delay}", file=sys.stderr)
    return found


if __name__ == "__main__":
    runs, seed = (int(word) for word in [*sys.argv[1:], *["100", "0"][len(sys.argv) - 1 :]])
    table = Parallel(-1)(delayed(simulate)(delay, runs, seed) for delay in DELAYS)
    print(f"{f'{runs} runs':24}", *(f"{delay[:11]:>11}" for delay in DELAYS))
    for name in table[0]:
        print(f"{name:24}", *(f"{column[name]:11.1%}" for column in table))
