"""Fitting a table across a sheet of paper. Widths are in letters."""

from cutline.core.messages.names import columns
from cutline.present.document import Table

#: A table can have a row for each segment or period, and a page must stay small.
MOST_TABLE_ROWS = 10_000
#: A table of more figures than fit across a sheet of paper goes on below itself.
_ACROSS = 84
#: A heading wraps at this many letters, and columns stand so far apart.
_HEADING, _GAP = 14, 3


def bands(table: Table) -> list[Table]:
    """Return a table as it fits on paper: whole, with intervals under their figures, or split."""
    table = Table(table.header, table.rows[:MOST_TABLE_ROWS], names=table.names)
    two_lines = _broken(table, "(")
    return min(map(_split, (table, two_lines, _broken(two_lines, "to "))), key=len)


def _figure_widths(table: Table) -> list[int]:
    """Return the width that each column needs, after the one that names the rows."""
    return [
        _GAP + max(min(columns(heading), _HEADING), *map(line_width, cells), 0)
        for heading, *cells in zip(table.header, *table.rows, strict=True)
    ][1:]


def line_width(cell: str) -> int:
    """Return the width of a cell's longest line."""
    return max(map(columns, cell.split("\n")))


def _broken(table: Table, start: str) -> Table:
    """Begin a new line at some part of each interval."""
    rows = [
        [
            cell if at in table.names else cell.replace(f" {start}", f"\n{start}")
            for at, cell in enumerate(row)
        ]
        for row in table.rows
    ]
    return Table(table.header, rows, names=table.names)


def _split(table: Table) -> list[Table]:
    """Split a wide table into several, each of which starts with the names of the rows."""
    parts: list[list[int]] = [[0]]
    used = 0
    for column, width in enumerate(_figure_widths(table), 1):
        if used and used + width > _ACROSS:
            parts.append([0])
            used = 0
        parts[-1].append(column)
        used += width
    return [
        Table(
            [table.header[i] for i in band],
            [[row[i] for i in band] for row in table.rows],
            names=[at for at, column in enumerate(band) if column in table.names],
        )
        for band in parts
    ]
