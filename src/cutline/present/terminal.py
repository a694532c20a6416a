"""Laying an answer out in 80 columns."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from cutline.core.messages.names import apart
from cutline.present.document import Section, Table

WIDTH = 80
_SHORTEST_NAME, _LONGEST_NAME = 16, 32
#: No figure or interval is as long as this. Only a user's own text can be.
_LONGEST_CELL = 60
#: A word that ends a cell, after a sum of money or a range of two.
_UNIT = re.compile(r"^(?:about )?[-+]?[\d,.]+ (\D+?)(?: to [-+]?[\d,.]+ \1)?$")


def layout(parts: Sequence[Section], *, styled: bool = False) -> str:
    """Return sections as text, with titles in bold if `styled`."""
    return "\n\n".join("\n".join(_section(part, styled)) for part in parts if part.blocks)


#: A line may break at any space, but for one between a number and its currency's code or word.
_BREAK = re.compile(r"(?<!\d) | (?![A-Z]{3}\b|[^\x00-\x7f])")


def wrapped(text: str) -> list[str]:
    """Break text into lines that fit, by the width that its characters take on a screen."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in _BREAK.split(_printable(paragraph)):
            for piece in chop_cells(word, WIDTH) if cell_len(word) > WIDTH else [word]:
                if line and cell_len(f"{line} {piece}") > WIDTH:
                    lines.append(line)
                    line = ""
                line = f"{line} {piece}" if line else piece
        lines.append(line)
    return lines


def narrowed(table: Table) -> Table:
    """Shorten the names of a table's rows, if that lets it fit across the screen."""
    table, names = _with_units_above(table), [row[0] for row in table.rows]
    room = min(WIDTH - 2 - sum(width + 2 for width in _widths(table)[1:]), _LONGEST_NAME)
    if room < _SHORTEST_NAME or max(map(cell_len, names)) <= room:
        return table
    short = apart(names, room)
    return Table(table.header, [[short[name], *cells] for name, *cells in table.rows])


def _widths(table: Table) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(table.header, *table.rows, strict=True)]


def _with_units_above(table: Table) -> Table:
    """Where a table is too wide, move a currency that follows its figures to their heading."""
    if sum(width + 2 for width in _widths(table)) <= WIDTH:
        return table
    names, *columns = map(list, zip(table.header, *table.rows, strict=True))
    for column in columns:
        units = {found[1] for cell in column[1:] if (found := _UNIT.search(cell))}
        if len(units) == 1 and column[0]:
            (unit,) = units
            cells = (cell.replace(f" {unit}", "") for cell in column[1:])
            column[:] = [f"{column[0]} ({unit})", *cells]
    header, *rows = zip(names, *columns, strict=True)
    return Table(header, rows)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _section(section: Section, styled: bool) -> Iterator[str]:
    if section.title:
        yield from (f"\x1b[1m{line}\x1b[0m" if styled else line for line in wrapped(section.title))
    for position, block in enumerate(section.blocks):
        beside_table = isinstance(block, Table) or isinstance(section.blocks[position - 1], Table)
        if position and beside_table:
            yield ""
        yield from _table(block) if isinstance(block, Table) else wrapped(block)


def _table(table: Table) -> Iterator[str]:
    """Lay a table out. One that is too wide goes on below itself, so no figure is ever cut."""
    table = _with_units_above(table)
    rows = [
        [_short(name, _LONGEST_NAME + 4) for name in table.header],
        *(
            [_short(name, _LONGEST_NAME + 4), *(_short(cell, _LONGEST_CELL) for cell in cells)]
            for name, *cells in table.rows
        ),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    bands: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if bands[-1] and sum(widths[i] + 2 for i in (0, *bands[-1], column)) > WIDTH:
            bands.append([])
        bands[-1].append(column)
    for band in bands:
        if band is not bands[0]:
            yield ""
        for row in rows if any(table.header) else rows[1:]:
            if band is not bands[0] and not any(row[1:]):  # It only says that there are more rows.
                continue
            figures = (" " * (widths[i] + 2 - cell_len(row[i])) + row[i] for i in band)
            yield f"  {set_cell_size(row[0], widths[0])}{''.join(figures)}".rstrip()


def _short(text: str, most: int) -> str:
    text = _printable(text)
    return text if cell_len(text) <= most else set_cell_size(text, most - 3) + "..."
