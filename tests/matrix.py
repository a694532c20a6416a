"""Every kind of rule, of rows and of source. A new entry joins each test in `combinations/`.

Each rule is fitted on each kind of rows. The slower checks take a share of those cells, spread
over the rules and the kinds of rows. With `CUTLINE_WHOLE_MATRIX` set, they take them all.
"""

import datetime
import os
from collections import namedtuple
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cutline
from cutline.sources import batched, inputs

WHOLE = bool(os.environ.get("CUTLINE_WHOLE_MATRIX"))
SIZE, BATCH = 1200, 700
DAYS = [datetime.date(2025, 7, day) for day in (1, 7, 12, 17, 22, 27)]
#: A month later, each day falls on the same weekday.
AS_OF, MONTH = datetime.date(2025, 7, 31), datetime.timedelta(days=35)

COSTS = cutline.Costs(fn="amount", fp=8)
#: The same costs, as a table of actions.
TWO_ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 0, "negative": 8},
}
ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 12, "negative": 6},
    "decline": {"positive": 0, "negative": 25},
}
ROUGH = cutline.Costs(fn="amount*0.5..2", fp="4..16")
ROUGH_ACTIONS = ACTIONS | {"decline": {"positive": 0, "negative": "12.5..50"}}
BY_CLASS = {
    "approve": {"fine": 0, "abuse": 30, "theft": "amount"},
    "review": {"fine": 6, "abuse": 8, "theft": 20},
    "decline": {"fine": 25, "abuse": 10, "theft": 0},
}


@cache
def payments(tied=False):
    """A month of rows whose numbers a float32 holds exactly. If `tied`, many are alike."""
    rng = np.random.default_rng(0)
    chance, amount = rng.beta(0.5, 1.8, SIZE), rng.lognormal(4, 0.6, SIZE)
    if tied:
        chance, amount = (np.floor(chance * 16) + 0.5) / 16, rng.choice([40, 90], SIZE)
    label = rng.random(SIZE) < chance
    day = rng.choice(np.array(DAYS, "datetime64[D]"), SIZE)
    reported = day + rng.geometric(0.3, SIZE) - 1
    abuse = rng.choice([0.25, 0.75], SIZE)
    numbers = {
        "score": chance,
        "distorted": chance**3,
        "rival": np.clip(chance + rng.integers(-3, 4, SIZE) / 16, 1 / 64, 63 / 64),
        "fine": 1 - chance**2,
        "abuse": chance**2 * abuse,
        "theft": chance**2 * (1 - abuse),
        "amount": amount,
    }
    columns = {
        "label": label,
        "class": np.where(label, np.where(rng.random(SIZE) < abuse, "abuse", "theft"), "fine"),
        **{name: values.astype(np.float32).astype(float) for name, values in numbers.items()},
        "day": day,
        "reported": np.where(label, reported, np.datetime64("NaT", "D")),
        "blocked": (chance >= 0.5) & (rng.random(SIZE) < 0.3),
        "country": rng.choice(["DE", "FR", "US"], SIZE),
        "card": rng.integers(0, 600, SIZE),
        "shop": rng.integers(0, 150, SIZE),
        "times": rng.integers(1, 4, SIZE),
        "id": np.arange(SIZE),
        "chance": np.where(chance >= 0.5, 0.7, 1),
        "taken": np.where(chance >= 0.5, "stop", "go"),
        "forced flag": rng.choice(["", "flag", "pass"], SIZE, p=[0.94, 0.02, 0.04]),
        "forced action": rng.choice(["", *ACTIONS], SIZE, p=[0.94, 0.03, 0.02, 0.01]),
    }
    columns["seen"] = ~columns["blocked"]
    return pl.DataFrame(columns)


def repeated(frame, times):
    """Each row so many times over, and standing for itself alone."""
    copies = frame.with_columns(times=times)["times"].to_numpy()
    copied = frame[np.repeat(np.arange(len(frame)), copies)]
    return copied.with_columns(times=1, id=pl.int_range(pl.len()))


#: The `kind` that a rule's policy holds, the function that fits it, and that function's arguments.
Rule = namedtuple("Rule", "kind function arguments")

BY_SCORE = {"labels": "label", "scores": "score"}
BY_LOSS = {"labels": "label", "scores": "distorted", "rank_by": "expected-loss"}
_CLASSES = {"labels": "class", "scores": {name: name for name in BY_CLASS["approve"]}}
_GUARANTEE = {"min_recall": 0.9, "confidence": 0.9}
_FORCED = {"override": "forced flag"}
_BY_WEEKDAY = {"time": "day", "capacity": {"review": {"mon-fri": 30, "sat-sun": 9}}}
_ONE_DAILY = {"time": "day", "capacity": {"review": 30}}
_TWO_DAILY = {"time": "day", "capacity": {"review": 30, "decline": 8}}


