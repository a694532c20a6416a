"""Errors that give the right spelling of an argument that a public function does not take."""

import difflib
import inspect
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from functools import wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from cutline.core.messages.wording import listing

F = TypeVar("F", bound=Callable[..., Any])

#: For each argument, the names that the flags, other libraries or cutline's other functions use.
_SYNONYMS = {
    "labels": ("y", "y_true", "label", "target"),
    "scores": ("y_score", "y_pred", "y_prob", "y_proba", "probas_pred", "score"),
    "data": ("df", "frame", "dataframe", "table", "file", "path"),
    "weights": ("sample_weight", "sample_weights", "weight"),
    "counts": ("count",),
    "positive": ("pos_label", "positive_label", "positive_class"),
    "negative": ("neg_label", "negative_label"),
    "seed": ("random_state", "random_seed", "rng"),
    "costs": ("cost", "cost_matrix"),
    "threshold": ("thresholds", "cutoff"),
    "thresholds": ("threshold", "cutoff"),
    "top_k": ("k",),
    "k": ("top_k",),
    "min_precision": ("precision",),
    "min_recall": ("recall",),
    "by": ("group_by", "groupby"),
    "cluster": ("groups",),
    "time": ("date", "timestamp"),
    "timezone": ("tz",),
    "drop_missing": ("dropna",),
}
#: The outcome that each spelling of one cost stands for.
_COST_NAMES = {
    spelling.format(cell): cell
    for cell in ("fn", "fp", "tp", "tn")
    for spelling in ("{}", "{}_cost", "cost_{}")
}
#: How alike two names must be, by `difflib`'s ratio, for one to be taken as a slip for the other.
_LEAST_LIKENESS = 0.8
#: The parameters of each decorated function, by its package and then by its name.
_PARAMETERS: dict[str, dict[str, Collection[str]]] = defaultdict(dict)


def suggests_spellings(function: F) -> F:
    """Make a function's `TypeError` for an unknown keyword say what to write instead.

    It suits any function, method or `__init__` that names all its parameters.
    """
    name = function.__qualname__.removesuffix(".__init__")
    parameters = [each for each in inspect.signature(function).parameters if each != "self"]
    siblings = _PARAMETERS[function.__module__.rpartition(".")[0]]
    siblings[name] = parameters

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return function(*args, **keywords)
        except TypeError as error:
            # Python refuses a call's arguments before it enters the function.
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            if unknown := [each for each in keywords if each not in parameters]:
                lines = [_refusal(name, each, keywords[each], siblings) for each in unknown]
            else:
                costs = (value for each, value in keywords.items() if each in _COST_NAMES)
                lines = [str(error), *filter(None, map(range_hint, costs))]
            raise TypeError("\n".join(lines)) from None

    return cast(F, call)


def range_hint(cost: object) -> str:
    """Say how a range is written, if a cost is two numbers. For any other cost, return "".

    >>> range_hint((100, 400))
    'For a cost between 100 and 400, write the range as text: "100..400".'
    """
    if not (ends := _range_ends(cost)):
        return ""
    return f'For a cost between {" and ".join(ends)}, write the range as text: "{"..".join(ends)}".'


def _range_ends(cost: object) -> list[str]:
    """Return the two numbers of a list or a tuple as text, the lower first, or else nothing."""
    if not isinstance(cost, list | tuple) or len(cost) != 2:
        return []
    if not all(isinstance(end, Real | Decimal) for end in cost):
        return []
    return [np.format_float_positional(end, trim="-") for end in sorted(map(float, cost))]


def _refusal(
    function: str, keyword: str, value: object, siblings: Mapping[str, Collection[str]]
) -> str:
    cure = _cure(keyword, value, siblings[function])
    if takers := [name for name, parameters in siblings.items() if keyword in parameters]:
        cure = f"It is an argument of {listing(sorted(takers))}. {cure}".strip()
    cure = cure or _nearest(keyword.lower(), siblings[function])
    return f"{function}() got an unexpected keyword argument {keyword!r}. {cure}"


def _nearest(keyword: str, parameters: Collection[str]) -> str:
    """Offer the parameter that a slip of typing stands for, but never a floor for a ceiling."""
    opposite = "max_" if keyword.startswith("min_") else "min_"
    if keyword.startswith(("min_", "max_")):
        parameters = [name for name in parameters if not name.startswith(opposite)]
    nearest = difflib.get_close_matches(keyword, parameters, 1, _LEAST_LIKENESS)
    return f"Did you mean {nearest[0]}=?" if nearest else "help() lists its arguments."


def _cure(keyword: str, value: object, parameters: Collection[str]) -> str:
    """Say what a function with these parameters calls a well-known argument, or return ""."""
    if cell := _COST_NAMES.get(keyword):
        if cell in parameters:
            return f"Write {cell}=. {range_hint(value)}".strip()
        if "costs" in parameters:
            cells = ", ".join(f"{each}=..." for each in dict.fromkeys(("fn", "fp", cell)))
            return f"Write costs=Costs({cells}). {range_hint(value)}".strip()
    if "actions" in parameters and (cell or keyword == "costs"):
        return "Give each action's costs in actions=."
    if keyword == "no_calibrate" and "calibrate" in parameters:
        return "Write calibrate=False."
    if "estimator" in parameters and keyword in ("weights", "groups", *_SYNONYMS["weights"]):
        return "Give sample_weight= and groups= to fit."
    for name in parameters:
        if keyword in _SYNONYMS.get(name, ()):
            return f"Write {name}=."
    return ""
