"""The price of a limit: fit again without it, and count the difference."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple


class Optimum(NamedTuple):
    """The best answer under some limits, and its loss in the goal's objective. Less is better."""

    answer: object
    loss: float


#: Finds the best answer that keeps just the named limits.
Solver = Callable[[frozenset[str]], Optimum]


def limit_prices(limits: Collection[str], solve: Solver) -> dict[str, float]:
    """Return each limit that moved an answer, with what it takes from the objective."""
    if not limits:
        return {}
    best_under, every = cache(solve), frozenset(limits)
    own = best_under(every)
    eased = {name: best_under(every - {name}) for name in limits}
    moved = {name: other for name, other in eased.items() if other.answer != own.answer}
    if not moved and (free := best_under(frozenset())).answer != own.answer:
        # Limits that each force the same answer all bind, though to drop just one changes nothing.
        moved = {n: free for n in limits if best_under(frozenset([n])).answer != free.answer}
    return {name: max(own.loss - other.loss, 0.0) for name, other in moved.items()}
