"""A table in one or more files, read whole or in batches."""

import os
import re
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import folded
from cutline.core.messages.wording import listing, quote
from cutline.core.rows.source import changed_rows
from cutline.sources.batched import rebatched
from cutline.sources.fields import ReadOptions, Wanted
from cutline.sources.files.columns import Columns, Parser
from cutline.sources.files.formats import open_part
from cutline.sources.files.layout import filled, positions
from cutline.sources.files.parts import Chunk, Hint, Part, Request
from cutline.sources.files.paths import find_files
from cutline.sources.files.totals import is_totals

Piece = tuple[Part, Chunk]


class NoRowsError(InputError):
    """A table has a header and nothing under it."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what the system or a library raises, a Rust panic included, into the user's error."""
    try:
        yield
    except BaseException as error:
        is_foreign = not type(error).__module__.startswith(("builtins", "cutline"))
        if not (is_foreign or isinstance(error, OSError)):
            raise
        cause = str(error).strip().partition("\n")[0].removesuffix(".")
        raise InputError(f"Cannot read {name}: {re.sub(r'^.Errno .+?] ', '', cause)}.") from error


class FileTable:
    """The wanted columns of a file, a folder or a glob. `TableFiles.open` makes one."""

    def __init__(self, name: str, parts: Sequence[Part], wanted: Wanted, options: ReadOptions):
        #: What to call the table in a message, and a rough count of its rows.
        self.name, self.size = name, sum(part.size for part in parts)
        self.parts, self.wanted, self.options = parts, wanted, options
        #: Sentences on what has been left out, or read in one of several ways.
        self.notes = [note for part in parts for note in part.notes]
        #: In each part, the columns that each role's name fits. Several must hold the same cells.
        self._found = {part: {r: _find(part, f.name) for r, f in wanted.items()} for part in parts}
        #: For each part that has been read to its end, how many of its rows are data.
        self._cases: dict[Part, int] = {}
        self.point_is_usual = all(part.point_is_usual for part in parts)
        is_escaped = all(part.is_escaped for part in parts)
        self._parser = Parser.of(
            wanted, options, f" in {name}", self.point_is_usual, is_escaped=is_escaped
        )
        self._is_surveyed = False
        self._stamps = [part.file.stamp() for part in parts]

    def read(self) -> pl.DataFrame:
        """Return the wanted columns, named by role."""
        pieces = list(self._pieces(in_memory=True))
        if not self._is_surveyed:
            self._survey(pieces)
            if any(
                c.mark == "," and c.facts["read as point"] for c in self._parser.converters.values()
            ):
                pieces = list(self._pieces(in_memory=True))
        return pl.concat([self._convert(*piece) for piece in pieces], how="vertical_relaxed")

    def batches(self) -> Iterator[pl.DataFrame]:
        """Give the rows of `read` about a million at a time.

        Text is read once more before the first run, to settle each column's form as a whole.
        """
        self._settle()
        return rebatched(self._convert(*piece) for piece in self._pieces())

    def locate(self, role: str, rows: Sequence[int]) -> list[str]:
        """Describe a role's cells at positions in `read`, as in 'line 17 ("N/A")'."""
        found, start = {}, 0
        for part, chunk in self._pieces(as_written=True):
            cells = self._columns(part, chunk)[role]
            for row in (row - start for row in rows if start <= row < start + len(cells)):
                value = cells[row : row + 1].to_list()[0]
                found[start + row] = part.place(chunk.lines, self.name, row, value)
            if (start := start + len(cells)) > max(rows, default=0):
                break
        return [found.get(row, f"row {row + 1} of the data") for row in rows]

    def cells(self) -> Iterator[Any]:
        """Give every column under its own header, row for row with `read`, in Arrow tables."""
        from cutline.sources.files.stacking import stacked

        self._settle()  # This counts the data rows of any part that does not declare its rows.
        rows = {part: n for part in self.parts if (n := self._cases.get(part, part.size))}
        self._note(*(remark for part in rows for remark in part.remarks))
        with reading(self.name):
            yield from stacked(rows, self.name)
            if self._stamps != [part.file.stamp() for part in self.parts]:
                raise changed_rows()

    def _settle(self) -> None:
        if not self._is_surveyed:
            types = {p: t for p in self.parts if (t := p.types(self._request(p))) is not None}
            declared = [self._columns(part, Chunk(cells, [])) for part, cells in types.items()]
            self._survey(self._pieces(), declared if len(types) == len(self.parts) else ())

    def _pieces(self, *, in_memory: bool = False, as_written: bool = False) -> Iterator[Piece]:
        for part in self.parts:
            request = dict.fromkeys(self._request(part)) if as_written else self._request(part)
            rows = 0
            with reading(part.file.name):
                for chunk in part.chunks_in_memory(request) if in_memory else part.chunks(request):
                    if cases := self._count_cases(part, chunk):
                        rows += cases
                        yield part, Chunk(chunk.cells.head(cases), chunk.lines[:cases])
            self._cases[part] = rows
        if not any(self._cases.values()):
            raise NoRowsError(
                f"{self.name} has a header but no rows. Check the export that made it."
            )

    def _count_cases(self, part: Part, chunk: Chunk) -> int:
        """Count the rows before the totals."""
        roles = [r for r, field in self.wanted.items() if field.kind in ("number", "label", "time")]
        needed = {self._found[part][role][0] for role in roles} - set(part.partitions)
        cases = len(chunk.lines)
        for row in reversed(chunk.foot):
            where = f"{part.unit} {chunk.lines[cases - 1]} of {part.file.name}"
            if not is_totals(part, row, chunk.lines[cases - 1], needed):
                word = quote(filled(row)[0])
                self._note(f"Kept {where}, named {word}: its numbers are not sums of the others.")
                break
            self._note(f"Left out {where}: it is a totals row.")
            cases -= 1
        return cases

    def _request(self, part: Part) -> Request:
        hints: dict[str, Hint] = {}
        for role, converter in self._parser.converters.items():
            hint: Hint = None
            if converter.kind == "label":
                hint = "label"
            elif converter.kind == "number":
                hint = converter.mark
            for column in set(self._found[part][role]) - set(part.partitions):
                hints[column] = hint if hints.get(column, hint) == hint else None
        return hints

    def _survey(self, pieces: Iterable[Piece], types: Sequence[Columns] = ()) -> None:
        self._parser = self._parser.surveyed((self._columns(*piece) for piece in pieces), types)
        self._is_surveyed = True
        self._note(*self._parser.notes)

    def _convert(self, part: Part, chunk: Chunk) -> pl.DataFrame:
        place = partial(part.place, chunk.lines, self.name)
        return self._parser.convert(self._columns(part, chunk), place)

    def _columns(self, part: Part, chunk: Chunk) -> Columns:
        columns = {}
        for role, (first, *twins) in self._found[part].items():
            if first in part.partitions:
                value = part.partitions[first]
                columns[role] = pl.repeat(value, len(chunk.lines), dtype=pl.String, eager=True)
                continue
            columns[role] = chunk.cells[first]
            if not all(chunk.cells[twin].equals(columns[role]) for twin in twins):
                places = map(part.names.index, (first, *twins))
                names = listing(f"{quote(part.header[at])} (column {at + 1})" for at in places)
                raise InputError(
                    f"{quote(self.wanted[role].name)} could be {len(twins) + 1} columns of "
                    f"{part.file.name}, whose cells differ: {names}.\n"
                    "Give them different names, and type the one you mean exactly."
                )
        return columns

    def _note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))


