"""Where rows could give false comfort: sampled rows, and a dip in the risk.

Usage: python benchmarks/comfort.py [RUNS [PART ...]]
"""

import sys

import numpy as np
import vouched
from populations import POPULATIONS, dipping, wavy
from promises import ALARM, FIRST_SEED, MISS, ROWS, chosen, covers, each, show

import cutline


def on_samples(runs, design, share, threshold):
    """Return each measure's coverage, and its width over that of the estimates' own spread."""
    population, rng, found = POPULATIONS["normal"], np.random.default_rng(FIRST_SEED), []
    costs, size = cutline.Costs(fn=MISS, fp=ALARM), 100_000
    truth = population.truth(threshold)
    truth["cost"] = MISS * truth["fn"] + ALARM * truth["fp"]
    for _ in range(runs):
        labels, scores = population.draw(rng, size)
        sampled = ~labels if design == "negatives" else scores < 1.5
        kept, weights = ~sampled | (rng.random(size) < share), np.where(sampled, 1 / share, 1)
        rows = vouched.evaluate(labels[kept], scores[kept], weights=weights[kept], costs=costs)
        estimates = {m: rows.interval(m, threshold=threshold) for m in ("recall", "precision")}
        estimates["cost"] = rows.interval("cost", threshold=threshold).times(1 / rows.rows)
        found.append([(covers(e, truth[m]), e.value, e.high - e.low) for m, e in estimates.items()])
    covered, values, widths = np.transpose(found)
    return [covered.mean(axis=1), widths.mean(axis=1) / (3.92 * values.std(axis=1))]


def weights(runs):
    settings = [
        (2 * runs, design, share, threshold)
        for design in ("negatives", "passed rows")
        for share in (0.01, 0.1)
        for threshold in (1.0, 1.5, 2.2)
    ]
    for design, own in zip(
        ("negatives", "passed rows"), np.split(each(on_samples, settings), 2), strict=True
    ):
        covered, widths = own[:, 0], own[:, 1]
        show(f"sampled {design}: intervals cover", "92% to 98%", covered.min(), covered.max())
        show("  against the right width", "1.3 at most", widths.min(), widths.max(), form="{:.2f}")


def on_dips(runs, seed):
    population, rng = (wavy if seed % 2 else dipping)(seed), np.random.default_rng(seed)
    thresholds = [
        chosen(*population.draw(rng, ROWS), cutline.Costs(MISS, ALARM)) for _ in range(runs)
    ]
    truth, anywhere = map(population.truth, (np.array(thresholds), population.thresholds))
    least = np.min(MISS * anywhere["fn"] + ALARM * anywhere["fp"])
    return np.mean(MISS * truth["fn"] + ALARM * truth["fp"], axis=0) - least


def dips(runs):
    own, exact = each(on_dips, [(runs // 2, FIRST_SEED + seed) for seed in range(24)]).T
    ratios = own / exact
    show("with a dip, regret against the file's optimum", "1 at most", ratios.mean(), form="{:.2f}")
    show("  worst of 24 populations", "", ratios.max(), form="{:.2f}")


PARTS = {part.__name__: part for part in (weights, dips)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](int(sys.argv[1]) if len(sys.argv) > 1 else 200)
