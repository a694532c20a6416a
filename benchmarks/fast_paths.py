"""How many times as fast each fast path is as the plain way, which the tests hold it equal to.

`optimism.py` times the replay of a search.

Usage: python benchmarks/fast_paths.py
"""

import math
from functools import partial
from itertools import pairwise
from unittest import mock

import numpy as np
from printed import PREVALENCE, SIZE, answers, printing
from timing import COSTS, race, year_of_rows

import cutline
from cutline.core.numeric.arrays import distinct, raise_to_highest, sums_by
from cutline.core.numeric.hashing import hashed
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import InMemory
from cutline.core.rows.times import Times
from cutline.core.tallies import counting
from cutline.core.tallies.lookup import bins_of
from cutline.core.tallies.tallied import TalliedSource
from cutline.metrics import posterior
from cutline.results.policy import record_of
from cutline.rules.allocation import Allocation


def against(name, replacement, run):
    """Pair some work with the same work under another value of one of cutline's names."""
    return run, mock.patch(f"cutline.{name}", replacement)(run)


def of_answers(rows):
    work = {name: each for name, (each, _) in answers(rows).items()}
    capped = partial(work["triage by expected loss"], max_rate={"decline": 2e-4, "review": 0.01})
    queue = partial(cutline.queue, "y", "s", data=rows, time="t", costs=COSTS)
    return {
        "the grid": against(
            "assessment.alternatives.reranking._MANY_ROWS", math.inf, printing(work["decide"])
        ),
        "the shortlist": against("fitting.shortlist.FEW_ROWS", math.inf, capped),
        "pooled lines": against(
            "fitting.segments.pooled", lambda rows, **_: rows, work["20 segments"]
        ),
        "a queue's table, against only 10 capacities": (
            lambda: queue(capacity=100).capacity_table,
            lambda: [queue(capacity=size).periods for size in range(20, 220, 20)],
        ),
    }


def of_tallies(rows):
    sample = Sample(rows["y"].to_numpy() == 1, rows["s"].to_numpy())
    whole, ends = TalliedSource(InMemory(sample)), np.linspace(0, SIZE, 53).astype(int)
    weeks = [
        (InMemory(sample[start:stop]), InMemory(sample[:stop])) for start, stop in pairwise(ends)
    ]
    times = rows["t"].to_numpy()
    shapes, levels = np.full(2, 1e4), np.random.default_rng(0).random((4_000, 2))
    return {
        "running tallies, of 52 weeks": (
            lambda: list(whole.running(weeks)),
            lambda: [TalliedSource(so_far) for _, so_far in weeks],
        ),
        "counting at one cut": against(
            "core.tallies.counting._FEW_CUTS", 0, partial(counting.count, sample, np.array([0.05]))
        ),
        "bins of few cuts": against(
            "core.tallies.lookup._FEW_CUTS",
            0,
            partial(bins_of, np.array([0.5, 0.05]), sample.scores[:100_000]),
        ),
        "times in order": [
            lambda own=own: Times(own).periods("day")
            for own in (times, np.random.default_rng(0).permutation(times))
        ],
        "quantiles of large gammas": against(
            "metrics.posterior._LARGE_SHAPE",
            math.inf,
            partial(posterior._gamma_quantiles, shapes, levels),  # noqa: SLF001
        ),
    }


def of_places(rows):
    """Setting cases aside gains most on rows that are out of order, and more the more they are."""
    rule = record_of(cutline.queue("y", "s", data=rows, time="t", capacity=100).policy).rule
    many = year_of_rows(10_000_000).sample(fraction=1, shuffle=True, seed=0)
    cases = Sample(
        many["y"].to_numpy() == 1, many["s"].to_numpy(), times=Times(many["t"].to_numpy())
    )
    return {
        "cases near the top, of 10 million shuffled rows": against(
            "rules.allocation.near_the_top",
            lambda *_: slice(None),
            partial(Allocation.of, rule, InMemory(cases)),
        )
    }


def of_kernels(rows):
    """Most of these run on a block of rows at a time, so they are timed on one."""
    rng, scores = np.random.default_rng(0), rows["s"].to_numpy()
    block, places = scores[:131_072], rng.choice(4, 131_072, p=[0.85, 0.12, 0.02, 0.01])
    days = rng.integers(0, 365, SIZE).astype(np.int32)
    work = {
        "sums_by": partial(sums_by, places, block, 4),
        "raise_to_highest": partial(raise_to_highest, np.zeros(4), places, block),
        "hashed": partial(hashed, places, block),
        "bins_of": partial(bins_of, distinct(scores[:400]), block),
        "the order of groups": lambda: Groups(days, range(365)).order,
    }
    return {
        f"kernel: {name}": against("core.numeric.threads.has_kernels", lambda size: False, run)
        for name, run in work.items()
    }


if __name__ == "__main__":
    payments = year_of_rows(SIZE, PREVALENCE)
    for pairs in (of_answers, of_tallies, of_places, of_kernels):
        for name, (fast, plain) in pairs(payments).items():
            seconds, _ = race({"fast": fast, "plain": plain}, 5)
            print(f"{name:50}{seconds['plain'] / seconds['fast']:6.1f}x as fast", flush=True)
