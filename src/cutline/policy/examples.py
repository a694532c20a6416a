"""Rows at and beside every boundary of a rule, to test a port of it against."""

import datetime
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, cycle, islice, pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import unused
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.rows.origin import OTHER_SCORE
from cutline.core.rows.segments import identity
from cutline.core.rows.times import Per, period_ends
from cutline.rules.logged import LOG_COLUMNS, Logged, draw
from cutline.rules.row import Row
from cutline.rules.rule import OVERRIDE, Rule
from cutline.rules.threshold import ROLE
from cutline.sources.inputs import Inputs, load

if TYPE_CHECKING:
    import polars as pl

MOST_ROWS = 1_000_000
_AMOUNTS = (0.0, 2.5, 9.99, 25.0, 60.0, 149.95, 400.0, 1234.56, 50_000.0)
#: Keys that are drawn are looked for among so many at least.
_KEYS = 20_000
_MONDAY = datetime.datetime(2024, 1, 1)
#: Logarithms differ in their last digit between languages, so class scores keep this far off.
_MARGIN = 1e-9
_PADDING = ("\t", "\xa0", " ", "\r")
#: Texts that must give no decision.
_NO_SCORES, _NO_KEYS = ("N/A", "NaN", ""), ("", "1.23457E+18")
_NO_TIMES = (
    *("", "N/A", "now", "05/03/24", "0000-00-00"),
    *("2023-02-29", "2024-13-01", "2024-01-01T24:00:00", "2024-01-01 soon"),
)


def examples(rule: Rule, columns: Mapping[str, str], *, as_text: bool = False) -> "pl.DataFrame":
    """Return the rows, with a number in `row` and the rule's decision in `wanted`.

    Under a capacity with no period, the rows of each `batch` are to be run apart from the others.
    """
    import polars as pl

    rows = list(_boundary_rows(rule))
    named = [row for row in rows if isinstance(identity(row.segment or "0"), str)]
    rows += [r._replace(segment=f" {r.segment}{end}") for r, end in zip(named, cycle(_PADDING))]
    if isinstance(rule, Logged):
        rows = _with_log(rule, rows)
    batches = [rows] if rule.capacity is None else _fill(rule, rows, columns)
    frames = _frames(rule, batches, columns)
    is_batched = rule.capacity is not None and rule.needs.per is None
    taken = {name.casefold() for name in columns.values()}
    wanted, batch, number = (unused(name, taken) for name in ("wanted", "batch", "row"))
    if is_batched:
        frames = [frame.with_columns(pl.lit(at).alias(batch)) for at, frame in enumerate(frames, 1)]
    parts = frames if is_batched else [pl.concat(frames)]
    names = {rule.decision: wanted}
    if isinstance(rule, Logged):
        names |= {name: f"{wanted}_{name}" for name in LOG_COLUMNS[:-1]}
    decided = (_decide(rule, part, columns) for part in parts)
    table = pl.concat(
        part.hstack([pl.Series(new, own[name]) for name, new in names.items()])
        for part, own in zip(parts, decided, strict=True)
    )
    if as_text:
        table = table.with_columns(pl.selectors.datetime().dt.to_string("%FT%T%.6f"))
        table = table.cast(dict.fromkeys(columns.values(), pl.String))
    sound = table.row(0, named=True) | dict.fromkeys(names.values())
    score = next(role for role in columns if role.startswith("score"))
    spoilt = [
        sound | {columns[role]: cell}
        for role, texts in {score: _NO_SCORES, "time": _NO_TIMES, "key": _NO_KEYS}.items()
        if role in columns
        for cell in (None, *(texts if as_text else ()))
    ]
    table = pl.concat([table, pl.DataFrame(spoilt, table.schema)])
    return table.with_row_index(number, 1).cast({number: pl.Int64})


def _boundary_rows(rule: Rule) -> Iterator[Row]:
    needs = rule.needs
    roles = list(needs.amounts)
    sizes = _AMOUNTS if roles else (0.0,)
    amounts = [{role: size * at for at, role in enumerate(roles, 1)} for size in sizes]
    for own, (segment, part) in product(amounts, rule.segments()):
        if needs.classes == TWO_CLASSES:
            yield from _along_score(part, Row((), own, segment))
        else:
            yield from _between_classes(part, Row((), own, segment), len(needs.classes))


def _with_log(rule: Logged, rows: list[Row]) -> list[Row]:
    """Give each row under keys that are drawn and keys that are not, and force some actions."""
    plan, by_draw = rule.plan, partial(draw, rule.draws_by)
    # Each key serves few rows, as `apply` refuses rows that mostly share theirs.
    size = _KEYS + 10 * len(rows)
    texts = sorted((f"{n}é" for n in range(size)), key=by_draw)
    numbers, few = sorted(map(str, range(size)), key=by_draw), size // 200
    choices = zip(cycle(numbers[:few]), cycle(texts[::199]), cycle(texts[-few:]))
    keyed = [
        row._replace(key=key) for row, keys in zip(rows, choices, strict=False) for key in keys
    ]
    actions = rule.needs.actions if plan.overrides else ()
    ends = (rows[0], rows[-1])
    forced = [row._replace(key=numbers[0], forced=action) for row in ends for action in actions]
    return [*(keyed if plan.samples else rows), *forced]


