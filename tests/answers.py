"""An answer of every kind, from the plainest to those with the most to say."""

import functools
import tempfile
from pathlib import Path

import polars as pl
from cases import ACTIONS, ROWS
from simulated import export, month_end, payments

import cutline
from cutline.results.recommendation import shown_with

_ROWS = ROWS.gather_every(10).with_columns(
    shop=pl.format("a shop with a long name, number {}", pl.col("id") // 10 % 40)
)
_ON = {"labels": "fraud", "scores": "score", "data": _ROWS}
_COSTS = {"costs": cutline.Costs(fn="amount", fp=5)}
_ASKED = {"by": "shop", "show": ["clinic", "lending", "budget"]}
_LOGGED = {"holdout": 0.05, "audit": 0.01, "key": "id"}
_LIMITS = {"min_recall": 0.7, "min_precision": 0.3, "max_alerts": 1500, "min_npv": 0.9}
_WEEKLY = {"time": "day", "capacity": {"review": {"mon-fri": 8, "sat-sun": 3}}}
_MANY_ACTIONS = {
    f"the action with the number {n}": {"positive": (12 - n) ** 2, "negative": n**2}
    for n in range(12)
}


def told(answer):
    """All that an answer prints and all of its details, on one line."""
    return " ".join(f"{answer} {answer.details()}".split())


def live(answer):
    """An answer as `--live` shows it."""
    return shown_with(answer, answer.policy.live())


def _review(rows, **more):
    return cutline.review(cutline.decide(**_ON, **_COSTS, **_LIMITS).policy, data=rows, **more)


def _late(months, days=0):
    day = month_end(months - 1, days)
    rows = export(payments(0, months=months, rows=4_000), day)
    return _review(rows, time="time", label_time="reported", as_of=day)


_MAKERS = {
    "evaluate": lambda: cutline.evaluate(**_ON),
    "evaluate, all asked": lambda: cutline.evaluate(
        **_ON,
        **_COSTS,
        **_ASKED,
        thresholds=[n / 40 for n in range(1, 30)],
        top_k=[10, 30],
        min_precision=0.5,
        min_recall=0.7,
        intervals=True,
    ),
    "decide": lambda: cutline.decide(**_ON, **_COSTS),
    "decide, no costs": lambda: cutline.decide(**_ON, maximize="recall", min_precision=0.4),
    "decide, all asked": lambda: cutline.decide(
        **_ON, **_COSTS, **_ASKED, **_LIMITS, **_LOGGED, current=0.5, time="day"
    ),
    "decide, agreed": lambda: cutline.decide(**_ON, **_COSTS, **_LIMITS, threshold=0.6),
    "decide, ranges": lambda: cutline.decide(**_ON, costs=cutline.Costs("25..250", "2..9")),
    "decide, by loss": lambda: cutline.decide(**_ON, **_COSTS, rank_by="expected-loss"),
    "decide, 40 segments": lambda: cutline.decide(**_ON, **_COSTS, per_segment="shop", exact=True),
    "queue": lambda: cutline.queue(**_ON, time="day", capacity=10),
    "queue, all asked": lambda: live(
        cutline.queue(**_ON, **_COSTS, **_LOGGED, time="day", capacity=10, by="shop")
    ),
    "triage": lambda: cutline.triage(**_ON, actions=ACTIONS),
    "triage, all asked": lambda: live(
        cutline.triage(
            **_ON,
            **_WEEKLY,
            actions=ACTIONS,
            rank_by="expected-loss",
            max_rate={"decline": 0.02},
            holdout={"decline": 0.1},
            key="id",
            by="shop",
        )
    ),
    "triage, 12 actions": lambda: cutline.triage(**_ON, actions=_MANY_ACTIONS),
    "compare": lambda: cutline.compare("fraud", ["score", "other"], data=_ROWS),
    "compare, 12 models": lambda: cutline.compare(
        _ROWS["fraud"],
        {f"model {n}": _ROWS["score"] + n * _ROWS["amount"] / 2_000 for n in range(12)},
        costs=cutline.Costs("25..250", 5),
    ),
    "review, keep": lambda: _review(_ROWS),
    "review, revise": lambda: _review(
        _ROWS.with_columns(pl.col("score") / 4), by="shop", time="day"
    ),
    "review, wait": lambda: _late(1, -20),
    "decide, volume": lambda: cutline.decide(**_ON, **_COSTS, current=0.5, volume="1.2M a week"),
    "backtest": lambda: cutline.backtest(**_ON, **_COSTS, time="day", every="week"),
}
KINDS = list(_MAKERS)


@functools.cache
def answer(kind):
    return _MAKERS[kind]()


def as_html(answer, **more):
    """The page that an answer writes."""
    with tempfile.TemporaryDirectory() as folder:
        return answer.report(Path(folder, "page.html"), **more).read_text("utf-8")
