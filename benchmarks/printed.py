"""How long a printed answer takes, in units of the faster peer's ROC-AUC on the same rows.

Usage: python benchmarks/printed.py [PART ...]
"""

import compileall
import subprocess
import sys
from functools import partial
from importlib import resources

from actions import PAYMENTS
from speed import fastest_peer
from timing import race, year_of_rows

import cutline

SIZE, PREVALENCE = 3_000_000, 0.03


def answers(rows):
    """Return each answer's work, with its target."""
    on = {"labels": "y", "scores": "s", "data": rows}
    costs = cutline.Costs(fn="amount", fp=5)
    decide = partial(cutline.decide, **on, costs=costs)
    bands = partial(cutline.triage, **on, actions=PAYMENTS)
    by_loss = partial(bands, rank_by="expected-loss")
    daily = partial(by_loss, time="t", capacity={"review": 100})
    everything = partial(
        daily,
        capacity={"review": {"mon-fri": 100, "sat-sun": 30}},
        per_segment="country",
        max_rate={"decline": 0.002},
    )
    return {
        "decide": (decide, 0.7),
        "bands": (bands, 1.5),
        "20 segments": (partial(decide, per_segment="country"), 1.5),
        "a backtest of 12 months": (partial(cutline.backtest, **on, costs=costs, time="t"), 1.5),
        "compare, two models": (
            partial(cutline.compare, "y", ["s", "rival"], data=rows, costs=costs),
            2,
        ),
        "triage by expected loss": (by_loss, 3),
        "the same with a daily capacity": (daily, 6),
        "with weekdays, segments and a ceiling, made live": (partial(made_live, everything), 20),
    }


def made_live(triage):
    answer = triage()
    answer.policy.live()
    return answer


def printing(work):
    return lambda: str(work())


def against_the_peer():
    rows = year_of_rows(SIZE, PREVALENCE)
    work = answers(rows)
    contenders = {name: printing(each) for name, (each, _) in work.items()}
    seconds, peer = fastest_peer(contenders, rows["y"].to_numpy(), rows["s"].to_numpy(), 3)
    print(f"{SIZE:,} rows; the peer takes {peer:.2f} s")
    for name, (_, target) in work.items():
        taken = seconds[name]
        print(f"{name:50}{taken:6.2f} s {taken / peer:6.1f}x, for a target of {target}", flush=True)


def growth():
    small, large = (answers(year_of_rows(size, PREVALENCE)) for size in (10**6, 10**7))
    print("10 million rows take this many times as long as 1 million")
    for name in small:
        sizes = {"small": printing(small[name][0]), "large": printing(large[name][0])}
        seconds, _ = race(sizes, 1)
        print(f"{name:50}{seconds['large'] / seconds['small']:6.1f}x", flush=True)


def start_up():
    compileall.compile_dir(str(resources.files("cutline")), quiet=1)  # As an installer does.
    path = str(resources.files("cutline") / "data" / "worked_example.csv")
    flags = "--label fraud --score score --fn-cost 100 --fp-cost 5 --min-recall 0.7"
    commands = {
        "decide": ["-m", "cutline", "decide", path, *flags.split()],
        "imports": ["-c", "import numpy, polars, scipy.special"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    seconds, _ = race({n: partial(run, [sys.executable, *c]) for n, c in commands.items()}, 9)
    print(
        f"A small decide as a command: {seconds['decide']:.2f} s, or "
        f"{seconds['decide'] / seconds['imports']:.2f}x importing NumPy, Polars and scipy.special"
    )


PARTS = {part.__name__: part for part in (against_the_peer, growth, start_up)}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
