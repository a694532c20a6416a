"""The hook by which the command line shows the progress of a long loop."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

#: Wraps the steps of a loop, given what to call them.
tracker: ContextVar[Callable[[Sequence[Any], str], Iterable[Any]]] = ContextVar(
    "tracker", default=lambda steps, name: steps
)
