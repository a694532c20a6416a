"""How much riskier each group's rows are than all the rows that have the same chance.

A chance by score and amount is a mean over the groups. These shifts share it out among them, and
leave that mean as it is. They come from `mixed_model`, so alike groups get next to none.
"""

import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES
from cutline.core.messages.errors import InputError
from cutline.core.numeric.arrays import Floats, ratio, sums_by
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.fitting import mixed_model
from cutline.fitting.segments import MOST_SEGMENTS
from cutline.rules.threshold import Known

#: Rows are pooled between these log-odds.
_EDGES = np.arange(-9.0, 4.0)
#: Shifts are kept to so many decimals, and a group whose largest is under this has none.
_DECIMALS, _NEGLIGIBLE = 3, 0.01
#: No shift is larger. It would take any chance to certainty.
_LARGEST = 20.0

#: Gives each row's log-odds, and the chance that its label would be known if it were positive.
Expecting = Callable[[Sample], tuple[Floats, Floats | float]]


@dataclass(frozen=True)
class GroupShifts:
    """What each group adds to log-odds under, between and over `edges`. Any other adds nothing."""

    edges: tuple[float, ...]
    shifts: Mapping[str, tuple[float, ...]]

    def __post_init__(self) -> None:
        if any(low >= high for low, high in pairwise(self.edges)):
            raise InputError("edges must rise")
        if any(len(own) != len(self.edges) + 1 for own in self.shifts.values()):
            raise InputError("shifts must hold one number more than edges for each group")

    @classmethod
    def between(cls, pairs: Mapping[str, tuple[Floats, Floats]]) -> "GroupShifts":
        """Return the shifts that take each group's rows from some log-odds to others."""
        shifts, bins = {}, np.arange(len(_EDGES) + 1)
        for name, (before, after) in pairs.items():
            places = np.searchsorted(_EDGES, before)
            sizes, total = (sums_by(places, each, len(bins)) for each in (None, after - before))
            used = np.flatnonzero(sizes)
            shifts[name] = _stored(np.interp(bins, used, total[used] / sizes[used]))
        return cls(tuple(_EDGES.tolist()), shifts)

    def __call__(self, groups: Groups, log_odds: Floats) -> Floats:
        nothing = (0.0,) * (len(self.edges) + 1)
        names = map(self._known, groups.names)
        table = np.array([nothing if name is None else self.shifts[name] for name in names])
        bins = np.searchsorted(self.edges, log_odds)
        return np.asarray(table.reshape(-1, len(nothing))[groups.codes, bins])

    @cached_property
    def _known(self) -> Known:
        return Known(self.shifts)


def shifted(rows: Sample, log_odds: Floats, shifts: Mapping[str, GroupShifts]) -> Floats:
    """Return some rows' log-odds, after the shifts of each role that the rows have, in turn."""
    for role in sorted(shifts.keys() & rows.groups.keys()):
        log_odds = log_odds + shifts[role](rows.groups[role], log_odds)
    return log_odds


def fit_shifts(
    source: Source,
    roles: Collection[str],
    expecting: Expecting,
    design_effect: float,
    without: Collection[str | None] = (),
) -> dict[str, GroupShifts]:
    """Fit the groups of each role that differ, leaving out those named in `without`."""
    found: dict[str, GroupShifts] = {}
    for role in sorted(roles):
        step = partial(_sums, role, expecting, dict(found))
        sums = source.fold(step, by_key(operator.add))
        kept = {name: sums[name] for name in sorted(sums) if name not in without}
        if shifts := _fitted(kept, design_effect):
            found[role] = GroupShifts(tuple(_EDGES.tolist()), shifts)
    return found


def _sums(
    role: str, expecting: Expecting, earlier: Mapping[str, GroupShifts], rows: Sample
) -> dict[str, Floats]:
    """Sum each group's rows by their log-odds, and their positives as expected and as known."""
    from scipy.special import expit

    log_odds, known_share = expecting(rows)
    log_odds, groups, size = shifted(rows, log_odds, earlier), rows.groups[role], len(_EDGES) + 1
    places = size * groups.codes.astype(np.intp) + np.searchsorted(_EDGES, log_odds)
    chances, known = expit(log_odds), rows.positive_shares * np.greater(known_share, 0)
    terms = (1, chances, chances * known_share, known, known**2 * rows.unit_weights)
    sums = [sums_by(places, rows.row_weights * term, size * len(groups.names)) for term in terms]
    by_group = np.reshape(sums, (len(terms), -1, size)).swapaxes(0, 1)
    return {name: own for name, own in zip(groups.names, by_group, strict=True) if own.any()}


def _fitted(sums: Mapping[str, Floats], design_effect: float) -> dict[str, tuple[float, ...]]:
    from scipy.special import expit, logit

    most_due = sorted(sums, key=lambda name: -sums[name][2].sum())
    names = sorted(most_due[:MOST_SEGMENTS])
    if len(names) < 2:
        return {}
    rows, expected, due, known, squares = np.stack([sums[name] for name in names], axis=1)
    # Weights add no evidence, and rows that hang together count as fewer (Kish 1965).
    scale = np.nan_to_num(ratio(known.sum(), squares.sum() * design_effect))
    if scale * known.sum() < FEW_POSITIVES:
        return {}
    # A group counts as so many rows at the bin's mean chance, wherever in the bin its own lie.
    means = ratio(expected.sum(axis=0), rows.sum(axis=0))
    sizes, trials = (np.nan_to_num(ratio(each, means)) for each in (expected, due))
    failures, scales = np.maximum(trials - known, 0), [np.arange(len(means), dtype=np.float64)]
    own = mixed_model.log_odds(scale * known, scale * failures, scales)[:-1]
    own = own.clip(-_LARGEST, _LARGEST)
    shares = sizes + 1e-9 * sizes.sum(axis=1, keepdims=True)  # For the bins that hold no row.
    shifts = own - logit(np.average(expit(own), axis=0, weights=shares))
    return {
        name: _stored(each)
        for name, each, size in zip(names, shifts, sizes, strict=True)
        if np.abs(each[size > 0]).max(initial=0) >= _NEGLIGIBLE
    }


def _stored(shifts: Floats) -> tuple[float, ...]:
    return tuple((shifts.round(_DECIMALS) + 0.0).tolist())
