"""Opening labelled rows, and tallying them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from cutline.api.label_inputs import LabelInputs, check_together
from cutline.api.log_columns import log_columns
from cutline.api.young_rows import with_old_blanks_missing
from cutline.assessment.labels.completion import LabelTerms
from cutline.core.arguments import checks
from cutline.core.messages.findings import Finding
from cutline.core.rows.as_of import AsOf, Youth, duration
from cutline.core.rows.origin import LABEL_ROLES, Origin
from cutline.core.rows.times import Per
from cutline.core.tallies import cuts
from cutline.core.tallies.tallied import TalliedSource
from cutline.evidence.inspection import Inspection, Question
from cutline.metrics.scored import ScoredData
from cutline.sources.actions import GivenCosts
from cutline.sources.inputs import Inputs, LoadedRows, Usual, load

_COLUMNS, _OPTIONS = (*LABEL_ROLES, "override"), ("as_of", "label_delay")


@dataclass(frozen=True)
class LabelledRows:
    """Opened rows, with the time at which their labels are read."""

    loaded: LoadedRows
    terms: LabelTerms

    @property
    def origin(self) -> Origin:
        """Where the rows came from, and how they are read."""
        return self.loaded.origin

    def also(
        self, columns: Mapping[str, Any] = {}, options: Mapping[str, Any] = {}
    ) -> "LabelledRows":
        """Return the rows with more columns or options recorded in their origin."""
        return replace(self, loaded=replace(self.loaded, origin=self.origin.also(columns, options)))

    def inspection(self, question: Question, *, coarse: bool = False) -> Inspection:
        """Validate and tally the rows, for the gate."""
        return Inspection(self.loaded, tally(self.loaded, coarse=coarse), self.terms, question)


def load_labelled(
    roles: Mapping[str, Any],
    costs: GivenCosts | None,
    inputs: LabelInputs,
    *,
    labels_complete: bool,
    timezone: str | None = None,
    usual: Usual | None = None,
    per: Per | None = None,
    usual_delay: str | None = None,
) -> LabelledRows:
    """Open labelled rows, with the columns and options that say how their labels come.

    A log is found by the names of its columns. `usual` finds any other columns, and `usual_delay`
    is the label delay of rows that have times, if the arguments give none.
    """
    rest: dict[str, Any] = dict(inputs)
    roles = {**roles, **{name: rest.pop(name, None) for name in _COLUMNS}}
    options = {name: value for name in _OPTIONS if (value := rest.pop(name, None)) is not None}
    checks.choice("labels_complete", labels_complete, (True, False))
    if labels_complete:
        options["labels_complete"] = True
    terms = LabelTerms(
        AsOf.of(options["as_of"]) if "as_of" in options else None,
        duration("label_delay", options["label_delay"]) if "label_delay" in options else None,
    )

    def usual_columns(is_column: Callable[[str], bool]) -> dict[str, str]:
        log = {} if labels_complete else log_columns(roles, is_column)
        others = usual(is_column) if usual else {}
        # A log says more than any other column on which rows have an outcome.
        return {r: name for r, name in others.items() if not (log and r == "blocked")} | log

    least_age = duration("label_delay", usual_delay) if usual_delay else terms.least_age
    youth = None if least_age is None else Youth(least_age, terms.as_of)
    loaded = load(
        roles, costs, cast(Inputs, rest), timezone, usual=usual_columns, per=per, youth=youth
    )
    loaded = with_old_blanks_missing(loaded, replace(terms, least_age=least_age))
    if usual_delay and "time" in loaded.origin.columns:
        options["label_delay"] = usual_delay
        terms = replace(terms, least_age=least_age)
        loaded = replace(loaded, found=loaded.found | {"label_delay"})
    rows = LabelledRows(loaded, terms).also(options=options)
    check_together({*rows.origin.columns, *rows.origin.options}, loaded.found)
    return rows


def tally(loaded: LoadedRows, *, coarse: bool = False) -> ScoredData:
    """Validate and tally the rows."""
    tallied = TalliedSource(loaded.source, rounds_to=cuts.COARSE_CUTS if coarse else math.inf)
    data = ScoredData(tallied, loaded.origin, loaded.origin.direction, loaded.notes)
    return data.noted(Finding("coarse", cuts=len(data.tally.cuts))) if data.is_coarse else data
