"""Progress bars on a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cutline.core.messages.progress import tracker
from cutline.sources.stream import watcher


@contextmanager
def progress_bars() -> Iterator[None]:
    """Draw bars for passes over a stream and for long loops, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    watching, tracking = watcher.set(_pass_bar), tracker.set(_loop_bar)
    try:
        yield
    finally:
        tracker.reset(tracking)
        watcher.reset(watching)


def _loop_bar(steps: Sequence[Any], name: str) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import track

    quiet = watcher.set(lambda frames, number, rows: frames)  # One bar is enough.
    try:
        yield from track(steps, name, console=Console(stderr=True), transient=True)
    finally:
        watcher.reset(quiet)


def _pass_bar(batches: Iterable[Any], number: int, rows: int) -> Iterator[Any]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(f"Pass {number}", total=rows)
        for batch in batches:
            yield batch
            progress.advance(task, len(batch))
