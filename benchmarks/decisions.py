"""Simulate `decide` on populations with known truth: regret, honesty and guarantees.

Usage: python benchmarks/decisions.py [RUNS]
"""

import sys

import numpy as np
import vouched
from joblib import Parallel, delayed
from populations import POPULATIONS

import cutline

MISS, ALARM, RECALL_FLOOR = 100, 5, 0.7


def cost(truth):
    return MISS * truth["fn"] + ALARM * truth["fp"]


def precision_floor(everywhere):
    """Ask for 0.5, or for 70% of the precision at a recall of 0.2 if that is less."""
    return min(0.5, round(0.7 * everywhere["precision"][everywhere["recall"] >= 0.2][-1], 2))


def guaranteed(population, labels, scores, held, floor, most):
    """Return whether the floor was missed, and the true value of the maximised measure."""
    limit = {f"min_{held}": floor}
    try:
        decision = vouched.decide(labels, scores, maximize=most, confidence=0.95, **limit)
    except cutline.InfeasibleError:
        return False, 0.0
    truth = population.truth(decision.threshold)
    return truth[held] < floor, truth[most]


def run(population, rng, rows, floor, ideal):
    labels, scores = population.draw(rng, rows)
    amounts = population.amounts
    miss = MISS * amounts.rvs(rows, random_state=rng) / amounts.mean() if amounts else MISS
    costs = cutline.Costs(fn=miss, fp=ALARM)
    # The file's error at a fixed threshold has mean zero. Taking it off sharpens the measured bias.
    luck = vouched.evaluate(labels, scores, costs=costs).at(ideal).cost
    luck -= rows * cost(population.truth(ideal))
    figures = []
    for exact in (False, True):
        decision = vouched.decide(labels, scores, costs=costs, exact=exact)
        true, said = rows * cost(population.truth(decision.threshold)), decision.expected_cost
        figures += [true, said.value - luck, said.low <= true <= said.high]
    return [
        *figures,
        *guaranteed(population, labels, scores, "recall", RECALL_FLOOR, "precision"),
        *guaranteed(population, labels, scores, "precision", floor, "recall"),
    ]


def simulate(name, rows, runs):
    population, rng = POPULATIONS[name], np.random.default_rng([rows, *name.encode()])
    everywhere = population.truth(population.thresholds)
    floor = precision_floor(everywhere)
    ideal = population.thresholds[cost(everywhere).argmin()]
    means = np.mean([run(population, rng, rows, floor, ideal) for _ in range(runs)], axis=0)
    true, said, covered, raw, raw_said, raw_covered, under_r, precision, under_p, recall = means
    least = rows * cost(everywhere).min()
    return {
        "raw regret": raw / least - 1,
        "regret": true / least - 1,
        "ratio": (true - least) / (raw - least) if raw > least * (1 + 1e-9) else np.nan,
        "bias": said / true - 1,
        "coverage": covered,
        "exact bias": raw_said / raw - 1,
        "exact cover": raw_covered,
        "R missed": under_r,
        "R kept": precision / everywhere["precision"][everywhere["recall"] >= RECALL_FLOOR].max(),
        "P missed": under_p,
        "P floor": floor,
        "P kept": recall / everywhere["recall"][everywhere["precision"] >= floor].max(),
    }


def main(most_runs):
    for rows, runs in ((1_500, most_runs), (20_000, most_runs // 2)):
        results = Parallel(-1)(delayed(simulate)(name, rows, runs) for name in POPULATIONS)
        print(f"\n{rows:,} rows, {runs:,} runs. R: recall floor. P: precision floor.")
        print(" " * 14, *(f"{name:>11}" for name in results[0]))
        table = np.array([list(result.values()) for result in results])
        for name, row in zip([*POPULATIONS, "mean"], [*table, np.nanmean(table, 0)], strict=True):
            print(f"{name:14}", *(f"{value:11.2%}" for value in row), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