def _decide(kind, ranking, **more):
    return Rule(kind, cutline.decide, {**ranking, "costs": COSTS, **more})


def _queue(ranking, **more):
    return Rule("queue", cutline.queue, {**ranking, "costs": COSTS, "time": "day", **more})


def _triage(kind, ranking, **more):
    return Rule(kind, cutline.triage, {**ranking, "actions": ACTIONS, **more})


RULES = {
    "threshold": _decide("threshold", BY_SCORE),
    "threshold-by-loss": _decide("threshold", BY_LOSS),
    "threshold-guaranteed": _decide("threshold", BY_SCORE, **_GUARANTEE),
    "threshold-rough": _decide("threshold", BY_SCORE, costs=ROUGH),
    "least-cost-rough": _triage("least-cost", BY_LOSS, actions=ROUGH_ACTIONS),
    "by-segment": _decide("by-segment", BY_SCORE, per_segment="country"),
    "by-segment-forced": _decide("by-segment", BY_SCORE, per_segment="country", **_FORCED),
    "threshold-forced": _decide("threshold", BY_LOSS, audit=0.3, key="id", **_FORCED),
    "queue-forced": _queue(BY_SCORE, capacity=30, **_FORCED),
    "queue-by-entity-forced": _queue(BY_SCORE, capacity=30, entity="card", **_FORCED),
    "bands-forced": _triage("bands", BY_SCORE, **_TWO_DAILY, override="forced action"),
    "least-cost-forced": _triage("least-cost", BY_LOSS, **_TWO_DAILY, override="forced action"),
    "by-segment-guaranteed": _decide("by-segment", BY_SCORE, per_segment="country", **_GUARANTEE),
    # This queue reaches rows that are not worth checking.
    "queue": _queue(BY_SCORE, capacity=130),
    "queue-by-loss": _queue(BY_LOSS, capacity=30),
    "queue-by-entity": _queue(BY_SCORE, capacity=30, entity="card"),
    "bands": _triage("bands", BY_SCORE),
    "bands-for-the-file": _triage("bands", BY_SCORE, capacity={"review": 180}),
    "bands-one-daily": _triage("bands", BY_SCORE, **_ONE_DAILY),
    "bands-two-daily": _triage("bands", BY_SCORE, **_TWO_DAILY),
    "least-cost": _triage("least-cost", BY_LOSS),
    "least-cost-one-daily": _triage("least-cost", BY_LOSS, **_ONE_DAILY),
    "least-cost-two-daily": _triage("least-cost", BY_LOSS, **_TWO_DAILY),
    "bands-limited": _triage("bands", BY_SCORE, max_rate={"decline": 0.03}, min_recall=0.9),
    "bands-by-weekday": _triage("bands", BY_SCORE, **_BY_WEEKDAY, max_rate={"decline": 0.2}),
    "least-cost-limited": _triage("least-cost", BY_LOSS, **_BY_WEEKDAY, min_recall=0.9),
    "least-cost-by-segment": _triage("least-cost", BY_LOSS, per_segment="country"),
    "classes": _triage("least-cost", _CLASSES, actions=BY_CLASS),
}

#: The arguments that describe a frame's rows, how many rows each stands for, and whether some of
#: their labels are estimated.
Rows = namedtuple("Rows", "arguments repeats estimated", defaults=(pl.lit(1), False))


def _with_negatives_doubled(frame):
    positives = frame["label"].sum()
    return {"prevalence": positives / (2 * len(frame) - positives)}


_DATED = {"time": "day", "as_of": AS_OF}

ROWS = {
    "plain": Rows(lambda _: {}),
    "weights": Rows(lambda _: {"weights": "times"}, pl.col("times")),
    "counts": Rows(lambda _: {"counts": "times"}, pl.col("times")),
    "prevalence": Rows(_with_negatives_doubled, 2 - pl.col("label")),
    "clusters": Rows(lambda _: {"cluster": "shop"}),
    "late": Rows(lambda _: {**_DATED, "label_time": "reported"}, estimated=True),
    "delayed": Rows(lambda _: {**_DATED, "label_delay": "7d"}, (pl.col("day") < DAYS[-1]) * 1),
    "blocked": Rows(lambda _: {"blocked": "blocked"}, estimated=True),
    "logged": Rows(
        lambda _: {"observed": "seen", "propensity": "chance", "taken": "taken"}, estimated=True
    ),
}

#: Other ways to hand over the same rows. Use them while `streaming`.
SOURCES = {
    "shuffled": lambda frame: frame.sample(fraction=1, shuffle=True, seed=1),
    "streamed": pl.DataFrame.lazy,
    "retyped": lambda frame: frame.cast({pl.Float64: pl.Float32, pl.Boolean: pl.Int8}).to_pandas(),
}


