"""Letting the rows that a label delay sets aside have no label."""

from cutline.assessment.labels.completion import LabelTerms, as_known
from cutline.core.tallies.cuts import COARSE_CUTS
from cutline.core.tallies.tallied import TalliedSource
from cutline.metrics.scored import ScoredData
from cutline.sources.inputs import LoadedRows


def with_old_blanks_missing(loaded: LoadedRows, terms: LabelTerms) -> LoadedRows:
    """Return rows of which only the young ones may lack a label.

    With no `as_of`, a row's age is unknown until all the rows are read. So the first reading lets
    every label be blank, and if any is, the rows are read again.
    """
    if terms.least_age is None or terms.as_of is not None or loaded.read_as_of is None:
        return loaded
    if not loaded.source.is_held:
        loaded.source.total(len)  # The report is complete after one pass.
    if not loaded.report().young_blanks:
        return loaded
    tallied = TalliedSource(loaded.source, rounds_to=COARSE_CUTS)
    _, as_of = as_known(ScoredData(tallied, loaded.origin, loaded.origin.direction, []), terms)
    return loaded.read_as_of(as_of)
