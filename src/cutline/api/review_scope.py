"""Which of a review's rows are reported, and which a policy's own model scored."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cutline.assessment.monitoring.scope import (
    OWN_MODEL,
    POLICY,
    Scope,
    has_earlier_score,
    logged_ids,
)
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import counted, listing, option, quote
from cutline.core.rows.as_of import AsOf
from cutline.core.rows.origin import EARLIER_SCORE
from cutline.metrics.scored import ScoredData
from cutline.policy.history import models_of
from cutline.policy.record import PolicyRecord

#: Past so many other policies in one log, the rest count as one model's.
_MOST_MODELS = 24
_EXAMPLES = 3
_NO_SAY = "They count in the cost as they were decided, and have no say in the verdict."


def scope_of(
    record: PolicyRecord, known: ScoredData, since: Any, has_column: Callable[[str], bool]
) -> tuple[Scope, list[str]]:
    """Return the scope of a review of some rows, with notes on whose scores they hold."""
    others, notes = _other_policies(record, known, has_column)
    models = {name: min(OWN_MODEL + 1 + at, _MOST_MODELS) for at, name in enumerate(others)}
    scope = Scope(None if since is None else _start(since, known), models)
    column = known.origin.columns.get(EARLIER_SCORE)
    if column and (rows := known.source.total(lambda some: int(has_earlier_score(some).sum()))):
        scope = replace(scope, earlier=scope.model_count)
        notes.append(
            f"{counted(rows, 'row has', 'rows have')} only the earlier model's score, "
            f"{quote(column)}. {_NO_SAY}"
        )
    if scope.reported(known) is None:
        last = known.source.fold(lambda rows: rows.when.ends[1], max)
        raise InputError(
            f"{option('since')} is after all the rows: the last is from {AsOf(last).day()}. "
            "Give the first day to report on."
        )
    return scope, notes


def _start(since: Any, known: ScoredData) -> AsOf:
    if "time" not in known.origin.columns:
        raise InputError(
            f"{option('since')} needs to know when each row happened. Give {option('time')}."
        )
    return AsOf.of(since, "since", day_ends=False)


def _other_policies(
    record: PolicyRecord, known: ScoredData, has_column: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """Return the logged ids whose rows may hold another model's scores, and a note on them."""
    if POLICY not in known.origin.columns:
        return [], []
    logged, (own, earlier) = logged_ids(known.source) - {""}, models_of(record)
    read = known.origin.columns.get("score")
    # A table that still has an earlier model's column holds this model's scores beside it.
    rescored = {
        n
        for n, column in earlier.items()
        if column not in (None, read) and has_column(column or "")
    }
    others = sorted(logged - own.keys() - rescored)
    if not others:
        return [], []
    named = listing([*map(quote, others[:_EXAMPLES]), *["others"][: len(others) - _EXAMPLES]])
    if not logged & {*own, *earlier}:
        return [], [
            Caveat(
                f"These rows were decided by {named}, and not by this policy or any in its "
                "history. Their scores are taken to be this policy's model's."
            )
        ]
    whose = "another model" if earlier.keys() >= set(others) else "a model that may be another"
    return others, [
        f"The rows of {counted(len(others), 'policy', 'policies')} ({named}) were scored by "
        f"{whose}. {_NO_SAY}"
    ]
