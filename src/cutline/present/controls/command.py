"""The part of a command line that reads the same rows again."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.money.costs import AMOUNT, Cell
from cutline.core.money.expressions import CostExpression, Term
from cutline.core.rows.as_of import DAY, duration
from cutline.core.rows.origin import OTHER_SCORE, Origin
from cutline.policy.record import REVIEW_AFTER, PolicyRecord
from cutline.present.document import Command, Live

#: The flag of each role whose flag is not its name.
_FLAGS = {"segment": "--by"}


def command(verb: str, origin: Origin, flags: Sequence[str]) -> Command:
    """Return the start of a command.

    >>> origin = Origin({"label": "is fraud", "score": None}, None, {"drop_missing": True})
    >>> command("decide", origin, []).words[2:]
    ['FILE', '--label', 'is fraud', '--score', 'SCORE_COLUMN', '--drop-missing']
    """
    file = origin.file or "FILE"
    words = ["cutline", verb, f"./{file}" if file.startswith("-") and file != "-" else file]
    for role, column in origin.columns.items():
        if role.startswith(OTHER_SCORE):
            words += ["--score", f"{role.removeprefix(OTHER_SCORE)}={column or 'SCORE_COLUMN'}"]
        elif not role.startswith(AMOUNT):
            words += [_FLAGS.get(role, flag(role)), column or f"{role.upper()}_COLUMN"]
    options = dict(origin.options)
    outcomes = options.pop("outcomes", ())
    for path in outcomes:
        words += ["--outcomes", path or "OUTCOMES_FILE"]
    words += words_of({n: f"{n.upper()}_FILE" if v is None else v for n, v in options.items()})
    placeholders = None in (origin.file, *outcomes, *origin.columns.values()) or any(
        value is None for value in options.values()
    )
    return Command([*words, *flags], placeholders)


def saving_like(policy: PolicyRecord, live: Live) -> Live:
    """Return a page's controls, with a command that keeps a saved policy's note and chosen date."""
    is_chosen = policy.review_by != policy.created + REVIEW_AFTER
    flags = words_of({"note": policy.note, "review_by": policy.review_by if is_chosen else None})
    return replace(live, command=replace(live.command, words=[*live.command.words, *flags]))


def words_of(arguments: Mapping[str, Any]) -> list[str]:
    """Return the flags of the arguments that are set."""
    given = ((flag(name), value) for name, value in arguments.items() if value is not None)
    return [word for name, value in given for word in _option(name, value)]


def flag(name: str) -> str:
    """Return the flag of an argument."""
    return "--" + name.replace("_", "-")


def named_costs(origin: Origin) -> dict[Cell, CostExpression]:
    """Return the costs, with capitals for the column of any that came as values."""

    def named(cell: Cell, cost: CostExpression) -> CostExpression:
        terms = (Term(term.column or f"{cell.upper()}_COLUMN", term.times) for term in cost.terms)
        return replace(cost, terms=tuple(terms))

    cells = origin.costs.cells if origin.costs else {}
    return {cell: named(cell, cost) for cell, cost in sorted(cells.items())}


def _option(flag: str, value: Any) -> list[str]:
    if flag not in ("--positive", "--negative") and isinstance(value, bool | np.bool_):
        return [flag] if value else []
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return [flag, f"{duration(flag, value) / DAY:.15g}d"]
    if isinstance(value, Mapping):
        value = [f"{action}={share}" for action, share in value.items()]
    values = (
        sorted(value, key=str) if isinstance(value, list | tuple | set | frozenset) else [value]
    )
    return [word for each in values for word in (flag, _text(each))]


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
