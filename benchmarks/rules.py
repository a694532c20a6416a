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
    with tempfile.TemporaryDirectory() as folder:
        policy.save(f"{folder}/policy.json")
        for size in (2, 6):
            pl.concat([large] * (size // 2)).write_parquet(f"{folder}/rows.parquet")
            pl.concat([logged[1]] * (size // 2)).write_parquet(f"{folder}/log.parquet")
            print(f"streamed, {size} million rows:", end=" ", flush=True)
            subprocess.run([sys.executable, __file__, "--streamed", folder], check=True)


def streamed(folder):
    """Print the memory that it takes to write a log, and then to review one, a batch at a time."""
    inputs.MOST_ROWS_HELD = 0
    policy = cutline.Policy.load(f"{folder}/policy.json")
    files = f"{folder}/rows.parquet", f"{folder}/out.parquet"
    written = extra_memory(
        lambda: apply_to_file(policy, *files, {}, None, {}, escape_formulas=False)
    )
    read = extra_memory(lambda: cutline.review(policy, data=f"{folder}/log.parquet"))
    print(f"{written:.0f} MB to write, {read:.0f} MB more to review")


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


PARTS = {part.__name__: part for part in (hard_cases, capacity_table, logs, growth)}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--growth-of"]:
        growth_of(sys.argv[2])
    elif sys.argv[1:2] == ["--streamed"]:
        streamed(sys.argv[2])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
