"""What the other kinds of rule take beside `decide`, and how the heaviest work grows.

Usage: python benchmarks/rules.py [PART ...]
"""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import polars as pl
from actions import PAYMENTS
from timing import COSTS, extra_memory, race, rival_scores, rows

import cutline

SIZE = 10_000_000
ACTIONS = {
    "approve": {"positive": 100, "negative": 0},
    "review": {"positive": 15, "negative": 3},
    "decline": {"positive": 0, "negative": 40},
}


def year_of_rows(size):
    """Return a year of payments in time order, in 12 countries, with about 10 to a card."""
    labels, scores = rows(size)
    rng = np.random.default_rng(1)
    seconds = np.sort(rng.integers(0, 365 * 86_400, size)).astype("timedelta64[s]")
    countries = pl.Series([f"c{number}" for number in range(12)], dtype=pl.Categorical)
    return pl.DataFrame(
        {
            "y": labels,
            "s": scores,
            "rival": rival_scores(labels, scores),
            "t": np.datetime64("2025-01-01", "us") + seconds,
            "country": countries.gather(rng.integers(0, 12, size)),
            "amount": rng.lognormal(4, 1, size),
            "card": rng.integers(0, size // 10, size),
        }
    )


#: Each piece of work, with the columns that it reads.
WORK = {
    "decide": (lambda **on: cutline.decide("y", "s", costs=COSTS, **on).expected_cost, []),
    "triage": (lambda **on: cutline.triage("y", "s", actions=ACTIONS, **on).expected_cost, []),
    "per segment": (
        lambda **on: cutline.decide("y", "s", costs=COSTS, per_segment="country", **on).thresholds,
        ["country"],
    ),
    "backtest": (
        lambda **on: cutline.backtest("y", "s", time="t", costs=COSTS, **on).saving,
        ["t"],
    ),
    "compare": (
        lambda **on: cutline.compare("y", ["s", "rival"], costs=COSTS, **on).verdict,
        ["rival"],
    ),
    "queue by entity": (
        lambda **on: (
            cutline.queue(
                "y", "s", time="t", entity="card", capacity=100, costs=COSTS, **on
            ).intervals
        ),
        ["t", "card"],
    ),
}


def beside_decide():
    frame = year_of_rows(SIZE)
    names = ("decide", "triage", "per segment", "backtest")
    seconds, _ = race({name: lambda name=name: WORK[name][0](data=frame) for name in names}, 3)
    for name in names:
        print(f"{name:16}{seconds[name]:6.2f} s {seconds[name] / seconds['decide']:5.1f}x decide")


def with_row_costs():
    frame, costs = year_of_rows(SIZE), cutline.Costs(fn="amount", fp=5)
    triage = partial(cutline.triage, "y", "s", data=frame, actions=PAYMENTS)
    contenders = {
        "decide": partial(cutline.decide, "y", "s", data=frame, costs=costs),
        "triage": triage,
        "triage by expected loss": partial(triage, rank_by="expected-loss"),
    }
    seconds, _ = race(contenders, 1)
    for name, taken in seconds.items():
        print(f"{name}, row costs: {taken:.2f} s, {taken / seconds['decide']:.1f}x decide")


def growth():
    for name in ("compare", "queue by entity"):
        environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "4000000"}
        subprocess.run([sys.executable, __file__, "--growth-of", name], env=environment, check=True)


def growth_of(name):
    work, columns = WORK[name]
    small, large = (year_of_rows(size).select("y", "s", *columns) for size in (SIZE // 10, SIZE))
    work(data=small)
    start = time.process_time()
    extra = extra_memory(lambda: work(data=large))
    processor = time.process_time() - start
    seconds, _ = race({"small": lambda: work(data=small), "large": lambda: work(data=large)}, 3)
    print(
        f"{name}, 10M rows: {seconds['large']:.2f} s ({processor:.1f} s of CPU), "
        f"{seconds['large'] / seconds['small']:.1f}x the time of 1M; "
        f"{extra:.0f} MB more memory, {extra * 1e6 / large.estimated_size():.1f}x the input"
    )


PARTS = {part.__name__: part for part in (beside_decide, with_row_costs, growth)}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--growth-of"]:
        growth_of(sys.argv[2])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
