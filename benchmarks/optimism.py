"""The correction for optimism: how true it is, and how much time its fast paths save.

Usage: python benchmarks/optimism.py [RUNS] [truth|speed ...]
"""

import sys
import time
from contextlib import suppress

import numpy as np
from decisions import ALARM, MISS, cost, precision_floor
from populations import POPULATIONS

import cutline
from cutline.api.rows import tally
from cutline.assessment import optimism
from cutline.assessment.assess import assess
from cutline.assessment.gain import gain
from cutline.assessment.out_of_sample import expect
from cutline.fitting.fit import fit
from cutline.fitting.goal import Goal
from cutline.rules.rankings import ByExpectedSaving, ByScore
from cutline.rules.threshold import Threshold
from cutline.sources.actions import by_action
from cutline.sources.inputs import load

ROWS, SEED = 1_500, 1_000
COSTS = by_action(cutline.Costs(fn=MISS, fp=ALARM))


def drawn(population, rng, rows=ROWS):
    labels, scores = population.draw(rng, rows)
    return tally(load({"label": labels, "score": scores}, COSTS, {}))


def goals(everywhere):
    floor = {"min_precision": precision_floor(everywhere)}
    recall = min(everywhere["recall"][cost(everywhere).argmin()] + 0.1, 0.95)
    return {
        "least cost": Goal(),
        "exact": Goal(exact=True),
        "recall floor": Goal(limits={"min_recall": recall}),
        "precision floor": Goal(limits=floor),
        "most recall": Goal(maximize="recall", limits=floor),
    }


def on_files(population, goal, ideal, runs):
    """Yield the cost's error and coverage, and whether it clearly beat the last file's rule."""
    rng, last = np.random.default_rng(SEED), None
    for _ in range(runs):
        data = drawn(population, rng)
        with suppress(cutline.InfeasibleError):
            future = expect(fit(Threshold(ByScore()), goal, data), seed=0)
            rule, said = future.fit.rule, future.estimate("cost")
            true = ROWS * cost(population.truth(rule.boundary))
            # The error at a fixed threshold has mean zero, and taking it off sharpens the bias.
            noise = data.at(ideal)[0].counts.cost - ROWS * cost(population.truth(ideal))
            is_clear = last is not None and gain(assess(last, data), future, goal.objective).low > 0
            error, last = said.value - true, rule
            covers = said.low <= true <= said.high
            yield (error - noise) / true, (error / true) ** 2, covers, is_clear


def truth(runs):
    found = {}
    for population in (each for each in POPULATIONS.values() if not each.amounts):
        everywhere = population.truth(population.thresholds)
        ideal = population.thresholds[cost(everywhere).argmin()]
        for name, goal in goals(everywhere).items():
            found.setdefault(name, []).extend(on_files(population, goal, ideal, runs))
    for name, files in found.items():
        bias, squared, covers, clear = np.mean(files, axis=0)
        print(
            f"{name:16} the cost is off by {bias:+.1%}, or {squared**0.5:.1%} either way; covers "
            f"{covers:.1%}; clearly better than the last file's rule in {clear:.1%}"
        )


def speed(_):
    rng = np.random.default_rng(SEED)
    for rows in (ROWS, 1_000_000):
        data = drawn(POPULATIONS["normal"], rng, rows)
        rules = {
            "least cost": (ByScore(), Goal()),
            "exact": (ByScore(), Goal(exact=True)),
            "calibrated": (ByExpectedSaving.for_rows(data.origin), Goal()),
        }
        for name, (ranking, goal) in rules.items():
            seconds = []
            for _ in range(3):
                future = expect(fit(Threshold(ranking), goal, data), seed=0)
                start = time.process_time()
                future.optimism.of("cost")
                middle = time.process_time()
                optimism.refitted(future.fit)
                seconds.append([middle - start, time.process_time() - middle])
            fast, general = np.min(seconds, axis=0)
            print(f"{rows:9,} rows, {name:11} {general / fast:6.1f} times as fast as fitting again")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("truth", "speed"):
        {"truth": truth, "speed": speed}[part](int(sys.argv[1]) if len(sys.argv) > 1 else 100)
