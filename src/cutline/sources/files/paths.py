"""From what the user typed to the parts of a table: a file, a folder, a glob or standard input."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from cutline.core.errors import InputError, listing, option
from cutline.sources.files.delimited import DelimitedPart
from cutline.sources.files.jsonlines import JsonLinesPart
from cutline.sources.files.layout import HEAD_ROWS
from cutline.sources.files.options import ReadOptions
from cutline.sources.files.parquet import ParquetPart
from cutline.sources.files.parts import BLOCK, File, Part

_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".xlsx")


def refuse_url(path: str) -> None:
    """Refuse an address, which Polars would otherwise contact."""
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path):
        raise InputError(f"{path} is a URL, and cutline uses local files only. Name a local file.")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the system's refusals into the user's errors."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def find_files(typed: str, options: ReadOptions, cleanup: ExitStack) -> list[File]:
    """Return the files that a path names. A pipe is copied to a file that `cleanup` removes."""
    refuse_url(typed)
    if typed == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        return [File(_spooled(sys.stdin.buffer, cleanup), "standard input", options)]
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown user
    if path.is_fifo():
        with path.open("rb") as pipe:
            return [File(_spooled(pipe, cleanup), typed, options)]
    if path.is_file():
        return [File(path.absolute(), path.name, options)]
    if typed and path.is_dir():
        inside = _in_folder(path)
        return [File((path / part).absolute(), part.as_posix(), options) for part in inside]
    found = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 - any root
    found = [part for part in found if part.is_file() and not part.name.startswith(("_", "~$"))]
    if not found:
        raise InputError(f"There is no file {typed}. Check the name and the folder.")
    root = os.path.commonpath([part.parent for part in found])
    return [File(part.absolute(), part.relative_to(root).as_posix(), options) for part in found]


def _in_folder(folder: Path) -> list[Path]:
    found = [
        part
        for part in sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        if _suffix(part) in _SUFFIXES
        and not any(p.startswith((".", "_", "~$")) for p in part.parts)
    ]
    suffixes = sorted({_suffix(part) for part in found})
    if not found:
        raise InputError(f"The folder {folder} holds no {listing(_SUFFIXES, 'or')} file.")
    if len(suffixes) > 1:
        raise InputError(
            f"The folder {folder} holds {listing(suffixes)} files. "
            f'Name one file, or a pattern such as "{folder / "*"}{suffixes[0]}".'
        )
    return found


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _spooled(pipe: IO[bytes], cleanup: ExitStack) -> Path:
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="cutline-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return path


def open_part(file: File, wanted: Collection[str]) -> Part | None:
    """Open a file as the format that its first bytes show. An empty one gives None."""
    with file.path.open("rb") as stream:
        start = stream.read(8)
    if start.startswith(b"PK\x03\x04"):
        from cutline.sources.files.workbook import SheetPart

        return SheetPart(file, wanted)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{file.name} is an old .xls workbook, or has a password. Save it as plain .xlsx."
        )
    if file.options.sheet is not None:
        raise InputError(f"{file.name} is not a workbook. Leave out {option('sheet')}.")
    if start.startswith(b"PAR1\x15") or (start and file.path.suffix.lower() in (".parquet", ".pq")):
        return ParquetPart(file, wanted)
    head = _head(file)
    first = next((line.strip() for line in head if line.strip()), None)
    if first is None:
        return None
    if re.match(r'\[?\s*\{\s*"', first) or _suffix(file.path) in (".jsonl", ".ndjson", ".json"):
        return JsonLinesPart(file, head, wanted)
    return DelimitedPart(file, head, wanted)


def _head(file: File) -> list[str]:
    lines: list[str] = []
    with file.text() as stream:
        while (
            len(lines) < HEAD_ROWS and sum(map(len, lines)) < BLOCK and (line := file.line(stream))
        ):
            lines.append(line if lines else line.removeprefix("\ufeff"))
    return lines
