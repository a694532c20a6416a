"""A temporary copy of a stream's validated batches, which is far quicker to read than the file."""

import pickle
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from cutline.core.rows.sample import Sample

#: A copy may take about this share of the space that is free.
_MOST_SPACE = 0.25


def has_room(size: float) -> bool:
    """Whether the temporary folder can well spare so many bytes."""
    return size < _MOST_SPACE * shutil.disk_usage(tempfile.gettempdir()).free


class Spool:
    """Batches in a file that has no name, so nothing is left of it however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="cutline-")  # noqa: SIM115 - closed below
        weakref.finalize(self, _close, self._file)
        self._starts: list[int] = []
        self._seeking = threading.Lock()
        #: False once a batch could not be written, as under a quota. The copy is then of no use.
        self.is_whole = True

    def add(self, batch: Sample) -> None:
        """Write one more batch. None may have been read yet."""
        if not self.is_whole:
            return
        try:
            self._starts.append(self._file.tell())
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError:
            self.is_whole = False
            _close(self._file)

    def __iter__(self) -> Iterator[Sample]:
        return map(self._read, self._starts)

    def _read(self, start: int) -> Sample:
        with self._seeking:
            self._file.seek(start)
            batch: Sample = pickle.load(self._file)
        return batch


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what could not be written.
        file.close()
