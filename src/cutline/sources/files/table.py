"""A table in one or more files, read whole or in batches."""

import os
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial

import polars as pl

from cutline.core.errors import InputError, quote
from cutline.sources.files.columns import Converter
from cutline.sources.files.layout import folded
from cutline.sources.files.options import ReadOptions, Wanted
from cutline.sources.files.parts import Chunk, Hint, Part, Request
from cutline.sources.files.paths import find_files, open_part, reading

_BATCH_ROWS = 1_000_000

Piece = tuple[Part, Chunk]


class FileTable:
    """The wanted columns of a file, a folder or a glob. `TableFiles.open` makes one."""

    def __init__(self, name: str, parts: Sequence[Part], wanted: Wanted, options: ReadOptions):
        #: What to call the table in a message.
        self.name = name
        #: A rough count of the rows.
        self.size = sum(part.size for part in parts)
        #: Sentences on what has been left out.
        self.notes: list[str] = []
        self._parts = parts
        self._wanted = dict(wanted)
        self._options = options
        self._converters: dict[str, Converter] = {}

    def read(self) -> pl.DataFrame:
        """Return the wanted columns, named by role."""
        pieces = list(self._pieces(at_once=True))
        if not self._converters:
            self._survey(pieces)
            if any(c.mark == "," and c.facts["read as point"] for c in self._converters.values()):
                pieces = list(self._pieces(at_once=True))
        return pl.concat([self._convert(*piece) for piece in pieces], how="vertical_relaxed")

    def batches(self) -> Iterator[pl.DataFrame]:
        """Give the rows of `read` about a million at a time.

        Text is read once more before the first run, to settle each column's form as a whole.
        """
        if not self._converters:
            self._survey(self._declared() or self._pieces())
        held: list[pl.DataFrame] = []
        for piece in self._pieces():
            held.append(self._convert(*piece))
            if sum(map(len, held)) >= _BATCH_ROWS:
                yield pl.concat(held, how="vertical_relaxed")
                held = []
        if held:
            yield pl.concat(held, how="vertical_relaxed")

    def locate(self, role: str, rows: Sequence[int]) -> list[str]:
        """Describe a role's cells at positions in `read`, as in 'line 17 ("N/A")'."""
        found: dict[int, str] = {}
        start = 0
        for part, chunk in self._pieces(as_written=True):
            here = [row for row in rows if start <= row < start + len(chunk.lines)]
            places = self._places(part, chunk, role, [row - start for row in here])
            found.update(zip(here, places, strict=True))
            start += len(chunk.lines)
            if start > max(rows, default=0):
                break
        return [found.get(row, f"row {row + 1} of the data") for row in rows]

    def whole(self) -> pl.DataFrame:
        """Return every column under its own header, row for row with `read`."""
        frames = []
        for part in self._parts:
            self._note(*part.remarks)
            frames += [chunk.cells for chunk in self._cases(part, part.chunks(None))]
        if not frames:
            raise self._no_rows()
        try:
            return pl.concat(frames, how="diagonal_relaxed")
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"The files of {self.name} give a column different types. Use one file at a time."
            ) from error

    def _pieces(self, *, at_once: bool = False, as_written: bool = False) -> Iterator[Piece]:
        empty = True
        for part in self._parts:
            request = dict.fromkeys(part.names.values()) if as_written else self._request(part)
            with reading(part.file.name):
                chunks = part.at_once(request) if at_once else part.chunks(request)
            for chunk in self._cases(part, chunks):
                empty = False
                yield part, chunk
        if empty:
            raise self._no_rows()

    def _cases(self, part: Part, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Pass on the chunks that hold rows, without the totals at the foot of the last."""
        last = None
        with reading(part.file.name):
            for chunk in chunks:
                if chunk.lines:
                    yield from [last] if last else []
                    last = chunk
        if last is None:
            return
        cases = len(last.lines) - last.totals
        for line in last.lines[cases:]:
            self._note(f"Left out {part.unit} {line} of {part.file.name}: it is a totals row.")
        if cases:
            yield Chunk(last.cells.head(cases), last.lines[:cases])

    def _request(self, part: Part) -> Request:
        hints: dict[str, Hint] = {}
        for role, (name, kind) in self._wanted.items():
            hint: Hint = "label" if kind == "label" else None
            if kind == "number":
                surveyed = self._converters.get(role)
                hint = surveyed.mark if surveyed else self._options.decimal or "."
            column = part.names[name]
            hints[column] = hint if hints.get(column, hint) == hint else None
        return hints

    def _declared(self) -> list[Piece]:
        """Return the parts without rows, if their types are all that a survey needs."""
        pieces = [(p, Chunk(types, [])) for p in self._parts if (types := p.types()) is not None]
        doubtful = any(
            converter.needs_values(self._column(*piece, role))
            for role, converter in self._new_converters().items()
            for piece in pieces
        )
        return [] if doubtful or len(pieces) < len(self._parts) else pieces

    def _new_converters(self) -> dict[str, Converter]:
        usual = all(part.point_is_usual for part in self._parts)
        return {
            role: Converter(f"{quote(name)} in {self.name}", kind, self._options, usual)
            for role, (name, kind) in self._wanted.items()
        }

    def _survey(self, pieces: Iterable[Piece]) -> None:
        converters = self._new_converters()
        for piece in pieces:
            for role, converter in converters.items():
                converter.survey(self._column(*piece, role))
        self._converters = converters

    def _convert(self, part: Part, chunk: Chunk) -> pl.DataFrame:
        return pl.DataFrame(
            {
                role: converter.convert(
                    self._column(part, chunk, role), partial(self._places, part, chunk, role)
                )
                for role, converter in self._converters.items()
            }
        )

    def _column(self, part: Part, chunk: Chunk, role: str) -> pl.Series:
        return chunk.cells.get_column(part.names[self._wanted[role][0]])

    def _places(self, part: Part, chunk: Chunk, role: str, rows: list[int]) -> list[str]:
        column = self._column(part, chunk, role)
        prefix = "" if part.file.name == self.name else f"{part.file.name} "
        return [prefix + part.place(chunk.lines[row], column[int(row)]) for row in rows]

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def _no_rows(self) -> InputError:
        return InputError(f"{self.name} has a header but no rows. Check the export that made it.")


class TableFiles:
    """A file, a folder, a glob, or standard input as "-". Its header names the `known` columns."""

    def __init__(self, path: str | os.PathLike[str], known: Collection[str], options: ReadOptions):
        self._typed, self._known, self._options = os.fspath(path), known, options
        with ExitStack() as cleanup, reading(self._typed):
            self._files = find_files(self._typed, options, cleanup)
            weakref.finalize(self._files[0], cleanup.pop_all().close)

    def has_column(self, name: str) -> bool:
        """Whether the table has a column of this name, whatever its case and spaces."""
        return folded(name) in map(folded, self.header)

    def open(self, wanted: Wanted) -> FileTable:
        """Find the wanted columns."""
        files, columns = self._files, dict.fromkeys(name for name, _ in wanted.values())
        name = files[0].name if len(files) == 1 else self._typed
        with reading(self._typed):
            opened = [(file, open_part(file, columns)) for file in files]
        parts = [part for _, part in opened if part]
        if not parts:
            raise InputError(f"{name} is empty. Check the export that made it.")
        table = FileTable(name, parts, wanted, self._options)
        table.notes += [f"Left out {file.name}: it is empty." for file, part in opened if not part]
        return table

    @cached_property
    def header(self) -> list[str]:
        """The names of the columns."""
        with reading(self._typed):
            part = next(filter(None, (open_part(file, self._known) for file in self._files)), None)
        return part.header if part else []


def open_table(path: str | os.PathLike[str], wanted: Wanted, options: ReadOptions) -> FileTable:
    """Find the wanted columns in the files that a path names."""
    return TableFiles(path, (), options).open(wanted)
