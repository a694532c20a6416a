"""The action that a triage gives at a few scores and amounts."""

from itertools import pairwise

from cutline.assessment.tables.grid import GridCell
from cutline.core.messages.numbers import rough
from cutline.core.rows.direction import Direction
from cutline.present.document import NOTHING, Section, Table
from cutline.results.answer import context_of
from cutline.results.triage import Triage
from cutline.rules.rule import spelled

GRID = "Which action does a row get?"


def grid_section(triage: Triage) -> Section:
    """Lay the grid out with a row for each score, and a column for each amount."""
    if not triage.grid:
        return NOTHING
    scores, amounts = grid_labels(triage)
    cells = {(cell.score, cell.amount): cell_text(cell) for cell in triage.grid}
    rows = [[name, *(cells.get((score, a), "") for a in amounts)] for score, name in scores.items()]
    remarks = []
    if context_of(triage).rule.sizes:
        remarks.append("This is what most of these rows got, with its share where others did not.")
    elif context_of(triage).is_by_segment:
        remarks.append("This is for a segment that is like the rest. Each one's own lies near it.")
    if len(context_of(triage).rule.needs.amounts) > 1:
        remarks.append("Other columns of the costs are left as they usually are.")
    table = Table(["score", *amounts.values()], rows, names=range(1, len(amounts) + 1))
    return Section(GRID, [table, *remarks])


def grid_labels(triage: Triage) -> tuple[dict[float, str], dict[float | None, str]]:
    """Name the grid's scores and amounts or, under a capacity, the range that each one starts."""
    context = context_of(triage)
    column = next(iter(context.rule.needs.amounts.values()), None) or "amount"
    write = spelled(context.spelling(context.rule))
    scores = {cell.score: write(cell.score) for cell in triage.grid}
    sizes = sorted({cell.amount for cell in triage.grid}, key=lambda size: size or 0)
    amounts = {size: "action" if size is None else f"{column} {rough(size)}" for size in sizes}
    if not context.rule.sizes:
        return scores, amounts
    ranges = _ranges(list(scores.values()), context.direction)
    if sizes != [None]:
        *dearer, least = _ranges([rough(size or 0) for size in sizes[::-1]], Direction())
        amounts = dict(zip(sizes, [f"{column} {least}", *dearer[::-1]], strict=True))
    return dict(zip(scores, ranges, strict=True)), amounts


def _ranges(starts: list[str], direction: Direction) -> list[str]:
    """Name the ranges that start at some values, from the top. The last one takes the rest.

    >>> _ranges(["9", "5", "1"], Direction())
    ['9 or more', '5 to under 9', 'under 5']
    >>> _ranges(["1", "5", "9"], Direction(lower_is_positive=True))
    ['1 or less', 'over 1 to 5', 'over 5']
    """
    if len(starts) == 1:
        return ["of any size"]
    between = [
        f"over {stop} to {start}" if direction.lower_is_positive else f"{start} to under {stop}"
        for stop, start in pairwise(starts[:-1])
    ]
    return [f"{starts[0]} {direction.onwards}", *between, f"{direction.short_of} {starts[-2]}"]


def cell_text(cell: GridCell) -> str:
    """Write a cell's action, with its share of the rows unless they all got it."""
    share = cell.shares[cell.action]
    return cell.action if share == 1 else f"{cell.action} {min(share, 0.99):.0%}"
