"""cutline in memory beside its peers, interleaved in one run, with the answers checked.

Usage: python benchmarks/speed.py [PART ...]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats
import scors
from sklearn.metrics import roc_auc_score
from timing import COSTS, all_answers, extra_memory, race, rival_scores, rows

import cutline

SIZE = 10_000_000

SKLEARN_SCRIPT = """
import sys, numpy as np
from sklearn import metrics
y, s = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1).T
precision, recall, _ = metrics.precision_recall_curve(y, s)
fpr, tpr, cuts = metrics.roc_curve(y, s, drop_intermediate=False)
cost = 100 * y.sum() * (1 - tpr) + 5 * (1 - y).sum() * fpr
print(metrics.roc_auc_score(y, s), metrics.average_precision_score(y, s))
print(metrics.auc(recall, precision), cuts[cost.argmin()], cost.min())
print(recall[precision >= 0.5].max(), precision[recall >= 0.7].max(), y[np.argsort(-s)[:30]].mean())
"""
FIRST_CALL = """
import time, timing
labels, scores = timing.rows(10_000_000)
start = time.perf_counter()
timing.all_answers(labels, scores)
print(f"{time.perf_counter() - start:.2f} s")
"""


def peers(labels, scores, weights=None):
    """Return each peer's ROC-AUC, with its input already in the form that it likes best."""
    flags = labels.astype(bool)
    frame = pl.DataFrame({"y": flags, "s": scores})
    found = {
        "scikit-learn": lambda: roc_auc_score(flags, scores, sample_weight=weights),
        "scors": lambda: scors.roc_auc(flags, scores, weights=weights),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(frame["y"], frame["s"], weights),
    }
    if weights is None:
        found["polars-ds"] = lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item()
    return found


def against_peers(name, labels, scores, rounds=1, **more):
    contenders = {"cutline": lambda: all_answers(labels, scores, **more)[0]}
    seconds, answers = race(contenders | peers(labels, scores, more.get("weights")), rounds)
    ours, exact = seconds.pop("cutline"), answers["scikit-learn"]
    assert abs(answers["cutline"] - exact) < 1e-9
    ratios = (
        f"{peer} {time / ours:.1f}x{' (its answer differs)' * (abs(answers[peer] - exact) > 1e-6)}"
        for peer, time in seconds.items()
    )
    print(f"{name:24}{ours * 1e3:8.1f} ms  ", ", ".join(ratios), flush=True)


def main_job():
    print("All answers, and how many times longer each peer's ROC-AUC alone takes")
    labels, scores = rows(SIZE)
    amounts = np.random.default_rng(1).lognormal(size=SIZE)
    against_peers("10M rows, 1% positive", labels, scores)
    against_peers("float32", labels, scores.astype(np.float32))
    against_peers("heavy ties", labels, scores.round(3))
    against_peers("logits", labels, np.log(scores / (1 - scores)) + 4)
    against_peers("weights", labels, scores, weights=amounts)
    against_peers("row costs", labels, scores, costs=cutline.Costs(fn=60 * amounts, fp=5))


def fastest_peer(contenders, labels, scores, rounds):
    """Return each contender's seconds, and those of the faster of the two fastest peers."""
    rivals = {name: peers(labels, scores)[name] for name in ("scors", "rapidstats")}
    seconds, _ = race(contenders | rivals, rounds)
    return seconds, min(seconds.pop(name) for name in rivals)


def expected_cost(labels, scores):
    return cutline.decide(labels, scores, costs=COSTS).expected_cost


def verdict(labels, models):
    return cutline.compare(labels, models, costs=COSTS).verdict


def deciding():
    print("Speed-up over the fastest peer's ROC-AUC alone, on 10M rows")
    for prevalence in (0.01, 0.5):
        y, s = rows(SIZE, prevalence)
        models = {"old": s, "new": rival_scores(y, s)}
        contenders = {
            "all answers": partial(all_answers, y, s),
            "decide": partial(expected_cost, y, s),
            "compare": partial(verdict, y, models),
        }
        seconds, peer = fastest_peer(contenders, y, s, 5)
        print(f"{prevalence:.0%} positive, the peer{peer * 1e3:9.0f} ms")
        for name, taken in seconds.items():
            print(f"  {name:19}{taken * 1e3:9.0f} ms {peer / taken:6.2f}x", flush=True)


def small():
    y, s = rows(1_500, 0.05)
    ours = {"ROC-AUC, 1,500 rows": lambda: cutline.evaluate(y, s).roc_auc}
    many, scores = rows(300_000, 0.05)
    costs = cutline.Costs(fn=60 * np.random.default_rng(1).lognormal(size=len(many)), fp=5)
    priced = {
        "least cost, 300,000 rows with row costs": lambda: cutline.evaluate(
            many, scores, costs=costs
        ).min_cost()
    }
    for contender, given, rounds in ((ours, (y, s), 500), (priced, (many, scores), 15)):
        seconds, peer = fastest_peer(contender, *given, rounds)
        for name, taken in seconds.items():
            print(
                f"{name}: {taken * 1e3:.2f} ms, and the fastest peer's ROC-AUC {peer * 1e3:.2f} ms"
            )


