"""From what the user typed to the files of a table: a file, a folder, a glob or standard input."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import IO

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing
from cutline.sources.fields import ReadOptions
from cutline.sources.files.parts import File

_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".xlsx")
#: What marks the folder of a table whose files also hold the rows that it has deleted.
LAKES = {
    "Delta": "_delta_log/*.json",
    "Iceberg": "metadata/[0-9v][0-9]*.metadata.json",
    "Hudi": ".hoodie/hoodie.properties",
    "Paimon": "snapshot/snapshot-[0-9]*",
}


def refuse_url(path: str) -> None:
    """Refuse an address, which a library would otherwise contact."""
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path):
        raise InputError(f"{path} is a URL, and cutline uses local files only. Name a local file.")


def find_files(
    typed: str, options: ReadOptions, cleanup: ExitStack
) -> tuple[list[File], list[str]]:
    """Return the files that a path names, and a note on any others that lie among them.

    A Delta table's folder counts as one file. A pipe is copied to a file that `cleanup` removes.
    """
    refuse_url(typed)
    if typed == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        return [File(_spooled(sys.stdin.buffer, cleanup), "standard input", options)], []
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own may raise
    if path.is_fifo():
        return [File(_spooled(cleanup.enter_context(path.open("rb")), cleanup), typed, options)], []
    if path.is_file() or any(path.glob(LAKES["Delta"])):
        return [File(path.absolute(), path.absolute().name, options)], []
    root, named = path, {str(path)} if typed else set()
    if not path.is_dir():
        root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parent.parts))
        while "=" in root.name:  # A partition gives its column, even if it is the only one.
            root = root.parent
        named = set(glob.glob(str(path), recursive=True))  # noqa: PTH207 - it has any root
    if not named:
        raise InputError(f"There is no file {typed}. Check the name and the folder.")
    found = sorted({file for name in named for file in _walk(Path(name), ())})
    _refuse_lakes(found)
    tables = [file for file in found if suffix_of(file) in _SUFFIXES or str(file) in named]
    # A file that two links lead to counts once.
    kept = sorted({f.resolve(): f for f in reversed(tables) if not _is_hidden(f, root)}.values())
    if not kept:
        raise InputError(f"{typed} holds no {listing(_SUFFIXES, 'or')} file.")
    if len(suffixes := sorted(set(map(suffix_of, kept)))) > 1 and path.is_dir():
        raise InputError(
            f"The folder {typed} holds {listing(suffixes)} files. "
            f'Name one file, or a pattern such as "{Path(typed, "*")}{suffixes[0]}".'
        )
    others = sorted(set(found) - set(kept))
    left = [f for f in others if suffix_of(f) in _SUFFIXES or not _is_hidden(f, root)]
    note = f"Left out {listing(f.relative_to(root).as_posix() for f in left)} in {typed}: "
    notes = [note + "hidden, unfinished, linked twice or not named as a table."] if left else []
    return [File(f.absolute(), f.relative_to(root).as_posix(), options) for f in kept], notes


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Give every file, following each link that makes no cycle."""
    if not path.is_dir():
        path.stat(follow_symlinks=path.name[0] != ".")  # A broken link may have led to rows.
        yield path
    elif (real := path.resolve()) not in above:
        for inside in path.iterdir():
            yield from _walk(inside, (*above, real))


def _is_hidden(file: Path, root: Path) -> bool:
    return any(re.match(r"\.|~\$|_[^=]*$", part) for part in file.relative_to(root).parts)


def _refuse_lakes(files: list[Path]) -> None:
    for folder in sorted({folder for file in files for folder in file.absolute().parents}):
        for lake, mark in LAKES.items():
            if any(folder.glob(mark)):
                raise lakehouse_error(lake, str(folder))


def lakehouse_error(lake: str, folder: str) -> InputError:
    """Return the error for the files of a Delta or similar table, given without its log."""
    cure = "Name that folder." if lake == "Delta" else "Export its current rows as Parquet."
    return InputError(f"The files of the {lake} table {folder} may hold deleted rows. {cure}")


def suffix_of(path: Path) -> str:
    """Return the suffix that says what a file holds."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _spooled(pipe: IO[bytes], cleanup: ExitStack) -> Path:
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="cutline-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return path
