"""Turning costs and tables of actions, as users give them, into a cost matrix."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote, uncapitalised
from cutline.core.money.costs import (
    GIVEN_VALUES,
    MOST_RANGES,
    OUTCOMES,
    TWO_CLASSES,
    CostMatrix,
    Costs,
    amount_role,
    cost_name,
)
from cutline.core.money.expressions import LARGEST, CostExpression, Term, parse
from cutline.core.rows.labels import same_label
from cutline.core.rows.origin import OTHER_SCORE
from cutline.sources.action_tables import MOST_ACTIONS, MOST_CLASSES, from_file, from_frame
from cutline.sources.columns import as_array, is_from

#: For each action and class, a number, an expression or its text, or one value a row.
GivenCosts = Mapping[str, Mapping[str, Any]]


def by_action(costs: Costs | None) -> GivenCosts | None:
    """Return the four costs by action and class."""
    if costs is None:
        return None
    if not isinstance(costs, Costs):
        raise InputError("costs must be a cutline.Costs, such as Costs(fn=100, fp=5).")
    return CostMatrix.binary({cell: getattr(costs, cell) for cell in OUTCOMES}).actions


def read_costs(
    given: GivenCosts, is_column: Callable[[str], bool]
) -> tuple[CostMatrix, dict[str, Any]]:
    """Return the matrix, and for each of its roles a column's name or the values given."""
    actions: dict[str, dict[str, CostExpression]] = {action: {} for action in given}
    roles = {}
    if any(isinstance(cost, str) for row in given.values() for cost in row.values()):
        is_column("")  # Open any file now, so that its errors are not blamed on a cost.
    for action, row in given.items():
        for label, cost in row.items():
            try:
                actions[action][label] = expression = _expression(cost, is_column)
            except InputError as error:
                raise InputError(
                    f"In the {cost_name(action, label)}: {uncapitalised(str(error))}"
                ) from None
            if abs(expression.constant) > LARGEST:
                raise InputError(
                    f"The {cost_name(action, label)} is past the limit of {LARGEST:g}. "
                    "Use a larger unit."
                )
            for term in expression.terms:
                role = amount_role(action, label, term.column)
                roles[role] = cost if term.column is None else term.column
    if (ranges := len(CostMatrix(actions).ranges)) > MOST_RANGES:
        raise InputError(
            f"The costs hold {ranges} ranges, and the limit is {MOST_RANGES}, since each doubles "
            "the work. Give the narrowest as plain numbers."
        )
    return CostMatrix(actions), roles


def _expression(cost: Any, is_column: Callable[[str], bool]) -> CostExpression:
    if isinstance(cost, CostExpression):
        return cost
    if isinstance(cost, Real | Decimal):
        return CostExpression(float(cost))
    if not isinstance(cost, str):
        return GIVEN_VALUES
    # Such text can only be a column's name. "loss-2024" that is missing must not pass for a sum.
    if re.fullmatch(r"[^\W\d]\w*(-\w+)*", cost):
        return CostExpression(terms=(Term(cost),))
    return parse(cost, is_column)


def read_actions(actions: Any, options: Mapping[str, Any], scores: Any) -> GivenCosts:
    """Return the cost of every action for every class, with the same classes in each.

    In a table, a column of text is taken for notes, unless `scores` has a class of its name.
    """
    scored: Any = None if isinstance(scores, list) or getattr(scores, "ndim", 1) > 1 else ()
    if isinstance(scores, Mapping) or _is_frame(scores):
        scored = list(getattr(scores, "columns", scores))
    if isinstance(actions, str | os.PathLike):
        pairs = from_file(os.fspath(actions), options.get("decimal"), scored)
    elif _is_frame(actions):
        pairs = from_frame(actions, scored)
    elif isinstance(actions, Mapping) and all(isinstance(r, Mapping) for r in actions.values()):
        pairs = [(str(action).strip(), dict(row)) for action, row in actions.items()]
    else:
        raise InputError(
            f"{option('actions')} must be a table, its path, or costs by action and class, as in "
            '{"approve": {"positive": 100, "negative": 0}, "decline": {...}}.'
        )
    _check_names("action", [action for action, _ in pairs], MOST_ACTIONS)
    classes: list[str] = []
    for action, row in pairs:
        _check_names(f"class of {quote(action)}", list(map(str, row)), math.inf, least=0)
        classes += [str(name) for name in row if _find(name, classes) is None]
    if len(classes) <= 2 and all(_find(name, TWO_CLASSES) for name in classes):
        classes = list(TWO_CLASSES)
    _check_names("class", classes, MOST_CLASSES)
    return {action: {name: _cell(action, row, name) for name in classes} for action, row in pairs}


