"""What the speed benchmarks share: the rows, the questions, and fair timing."""

import time
from pathlib import Path

import numpy as np
import polars as pl

import cutline

COSTS = cutline.Costs(fn=100, fp=5)


def rows(size, prevalence=0.01, seed=0):
    """Return 0/1 labels and the probabilities of a fair model."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(size) < prevalence).astype(np.int64)
    return labels, 1 / (1 + np.exp(4 - rng.normal(size=size) - 1.5 * labels))


def rival_scores(labels, scores):
    """Return the probabilities of a second model, which is like the first and a little better."""
    noise = np.random.default_rng(2).normal(size=len(scores))
    return 1 / (1 + (1 / scores - 1) * np.exp(-0.5 * noise - 0.3 * labels))


def year_of_rows(size, prevalence=0.01):
    """Return a year of payments in time order, in 20 countries, with about 10 to a card."""
    labels, scores = rows(size, prevalence)
    rng = np.random.default_rng(1)
    seconds = np.sort(rng.integers(0, 365 * 86_400, size)).astype("timedelta64[s]")
    countries = pl.Series([f"c{number}" for number in range(20)], dtype=pl.Categorical)
    return pl.DataFrame(
        {
            "y": labels,
            "s": scores,
            "rival": rival_scores(labels, scores),
            "t": np.datetime64("2025-01-01", "us") + seconds,
            "country": countries.gather(rng.integers(0, 20, size)),
            "amount": rng.lognormal(4, 1, size),
            "card": rng.integers(0, size // 10, size),
        }
    )


def all_answers(labels, scores, costs=COSTS, **more):
    """Validate, and answer every main question. ROC-AUC comes first."""
    ev = cutline.evaluate(labels, scores, costs=costs, **more)
    floors = ev.recall_at_precision(0.5), ev.precision_at_recall(0.7)
    return ev.roc_auc, ev.average_precision, ev.min_cost(), *floors, ev.top_k(ev.rows // 1000 + 30)


def race(contenders, rounds):
    """Run contenders in turn, after one unmeasured round. Return median seconds, and results."""
    seconds, results = {name: [] for name in contenders}, {}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            if seconds[name][-1:] > [0.01]:
                time.sleep(0.3)  # The last contender's idle threads may still be spinning.
            start = time.perf_counter()
            results[name] = run()
            seconds[name].append(time.perf_counter() - start)
    return {name: float(np.median(times[1:])) for name, times in seconds.items()}, results


def megabytes(field):
    """Read this process's present ("VmRSS") or peak ("VmHWM") memory. Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def extra_memory(run):
    """Return the peak memory that a call adds, in megabytes."""
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    run()
    return megabytes("VmHWM") - before
