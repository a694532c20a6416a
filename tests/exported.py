"""A policy of every kind, on rows that are full of ties, and what holds a query to `apply`."""

from dataclasses import replace
from functools import cache
from operator import itemgetter

import numpy as np
import polars as pl

import cutline
from cutline import Costs, Policy
from cutline.results.policy import record_of

SEGMENTS = ["서울", "it's", "a\\b", "*/ --", "${env:HOME}{x}", "7", None]
ACTIONS = {
    "승인": {"positive": "amount + 20", "negative": 0},
    "o'review": {"positive": "amount*0.1 + 5", "negative": 3},
    "decline": {"positive": 0, "negative": "amount*0.03 + 40"},
}
FIXED = {
    "approve": {"positive": 100, "negative": 0},
    "review": {"positive": 10, "negative": 3},
    "decline": {"positive": 0, "negative": 20},
}
GRADES = {
    "wait": {"low": 0, "mid": 4, "high": "amount*0.2"},
    "call": {"low": 1, "mid": 1, "high": 6},
    "send": {"low": 7, "mid": 3, "high": 0},
}


def _forcing(actions):
    return (pl.col("id") % 31).replace_strict(actions, default=None)


def make_rows(size=1500, seed=0):
    """Rows over the weekend on which Berlin's clocks go back, and the turn of a month."""
    rng = np.random.default_rng(seed)
    chance = rng.beta(0.7, 2.5, size).round(2)
    chances = rng.dirichlet([1, 1, 1], size)
    sharp = chances**3 / (chances**3).sum(axis=1, keepdims=True)
    minutes = np.where(
        rng.random(size) < 0.3, 2880 + rng.integers(0, 180, size), rng.integers(0, 15_000, size)
    )
    start = np.datetime64("2024-10-25", "us")
    frame = pl.DataFrame(
        {
            "id": np.arange(size),
            "y": rng.random(size) < chance,
            "p": chance,
            "raw": chance**3,
            "narrow": chance.astype(np.float32),
            "credit": (850 - 500 * chance).astype(np.int64),
            "amount": rng.choice([5, 19.99, 40, 250.1, 999], size),
            "at": start + minutes * np.timedelta64(1, "m"),
            "card": rng.integers(-5, 120, size),
            "region": [SEGMENTS[at] for at in rng.integers(0, len(SEGMENTS), size)],
            "grade": np.array(["low", "mid", "high"])[
                (sharp.cumsum(1) < rng.random((size, 1))).sum(1)
            ],
            **dict(zip(["low", "mid", "high"], chances.T, strict=True)),
        }
    )
    return frame.with_columns(
        instant=pl.col("at").dt.replace_time_zone("UTC"),
        day=pl.col("at").dt.date(),
        payment=pl.col("id") * 7919 + 10**9,
        forced=_forcing({1: "flag", 2: "pass", 3: ""}),
        listed=_forcing({1: "review", 2: "approve", 3: "decline"}),
        graded=_forcing({1: "call", 2: "wait"}),
        digits=pl.col("card").cast(pl.String),
        name=pl.col("card").map_elements(lambda n: f"{'aB한 '[n % 4]}{n}", pl.String),
    ).with_columns(
        written=pl.col("instant").dt.convert_time_zone("Europe/Berlin").dt.to_string("%FT%T%:z")
    )


ROWS = make_rows()
LOSS = {
    "costs": Costs("amount*0.8 + 20", "amount*0.01 + 9", tp=2, tn=-0.5),
    "rank_by": "expected-loss",
}
LOWER = {"lower_is_positive": True}
DECLINES = {"holdout": {"decline": 0.3}, "key": "payment"}
TWO_DAILY = {"capacity": {"o'review": 12, "decline": 5}, "time": "at"}
BERLIN = {"time": "instant", "timezone": "Europe/Berlin"}


def decide(score="p", **more):
    return cutline.decide("y", score, data=ROWS, **{"costs": Costs(30, 9), **more}).policy


def queue(score="p", **more):
    return cutline.queue("y", score, data=ROWS, **{"time": "at", "capacity": 9, **more}).policy


def triage(score="p", actions=FIXED, **more):
    return cutline.triage("y", score, data=ROWS, actions=actions, **more).policy


def graded(**more):
    scores = {name: name for name in ("low", "mid", "high")}
    return cutline.triage("grade", scores, data=ROWS, actions=GRADES, **more).policy


def changed(policy, **fields):
    return Policy(replace(record_of(policy), rule=replace(record_of(policy).rule, **fields)))