def memory():
    for name in ("cutline", *peers(*rows(10))):
        # Without this, malloc would hide new arrays in memory that it had kept from old ones.
        environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}
        subprocess.run([sys.executable, __file__, "--memory-of", name], env=environment, check=True)


def memory_of(name):
    def contender(labels, scores):
        return {"cutline": lambda: all_answers(labels, scores), **peers(labels, scores)}[name]

    contender(*rows(600_000))()
    labels, scores = rows(SIZE)
    extra, size = extra_memory(contender(labels, scores)), (labels.nbytes + scores.nbytes) / 1e6
    print(f"Extra memory, {name}: {extra:.0f} MB, {extra / size:.2f}x the input")


def growth():
    small, large = rows(SIZE), rows(10 * SIZE)
    rare = rows(10 * SIZE, 0.001)
    contenders = {
        "100M, rarer": lambda: all_answers(*rare),
        "10M": lambda: all_answers(*small),
        "100M": lambda: all_answers(*large),
    }
    seconds, _ = race(contenders, 7)
    print(f"100M rows take {seconds['100M'] / seconds['10M']:.1f}x as long as 10M")
    print(f"  with no more positives: {seconds['100M, rarer'] / seconds['10M']:.1f}x")


def bootstrap():
    labels, scores = rows(200_000, 0.05)
    contenders = {
        "cutline": lambda: cutline.evaluate(labels, scores).interval("roc_auc", bootstrap=True),
        "rapidstats": lambda: rapidstats.Bootstrap(1000, method="percentile", seed=0).roc_auc(
            labels == 1, scores
        ),
    }
    seconds, answers = race(contenders, 1)
    ours, (low, _, high) = answers["cutline"], answers["rapidstats"]
    assert max(abs(ours.low - low), abs(ours.high - high)) < 0.1 * (high - low)
    ratio = seconds["rapidstats"] / seconds["cutline"]
    print(f"1,000 replicates of ROC-AUC on 200,000 rows: {ratio:.0f}x faster than rapidstats")


def queue():
    labels, scores = rows(SIZE)
    seconds = np.random.default_rng(1).integers(0, 365 * 86_400, SIZE)
    for order, ticks in (("in time order", np.sort(seconds)), ("shuffled", seconds)):
        times = np.datetime64("2025-01-01", "us") + ticks * np.timedelta64(1, "s")
        frame = pd.DataFrame({"y": labels, "s": scores, "t": times})

        def with_pandas(frame=frame):
            ranked = frame.sort_values("s", ascending=False)
            return ranked.groupby(ranked["t"].dt.floor("D")).head(100)["y"].sum()

        def with_cutline(frame=frame):
            answer = cutline.queue("y", "s", time="t", data=frame, capacity=100, costs=COSTS)
            return answer.periods["tp"].sum()

        taken, hits = race({"cutline": with_cutline, "pandas": with_pandas}, 3)
        assert hits["cutline"] == hits["pandas"]
        ratio = taken["pandas"] / taken["cutline"]
        print(f"A queue of 10M rows over 365 days, {order}: {ratio:.1f}x faster than pandas")


def start_up():
    path = str(resources.files("cutline") / "data" / "worked_example.csv")
    flags = "--label fraud --score score --fn-cost 100 --fp-cost 5 --min-recall 0.7"

    def process(*arguments, **more):
        command = [sys.executable, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, **more).stdout

    contenders = {
        "evaluate": lambda: process(
            "-m", "cutline", "evaluate", path, *flags.split(), "--min-precision=0.5", "--top-k=30"
        ),
        "decide": lambda: process("-m", "cutline", "decide", path, *flags.split()),
        "script": lambda: process("-c", SKLEARN_SCRIPT, path),
    }
    seconds, _ = race(contenders, 9)
    for name in ("evaluate", "decide"):
        ratio = seconds[name] / seconds["script"]
        print(f"cutline {name}, whole process: {seconds[name]:.2f} s, {ratio:.2f}x the script")
    with tempfile.TemporaryDirectory() as cache:
        place = {"cwd": Path(__file__).parent, "env": os.environ | {"NUMBA_CACHE_DIR": cache}}
        for state in ("compiling the kernel", "with the kernel cached"):
            print(f"First call on 10M rows, {state}:", process("-c", FIRST_CALL, **place), end="")


PARTS = {
    part.__name__: part
    for part in (deciding, main_job, small, memory, growth, bootstrap, queue, start_up)
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--memory-of"]:
        memory_of(sys.argv[2])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
