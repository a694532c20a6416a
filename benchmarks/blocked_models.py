"""Simulate `compare` on labels that are late, or that the first model blocked, with known truth.

Usage: python benchmarks/blocked_models.py [RUNS]
"""

import sys
from contextlib import suppress

import numpy as np
from scipy.special import expit

import cutline

COSTS, ROWS, FUTURE = cutline.Costs(fn=100, fp=5), 20_000, 1_000_000
START, DAY = np.datetime64("2025-01-01", "s"), 86_400
AREAS = ("roc_auc", "average_precision")


def draw(rng, size):
    """Return labels, and the scores of two models that are partly alike. The new one is better."""
    labels, (shared, own) = rng.random(size) < 0.04, rng.normal(size=(2, size))
    signals = {"old": shared + 2 * labels, "new": 0.6 * shared + 0.8 * own + 2.15 * labels}
    return labels, {name: expit(2 * signal - 5.2) for name, signal in signals.items()}


def late(rng, labels, scores):
    seconds = rng.integers(0, 180 * DAY, len(labels))
    reported = seconds + (rng.lognormal(np.log(21), 0.7, len(labels)) * DAY).astype(int)
    known = labels & (reported < 180 * DAY)
    when = np.where(known, START + reported, np.datetime64("NaT", "s"))
    return {"labels": known, "time": START + seconds, "label_time": when}


def blocked(rng, labels, scores, threshold=0.1, let_through=0.15):
    stopped = (scores["old"] >= threshold) & (rng.random(len(labels)) > let_through)
    return {"labels": labels & ~stopped, "blocked": stopped}


def top_blocked(rng, labels, scores):
    return blocked(rng, labels, scores, 0.3, 0.3)


def widely_blocked(rng, labels, scores):
    return blocked(rng, labels, scores, 0.03, 0.1)


def run(hide, seed, future, truth):
    rng = np.random.default_rng(seed)
    labels, scores = draw(rng, ROWS)
    hidden = hide(rng, labels, scores)
    found = cutline.compare(scores=scores, costs=COSTS, **hidden)
    costs = [future[name].at(model.point.threshold).cost for name, model in found.models.items()]
    truth = truth | {"cost": (costs[0] - costs[1]) * ROWS / FUTURE}
    said = {name: getattr(found.differences[0], name) for name in truth}
    covered = {
        f"{name} covered": said[name].low <= truth[name] <= said[name].high for name in truth
    }
    alone = cutline.evaluate(scores=scores["old"], **hidden)
    for area in AREAS:
        own = alone.interval(area)
        covered[f"one model's {area} covered"] = own.low <= getattr(future["old"], area) <= own.high
    is_refused = True
    with suppress(cutline.InsufficientEvidenceError):
        is_refused = not cutline.decide(scores=scores["new"], costs=COSTS, **hidden)
    return covered | {"decide on the new score refused": is_refused}


if __name__ == "__main__":
    labels, scores = draw(np.random.default_rng(0), FUTURE)
    future = {name: cutline.evaluate(labels, own, costs=COSTS) for name, own in scores.items()}
    truth = {area: getattr(future["old"], area) - getattr(future["new"], area) for area in AREAS}
    for hide in (late, blocked, top_blocked, widely_blocked):
        seeds = range(1000, 1000 + int(sys.argv[1] if len(sys.argv) > 1 else 200))
        results = [run(hide, seed, future, truth) for seed in seeds]
        means = (f"{key} {np.mean([each[key] for each in results]):.1%}" for key in results[0])
        print(f"{hide.__name__:15}", ", ".join(means), flush=True)
