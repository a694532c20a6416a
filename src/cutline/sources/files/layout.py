"""Where the header lies among a file's rows, and the wanted columns in it."""

import re
from collections.abc import Collection, Sequence

from cutline.core.messages.errors import InputError, unknown_column
from cutline.core.messages.names import folded, unused
from cutline.core.messages.wording import listing, quote

Row = Sequence[str | None]

#: The header is looked for in this many rows.
HEAD_ROWS = 200
MOST_COLUMNS = 20_000


class SeveralSheetsError(InputError):
    """More than one sheet of a workbook holds the wanted columns."""


def filled(row: Row) -> list[str]:
    """Return the cells of a row that are not blank."""
    return [cell for cell in row if cell and not cell.isspace()]


def matches(row: Row, wanted: Collection[str]) -> int:
    """Count the wanted columns that a row names."""
    cells = set(map(folded, row))
    return sum(folded(name) in cells for name in wanted)


def header_row(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """Return the first row that names the most wanted columns, or else the fullest one."""

    def merit(index: int) -> tuple[int, int]:
        found, width = matches(rows[index], wanted), len(filled(rows[index]))
        # A title may be the very name of a column, but it stands alone in its row.
        return found, min(width, 2) if found else width

    return max(range(len(rows)), key=merit)


def positions(header: Row, name: str, where: str) -> list[int]:
    """Return the columns that a name could mean. An exact match wins."""
    found = [at for at, cell in enumerate(header) if cell == name]
    found = found or [at for at, cell in enumerate(header) if folded(cell) == folded(name)]
    if found:
        return found
    if fractions := [cell for cell in filled(header) if re.fullmatch(r"-?\d*[.,]\d[\de-]*", cell)]:
        raise InputError(
            f"There is no column {quote(name)} in {where}, which seems to have no header: its "
            f"first row holds {quote(fractions[0])}.\nAdd a first line that names each column."
        )
    raise unknown_column(name, filled(header), where)


def distinct_names(header: Row, where: str) -> tuple[list[str], list[str]]:
    """Return the header with repeats numbered, since a table cannot hold them, and a note."""
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{where} has more than {MOST_COLUMNS:,} columns. Export fewer.")
    names: dict[str, None] = {}
    taken, renamed = set(filled(header)), []
    for at, cell in enumerate(header, start=1):
        name = cell or ""
        if name in names:
            name = unused(f"{name or 'column'}_{at}", taken)
            renamed.append(f"column {at} is now {quote(name)}")
        names[name] = None
    note = f"The header of {where} repeats names or leaves them empty, so {listing(renamed)}."
    return list(names), [note] if renamed else []
