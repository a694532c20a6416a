"""Spreading array work over the cores.

Each call starts and joins its own threads. With no pool left running there is no state to share
between callers, or to lose in a `fork`.
"""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote

T = TypeVar("T")
R = TypeVar("R")

#: Below this many rows, NumPy has finished before Numba could be imported.
LARGE = 500_000

#: Rows handled at a time: few enough to stay in cache, enough to hide Python's overhead.
BLOCK = 1 << 17


def thread_count() -> int:
    """Return how many threads to use: `CUTLINE_THREADS`, `OMP_NUM_THREADS`, or every core."""
    if asked := os.environ.get("CUTLINE_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise InputError(f"CUTLINE_THREADS is {quote(asked)}. Set it to 1 or more.")
        return int(asked)
    # joblib and Spark set this in their workers, so that they do not crowd each other.
    if (shared := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(shared) > 0:
        return int(shared)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def has_kernels(size: int) -> bool:
    """Whether to use Numba: for large work, or for any but tiny work once it is imported."""
    return size >= LARGE or (size > 4096 and "cutline.core.numeric.kernels" in sys.modules)


def in_threads(work: Callable[[T], R], items: Sequence[T], rows: int) -> list[R]:
    """Map `work` over `items`, in threads if the `rows` that they cover repay starting them."""
    workers = min(thread_count(), len(items)) if rows > 2 * BLOCK else 1
    if workers <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        runs = [pool.submit(copy_context().run, work, item) for item in items]
        return [run.result() for run in runs]


def blocks(rows: int) -> list[slice]:
    """Cut the rows into blocks. There is always one."""
    return [slice(start, min(start + BLOCK, rows)) for start in range(0, max(rows, 1), BLOCK)]


def shares(rows: int) -> list[list[slice]]:
    """Split the blocks into one consecutive run for each thread."""
    every = blocks(rows)
    size = -(-len(every) // thread_count()) if len(every) > 1 else 1
    return [every[start : start + size] for start in range(0, len(every), size)]


def over_blocks(work: Callable[[slice], R], rows: int) -> list[R]:
    """Map `work` over the blocks of `rows` rows, and return its results in order."""
    if rows <= BLOCK:
        return [work(slice(0, rows))]
    results = in_threads(lambda share: [work(block) for block in share], shares(rows), rows)
    return [result for share in results for result in share]