def _find(part: Part, name: str) -> list[str]:
    found = positions([*part.header, *part.partitions], name, part.file.name)
    return [[*part.names, *part.partitions][at] for at in found]


class TableFiles:
    """A file, a folder, a glob, or standard input as "-". Its header names the `known` columns."""

    def __init__(self, path: str | os.PathLike[str], known: Collection[str], options: ReadOptions):
        self._typed, self._known, self._options = os.fspath(path), known, options
        with ExitStack() as cleanup, reading(self._typed):
            self.files, self.notes = find_files(self._typed, options, cleanup)
            weakref.finalize(self.files[0], cleanup.pop_all().close)

    def has_column(self, name: str) -> bool:
        """Whether the table has a column of this name, whatever its case and spaces."""
        return folded(name) in map(folded, self.header)

    def open(self, wanted: Wanted) -> FileTable:
        """Find the wanted columns."""
        files, columns = self.files, dict.fromkeys(field.name for field in wanted.values())
        name = files[0].name if len(files) == 1 else self._typed
        with reading(self._typed):
            opened = [(file, open_part(file, columns)) for file in files]
        if not (parts := [part for _, part in opened if part]):
            raise InputError(f"{name} is empty. Check the export that made it.")
        table = FileTable(name, parts, wanted, self._options)
        empty = [f"Left out {file.name}: it is empty." for file, part in opened if not part]
        table.notes += [*self.notes, *empty]
        return table

    @cached_property
    def header(self) -> list[str]:
        """The names of the columns."""
        with reading(self._typed):
            part = next(filter(None, (open_part(file, self._known) for file in self.files)), None)
        return [*part.names, *part.partitions] if part else []
