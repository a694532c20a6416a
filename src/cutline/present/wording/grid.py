"""The action that a triage gives at a few scores and amounts."""

from cutline.assessment.tables.grid import GridCell
from cutline.core.messages.numbers import rough
from cutline.present.document import NOTHING, Section, Table
from cutline.results.answer import context_of
from cutline.results.triage import Triage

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
    """Name the grid's scores and amounts. Under a capacity each starts a range."""
    context, is_range = context_of(triage), bool(context_of(triage).rule.sizes)
    column = next(iter(context_of(triage).rule.needs.amounts.values()), None) or "amount"
    scores = {cell.score: f"{cell.score:.4g}" for cell in triage.grid}
    sizes = sorted({cell.amount for cell in triage.grid}, key=lambda size: size or 0)
    amounts = {size: "action" if size is None else f"{column} {rough(size)}" for size in sizes}
    if is_range:
        scores = {score: f"{text} {context.direction.onwards}" for score, text in scores.items()}
        scores[triage.grid[-1].score] = "the rest"
    if is_range and len(sizes) > 1:
        amounts = {size: f"from {rough(size or 0)}" for size in sizes}
        amounts[sizes[0]] = f"{column} under {rough(sizes[1] or 0)}"
    return scores, amounts


def cell_text(cell: GridCell) -> str:
    """Write a cell's action, with its share of the rows unless that is nearly all."""
    share = cell.shares[cell.action]
    return cell.action if share > 0.95 else f"{cell.action} {share:.0%}"
