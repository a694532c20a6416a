"""What every format gives the table: a header, and chunks of cells that know their lines."""

import gzip
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import polars as pl

from cutline.core.errors import InputError, option, quote
from cutline.sources.files.options import ReadOptions

#: Text is read this many characters at a time, and a line may be as long.
BLOCK = 4_000_000

#: A part may parse a "label" column as integers, and a "." column as floats. Where a column mixes
#: typed numbers with text, it writes the numbers with this decimal mark. None asks for the cells.
Hint = Literal[".", ",", "label"] | None
Request = Mapping[str, Hint]


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, of which the last `totals` look like a summary of the others."""

    cells: pl.DataFrame
    lines: Sequence[int]
    totals: int = 0


@dataclass(frozen=True)
class File:
    """Bytes on disk, and what to call them."""

    path: Path
    name: str
    options: ReadOptions

    @property
    def is_gzip(self) -> bool:
        with self.path.open("rb") as stream:
            return stream.read(2) == b"\x1f\x8b"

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

    def line(self, stream: IO[str]) -> str:
        """Read to the end of the line, unless that is unreasonably far."""
        line = stream.readline(BLOCK)
        if len(line) == BLOCK:
            raise InputError(
                f"{self.name} has a line of {BLOCK:,} characters or more. "
                "Check that it is a table with one row on each line."
            )
        return line

    def block(self, stream: IO[str]) -> str:
        """Read the next few megabytes of whole lines."""
        return stream.read(BLOCK) + self.line(stream)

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

    #: What the user's editor calls a record, and whether 1.200 may be taken as it stands.
    unit = "line"
    point_is_usual = True
    #: A rough count of the rows.
    size: int
    #: The name of every column.
    header: list[str]

    def __init__(self, file: File) -> None:
        self.file = file
        #: The header's name for each column that the user named.
        self.names: dict[str, str] = {}
        #: What `chunks` leaves out or renames when it is asked for every column.
        self.remarks: list[str] = []

    @abstractmethod
    def chunks(self, request: Request | None) -> Iterator[Chunk]:
        """Give the requested columns, or all of them, in bounded memory and without empty rows."""

    def at_once(self, request: Request) -> Iterator[Chunk]:
        """Give the same rows as `chunks`, as fast as may be, whatever the memory."""
        return self.chunks(request)

    def types(self) -> pl.DataFrame | None:
        """Return the columns with no rows, if the file declares their types."""
        return None

    def place(self, line: int, value: object) -> str:
        """Describe a cell for a message."""
        return f"{self.unit} {line} ({'empty' if value in (None, '') else quote(value)})"
