"""Scorers, a classifier and a comparison of models for scikit-learn, from the `sklearn` extra."""

from importlib.util import find_spec

from cutline.core.messages.wording import missing_extra

if find_spec("sklearn") is None:
    raise ImportError(missing_extra("sklearn"))

from cutline.sklearn.classifier import DecisionClassifier
from cutline.sklearn.comparing import compare_models
from cutline.sklearn.scoring import scorer

__all__ = ["DecisionClassifier", "compare_models", "scorer"]
