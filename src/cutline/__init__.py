"""Turn a model's scores and a business's costs into a decision on where to cut."""

from cutline.api.evaluate import evaluate
from cutline.core.costs import Costs
from cutline.core.errors import InputError
from cutline.decisions.evaluation import Evaluation
from cutline.metrics.points import Estimate, OperatingPoint

__version__ = "0.1.0"

__all__ = ["Costs", "Estimate", "Evaluation", "InputError", "OperatingPoint", "evaluate"]
