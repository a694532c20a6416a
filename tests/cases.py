"""Sixty days of rows with true chances for scores, and a holdout's log of them."""

import functools

import numpy as np
import polars as pl

import cutline

SIZE = 60_000
COSTS = cutline.Costs(fn=100, fp=5)
ACTIONS = {
    "approve": {"positive": 100, "negative": 0},
    "review": {"positive": 10, "negative": 3},
    "decline": {"positive": 0, "negative": 20},
}


def _rows():
    rng = np.random.default_rng(0)
    scores = rng.beta(0.15, 2, SIZE)
    minutes = np.sort(rng.integers(0, 60 * 24 * 60, SIZE)).astype("timedelta64[m]")
    return pl.DataFrame(
        {
            "fraud": rng.random(SIZE) < scores,
            "score": scores,
            "other": scores * rng.uniform(0.5, 1, SIZE),
            "amount": rng.lognormal(4, 1, SIZE),
            "day": np.datetime64("2026-03-02", "us") + minutes,
            "id": np.arange(SIZE),
            "country": rng.choice(["US", "DE", "BR"], SIZE),
        }
    )


ROWS = _rows()
POSITIVES = ROWS["fraud"].sum()


def decide(rows=ROWS, **more):
    return cutline.decide("fraud", "score", data=rows, **{"costs": COSTS} | more)


@functools.cache
def sampled(reason="holdout"):
    """Return a policy with a holdout or an audit, and its log, which lacks the hidden labels."""
    policy = decide(key="id", **{reason: 0.05}).policy
    log = ROWS.hstack(policy.log(data=ROWS))
    return policy, log.with_columns(fraud=pl.when("observed").then("fraud"))


#: Every function that reads labels.
FUNCTIONS = {
    "evaluate": lambda rows, **more: cutline.evaluate("fraud", "score", data=rows, **more),
    "decide": decide,
    "compare": lambda rows, **more: cutline.compare(
        "fraud", ["score", "other"], data=rows, costs=COSTS, **more
    ),
    "queue": lambda rows, **more: cutline.queue(
        "fraud", "score", data=rows, capacity=60, **{"time": "day"} | more
    ),
    "triage": lambda rows, **more: cutline.triage(
        "fraud", "score", data=rows, actions=ACTIONS, **more
    ),
    "backtest": lambda rows, **more: cutline.backtest(
        "fraud", "score", data=rows, costs=COSTS, **{"time": "day"} | more
    ),
    "review": lambda rows, **more: cutline.review(plain_policy(), data=rows, **more),
}


@functools.cache
def plain_policy():
    return decide().policy
