"""Turn a model's scores and a business's costs into a decision on where to cut."""

from cutline.api.backtest import backtest
from cutline.api.compare import compare
from cutline.api.decide import decide
from cutline.api.evaluate import evaluate
from cutline.api.queue import queue
from cutline.api.review import review
from cutline.api.triage import triage
from cutline.core.messages.errors import (
    CutlineWarning,
    InfeasibleError,
    InputError,
    InsufficientEvidenceError,
)
from cutline.core.money.costs import Costs
from cutline.metrics.estimate import Estimate
from cutline.results.backtest import Backtest
from cutline.results.comparison import Comparison
from cutline.results.decision import Decision
from cutline.results.evaluation import Evaluation
from cutline.results.points import OperatingPoint
from cutline.results.policy import Policy
from cutline.results.queue import Queue
from cutline.results.review import Review
from cutline.results.triage import Triage
from cutline.version import __version__ as __version__

__all__ = [
    "Backtest",
    "Comparison",
    "Costs",
    "CutlineWarning",
    "Decision",
    "Estimate",
    "Evaluation",
    "InfeasibleError",
    "InputError",
    "InsufficientEvidenceError",
    "OperatingPoint",
    "Policy",
    "Queue",
    "Review",
    "Triage",
    "backtest",
    "compare",
    "decide",
    "evaluate",
    "queue",
    "review",
    "triage",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
