"""Turn a model's scores and a business's costs into a decision on where to cut."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.api.compare import compare
from cutline.api.decide import decide
from cutline.api.evaluate import evaluate
from cutline.api.queue import queue
from cutline.core.costs import Costs
from cutline.core.errors import InfeasibleError, InputError
from cutline.decisions.comparison import Comparison
from cutline.decisions.decision import Decision
from cutline.decisions.evaluation import Evaluation
from cutline.decisions.queue.result import Queue
from cutline.metrics.points import Estimate, OperatingPoint

if TYPE_CHECKING:
    from cutline.api.review import review
    from cutline.decisions.policy.policy import Policy
    from cutline.decisions.review.result import Review

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Costs",
    "Decision",
    "Estimate",
    "Evaluation",
    "InfeasibleError",
    "InputError",
    "OperatingPoint",
    "Policy",
    "Queue",
    "Review",
    "compare",
    "decide",
    "evaluate",
    "queue",
    "review",
]

#: These need Pydantic, which takes longer to import than a small file takes to evaluate.
_ON_USE = {
    "Policy": "cutline.decisions.policy.policy",
    "Review": "cutline.decisions.review.result",
    "review": "cutline.api.review",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _ON_USE:
            raise AttributeError(f"module 'cutline' has no attribute {name!r}")
        return getattr(import_module(_ON_USE[name]), name)
