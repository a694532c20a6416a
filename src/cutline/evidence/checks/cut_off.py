"""The sign that rows under some score were never checked, and so count as harmless."""

from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import rough
from cutline.core.messages.wording import capitalised, counted, option
from cutline.core.numeric.arrays import Floats, Integers, running
from cutline.core.rows.sample import Sample, flag
from cutline.core.tallies.tally import Slots, common_weight, weight
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.cliffs import Cliff, edges
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import repetition
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import ROUNDING

# `benchmarks/damage.py` measures the errors that these give.
#: Positives end abruptly if an end makes the lowest of them this much likelier, in logarithms.
_ABRUPT, _VERY_ABRUPT = 4.0, 6.0
#: So many of the lowest positives are looked at, on so many scores at least, and never so few.
_LOWEST, _FEWEST_SCORES, _FEWEST = 60, 4, 10
#: Where scores are coarse, they also do if so many tie at the last score.
_MANY_TIED = 30
#: Where an old rule stopped, the last so many positives come at no less than this share of the mean
#: rate, and at under this rate. Past that, the classes are simply apart.
_LAST, _LEAST_LIFT, _MOSTLY = 8, 0.5, 0.95
#: At that rate, the rows that hold none must lack so many to be doubted, and so many to be refused.
#: After a very abrupt end, half as many are refused.
_DOUBTED, _REFUSED = 30, 100
#: Scores that are probabilities must foresee so many positives among the rows that hold none.
_FEWEST_DUE = 10
#: A score and a rate are near if neither is under this share of the other.
_NEAR = 0.7
_CLIFF = Cliff(40, 0.15, 1e-6)
#: With under this share of the slower labels in, the lower scores' may simply not have come.
_TOO_SOON = 0.6
#: Among fewer scores than this, a fall from one to the next is no cliff.
_FINE = 50


@check("labels cut off", can_vouch=True)
def cut_off(rows: Inspection) -> Outcomes:
    """Refuse positives that stop short at some score, as when lower rows were never checked."""
    data, late = rows.completion.in_hand, rows.completion.late
    if late and late.is_split and late.least_share() < _TOO_SOON:
        return
    if "propensity" in rows.origin.columns:
        data = data.over(data.source.map(_with_outcomes))
    elif rows.origin.hides_labels:  # Nothing says how many rows each outcome stands for.
        return
    if not data.has_both_classes:
        return
    cure = f"check a random share of them, and mark the rest with {option('blocked')}"
    end, is_sure = _abrupt_end(data) or (None, False)
    if sign := end if is_sure else _thin_bottom(data):
        yield Refusal(
            f"The labels look cut off: {sign} Rows that were never checked are not known to be "
            f"harmless.\n{capitalised(cure)}. If every row's label is known, add "
            f"{rows.how_to_vouch}."
        )
    elif end:
        yield Caveat(
            f"The labels may be cut off: {end} They are taken to be harmless. If they were never "
            f"checked, {cure}."
        )


def _with_outcomes(rows: Sample) -> Sample:
    """Return the rows of a log that have an outcome, each with the weight of those like it."""
    rows = rows[np.flatnonzero(~rows.unobserved)]
    return replace(rows, weights=rows.unit_weights / np.asarray(rows.propensities), costs=None)


