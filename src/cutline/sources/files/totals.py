"""Telling a totals row at the foot of a table from a data row that has such a name."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
import polars as pl

from cutline.core.messages.names import folded
from cutline.sources.fields import Mark
from cutline.sources.files.layout import Row, filled
from cutline.sources.files.numbers import from_text
from cutline.sources.files.parts import Part

_WORDS = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|average|mean|total general|total général|totale|totaal"
    r"|summe|gesamt(?:summe|ergebnis)?|итого|всего|합 ?계|총 ?합?계|소계|合計|合计|総計|总计)"
    r"(?: ?\(.*\))? ?:?|\(\d+ rows?(?: affected)?\)"
)


def starts_with_total(row: Row) -> bool:
    """Say whether a row begins with a word such as "Total"."""
    return bool(_WORDS.fullmatch(folded(next(iter(filled(row)), None))))


def foot(rows: Sequence[Row]) -> list[Row]:
    """Return the last rows that begin with such a word, unless other rows begin with it too."""
    last = list(takewhile(starts_with_total, reversed(rows)))
    openings = Counter(filled(row)[0] for row in rows if last and filled(row))
    return list(takewhile(lambda row: openings[filled(row)[0]] == 1, last))[::-1]


def is_totals(part: Part, row: Row, line: int, needed: Collection[str]) -> bool:
    """Say whether a row of the foot lacks a needed cell, or sums the rows above it."""
    cells = {name: cell or "" for name, cell in zip(part.names, row, strict=False)}
    if len(row) < len(part.names) or any(cells[n].strip() in ("", filled(row)[0]) for n in needed):
        return True
    cells = {name: cell for name, cell in cells.items() if re.search(r"\d", cell)}
    is_mean = folded(filled(row)[0]).startswith(("average", "mean"))
    return _sums_up(part, cells, line, ".", is_mean) or _sums_up(part, cells, line, ",", is_mean)


def _sums_up(part: Part, cells: dict[str, str], line: int, mark: Mark, is_mean: bool) -> bool:
    """Whether each number is its column's sum, mean or count, and one is what the row claims."""
    claims = from_text(pl.Series(cells.values(), dtype=pl.String), mark)
    if claims.is_empty() or not claims.is_finite().all(ignore_nulls=False):
        return claims.is_empty()
    sums, counts = np.zeros((2, len(cells)))
    for chunk in part.chunks(dict.fromkeys(cells, mark)):
        above = chunk.cells.head(bisect_left(chunk.lines, line))
        columns = [from_text(above[name], mark) for name in cells]
        sums += [float(column.sum()) for column in columns]
        counts += [column.count() for column in columns]
    # A total may be rounded, and so may the cells that it sums.
    slack = [abs(claim) / 1000 + 0.5 / 10 ** len(repr(claim).partition(".")[2]) for claim in claims]
    met = np.abs([sums, sums / counts.clip(1), counts] - claims.to_numpy()) <= slack
    return bool(met.any(axis=0).all() and met[int(is_mean)].any())