def by_segment(score="p", values=(0.1, 0.3, None, 0.07, 0.5, 0.2, 0.44), **more):
    thresholds = dict(zip([name or "" for name in SEGMENTS], values, strict=True))
    return changed(decide(score, per_segment="region", **more), thresholds=thresholds)


POLICIES = {
    "threshold": lambda: decide(exact=True),
    "float32": lambda: decide("narrow", exact=True),
    "float32 at a decimal": lambda: changed(decide("narrow"), threshold=0.29),
    "lower": lambda: decide("credit", exact=True, **LOWER),
    "nothing": lambda: changed(decide(), threshold=None),
    "loss": lambda: decide(min_recall=0.95, **LOSS),
    "calibrated loss": lambda: decide("raw", min_recall=0.95, **LOSS),
    "lower loss": lambda: decide("credit", **LOSS, **LOWER),
    "segments": by_segment,
    "lower segments": lambda: by_segment("credit", (700, 650, 800, None, 1, 2, 750), **LOWER),
    "queue": queue,
    "weekdays": lambda: queue(
        time="day", capacity={"mon-fri": 9, "sat": 3, "sun": 0}, threshold=0.6
    ),
    "lower weeks": lambda: queue("credit", per="week", capacity=40, threshold=520, **LOWER),
    "months by loss": lambda: queue("raw", per="month", capacity=200, threshold=0.01, **LOSS),
    "entities": lambda: queue(entity="card"),
    "entities as digits": lambda: queue("credit", entity="digits", **LOWER),
    "entities as names": lambda: queue(entity="name", per="hour", capacity=1),
    "entities by loss": lambda: queue("raw", entity="card", threshold=0.01, **LOSS),
    "hours with offsets": lambda: queue(time="written", per="hour", capacity=2),
    "zoned days": lambda: queue(capacity={"mon-sat": 9, "sun": 2}, **BERLIN),
    "zoned hours": lambda: queue(per="hour", capacity=2, **BERLIN),
    "zoned text": lambda: queue(time="written", timezone="Asia/Kolkata", per="hour", capacity=2),
    "zoned already": lambda: queue(timezone="Asia/Seoul"),
    "bands": triage,
    "limited bands": lambda: triage(capacity={"review": 15, "decline": 12}, time="at"),
    "lower bands": lambda: triage("credit", capacity={"review": 200}, **LOWER),
    "least cost": lambda: triage("raw", ACTIONS, rank_by="expected-loss"),
    "equal costs": lambda: triage(
        actions={**FIXED, "twin": FIXED["review"]}, rank_by="expected-loss", calibrate=False
    ),
    "limited least cost": lambda: triage(
        "raw", ACTIONS, rank_by="expected-loss", capacity={"o'review": 12}, time="at"
    ),
    "classes": graded,
    "live prices": lambda: triage("raw", ACTIONS, rank_by="expected-loss", **TWO_DAILY).live(),
    "live bands": lambda: policy_of("limited bands").live(),
    "priced misses": lambda: triage("raw", ACTIONS, rank_by="expected-loss", min_recall=0.995),
    "calibrated segments": lambda: triage("credit", ACTIONS, per_segment="region", **LOWER),
    "bands by weekday": lambda: triage(capacity={"review": [9, 9, 9, 9, 9, 3, 0]}, time="at"),
    "holdout": lambda: decide(holdout=0.3, key="payment"),
    "audit by loss": lambda: decide(
        "credit", audit=0.2, key="name", cluster="name", **LOSS, **LOWER
    ),
    "forced segments": lambda: by_segment(override="forced"),
    "logged queue": lambda: queue(holdout=0.3, audit=0.1, key="payment", override="forced"),
    "logged bands": lambda: triage(
        capacity={"review": 15, "decline": 4}, time="at", override="listed", **DECLINES
    ),
    "logged least cost": lambda: triage("raw", ACTIONS, rank_by="expected-loss", **DECLINES),
    "logged classes": lambda: graded(
        capacity={"call": 100}, override="graded", holdout={"send": 0.3}, key="payment"
    ),
    "carried bands": lambda: policy_of("limited bands").carry(
        "credit", data=ROWS, lower_is_positive=True
    ),
    "carried loss": lambda: policy_of("audit by loss").carry(
        "raw", data=ROWS, lower_is_positive=False
    ),
    "rough": lambda: decide(costs=Costs("amount*0.5..2", "4..16"), rank_by="expected-loss"),
    "limited classes": lambda: graded(calibrate=False, capacity={"call": 100}),
}


@cache
def policy_of(name):
    return POLICIES[name]()


