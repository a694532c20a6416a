"""Reading what each action costs for each class, from a dictionary or from a small table."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from cutline.core.costs import TWO_CLASSES, cost_name
from cutline.core.errors import InputError, listing, option, quote
from cutline.core.labels import same_label
from cutline.sources.columns import is_from
from cutline.sources.costs import GivenCosts
from cutline.sources.fields import Field, ReadOptions
from cutline.sources.validation import OTHER_SCORE

MOST_ACTIONS = MOST_CLASSES = 20
_MOST_TABLE_ROWS = 10_000
_AMOUNT = r"[-−(]?[^\w*+/-]*\d[^a-zA-Z_*+/-]*|[A-Z]{3} [\d.,]+|[\d.,]+ [A-Z]{3}"
_LAYOUT = "Give each action a row, under a header such as: action,positive,negative"


def read_actions(actions: Any, options: Mapping[str, Any]) -> GivenCosts:
    """Return the cost of every action for every class, with the same classes in each."""
    if isinstance(actions, str | os.PathLike):
        with _without_flags(os.fspath(actions)):
            pairs = _from_table(os.fspath(actions), options)
    elif _is_frame(actions):
        pairs = _from_frame(actions)
    elif isinstance(actions, Mapping) and all(isinstance(r, Mapping) for r in actions.values()):
        pairs = [(str(action).strip(), row) for action, row in actions.items()]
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
        scores = dict(zip(classes, np.asarray(scores).T, strict=True))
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


@contextmanager
def _without_flags(path: str) -> Iterator[None]:
    """Keep the reader from advising an option that applies to the rows alone."""
    try:
        yield
    except InputError as error:
        if not any(option(name) in str(error) for name in ("encoding", "sheet")):
            raise
        raise InputError(
            f"{path} must be UTF-8 text, or a workbook with one sheet of actions. Save it so: "
            f"{option('encoding')} and {option('sheet')} apply only to the rows."
        ) from None


def _from_frame(frame: Any) -> list[tuple[str, Mapping[str, Any]]]:
    if (action := _find("action", frame.columns)) is None:
        raise InputError(f"{option('actions')} has no column {quote('action')}. {_LAYOUT}")
    _check_names("column", list(map(str, frame.columns)), MOST_CLASSES + 1)
    _check_length(option("actions"), len(frame))
    if is_from("pandas", frame, "DataFrame"):
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    else:
        records = frame.to_dicts()
    names = ["" if (name := row.pop(action)) is None else str(name).strip() for row in records]
    _check_rows(option("actions"), names)
    return list(zip(names, records, strict=True))


def _check_length(table: str, rows: int) -> None:
    if rows > _MOST_TABLE_ROWS:
        raise InputError(f"{table} is too long for a table of at most {MOST_ACTIONS} actions.")


def _check_rows(table: str, names: list[str], notes: Iterable[str] = ()) -> None:
    """Refuse rows that are no actions. The reader's `notes` name any totals that it left out."""
    from cutline.sources.files.totals import names_totals

    if any("totals row" in note for note in notes) or any(names_totals([n]) for n in names):
        raise InputError(f"{table} has a row of totals, which is no action. Remove it.")
    if all(_find(name, TWO_CLASSES) for name in names):
        raise InputError(f"The rows of {table} are classes. {_LAYOUT}")


def _from_table(path: str, options: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    from cutline.sources.files.table import TableFiles

    reading = ReadOptions(decimal=options.get("decimal"))
    files = TableFiles(path, ["action"], reading)
    classes = [name for name in files.header if name.strip() and not same_label(name, "action")]
    if len(classes) > MOST_CLASSES:
        _check_names("class", classes, MOST_CLASSES)
    if not files.has_column("action"):
        raise InputError(f"{path} has no column {quote('action')}. {_LAYOUT}")
    table = files.open({str(i): Field(name, "text") for i, name in enumerate(["action", *classes])})
    _check_length(path, table.size)
    rows = [
        (action or "", {name.strip(): cell for name, cell in zip(classes, cells, strict=True)})
        for action, *cells in table.read().rows()
    ]
    _check_rows(path, [action for action, _ in rows], table.notes)
    cells = {cost_name(a, name): cell for a, row in rows for name, cell in row.items() if cell}
    numbers = _numbers(cells, path, reading)
    return [(action, {n: numbers.get(c, c) for n, c in row.items()}) for action, row in rows]


def _numbers(cells: Mapping[str, str], path: str, reading: ReadOptions) -> dict[str, float]:
    """Read the costs that are amounts, such as "$1,200" or "2,5", as a column of them would be."""
    import polars as pl

    from cutline.sources.files.columns import Converter

    for name, cell in cells.items():
        if "%" in cell:
            raise InputError(f"The {name} is {quote(cell)}. Say of what, as in amount*0.1.")
        # A few cells are too little to show which sign is the decimal mark.
        if not reading.decimal and re.fullmatch(r"[^\w*.,]*[1-9]\d{0,2}[.,]\d{3}[^\w*]*", cell):
            raise InputError(
                f"The {name} is {quote(cell)}, which can be read two ways. Write thousands with no "
                f"mark, or give {option('decimal')}."
            )
    names = [name for name, cell in cells.items() if re.fullmatch(_AMOUNT, cell)]
    amounts = pl.Series([cells[name] for name in names], dtype=pl.String)
    converter = Converter(Field(path, "number"), path, reading)
    read = converter.convert_alone(amounts, lambda row, cell: f"the {names[row]} ({quote(cell)})")
    return {cell: value for cell, value in zip(amounts, read, strict=True) if value is not None}
