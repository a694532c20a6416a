"""Reviews of rows whose groups differ at the same score, in months in which nothing changed.

Usage: python benchmarks/review_groups.py [RUNS] [FIRST SEED]
"""

import sys
import warnings

import numpy as np
import polars as pl
from scipy.special import expit

import cutline

ROWS, COSTS = 30_000, cutline.Costs(fn="amount", fp=5)
#: The number of segments, and the standard deviations of their levels and their slopes.
POPULATIONS = {
    "6 alike": (6, 0, 0),
    "6 that differ in level": (6, 0.8, 0),
    "6 that differ in level and slope": (6, 0.5, 0.3),
    "40 that differ in level": (40, 0.8, 0),
}


def months(rng, segments, level, slope, forced):
    """Return two months of one population. A share of the rows is `forced`, and far riskier."""
    levels, slopes = rng.normal(0, level, segments), rng.lognormal(0, slope, segments)
    shares = rng.dirichlet(np.full(segments, 3))
    for month in range(2):
        segment, risk = rng.choice(segments, ROWS, p=shares), 1.5 * rng.normal(size=ROWS)
        listed = rng.random(ROWS) < forced
        chances = expit(slopes[segment] * risk + levels[segment] + 4 * listed - 4)
        yield pl.DataFrame(
            {
                "id": np.arange(ROWS) + month * ROWS,
                "y": rng.random(ROWS) < chances,
                "s": expit(risk - 4),
                "amount": rng.lognormal(4.3, 0.7, ROWS),
                "segment": segment,
                "list": np.where(listed, "flag", ""),
            }
        )


def own_rule(first, second, **terms):
    """Review a rule that parts its rows by their group."""
    policy = cutline.decide("y", "s", data=first, costs=COSTS, **terms).policy
    review = cutline.review(policy, data=second)
    projected, true = review.projected_cost, review.actual_cost.value
    return {
        "early warnings": any("expected by now" in alarm for alarm in review.alarms),
        "error of projected_cost": projected.value / true - 1,
        "it covers": projected.low <= true <= projected.high,
    }


def audited_log(first, second):
    """Review one threshold by segment, where only a sample of the rows has an outcome."""
    terms = {"holdout": 0.3, "audit": 0.1, "key": "id"}
    policy = cutline.decide("y", "s", data=first, costs=COSTS, **terms).policy
    log = second.hstack(policy.log(data=second))
    hidden = log.with_columns(y=pl.when("observed").then("y"))
    found = cutline.review(policy, data=hidden, by="segment")
    true = dict(second.group_by("segment").agg(pl.sum("y")).rows())
    errors = [each.positives - true[int(each.segment)] for each in found.segments]
    wasted = (pl.col("flagged") & ~pl.col("y")) | (pl.col("reason") == "audit")
    missed = pl.col("amount").filter(pl.col("y") & ~pl.col("flagged"))
    cost = log.select(COSTS.fp * wasted.sum() + missed.sum()).item()
    return {
        "error of the segments' positives": np.abs(errors).sum() / second["y"].sum(),
        "actual_cost covers": found.actual_cost.low <= cost <= found.actual_cost.high,
    }


def report(name, found):
    means = (f"{key} {np.mean([each[key] for each in found]):.1%}" for key in found[0])
    print(f"{name:36}{', '.join(means)}", flush=True)


def main(runs, first_seed):
    def drawn(*population, forced=0):
        for seed in range(first_seed, first_seed + runs):
            yield list(months(np.random.default_rng(seed), *population, forced))

    for name, population in POPULATIONS.items():
        pairs = list(drawn(*population))
        report(
            name, [own_rule(*each, per_segment="segment") | audited_log(*each) for each in pairs]
        )
    listed = drawn(1, 0, 0, forced=0.015)
    report("a list that forces alerts", [own_rule(*each, override="list") for each in listed])


if __name__ == "__main__":
    warnings.simplefilter("ignore", cutline.CutlineWarning)
    main(*(int(word) for word in [*sys.argv[1:], *["100", "0"][len(sys.argv) - 1 :]]))
