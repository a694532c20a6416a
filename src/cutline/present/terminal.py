"""Laying an answer out in 80 columns."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from cutline.present.document import Section, Table

WIDTH = 80
_LONGEST_NAME = 32


def layout(parts: Sequence[Section], *, styled: bool = False) -> str:
    """Return sections as text, with titles in bold if `styled`."""
    return "\n\n".join("\n".join(_section(part, styled)) for part in parts if part.blocks)


def wrapped(text: str) -> list[str]:
    """Break text into lines that fit, by the width that its characters take on a screen."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in _printable(paragraph).split(" "):
            for piece in chop_cells(word, WIDTH) if cell_len(word) > WIDTH else [word]:
                if line and cell_len(f"{line} {piece}") > WIDTH:
                    lines.append(line)
                    line = ""
                line = f"{line} {piece}" if line else piece
        lines.append(line)
    return lines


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
    rows = [[_short(name), *map(_short, cells)] for name, *cells in (table.header, *table.rows)]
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
            figures = (" " * (widths[i] + 2 - cell_len(row[i])) + row[i] for i in band)
            yield f"  {set_cell_size(row[0], widths[0])}{''.join(figures)}".rstrip()


def _short(text: str) -> str:
    text = _printable(text)
    fits = cell_len(text) <= _LONGEST_NAME + 4
    return text if fits else set_cell_size(text, _LONGEST_NAME + 1) + "..."