@contextmanager
def streaming(rows=BATCH):
    """Read any lazy frame in batches of so many rows, as one too large for memory is read."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "MOST_ROWS_HELD", 0)
        patch.setattr(inputs, "BATCH_ROWS", rows)
        patch.setattr(batched, "BATCH_ROWS", rows)
        yield


@cache
def refusals():
    """The pairs of things that the manual says cannot be combined."""
    page = (Path(__file__).parents[1] / "docs/rules.md").read_text("utf-8")
    section = page.split("\n## Combinations\n")[1].split("\n## ")[0]
    lines = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("|")]
    sides = [[[name.strip("` ") for name in side.split(",")] for side in line] for line in lines]
    return [(one, other) for ones, others in sides[2:] for one in ones for other in others]


@dataclass(frozen=True)
class Cell:
    """One kind of rule, on one kind of rows or on several joined by "+". Its methods are verbs."""

    rule: str
    rows: str = "plain"
    tied: bool = False

    def __str__(self):
        return f"{self.rule}/{self.rows}" + ("/tied" if self.tied else "")

    @property
    def frame(self):
        return payments(self.tied)

    @property
    def of_rows(self):
        each = [ROWS[name].arguments(self.frame) for name in self.rows.split("+")]
        return {name: value for arguments in each for name, value in arguments.items()}

    @property
    def arguments(self):
        return RULES[self.rule].arguments | self.of_rows

    @property
    def judged(self):
        """The arguments of the verbs that save no policy, and so plan no sample."""
        return {n: v for n, v in self.arguments.items() if n not in ("holdout", "audit", "key")}

    @property
    def refusals(self):
        """The manual's reasons to refuse this cell."""
        features = set(self.arguments)
        if isinstance(self.arguments["scores"], dict):
            features.add("more than two classes")
        return [pair for pair in refusals() if features.issuperset(pair)]

    @property
    def verbs(self):
        verbs, given = ["fit", "review"], self.arguments
        # A backtest has times, and with those a capacity is not for the file.
        if "capacity" not in given or "time" in given:
            verbs.append("backtest")
        if not isinstance(given["scores"], dict):
            verbs.append("compare")
        return verbs

    def fit(self, source=pl.DataFrame, **changes):
        return RULES[self.rule].function(data=source(self.frame), **self.arguments | changes)

    def review(self, source=pl.DataFrame):
        """Review the policy on the rows that it was fitted to."""
        return cutline.review(answer(self).policy, data=source(self.frame), **self.of_rows)

    def compare(self, source=pl.DataFrame):
        models = {"own": self.arguments["scores"], "rival": "rival"}
        return cutline.compare(data=source(self.frame), **self.judged | {"scores": models})

    def backtest(self, source=pl.DataFrame):
        """Fit on the rows, and test on a second month that repeats them."""
        both = pl.concat([self.frame, self.frame.with_columns(pl.col("day", "reported") + MONTH)])
        later = {"as_of": AS_OF + MONTH} if "as_of" in self.arguments else {}
        return cutline.backtest(data=source(both), **self.judged | {"time": "day"} | later)


def cells(one_in=1, start=0, *, rules=RULES, rows=ROWS, tied=False):
    """The cells that work, or one in so many of them, along the diagonals from `start`."""
    step = 1 if WHOLE else min(one_in, len(rows))
    found = []
    for position, rule in enumerate(rules):
        working = [cell for kind in rows if not (cell := Cell(rule, kind, tied)).refusals]
        found += working[(start + position) % min(step, len(working) or 1) :: step]
    return found


def some(cases, one_in):
    """One in so many cases."""
    return cases if WHOLE else cases[::one_in]


def answer(cell, verb="fit"):
    """What a verb gives for a cell's rows in memory. It is worked out once."""
    return _answer(cell, verb)


@cache
def _answer(cell, verb):
    return getattr(cell, verb)()


def outcome(result):
    """What any fitted answer, or an operating point, says of its own rows."""
    if isinstance(result, cutline.Triage):
        passed, *alerts = ([*action.counts.items()] for action in result.actions.values())
        flagged = [each for counts in alerts for each in counts]

        def total(counts, negative):
            return sum(n for name, n in counts if (name in ("negative", "fine")) == negative)

        tp, fp = total(flagged, False), total(flagged, True)
        return {"alerts": tp + fp, "tp": tp, "fn": total(passed, False), "cost": result.cost}
    if isinstance(result, cutline.Decision):
        result = result.point
    elif isinstance(result, cutline.Queue):
        result = result.total
    return {name: getattr(result, name) for name in ("alerts", "tp", "fn", "cost")}


def ends(estimate):
    return [estimate.value, estimate.low, estimate.high]


def expected_cost(result):
    """The value and the ends of the cost that any fitted answer's policy promises."""
    promise = result.policy.to_dict()["expected"]["cost"]
    return [promise["value"], promise["low"], promise["high"]]
