"""How a delimited file is written, found from the row that holds the wanted columns."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

from cutline.sources.files.layout import filled, header_row, matches

_SEPARATORS = ",;\t|"
_SPLIT_TIME = re.compile(r" \d{4}-\d\d-\d\d \d\d:\d\d")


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
    #: Whether each row starts with its name, for which the header has no cell.
    has_row_names: bool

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
    merit, dialect = max((_try(head, sign, wanted) for sign in _SEPARATORS), key=itemgetter(0))
    # Any title has spaces, so they separate only if that finds more of the columns.
    spaced_merit, spaced = _try(head, " ", wanted)
    return spaced if spaced_merit[0] > merit[0] else dialect


def _try(
    head: list[str], separator: str, wanted: Collection[str], *, padded: bool = False
) -> tuple[tuple[int, ...], Dialect]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=padded)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    at = header_row(rows, wanted)
    header, below = rows[at], [row for row in rows[at + 1 :] if filled(row)]
    if not padded and len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
        return _try(head, separator, wanted, padded=True)
    if has_row_names := _are_named_rows(header, below, head[ends[at] :], separator):
        header = ["", *header]
    width = len(header)
    if below:
        shared = min(width, len(below[0]))
        if not filled(header[shared:]) and not filled(below[0][shared:]):
            width = len(below[0])
    merit = (matches(header, wanted), len(header) > 1, sum(len(row) == width for row in below))
    titles = sum(bool(filled(row)) for row in rows[:at])
    return merit, Dialect(separator, padded, header, ends[at], titles, width, has_row_names)


def _are_named_rows(
    header: list[str], rows: list[list[str]], lines: list[str], separator: str
) -> bool:
    """Whether rows have one cell more than the header because R's `write.table` named them.

    A decimal comma, or the space in a time, also adds a cell, and must not shift the columns.
    """
    if not rows or any(len(row) != len(header) + 1 or not row[-1] for row in rows):
        return False
    if separator == " " and any(map(_SPLIT_TIME.search, lines)):
        return False
    names = [row[0] for row in rows]
    are_quoted = all(line.startswith('"') for line in lines if line.strip())
    are_numbers = all(name.isascii() and name.isdigit() for name in names)
    if len(set(names)) < len(names):
        return False
    if separator == ",":
        return are_quoted and are_numbers
    return are_quoted or (are_numbers and all(a < b for a, b in pairwise(map(int, names))))
