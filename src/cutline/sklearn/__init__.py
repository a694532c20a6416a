"""Scorers and a classifier for scikit-learn, from the `sklearn` extra."""

from importlib.util import find_spec

from cutline.core.errors import missing_extra

if find_spec("sklearn") is None:
    raise ImportError(missing_extra("sklearn"))

from cutline.sklearn.classifier import DecisionClassifier
from cutline.sklearn.scoring import scorer

__all__ = ["DecisionClassifier", "scorer"]
