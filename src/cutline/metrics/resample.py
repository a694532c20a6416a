"""Drawing new data like the file, from the tally alone."""

from dataclasses import replace

import numpy as np

from cutline.core.numeric.arrays import Floats, ratio, running
from cutline.core.tallies.tally import HIDDEN, Slots, Sums, Tally, channels, squares, weight


def normal_shares(rows: float, bins: int) -> Floats:
    """Return shares of the rows that are evenly spaced in normal scores, so dense in both tails."""
    from scipy.special import ndtr, ndtri

    reach = -ndtri(0.5 / max(rows, 2))
    return np.asarray(ndtr(np.linspace(-reach, reach, bins)))


def binned(tally: Tally, bins: int) -> Slots:
    """Pool a tally into bins of about equal width on the normal scores of the ranks.

    Bins are narrow in both tails, where few rows decide much. A gap may be split, since its rows'
    ranks are known, but a tie never is.
    """
    slots = tally.outline.slots
    reached = running(slots.weight)
    places = _places(slots, reached, normal_shares(slots.rows.sum(), bins) * reached[-1])
    places = np.unique(np.append(places, [0, len(slots)]))
    positions = np.arange(len(slots) + 1)
    # Bins with no weight would only repeat a point.
    kept = np.diff(np.interp(places, positions, reached)) > 0
    return slots.map(lambda sums: np.diff(np.interp(places, positions, running(sums)))[kept])


def _places(slots: Slots, reached: Floats, alerts: Floats) -> Floats:
    """Return how many slots make up so many alerts: to the nearest row in a gap of negatives."""
    slot = np.clip(np.searchsorted(reached, alerts) - 1, 0, len(slots) - 1)
    share = np.nan_to_num(ratio(alerts - reached[slot], reached[slot + 1] - reached[slot]))
    whole = (slot % 2 == 1) | (slots.positive["rows"][slot] > 0)
    parts = np.where(whole, 1, np.maximum(slots.rows[slot], 1))
    return np.asarray(slot + np.round(np.clip(share, 0, 1) * parts) / parts)


def bootstrap(slots: Slots, rng: np.random.Generator, copies: int, *, stratified: bool) -> Slots:
    """Return copies of the slots, as if their rows had been drawn again with replacement.

    This is the Poisson bootstrap (Hanley and MacGibbon 2006), on sums in place of rows. Each known
    positive brings its hidden ones, from among the negatives.
    """
    if HIDDEN not in slots.positive:
        return _poisson_copies(slots, rng, copies, stratified=stratified)
    hidden = slots.positive[HIDDEN]
    as_seen = _with_negatives(slots, weight(slots.negative) + hidden)
    drawn = _poisson_copies(as_seen, rng, copies, stratified=stratified)
    taken = weight(drawn.positive) * np.nan_to_num(ratio(hidden, weight(slots.positive)))
    drawn = _with_negatives(drawn, weight(drawn.negative) - taken)
    return rescaled(drawn, slots, stratified=stratified)


def _poisson_copies(
    slots: Slots, rng: np.random.Generator, copies: int, *, stratified: bool
) -> Slots:
    positive, negative = (
        _drawn(sums, rng.poisson(sums["rows"], (copies, len(slots))).astype(np.float64), rng)
        for sums in (slots.positive, slots.negative)
    )
    return rescaled(Slots(positive, negative, slots.prices), slots, stratified=stratified)


def rescaled(drawn: Slots, original: Slots, *, stratified: bool) -> Slots:
    """Scale copies to the size of the original; each class to its own if `stratified`."""

    def side(sums: Sums, own: Sums) -> Sums:
        have, want = (weight(sums), weight(own)) if stratified else (drawn.weight, original.weight)
        total = have.sum(axis=-1, keepdims=True)
        factor = want.sum() / np.where(total > 0, total, 1)
        return {name: values * factor for name, values in sums.items()}

    positive = side(drawn.positive, original.positive)
    return Slots(positive, side(drawn.negative, original.negative), drawn.prices)


def moments(sums: Sums, name: str) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of a channel's rows in each slot."""
    mean, square = (
        np.nan_to_num(ratio(sums[channel], sums["rows"]), posinf=0, neginf=0)
        for channel in (name, squares(name))
    )
    variance = square - mean**2
    # Equal rows leave a residue of rounding here, which a square root would magnify.
    return mean, np.sqrt(np.where(variance > 1e-9 * square, variance, 0))


def _drawn(sums: Sums, rows: Floats, rng: np.random.Generator) -> Sums:
    """Return the sums of so many rows drawn from each slot, true in mean and in variance."""
    drawn, names = {"rows": rows}, channels(sums)
    noise = np.sqrt(rows) * rng.standard_normal(rows.shape) if names else rows
    for name in names:
        mean, deviation = moments(sums, name)
        total = rows * mean + deviation * noise
        drawn[name] = np.maximum(total, 0) if name == "weight" else total
    return drawn


def possible(bins: Slots) -> Slots:
    """Return bins with no negative weight, which overestimating their positives can leave."""
    if "weight" not in bins.negative:
        return bins
    return _with_negatives(bins, np.maximum(weight(bins.negative), 0))


def _with_negatives(slots: Slots, weights: Floats) -> Slots:
    return replace(slots, negative={**slots.negative, "weight": weights})
