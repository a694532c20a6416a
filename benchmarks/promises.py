"""Simulate each promise that cutline makes, on data whose truth is known.

The populations' seeds start at 1,000. The methods were tuned on seeds under 100.

Usage: python benchmarks/promises.py [RUNS] [PART ...]
With CUTLINE_REFERENCE set to the folder of reference data, real files are added.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import vouched
from decisions import ALARM, MISS, cost, guaranteed, precision_floor
from joblib import Parallel, delayed
from populations import KINDS, POPULATIONS, PREVALENCE, Mixture, Population, at_random
from scipy import stats

import cutline
from cutline.api.rows import tally
from cutline.fitting.fit import fit
from cutline.fitting.goal import Goal
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold
from cutline.sources.actions import by_action
from cutline.sources.inputs import load

ROWS, FIRST_SEED = 1_500, 1_000
COSTS = cutline.Costs(fn=MISS, fp=ALARM)
NORMAL = Population(stats.norm(), stats.norm(1.8), (-4, 7))


def show(what, wanted, *figures, form="{:.1%}"):
    low, high = form.format(min(figures)), form.format(max(figures))
    print(f"{what:68} {low if low == high else f'{low} to {high}':>18}   {wanted}", flush=True)


def each(work, settings):
    jobs = int(os.environ.get("JOBS", -1))
    return np.array(Parallel(jobs)(delayed(work)(*setting) for setting in settings))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def clustered(rng, clusters, size, alike, rate):
    """Patients who are ill or well on every visit, and whose scores are `alike`."""
    ids = np.repeat(np.arange(clusters), 1 + rng.poisson(size - 1, clusters))
    labels = (rng.random(clusters) < rate)[ids]
    own, visit = rng.normal(size=clusters)[ids], rng.normal(size=len(ids))
    return labels, 1.8 * labels + np.sqrt(alike) * own + np.sqrt(1 - alike) * visit, ids


def on_clusters(runs, clusters, size, alike, rate):
    rng, found = np.random.default_rng([clusters, size]), []
    for _ in range(runs):
        labels, scores, ids = clustered(rng, clusters, size, alike, rate)
        missed = False
        with suppress(cutline.InfeasibleError):
            goal = {"maximize": "precision", "min_recall": 0.7, "confidence": 0.95}
            threshold = vouched.decide(labels, scores, cluster=ids, **goal).threshold
            missed = NORMAL.positive.sf(threshold) < 0.7
        auc = vouched.evaluate(labels, scores, cluster=ids).interval("roc_auc")
        decision = vouched.decide(labels, scores, costs=COSTS, cluster=ids)
        errors = NORMAL.positive.cdf(decision.threshold), NORMAL.negative.sf(decision.threshold)
        true = len(ids) * (MISS * rate * errors[0] + ALARM * (1 - rate) * errors[1])
        area = stats.norm.cdf(1.8 / np.sqrt(2))
        found.append([missed, covers(auc, area), covers(decision.expected_cost, true)])
    return np.mean(found, axis=0)


def clusters(runs):
    settings = [(300, 8, 0.6, 0.15), (150, 20, 0.9, 0.25), (600, 4, 0.3, 0.08)]
    missed, area, spent = each(on_clusters, [(runs, *setting) for setting in settings]).T
    show("clusters: a recall floor guaranteed at 95% is missed", "at most 5%", *missed)
    show("clusters: the interval of ROC-AUC covers", "92% to 98%", *area)
    show("clusters: the interval of the expected cost covers", "92% or more", *spent)


def with_amounts(rng, rows, sigma):
    labels, scores = NORMAL.draw(rng, rows)
    amounts = MISS * rng.lognormal(-(sigma**2) / 2, sigma, rows) if sigma else MISS
    return labels, scores, cutline.Costs(fn=amounts, fp=ALARM)


def on_queues(runs, days, sigma):
    rng, daily, capacity = np.random.default_rng([days, int(10 * sigma)]), 300, 20
    labels, scores = (each.reshape(-1, daily) for each in NORMAL.draw(rng, 10_000 * daily))
    checked = np.take_along_axis(labels, np.argsort(-scores), axis=1)[:, :capacity].sum(axis=1)
    true = days * np.mean(MISS * (labels.sum(axis=1) - checked) + ALARM * (capacity - checked))
    time, found = np.datetime64("2026-01-01") + np.repeat(np.arange(days), daily), []
    for _ in range(runs):
        labels, scores, costs = with_amounts(rng, days * daily, sigma)
        said = vouched.queue(labels, scores, time=time, capacity=capacity, costs=costs)
        interval = said.intervals["cost"]
        found.append([covers(interval, true), (interval.high - interval.low) / true])
    return np.mean(found, axis=0)


def on_decisions(runs, rows, sigma):
    rng, found = np.random.default_rng([rows, int(10 * sigma)]), []
    for _ in range(runs):
        labels, scores, costs = with_amounts(rng, rows, sigma)
        decision = vouched.decide(labels, scores, costs=costs, current=2.5)
        true, said = rows * cost(NORMAL.truth(decision.threshold)), decision.expected_cost
        labels, scores, costs = with_amounts(rng, rows, sigma)
        next_file = vouched.evaluate(labels, scores, costs=costs).at(decision.threshold).cost
        saved = covers(decision.saving, rows * cost(NORMAL.truth(2.5)) - true)
        forecast = covers(decision.forecast_cost, next_file)
        found.append([covers(said, true), (said.high - said.low) / true, forecast, saved])
    return np.mean(found, axis=0)


def tails(runs):
    forecasts, savings = [], []
    for sigma in (2, 0.5, 0):
        queues = each(on_queues, [(runs, days, sigma) for days in (7, 30)])
        decisions = each(on_decisions, [(runs, rows, sigma) for rows in (ROWS, 10_000)])
        for name, found in (("a queue's", queues), ("a decision's", decisions)):
            show(
                f"amounts with sigma {sigma}: {name} cost interval covers",
                "92% or more",
                *found[:, 0],
            )
            show("  and its width over the cost is", "", *found[:, 1])
        forecasts += list(decisions[:, 2])
        savings += list(decisions[:, 3])
    show("forecast_cost covers one new file", "92% to 98%", *forecasts)
    show("the saving against a current threshold covers", "92% or more", *savings)


def counts(_):
    labels, scores, sizes = [1, 1, 0, 0], [1, 0, 1, 0], [231, 27, 32, 54]
    whole = np.repeat(labels, sizes), np.repeat(scores, sizes)
    table = vouched.decide(labels, scores, counts=sizes, costs=cutline.Costs(2, 1)).metrics()
    rows = vouched.decide(*whole, costs=cutline.Costs(2, 1)).metrics()
    gaps = [abs(table[name] - value) for name, value in rows.items()]
    show("counts: the largest gap from the expanded rows", "none", max(gaps), form="{:.0e}")
    said = vouched.evaluate(*whole).interval("recall", threshold=1)
    show("the interval of 231 in 258", "0.853613 to 0.928280", said.low, said.high, form="{:.6f}")


def on_floors(runs, seed):
    population, rng, found = at_random(seed), np.random.default_rng(seed), []
    for _ in range(runs):
        labels, scores = population.draw(rng, int(rng.choice([200, 500, ROWS])))
        measure = str(rng.choice(["recall", "precision"]))
        floor = rng.uniform(0.4, 0.95) if measure == "recall" else rng.uniform(0.05, 0.6)
        with suppress(cutline.InfeasibleError, cutline.InputError):
            decision = vouched.decide(labels, scores, costs=COSTS, **{f"min_{measure}": floor})
            missed = population.truth(decision.threshold)[measure] < floor
            found.append([decision.miss_chances[f"min_{measure}"], missed])
    return np.array(found)


def floors(runs):
    jobs = (delayed(on_floors)(runs // 2, FIRST_SEED + seed) for seed in range(24))
    table = np.concatenate(Parallel(int(os.environ.get("JOBS", -1)))(jobs))
    said, missed = table.T
    tenths = np.minimum(said * 10, 9).astype(int)
    sizes = np.bincount(tenths)
    gaps = np.bincount(tenths, said - missed) / np.maximum(sizes, 1)
    worst = np.abs(gaps[:5]).max()
    show("the chance of missing a floor, up to 50%, is off by at most", "10% at most", worst)
    show(
        "  over 50%, where no figure is printed, it is too high by",
        "",
        gaps[5:] @ sizes[5:] / sizes[5:].sum(),
    )


def chosen(labels, scores, costs):
    """Return the thresholds of `decide` and of `decide --exact`, without their futures."""
    data = tally(load({"label": labels, "score": scores}, by_action(costs), {}))
    return [fit(Threshold(ByScore()), Goal(exact=e), data).rule.boundary for e in (False, True)]


def on_population(runs, seed):
    population, rng = at_random(seed), np.random.default_rng(seed)
    miss = MISS * [1, 0.5, 1, 2][seed // len(KINDS) % 4]
    costs = cutline.Costs(fn=miss, fp=ALARM)
    thresholds = [chosen(*population.draw(rng, ROWS), costs) for _ in range(runs)]
    truth, anywhere = (
        population.truth(np.array(thresholds)),
        population.truth(population.thresholds),
    )
    least = np.min(miss * anywhere["fn"] + ALARM * anywhere["fp"])
    return np.mean(miss * truth["fn"] + ALARM * truth["fp"], axis=0) - least


def on_file(runs, name, label, score, positive, miss):
    table = pl.read_csv(Path(os.environ["CUTLINE_REFERENCE"]) / "data" / name)
    labels, scores = (table[label] == positive).to_numpy(), table[score].to_numpy()
    rng, costs, found = np.random.default_rng(0), cutline.Costs(fn=miss, fp=ALARM), []
    for _ in range(runs):
        own, rest = np.split(rng.permutation(len(labels)), [ROWS])
        judged = vouched.evaluate(labels[rest], scores[rest], costs=costs)
        spent = [judged.at(each).cost for each in chosen(labels[own], scores[own], costs)]
        found.append(np.subtract(spent, judged.min_cost().cost))
    return np.mean(found, axis=0)


def regret(runs):
    own, exact = each(on_population, [(3 * runs // 4, FIRST_SEED + seed) for seed in range(48)]).T
    ratios = own / np.maximum(exact, 1e-12)
    show("regret against the file's optimum: mean", "0.45 at most", ratios.mean(), form="{:.2f}")
    show("  worst of 48 populations", "1.15 at most", ratios.max(), form="{:.2f}")
    for kind, found in zip(np.roll(KINDS, -FIRST_SEED), ratios.reshape(-1, 6).T, strict=True):
        show(f"  {kind}", "", *found, form="{:.2f}")
    if "CUTLINE_REFERENCE" in os.environ:
        files = [
            ("bank_marketing.csv", "subscribed", "score_gbm", "yes", 30),
            ("bank_marketing.csv", "subscribed", "score_logit", "yes", 60),
            ("fraud_days.csv", "fraud", "score", 1, 100),
        ]
        own, exact = each(on_file, [(3 * runs // 4, *file) for file in files]).T
        show("  on samples of real files", "", *own / exact, form="{:.2f}")


def on_precision(runs, population, floor=None):
    rng, anywhere = np.random.default_rng(FIRST_SEED), population.truth(population.thresholds)
    floor = floor or precision_floor(anywhere)
    drawn = (population.draw(rng, ROWS) for _ in range(runs))
    found = [guaranteed(population, *rows, "precision", floor, "recall") for rows in drawn]
    missed, recall = np.mean(found, axis=0)
    return missed, recall / anywhere["recall"][anywhere["precision"] >= floor].max(initial=1e-9)


def precision(runs):
    randoms = [at_random(FIRST_SEED + seed) for seed in range(12)]
    for name, populations in (("fixed", POPULATIONS.values()), ("random", randoms)):
        missed, kept = each(on_precision, [(runs, each) for each in populations]).T
        show(f"a precision guarantee, {name} populations: missed in", "at most 5%", *missed)
        show("  and keeps, of the best recall, on average", "70% or more", kept.mean())
    # The worst case: precision is just under the floor, down to a recall of 0.8.
    width = 0.8 * PREVALENCE / (1 - PREVALENCE) * 1.004
    top, rest = stats.uniform(1 - width, width), stats.uniform(0, 1 - width)
    level = Population(stats.uniform(), Mixture((0.8, top), (0.2, rest)), (0, 1))
    show(
        "  with precision just under the floor: missed in",
        "at most 5%",
        on_precision(4 * runs, level, 0.5)[0],
    )


PARTS = {part.__name__: part for part in (clusters, tails, counts, floors, regret, precision)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](int(sys.argv[1]) if len(sys.argv) > 1 else 200)
