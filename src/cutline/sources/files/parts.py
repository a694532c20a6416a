"""The interface of every file format: a header, and chunks of cells with their line numbers."""

import gzip
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, Literal
from urllib.parse import unquote

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, option, quote
from cutline.sources.fields import ReadOptions
from cutline.sources.files.layout import Row, distinct_names

#: Text is read this many characters at a time, and a line must be shorter.
BLOCK = 4_000_000

#: A part may parse a "label" column as integers, and a "." column as floats. Where a column mixes
#: typed numbers with text, it writes the numbers with this decimal mark. None asks for the cells.
Hint = Literal[".", ",", "label"] | None
Request = Mapping[str, Hint]


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows. The `foot` is those at the end that begin with a word such as "Total"."""

    cells: pl.DataFrame
    lines: Sequence[int]
    foot: Sequence[Row] = ()


def numbered(frames: Iterable[pl.DataFrame]) -> Iterator[Chunk]:
    """Yield frames as chunks with row numbers, for a format that has no titles or footer."""
    first = 1
    for cells in frames:
        yield Chunk(cells, range(first, first + cells.height))
        first += cells.height


@dataclass(frozen=True)
class File:
    """A file on disk, with its name for messages and the options on reading it."""

    path: Path
    name: str
    options: ReadOptions

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that folders such as day=2024-03-05 stand for."""
        pairs = (part.split("=", 1) for part in PurePath(self.name).parent.parts if "=" in part)
        return {k: None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}

    @property
    def is_gzip(self) -> bool:
        with self.path.open("rb") as stream:
            return stream.read(2) == b"\x1f\x8b"

    def stamp(self) -> tuple[int, ...]:
        """Return the inode, size and time, to detect a change. A Delta folder needs none."""
        status = self.path.stat()
        return () if self.path.is_dir() else (status.st_ino, status.st_size, status.st_mtime_ns)

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Open the file as text, with its line ends as they are."""
        opener = gzip.open if self.is_gzip else open
        try:
            with opener(self.path, "rt", encoding=self.options.codec, newline="") as stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.options.encoding or 'UTF-8'} text. Save it as UTF-8, or "
                f"name its encoding: {option('encoding', 'cp1252')} for Western Windows, "
                f"{option('encoding', 'cp949')} for Korean, {option('encoding', 'utf-16')} for "
                'Excel\'s "Unicode Text".'
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.damaged("gzip") from error

    def line(self, stream: IO[str], begun: int = 0) -> str:
        """Read to the end of a line, of which `begun` characters have been read."""
        line = stream.readline(BLOCK)
        if begun + len(line.rstrip("\r\n")) >= BLOCK:
            raise InputError(
                f"{self.name} has a line of {BLOCK:,} characters or more. "
                "Check that it is a table with one row on each line."
            )
        return line

    def block(self, stream: IO[str]) -> str:
        """Read the next few megabytes of whole lines."""
        text = stream.read(BLOCK)
        last = text[text.rfind("\n") + 1 :].rpartition("\r")[2]
        return text + self.line(stream, len(last))

    def estimate_rows(self, sample: Sequence[str]) -> int:
        """Guess the number of lines from a few of them."""
        size = self.path.stat().st_size * (4 if self.is_gzip else 1)
        return size * len(sample) // max(sum(map(len, sample)), 1)

    def damaged(self, form: str) -> InputError:
        """Return the error for a file that its format's reader cannot open."""
        return InputError(
            f"{self.name} is cut off, damaged or not a {form} file. Copy or export it again."
        )


class Part(ABC):
    """One file of a table."""

    #: What the user's editor calls a record.
    unit = "line"
    #: Whether 1.200 is read as 1.2 where no value shows the decimal mark.
    point_is_usual = True
    #: Whether text that a spreadsheet would run may have gained an apostrophe.
    is_escaped = False
    separator = ","

    def __init__(self, file: File, header: Row, size: int, titles: int = 0) -> None:
        #: `size` is a rough count of the rows.
        self.file, self.header, self.size = file, header, size
        #: A distinct name for each column, and notes on what `cells` leaves out or renames.
        self.names, self.remarks = distinct_names(header, file.name)
        if titles:
            above = counted(titles, self.unit)
            self.remarks.append(f"Left out {above} above the header of {file.name}.")
        self.partitions = {k: v for k, v in file.partitions.items() if k not in header}
        #: Notes on how the file was read, for every command.
        self.notes: list[str] = []

    @abstractmethod
    def chunks(self, request: Request) -> Iterator[Chunk]:
        """Give the requested columns, in bounded memory and without empty rows."""

    @abstractmethod
    def cells(self, rows: int) -> Iterator[Any]:
        """Give every column in Arrow tables of one schema. The first `rows` rows are data."""

    def values(self, rows: int) -> list[list[Any]]:
        """Return each column's first cells, each of its own type. This is for a small table."""
        columns = zip(*(table.columns for table in self.cells(rows)), strict=True)
        return [[cell for chunk in own for cell in chunk.to_pylist()][:rows] for own in columns]

    def chunks_in_memory(self, request: Request) -> Iterator[Chunk]:
        """Give the same rows as `chunks`, faster where holding the whole file allows it."""
        return self.chunks(request)

    def types(self, request: Request) -> pl.DataFrame | None:
        """Return the columns with no rows, if the file declares their types."""
        return None

    def place(self, lines: Sequence[int], table: str, row: int, value: object) -> str:
        """Describe a cell for a message about a table, which may have other files."""
        file = "" if self.file.name == table else f"{self.file.name} "
        return (
            f"{file}{self.unit} {lines[row]} ({'empty' if value in (None, '') else quote(value)})"
        )