def _along_score(rule: Rule, row: Row) -> list[Row]:
    def at(score: float) -> Row:
        return row._replace(scores=[score])

    landmarks = sorted(set(rule.landmarks)) or [0.0, 1.0]
    scores = {low / 2 + high / 2 for low, high in pairwise(landmarks)}
    for mark in (*landmarks, *_changes(rule, at, landmarks[0], landmarks[-1])):
        scores |= {mark, math.nextafter(mark, -math.inf), math.nextafter(mark, math.inf)}
        with np.errstate(over="ignore"):  # A port may well hold its scores in 32 bits.
            narrow = np.float32(mark)
            scores |= {float(np.nextafter(narrow, end)) for end in (narrow - 1, narrow, narrow + 1)}
    scores |= {landmarks[0] - 1, landmarks[-1] + 1}
    # Some languages flush the very least floats to zero.
    tried = (at(s) for s in sorted(scores) if math.isfinite(s) and not 0 < abs(s) < 1e-300)
    return [each for each in tried if _is_taken(rule, each)]


def _is_taken(rule: Rule, row: Row) -> bool:
    """Whether the rule takes this score, as one that wants a probability may not."""
    try:
        for part in rule.unlimited():
            part.assign_one(row)
    except InputError:
        return False
    return True


def _between_classes(rule: Rule, row: Row, classes: int) -> Iterator[Row]:
    for pair in combinations(range(classes), 2):

        def at(share: float, pair: tuple[int, int] = pair) -> Row:
            chances = dict(zip(pair, (1 - share, share), strict=True))
            return row._replace(scores=[chances.get(each, 0.0) for each in range(classes)])

        beside = (c + side for c in _changes(rule, at, 0, 1) for side in (-_MARGIN, _MARGIN))
        yield from (at(share) for share in (0.0, *beside, 1.0) if 0 <= share <= 1)


def _changes(rule: Rule, at: Callable[[float], Row], low: float, high: float) -> Iterator[float]:
    """Find by bisection each first value with another decision, whatever the capacity."""
    for part in rule.unlimited():
        spans = [(low, high)]
        while spans:
            start, end = spans.pop()
            if part.assign_one(at(start)) == part.assign_one(at(end)):
                continue
            middle = start / 2 + end / 2
            if start < middle < end:
                spans += [(middle, end), (start, middle)]
            else:
                yield end


def _fill(rule: Rule, rows: list[Row], columns: Mapping[str, str]) -> list[list[Row]]:
    """Return each row with room to itself, and then batches with more rows than there is room."""
    import polars as pl

    own = rule.rule if isinstance(rule, Logged) else rule
    rooms = {sum(own.places(_MONDAY + datetime.timedelta(day))) for day in range(7)}
    size, days = max(rooms) + 1, 7 if len(rooms) > 1 else 1
    alone = [[row] for row in rows for _ in range(days)] if rule.needs.per else [rows]
    decided = _decide(rule, pl.concat(_frames(rule, alone, columns)), columns)[rule.decision]
    tried = [row for batch in alone for row in batch]
    kinds = [[tried[at] for at in np.flatnonzero(decided == d)] for d in np.unique(decided)]
    if 2 * len(kinds) * days * (size + len(rows)) > MOST_ROWS:
        raise InputError(
            f"Filling this policy's capacity would take over {MOST_ROWS:,} test rows. "
            "Test the port on a copy of the policy with a smaller one."
        )
    tied = [[kind[len(kind) // 2]] * size + rows for kind in kinds]
    mixed = [list(islice(cycle(kind), size)) + rows for kind in kinds]
    return alone + [batch for batch in tied + mixed for _ in range(days)]


def _frames(
    rule: Rule, batches: Sequence[Sequence[Row]], columns: Mapping[str, str]
) -> list["pl.DataFrame"]:
    """Return each batch as a table, at the first and last instant of a period of its own."""
    import polars as pl

    needs, frames = rule.needs, []
    is_one = needs.classes == TWO_CLASSES
    scores = ["score"] if is_one else [OTHER_SCORE + name for name in needs.classes]
    for batch, ends in zip(batches, _periods(needs.per or "day"), strict=False):
        cells: dict[str, list[Any]] = {
            **{role: [row.scores[at] for row in batch] for at, role in enumerate(scores)},
            **{role: [row.amounts[role] for row in batch] for role in batch[0].amounts},
            ROLE: [row.segment for row in batch],
            "key": [row.key for row in batch],
            OVERRIDE: [row.forced or "" for row in batch],
            "time": list(islice(cycle(ends), len(batch))),
            # The ids fall, so that row order cannot pass for theirs, and the last two are alike.
            "entity": [max(len(batch) - at, 2) for at in range(len(batch))],
        }
        frames.append(pl.DataFrame({name: cells[role] for role, name in columns.items()}))
    return frames


def _periods(per: Per) -> Iterator[tuple[datetime.datetime, datetime.datetime]]:
    """Give the first and last instant of one period after another, or of an hour in each day."""
    start = _MONDAY
    while True:
        end: Any = period_ends(start, per)[1].item()
        yield start, end - datetime.timedelta(microseconds=400)
        start = start + datetime.timedelta(hours=25) if per == "hour" else end


def _decide(rule: Rule, table: "pl.DataFrame", columns: Mapping[str, str]) -> Any:
    needs = rule.needs
    costs = needs.costs.actions if needs.costs else None
    inputs: Inputs = {"data": table, "lower_is_positive": needs.lower_is_positive}
    loaded = load(columns, costs, inputs, actions=needs.actions)
    return rule.assign(loaded.source.collect("export")).columns