def to_sql(policy, dialect, table="rows", order="id", **more):
    """Export with the rows' own order to break ties, as `apply` has it."""
    by_row = policy.capacity is not None and "entity" not in record_of(policy).columns
    return policy.to_sql(dialect, table, tie_break=order if by_row else None, **more)


def decisions(result, frame, order="id"):
    """Return what a query adds to each row, in the rows' order: its decision, or its whole log."""
    names, rows = result
    assert names[: frame.width] == frame.columns
    own = [at for at, name in enumerate(names) if not name.startswith("cutline_")]
    names, rows = [names[at] for at in own], [[row[at] for at in own] for row in rows]
    decision, *log = names[frame.width :]
    assert decision in ("flagged", "action")
    assert log in ([], ["reason", "observed", "propensity", "policy"])
    added = [tuple(row[frame.width :]) for row in sorted(rows, key=itemgetter(names.index(order)))]
    return [own if log and any(each is not None for each in own) else own[0] for own in added]


def applied(policy, frame):
    """Return the same by `apply`, or by `log`."""
    return (
        policy.log(data=frame).rows()
        if record_of(policy).log
        else policy.apply(data=frame).tolist()
    )


def spoilt(policy):
    """Return the rows with some that lack a value, and what each should get."""
    rule, columns, needs = (
        record_of(policy).rule,
        record_of(policy).columns,
        record_of(policy).running.needs,
    )
    used = [
        name
        for role, name in columns.items()
        if role.startswith("score") or role in {"time", "entity", "key"} & {*needs.roles}
    ]
    used += rule.needs.costs.columns if rule.needs.costs else []
    bad = [
        ROWS.sort("p").tail(1).with_columns(pl.lit(value, ROWS.schema[name]).alias(name))
        for name in used
        for value in ([None, np.nan, np.inf, -np.inf] if ROWS.schema[name].is_float() else [None])
    ]
    frame = pl.concat([*bad, ROWS]).with_columns(id=pl.int_range(pl.len()))
    return frame, [None] * len(bad) + applied(policy, ROWS)


def _awkward_times():
    """Move rows to a fraction of a second before midnight, and give that time in every form."""
    late = pl.col("at").dt.truncate("1d") + pl.duration(days=1, microseconds=-400)
    at = pl.when(pl.col("id") % 3 == 0).then(late).otherwise("at")
    berlin = at.dt.replace_time_zone("Europe/Berlin", ambiguous="earliest")
    return {
        "timestamps": at,
        "text": at.dt.to_string("%F %T%.6f"),
        "text with a T": at.dt.to_string("%FT%T%.6f"),
        "text with offsets": berlin.dt.to_string("%FT%T%.6f%:z"),
        "text in UTC": at.dt.to_string("%FT%T%.6fZ"),
        "text from lines that end in CRLF": at.dt.to_string("%F %T\r"),
        "text with no seconds": at.dt.to_string("%FT%R"),
        "padded text with short offsets": berlin.dt.to_string(" %F %R%z "),
        "text with offsets of hours": berlin.dt.to_string("%F %T%:z").str.head(-3),
        "text behind UTC": berlin.dt.convert_time_zone("America/St_Johns").dt.to_string("%FT%T%:z"),
    }


def _stored(name, whole):
    """Give a column of ids in every type that holds them."""
    return {
        f"{name} as booleans": (whole % 2 == 0).alias(name),
        f"{name} as doubles": whole.cast(pl.Float64).alias(name),
        f"{name} as halves": (whole / 2).alias(name),
        f"{name} as decimals": whole.cast(pl.Decimal(14, 2)).alias(name),
        f"{name} as padded text": pl.format(
            " {}{}", whole, (pl.col("id") % 3).replace_strict({0: "\t", 1: "\xa0", 2: "\r"})
        ).alias(name),
    }


