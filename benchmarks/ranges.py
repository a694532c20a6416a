"""Rough costs, a carried policy and the gaps between groups, each against a known truth.

Usage: python benchmarks/ranges.py [RUNS [PART ...]]
"""

import sys

import numpy as np
import vouched
from populations import PREVALENCE, at_random
from promises import FIRST_SEED, covers, each, show
from scipy import stats

import cutline

ROWS = 40_000
RANGES = [((5, 50), (1, 1)), ((25, 250), (5, 5)), ((10, 40), (1, 4))]


def true_regrets(population, thresholds, miss, alarm):
    """Return the worst regret of each threshold."""
    own, every = population.truth(thresholds), population.truth(population.thresholds[::10])
    regrets = [
        (fn * own["fn"] + fp * own["fp"]) / np.min(fn * every["fn"] + fp * every["fp"]) - 1
        for fn in miss
        for fp in alarm
    ]
    return np.max(regrets, axis=0)


def on_ranges(seed):
    population, (miss, alarm) = at_random(FIRST_SEED + seed), RANGES[seed // 6 % len(RANGES)]
    labels, scores = population.draw(np.random.default_rng(seed), ROWS, PREVALENCE)
    costs = cutline.Costs(fn="{}..{}".format(*miss), fp="{}..{}".format(*alarm))
    decision = vouched.decide(labels, scores, costs=costs)
    middle = vouched.decide(labels, scores, costs=cutline.Costs(np.mean(miss), np.mean(alarm)))
    own, plain = true_regrets(
        population, np.array([decision.threshold, middle.threshold]), miss, alarm
    )
    least = true_regrets(population, population.thresholds[::10], miss, alarm).min()
    return own - least, abs(decision.worst_regret - own), plain - least


def ranges(runs):
    excess, error, plain = each(on_ranges, [(seed,) for seed in range(runs)]).T
    show(
        "worst excess above the least: mean, 90th percentile",
        "3%",
        excess.mean(),
        np.quantile(excess, 0.9),
    )
    show(
        "error of worst_regret: mean, 90th percentile", "5%", error.mean(), np.quantile(error, 0.9)
    )
    show("the midpoint's worst excess above the least", "", plain.mean())


def on_carrying(seed):
    """Carry to a noisy and warped score, and try both policies on new rows."""
    population, rng = at_random(FIRST_SEED + 6 * seed), np.random.default_rng(seed)

    def draw(rows):
        labels, old = population.draw(rng, rows)
        return {"y": labels, "old": old, "new": np.exp(old + rng.normal(0, 0.3, rows))}

    policy = vouched.decide("y", "old", data=draw(ROWS), costs=cutline.Costs(100, 5)).policy
    carried, later = policy.carry("new", data=draw(ROWS)), draw(10 * ROWS)
    return abs(carried.apply(data=later).mean() / policy.apply(data=later).mean() - 1)


def carrying(runs):
    moved = each(on_carrying, [(seed,) for seed in range(runs)])
    show("a carry moves the alert rate by: mean, most", "5%", moved.mean(), moved.max())


def on_gaps(seed):
    rng = np.random.default_rng(seed)
    rows, shift = rng.choice([2_000, 8_000, 30_000]), rng.uniform(-0.5, 0.5)
    group, labels = rng.random(rows) < 0.3, rng.random(rows) < PREVALENCE
    scores = rng.normal(2 * labels + shift * group)
    terms = {"costs": cutline.Costs(100, 5), "by": group, "reference": False, "threshold": 1.2}
    (own,) = (g for g in vouched.decide(labels, scores, **terms).groups if not g.reference)
    recall, fpr = (stats.norm.sf(1.2, at + shift) - stats.norm.sf(1.2, at) for at in (2, 0))
    return covers(own.recall_gap, recall), covers(own.fpr_gap, fpr)


def gaps(runs):
    covered = each(on_gaps, [(seed,) for seed in range(5 * runs)]).mean(axis=0)
    show("the gaps in recall and in false positives are covered", "92% to 98%", *covered)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("ranges", "carrying", "gaps"):
        globals()[part](int(sys.argv[1]) if sys.argv[1:] else 72)
