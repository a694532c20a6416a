"""Where the table lies among a file's rows: its header, and a totals row at its foot."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from cutline.core.errors import InputError, listing, quote, unknown_column

Row = Sequence[str | None]

#: The header is looked for in this many rows.
HEAD_ROWS = 200
MOST_COLUMNS = 20_000

_TOTALS = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|average|mean|total general|total général|totale|totaal"
    r"|summe|gesamt(?:summe|ergebnis)?|итого|всего|합 ?계|총 ?합?계|소계|合計|合计|総計|总计)"
    r"(?: ?\(.*\))? ?:?|\(\d+ rows?(?: affected)?\)"
)


def folded(name: str | None) -> str:
    """Return a name without its case, stray spaces and Unicode normal form."""
    return " ".join(unicodedata.normalize("NFKC", name or "").casefold().split())


def filled(row: Row) -> list[str]:
    """Return the cells of a row that hold something."""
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


def find_columns(header: Row, wanted: Collection[str], where: str) -> dict[str, int]:
    """Return the position in `header` of each wanted column."""
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{where} has more than {MOST_COLUMNS:,} columns. Export fewer.")
    return {name: _position(header, name, where) for name in wanted}


def _position(header: Row, name: str, where: str) -> int:
    found = [at for at, cell in enumerate(header) if cell == name]
    found = found or [at for at, cell in enumerate(header) if folded(cell) == folded(name)]
    if not found:
        raise unknown_column(name, filled(header), where)
    if len(found) > 1:
        twins = listing(f"{quote(header[at] or '')} (column {at + 1})" for at in found)
        raise InputError(
            f"{quote(name)} could be {len(found)} columns of {where}: {twins}.\n"
            "Give them different names, and type the one you mean exactly."
        )
    return found[0]


def distinct_names(header: Row, where: str) -> tuple[list[str], list[str]]:
    """Return the header with repeats numbered, since a table cannot hold them, and a note."""
    names: dict[str, None] = {}
    taken, renamed = set(header), []
    for at, cell in enumerate(header, start=1):
        name = cell or ""
        if name in names:
            name = f"{name or 'column'}_{at}"
            while name in taken:
                name += "_"
            renamed.append(f"column {at} is now {quote(name)}")
        names[name] = None
    note = f"The header of {where} repeats names or leaves them empty, so {listing(renamed)}."
    return list(names), [note] if renamed else []


def is_totals(row: Row) -> bool:
    """Say whether a row begins with a word such as "Total"."""
    cells = filled(row)
    return bool(cells and _TOTALS.fullmatch(folded(cells[0])))


def count_totals(rows: Sequence[Row]) -> int:
    """Count the totals rows at the end. A word that other rows begin with too is only a name."""
    if not rows or not is_totals(rows[-1]):
        return 0
    openings = Counter(cell for row in rows for cell in filled(row)[:1])
    totals = takewhile(lambda row: is_totals(row) and openings[filled(row)[0]] == 1, rows[::-1])
    return len(list(totals))