def _abrupt_end(data: ScoredData) -> tuple[str, bool] | None:
    """Find positives that end all at once, and say whether chance is ruled out.

    A good model's positives thin out before they end.
    """
    tally = data.tally.outline
    slots, effect = tally.slots, repetition(data)
    held = np.flatnonzero(slots.positive["rows"])[::-1]  # From the lowest score up.
    counts, barren = slots.positive["rows"][held], float(slots.weight[held[0] + 1 :].sum())
    below = np.cumsum(counts) - counts
    last = slots[held[below < _LAST * effect][-1] : held[0] + 1]
    rate = weight(last.positive).sum() / last.weight.sum()
    missing = float(rate * slots.rows[held[0] + 1 :].sum() / effect)
    is_like_an_old_rule = _LEAST_LIFT * data.positives / data.rows <= rate < _MOSTLY
    if barren < data.rows / 10 or missing < _DOUBTED or not is_like_an_old_rule:
        return None
    size = max(np.count_nonzero(below < min(_LOWEST * effect, 0.9 * counts.sum())), _FEWEST_SCORES)
    lowest, positives = held[:size][::-1], counts[:size].sum()
    if positives < _FEWEST:
        return None
    gain = np.inf if counts[0] >= _MANY_TIED * effect else _gain_of_an_end(slots, lowest) / effect
    if not gain >= _ABRUPT:
        return None
    end = tally.cuts[held[0] // 2]
    if data.tallied.next_below(np.array([end]))[0] <= data.sweep.lowest:
        return None  # One lowest grade may well hold none.
    if data.are_probabilities:
        ends = end, tally.cuts[(lowest[0] - 1) // 2 if lowest[0] else 0]
        under, among, found = data.source.by_blocks(partial(_score_sums, ends=ends))
        if under * found < _FEWEST_DUE * effect * among:
            return None
    following = float(slots.weight[lowest[0] : held[0] + 1].sum())
    sign = (
        f"the safest {rough(barren)} rows hold no positive, right under {rough(following)} that "
        f"hold {positives:,.0f}."
    )
    return sign, missing >= (_REFUSED / 2 if gain >= _VERY_ABRUPT else _REFUSED)


def _score_sums(rows: Sample, ends: tuple[float, float]) -> Floats:
    """Sum the scores under the lowest positives, and the scores and the labels among them."""
    under = ~flag(rows.scores, ends[0])
    among = rows.observations * (~under & (rows.scores <= np.float64(ends[1])))
    return np.array(
        [rows.observations * under @ rows.scores, among @ rows.scores, among @ rows.labels]
    )


def _gain_of_an_end(slots: Slots, lowest: Integers) -> float:
    """Return the log-likelihood ratio of the positives in some slots, with an end and without.

    Either way they are fitted by a normal tail on the negatives' normal scores. That scale is noisy
    where few negatives lie among them, as with a very good model, so the ratio is then shrunk.
    """
    from scipy.special import log_ndtr, ndtri

    negatives, counts = weight(slots.negative), slots.positive["rows"][lowest]
    # Each positive lies between the negative before it and the one after.
    step, reached = negatives.sum() / slots.negative["rows"].sum(), running(negatives)
    ranks = np.array([reached[lowest], reached[lowest + 1] + step]) / (reached[-1] + step)
    means, spreads = np.linspace(-3, 8, 56)[:, None, None], np.geomspace(0.6, 2, 7)[:, None]
    above, below = (log_ndtr((end - means) / spreads) for end in -ndtri(ranks))
    with np.errstate(divide="ignore", invalid="ignore"):
        whole = (np.log1p(-np.exp(below - above)) + above - above[..., :1]) @ counts
        kept = np.log1p(-np.exp(below[..., -1] - above[..., 0]))
        ended = np.where(np.isfinite(whole), whole - counts.sum() * kept, -np.inf)
        gain = np.max(ended) - np.max(whole)
    among = slots[lowest[0] : lowest[-1] + 1]
    return float(gain * np.sqrt(among.negative["rows"].sum() / among.rows.sum()))


def _thin_bottom(data: ScoredData) -> str | None:
    """Find probabilities that hold down to some score, and at once cease to, but for a few strays.

    Scores of another kind may have a true cliff, which nothing tells apart from this.
    """
    tally = data.tally.outline
    slots = tally.slots
    if not data.are_probabilities or common_weight(slots.positive, slots.negative) is None:
        return None
    if len(tally.cuts) < _FINE:
        return None
    reached, held = running(slots.rows[::-1]), running(slots.positive["rows"][::-1])
    found = edges(reached, held, _CLIFF, repetition(data))
    # The cut at or under the start of each slot, from the lowest slot up.
    scores = np.concatenate([[0.0, 0.0], np.repeat(tally.cuts[::-1], 2), [1.0]])
    at = found.steepest((found.run_rates > _NEAR * scores) & (scores > _NEAR * found.run_rates))
    if at is None:
        return None
    under = max(found.rows_before[at] - found.run_rows[at], 0) / found.rows_before[-1]
    if data.split(_NEAR * scores[at]).weight[1] > data.rows * (under + ROUNDING):
        return None  # The scores themselves foresee a fall.
    return (
        f"the scores hold as probabilities down to {scores[at]:.3g}, and the "
        f"{rough(found.rows_before[at])} rows under that hold only "
        f"{counted(found.positives_before[at], 'positive')}."
    )
