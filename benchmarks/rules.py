"""What the hardest rules take, and how logs and the heaviest work grow.

Usage: python benchmarks/rules.py [PART ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import polars as pl
from actions import PAYMENTS
from payments import export, month_end, payments
from scipy.special import softmax
from timing import COSTS, extra_memory, race, year_of_rows

import cutline
from cutline.api.apply import apply_to_file
from cutline.assessment.assess import assess
from cutline.results.answer import context_of
from cutline.sources import inputs

SIZE = 10_000_000


#: Each piece of work, with the columns that it reads.
WORK = {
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


def ratios(contenders, rounds=1):
    """Print each piece of work's time as a multiple of the first's."""
    seconds, _ = race(contenders, rounds)
    first = next(iter(seconds.values()))
    for name, taken in seconds.items():
        print(f"{name:44}{taken:6.2f} s {taken / first:5.1f}x", flush=True)
    print()


def hard_cases():
    rng, classes = np.random.default_rng(0), list("abcdefghi")
    logits = 3 * rng.normal(size=(7_000, 9))
    labels = np.array(classes)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    table = {f"as {a}": {c: (a != c) * (1 + at) for at, c in enumerate(classes)} for a in classes}
    nine = partial(cutline.triage, labels, softmax(6 * logits, axis=1), actions=table)
    ratios({"nine classes, as given": partial(nine, calibrate=False), "recalibrated": nine})

    def two_capacities(size):
        capacity = {"review": size // 100, "decline": size // 2000}
        terms = {"actions": PAYMENTS, "capacity": capacity, "rank_by": "expected-loss"}
        return partial(cutline.triage, "y", "s", data=year_of_rows(size), **terms)

    ratios({f"two capacities, {size:,} rows": two_capacities(size) for size in (10**5, 10**6)})

    steps = np.linspace(0, 1, 19)
    many = {
        f"a{n}": {"positive": 400 * (1 - x) ** 2, "negative": 9 * x**2} for n, x in enumerate(steps)
    }
    terms = {"data": year_of_rows(20_000), "actions": many, "time": "t"}
    triage, daily = partial(cutline.triage, "y", "s", **terms), dict.fromkeys(list(many)[1:], 2)
    ratios(
        {
            "19 actions": triage,
            "18 of them with a daily capacity": partial(triage, capacity=daily),
            "the same by expected loss": partial(triage, capacity=daily, rank_by="expected-loss"),
        }
    )

    def late(months):
        rows = export(payments(rng, 0, months, rows=5_000), month_end(months - 1))
        terms = {"time": "time", "label_time": "reported", "costs": COSTS}
        return partial(cutline.backtest, "fraud", "score", data=rows, **terms)

    ratios({f"a backtest on late labels, {months} months": late(months) for months in (6, 24)})


def capacity_table():
    """Time a queue's table of capacities by its sweeps, and by the allocator at just 20 of them."""
    terms = {"time": "t", "capacity": 100, "costs": COSTS}
    queue = cutline.queue("y", "s", data=year_of_rows(1_000_000), **terms)
    rule, data = context_of(queue).rule, queue._future.fit.data  # noqa: SLF001
    ratios(
        {
            "every capacity, by the sweeps": lambda: assess(rule, data).capacities,
            "20 capacities, by the allocator": lambda: [
                assess(rule.resized(size), data).counts for size in range(10, 201, 10)
            ],
        },
        3,
    )


def logs():
    small, large = (year_of_rows(n).with_row_index("id") for n in (200_000, 2_000_000))
    terms = {"actions": PAYMENTS, "holdout": {"decline": 0.2}, "audit": 0.05, "key": "id"}
    policy = cutline.triage("y", "s", data=small, **terms).policy
    ratios({f"writing a log, {len(n):,} rows": partial(policy.log, data=n) for n in (small, large)})
    logged = [n.hstack(policy.log(data=n)) for n in (small, large)]
    ratios(
        {f"reviewing it, {len(n):,} rows": partial(cutline.review, policy, data=n) for n in logged}
    )


def with_late_labels(size):
    """Return a year's rows, with the time of each report that has come by the end of it."""
    rows = year_of_rows(size).select("y", "s", "t", "amount").with_row_index("id")
    delays = np.random.default_rng(3).gamma(2, 7 * 86_400, size).astype("timedelta64[s]")
    reported = pl.Series(rows["t"].to_numpy() + delays)
    is_known = (rows["y"] == 1) & (reported <= rows["t"].max())
    return rows.with_columns(y=is_known, reported=pl.when(is_known).then(reported))


def streamed_logs():
    terms = {"time": "t", "label_time": "reported", "holdout": 0.1, "key": "id"}
    costs = cutline.Costs(fn="amount", fp=5)
    policy = cutline.decide("y", "s", data=with_late_labels(200_000), costs=costs, **terms).policy
    with tempfile.TemporaryDirectory() as folder:
        policy.save(f"{folder}/policy.json")
        for millions in (2, 6):
            rows = with_late_labels(millions * 10**6)
            rows.drop("y", "reported").write_parquet(f"{folder}/rows.parquet")
            known = rows.filter("y", policy.log(data=rows)["observed"])
            known.select("id", "reported").write_parquet(f"{folder}/outcomes.parquet")
            for work in ("write", "review"):
                print(f"streamed, {millions} million rows, to {work}:", end=" ", flush=True)
                subprocess.run([sys.executable, __file__, "--streamed", work, folder], check=True)


def streamed(work, folder):
    """Print what it takes to write a log, or to review it with its outcomes, a batch at a time."""
    inputs.MOST_ROWS_HELD = 0
    policy, start = cutline.Policy.load(f"{folder}/policy.json"), time.perf_counter()
    rows, log, outcomes = (f"{folder}/{name}.parquet" for name in ("rows", "log", "outcomes"))
    works = {
        "write": lambda: apply_to_file(policy, rows, log, {}, None, {}, escape_formulas=False),
        "review": lambda: str(cutline.review(policy, data=log, outcomes=outcomes)),
    }
    print(f"{extra_memory(works[work]):.0f} MB, {time.perf_counter() - start:.0f} s")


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


PARTS = {part.__name__: part for part in (hard_cases, capacity_table, logs, streamed_logs, growth)}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--growth-of"]:
        growth_of(sys.argv[2])
    elif sys.argv[1:2] == ["--streamed"]:
        streamed(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
