"""All answers on rows that are never in memory at once: time, passes and peak memory.

Usage: python benchmarks/scale.py MILLIONS [parquet|csv|spark]

One row in 1,000 is positive. The rows are written to a temporary folder first: about 9 MB a million
as Parquet. With "spark", Spark's own BinaryClassificationEvaluator runs on the same files.
"""

import subprocess
import sys
import tempfile
import time

import polars as pl
from timing import all_answers, megabytes, race, rows

from cutline.sources import stream


def write(folder, millions, form):
    for part, start in enumerate(range(0, millions, 10)):
        labels, scores = rows(min(10, millions - start) * 1_000_000, 0.001, seed=part)
        frame = pl.DataFrame({"y": labels, "s": scores})
        getattr(frame, f"write_{form}")(f"{folder}/part-{part:04}.{form}")


def streamed(files):
    passes = []
    stream.watcher.set(lambda frames, number, _: passes.append(number) or frames)
    start = time.perf_counter()
    auc, _, cheapest, *_ = all_answers("y", "s", data=files)
    seconds, positives = time.perf_counter() - start, cheapest.tp + cheapest.fn
    print(f"{positives:,} positives, ROC-AUC {auc:.9f}")
    print(f"{seconds:.1f} s, {len(passes)} passes, peak memory {megabytes('VmHWM'):.0f} MB")


def on_spark(files):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    from cutline.sources.spark_files import read_file

    frame, _ = read_file("local[*]", files, {})
    contenders = {"cutline, all answers": lambda: all_answers("y", "s", data=frame)[0]}
    for name, bins in (("Spark, 1,000 bins", 1000), ("Spark, exact", 0)):
        evaluator = BinaryClassificationEvaluator(rawPredictionCol="s", labelCol="y", numBins=bins)
        contenders[name] = lambda evaluator=evaluator: evaluator.evaluate(frame)
    seconds, answers = race(contenders, 1)
    exact, ours = all_answers("y", "s", data=files)[0], seconds["cutline, all answers"]
    for name, taken in seconds.items():
        error = abs(answers[name] - exact)
        print(f"{name:22}{taken:6.1f} s {taken / ours:5.1f}x, ROC-AUC off by {error:.1e}")


if __name__ == "__main__":
    if sys.argv[1] == "--files":
        streamed(sys.argv[2])
        sys.exit()
    mode = sys.argv[2] if len(sys.argv) > 2 else "parquet"
    suffix = "csv" if mode == "csv" else "parquet"
    with tempfile.TemporaryDirectory() as scratch:
        write(scratch, int(sys.argv[1]), suffix)
        if mode == "spark":
            on_spark(f"{scratch}/*.{suffix}")
        else:  # A new process, so that writing the rows is no part of its peak memory.
            subprocess.run(
                [sys.executable, __file__, "--files", f"{scratch}/*.{suffix}"], check=True
            )
