"""How a delimited file is written, found from the row that holds the wanted columns."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from cutline.sources.files.layout import filled, header_row, matches

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    """The separator and the header of a delimited file."""

    separator: str
    #: Whether a space follows each separator.
    padded: bool
    header: list[str]
    #: The lines up to the end of the header, and how many rows among them make a title.
    skipped: int
    titles: int
    #: The cells in a row. Rows may differ from the header by some empty ones at the end.
    width: int

    def records(self, lines: Iterable[str]) -> Iterator[tuple[list[str], int]]:
        """Split lines into rows, each with the count of lines read so far."""
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
        )
        return ((row, reader.line_num) for row in reader)


def find_dialect(head: list[str], wanted: Collection[str]) -> Dialect:
    """Try each separator on the first lines, and keep the one that finds the columns."""
    declared = re.fullmatch(r'"?sep=([^\w"\r\n])"?[,;\s]*', head[0], re.IGNORECASE)
    if declared and declared[1].isascii():
        return _try(["\n", *head[1:]], declared[1], wanted)[1]
    return max((_try(head, sign, wanted) for sign in _SEPARATORS), key=lambda found: found[0])[1]


def _try(
    head: list[str], separator: str, wanted: Collection[str], *, padded: bool = False
) -> tuple[tuple[int, ...], Dialect]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=padded)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    at = header_row(rows, wanted)
    header, below = rows[at], [row for row in rows[at + 1 :] if filled(row)]
    if not padded and len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
        return _try(head, separator, wanted, padded=True)
    width = len(header)
    if below:
        shared = min(width, len(below[0]))
        if not filled(header[shared:]) and not filled(below[0][shared:]):
            width = len(below[0])
    merit = (matches(header, wanted), len(header) > 1, sum(len(row) == width for row in below))
    titles = sum(bool(filled(row)) for row in rows[:at])
    return merit, Dialect(separator, padded, header, ends[at], titles, width)
