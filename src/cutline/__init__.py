"""Turn a model's scores and a business's costs into a decision on where to cut."""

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
    "Queue",
    "compare",
    "decide",
    "evaluate",
    "queue",
]