_ID = pl.col("id")
_LONG = pl.format("1234567890123456{}", _ID + 1_000)
_ODD = [
    "cafe\u0301{}",
    "caf\xe9{}",
    "a\u200b{}",
    "\u2003{}",
    "A  b\u3000{}\n",
    "00{}.0",
    "{}e5",
    "+{}.50",
]
#: More keys that have a spelling, and some that have none.
_KEYS = {
    "text of every kind": pl.coalesce(
        pl.when(_ID % len(_ODD) == at).then(pl.format(each, _ID)) for at, each in enumerate(_ODD)
    ),
    "20 digits": _LONG.cast(pl.Decimal(20, 0)),
    "20 digits and cents": _LONG.cast(pl.Decimal(22, 2)),
    "20 digits and a point, as text": _LONG + ".0",
    "19 digits": _ID + 2**62,
    "round doubles": (_ID + 100).cast(pl.Float64) * 1e13,
    "doubles of 16 digits": (_ID + 2**52).cast(pl.Float64),
    "small floats": _ID.cast(pl.Float32) * 8,
    "exponents, as text": pl.format("1.{}E7", _ID + 1_000),
    "decimals under 1": pl.format("0.{}", _ID + 10_000).cast(pl.Decimal(5, 5)),
    "dates": pl.date(2020, 1, 1) + pl.duration(days=_ID),
}
NO_KEYS = {
    "timestamps": pl.datetime(2026, 3, 1) + pl.duration(milliseconds=1_500 * _ID),
    "times of day": (pl.datetime(2026, 3, 1) + pl.duration(seconds=_ID)).dt.time(),
    "bytes": pl.format("k{}", _ID).cast(pl.Binary),
    "booleans": _ID % 2 == 0,
    "19 digits as doubles": (_ID * 10**6 + 2**62).cast(pl.Float64),
    "doubles just too large": (2 * _ID + 2**53).cast(pl.Float64),
    # None is round, since MySQL knows a FLOAT only by the digits that its text lacks.
    "float32s too large": (_ID * 40 + 123_456_792).cast(pl.Float32),
    "long fractions": _ID + 1 / 3,
    "tiny fractions": (_ID + 1) / 2**30,
    "rounded by a spreadsheet": pl.format("1.{}E+18", _ID + 10_000),
    "rounded by a float": pl.format("1.234567890123{}e18", _ID + 1_000),
}
NO_TIMES = [
    *("", " ", "N/A", "now", "today", "epoch", "infinity", "2024", "2024-10", "20241026"),
    *("05/03/24", "26/10/2024", "24-10-26", "0000-00-00", "0024-10-26", "2023-02-29"),
    *("2100-02-29", "2024-04-31", "2024-13-01", "2024-10-00", "2024-10-26x", "2024-01-01 soon"),
    *("2024-01-01T24:00:00", "2024-10-26 10:60", "2024-10-26 23:59:60", "2024-10-26T"),
    *("2024-10-26 10:00:00+99:00", "2024-10-26 10:00:00+09x", "2024-10-26 10:00:00 PM"),
    "2024-10-26 10:00:00.",
]


def with_no_times(policy):
    """Return rows with their times as text, after some that have none, and what each should get."""
    name = record_of(policy).columns["time"]
    sound = ROWS.head(400).with_columns(pl.col("at").alias(name).dt.to_string("%FT%T+02:00"))
    leap = pl.Series(name, ["2024-02-29T10:00:00+02:00", "2000-02-29T10:00:00+02:00"])
    top = sound.sort("p").tail(1).drop(name)
    sound = pl.concat([sound, top.join(leap.to_frame(), how="cross")], how="diagonal")
    bad = top.join(pl.DataFrame({name: NO_TIMES}), how="cross")
    frame = pl.concat([sound, bad], how="diagonal").with_columns(id=pl.int_range(pl.len()))
    return frame, applied(policy, sound) + [None] * len(bad)


def _numbered_segments():
    known = record_of(by_segment()).rule.thresholds
    return changed(by_segment(), thresholds={**known, "1": 0.05, "3.5": 0.9, "10": None})


POLICIES |= {
    "hours": lambda: queue(per="hour", capacity=1),
    "Berlin days": lambda: queue(time="at", timezone="Europe/Berlin"),
    "UTC days": lambda: queue(time="at", timezone="UTC"),
    "numbered segments": _numbered_segments,
}
_TEXT_SCORES = {"scores as text": pl.col("p", "raw", "credit").cast(pl.String)}
_TIMES = {name: column.alias("at") for name, column in _awkward_times().items()}
#: The same awkward columns for every engine, under each policy that reads them.
AWKWARD = {
    (policy, name): column
    for policies, columns in [
        (["queue", "hours", "Berlin days"], _TIMES),
        (["numbered segments"], _stored("region", pl.col("id") % 12)),
        (["entities"], _stored("card", pl.col("card"))),
        (["holdout"], _stored("payment", pl.col("payment"))),
        (["holdout"], {f"keys: {name}": keys.alias("payment") for name, keys in _KEYS.items()}),
        (["forced segments", "live prices", "carried loss", "logged bands"], _TEXT_SCORES),
    ]
    for policy in policies
    for name, column in columns.items()
    if name != "payment as booleans"
}