def negative_first(costs: GivenCosts, negative: Any) -> GivenCosts:
    """Put the class that needs no action first. Without one named, it is the one listed first."""
    classes = list(next(iter(costs.values())))
    named = negative[0] if isinstance(negative, list | tuple) and len(negative) == 1 else negative
    if (first := classes[0] if named is None else _find(named, classes)) is None:
        raise InputError(
            f"{option('negative')} is {quote(named)}. It must be one of the classes: "
            f"{listing(map(quote, classes), 'or')}."
        )
    return {action: {first: row[first], **row} for action, row in costs.items()}


def score_roles(scores: Any, classes: Iterable[str]) -> dict[str, Any]:
    """Return the role of each class's score. A matrix has the classes in their listed order."""
    classes = list(classes)
    if _is_frame(scores):
        scores = {name: scores[name] for name in scores.columns}
    if not isinstance(scores, Mapping):
        if isinstance(scores, str) or np.shape(scores)[1:] != (len(classes),):
            raise InputError(
                f"The costs have the classes {listing(map(quote, classes))}, so give a score for "
                f"each, as in {option('score', f'{classes[0]}=COLUMN')}, or a matrix with a column "
                'for each. For one score, the costs must have just "positive" and "negative".'
            )
        scores = dict(zip(classes, as_array(scores, "The scores").T, strict=True))
    _check_names("score", list(map(str, scores)), math.inf, least=0)
    for name in scores:
        if _find(name, classes) is None:
            raise InputError(
                f"The class {quote(name)} has a score but no costs. Add it to each action."
            )
    found = {name: _find(name, scores) for name in classes}
    if lacking := [quote(name) for name, key in found.items() if key is None]:
        raise InputError(
            f"There are costs but no score for {listing(lacking)}. Give one for each class."
        )
    return {OTHER_SCORE + name: scores[key] for name, key in found.items()}


def _is_frame(value: Any) -> bool:
    return is_from("pandas", value, "DataFrame") or is_from("polars", value, "DataFrame")


def _find(name: object, among: Iterable[Any]) -> Any:
    return next((each for each in among if same_label(name, each)), None)


def _check_names(noun: str, names: list[str], most: float, least: int = 2) -> None:
    if not least <= len(names) <= most:
        raise InputError(
            f"The number of {noun}{'es' if noun == 'class' else 's'} is {len(names):,}. "
            f"Give from {least} to {most}."
        )
    one = "an action" if noun == "action" else f"a {noun}"
    if "" in names:
        raise InputError(f"There is {one} with no name. Name it.")
    for position, name in enumerate(names[:100]):
        if _find(name, names[:position]) is not None:
            raise InputError(f"{quote(name)} is given twice as {one}. Give each once.")


def _cell(action: str, row: Mapping[Any, Any], label: str) -> Any:
    key = _find(label, row)
    cost = None if key is None else row[key]
    if cost is None:
        raise InputError(
            f"The {cost_name(action, label)} is missing. If it is nothing, give 0. "
            f"If {quote(label)} is no class, remove it."
        )
    if isinstance(cost, bool) or (isinstance(cost, Real) and not math.isfinite(cost)):
        raise InputError(f"The {cost_name(action, label)} is {cost}. Give a finite number.")
    return cost
