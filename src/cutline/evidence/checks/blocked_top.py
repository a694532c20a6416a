"""The sign that the riskiest rows were blocked, and so count as harmless."""

import numpy as np

from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import capitalised, counted, option
from cutline.core.numeric.arrays import Floats, ratio, running
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.checks.scores import are_reversed
from cutline.evidence.cliffs import Cliff, edges
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import repetition

# `benchmarks/damage.py` measures the errors that these give.
#: A short run finds a cliff in a small file, and a long one where it is less steep.
_CLIFFS = (Cliff(40, 0.25, 5e-5), Cliff(20, 0.25, 5e-5))
#: The rows above a cliff must be positive at under this share of the rate right below it, and under
#: this rate outright. No top part of them may be so many times riskier, as it is where risk dips.
_FAR_TOO_FEW, _MOST_RATE, _PEAK = 0.5, 0.15, 3
#: A top that holds a few positives must lack so many more.
_FEWEST_MISSING = 25
#: A top that holds none is doubted if as many rows after it hold so many, as they would by chance
#: once in a thousand times, and refused if they hold so many.
_DOUBTED, _REFUSED = 10, 14


@check("top scores blocked", can_vouch=True)
def blocked_top(rows: Inspection) -> Outcomes:
    """Refuse labels in which the riskiest rows hold next to no positive, and the next hold many."""
    data = rows.completion.in_hand
    if rows.origin.hides_labels or not data.has_both_classes or are_reversed(data):
        return
    slots, unit = data.tally.outline.slots, repetition(data)
    reached, positives = running(slots.rows), running(slots.positive["rows"])
    barren = float(reached[np.flatnonzero(slots.positive["rows"])[0]])
    following = float(np.interp(2 * barren, reached, positives)) if barren <= reached[-1] / 2 else 0
    none = (
        f"The top {counted(barren, 'row')} hold no positive, and as many after them hold "
        f"{following:,.0f}."
    )
    cure = f"name the column that marks them with {option('blocked')}"
    if sign := none if following >= _REFUSED * unit else _thin_top(reached, positives, unit):
        yield Refusal(
            f"{sign} They look blocked, and a blocked row has no outcome.\n{capitalised(cure)}. If "
            f"they truly were harmless, add {rows.how_to_vouch}."
        )
    elif following >= _DOUBTED * unit:
        yield Caveat(f"{none} They are taken to be harmless. If they were blocked, {cure}.")


def _thin_top(reached: Floats, held: Floats, unit: float) -> str | None:
    """Find a top that holds a few positives, as when a small share of it was let through."""
    rates = ratio(held, reached)
    peaks = np.maximum.accumulate(np.where(held >= _DOUBTED * unit, rates, 0))
    # The least rate under an edge at which the top would be thin.
    least = np.maximum(rates / _FAR_TOO_FEW, peaks / _PEAK)
    for cliff in _CLIFFS:
        found = edges(reached, held, cliff, unit)
        below = found.run_rates
        is_thin = (rates < _MOST_RATE) & (below > least)
        is_thin &= reached * below - held >= _FEWEST_MISSING * unit
        if (at := found.steepest(is_thin)) is not None:
            return (
                f"The top {counted(reached[at], 'row')} are {percent(rates[at])} "
                f"positive, and those right after them {percent(below[at])}."
            )
    return None
