"""The sign that labels come late: the rate of positives fades towards the last date."""

import operator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import option
from cutline.core.numeric.arrays import Floats, ratio, running, sums_by, union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.tallies.lookup import bins_of
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import CHANCE, binomial_p_value, weight_of_a_positive
from cutline.metrics.scored import ScoredData

# Higher bounds refuse shorter delays, and more files whose rate has a season.
# `benchmarks/damage.py` measures both.
#: The shares of the rows that are taken as the latest, in turn.
_LAST_FIFTH = 0.2
_LATEST = (0.3, _LAST_FIFTH, 0.1, 0.05)
#: They are refused under this share of an earlier quiet stretch's rate, if clearly under `_FADED`
#: of it. Under `_FADED` of the usual rate they get a warning.
_NEARLY_GONE, _FADED = 0.25, 0.7
#: A fall among the lower scores counts if all the positives are under this share of those due.
_SHORT = 0.9
#: A quiet stretch is one at this quantile of those in the earlier half of the rows.
_QUIET = 0.2
#: Bands of score end where these shares of the positives score higher.
_BANDS = (0.5, 0.75, 0.875)


class _Stretch(NamedTuple):
    """The latest rows' positives, and those that the earlier rows' rates would give them."""

    rows: float
    found: float
    due: float
    #: The same at the rate of a quiet stretch.
    least_due: float
    #: The earlier rows' positives.
    before: float


@check("fading labels", can_vouch=True)
def fading(rows: Inspection) -> Outcomes:
    """Refuse labels that all but stop towards the last date, and warn of a lesser fall."""
    data, columns = rows.data, rows.origin.columns
    if "time" not in columns or "label_time" in columns or not data.has_both_classes:
        return
    (sums, days), unit = _by_day_and_band(data), weight_of_a_positive(data) * data.design_effect
    delay = option("label_delay", f"{min(max(days // 2, 1), 90)}d")
    if "label_delay" in rows.origin.options:
        delay = f"a longer {option('label_delay')}"
    cure = (
        f"give the time of each with {option('label_time')}, or judge only older rows with {delay}"
    )
    # Checked cases may be labelled at once, and hide that the lower scores' labels are late.
    for first_band, share in product(range(sums.shape[-1]), _LATEST):
        latest = _latest(sums[..., first_band:], share)
        if not (latest and _is_nearly_gone(latest, unit, CHANCE / 10 if first_band else CHANCE)):
            continue
        # Positives that only moved to higher scores are all there.
        if (whole := _latest(sums, share)) and whole.found < _SHORT * whole.due:
            which = " among the lower scores" if first_band else ""
            yield Refusal(
                f"{_fall(latest, which)} The latest labels seem not to have come yet.\nIf labels "
                f"come late, {cure}. If the rate truly fell, add {rows.how_to_vouch}."
            )
    latest = _latest(sums, _LAST_FIFTH)
    if latest and latest.found < _FADED * latest.due and _chance(latest, latest.due, unit) < CHANCE:
        yield Caveat(
            f"{_fall(latest, '')} It is taken to have truly fallen. If labels come late, {cure}."
        )


def _is_nearly_gone(latest: _Stretch, unit: float, chance: float) -> bool:
    if latest.found < _NEARLY_GONE * latest.least_due:
        return _chance(latest, _FADED * latest.least_due, unit) < chance
    # Where labels take about as long as the rows span, even the quiet stretch holds none.
    return latest.found <= 0.02 * latest.due and _chance(latest, latest.due, unit) < chance / 100


def _chance(latest: _Stretch, due: float, unit: float) -> float:
    return float(binomial_p_value(latest.found / unit, latest.before / unit, due / latest.before))


def _fall(latest: _Stretch, which: str) -> str:
    early, late = (percent(max(each, 0) / latest.rows) for each in (latest.due, latest.found))
    return f"The positive rate{which} fades from {early} to {late} towards the last date."


def _latest(sums: Floats, share: float) -> _Stretch | None:
    """Set the last days, which hold about a share of the rows, against the first half."""
    by_day = sums[0].sum(axis=1)
    middles = ratio(np.cumsum(by_day) - by_day / 2, by_day.sum())
    early, late = sums[:, middles <= 0.5], sums[:, middles >= 1 - share]
    before, rows = early[1].sum(), late[0].sum()
    if not (before > 0 and rows > 0):
        return None
    rates = np.nan_to_num(ratio(early[1].sum(axis=0), early[0].sum(axis=0)))
    # A fall that the scores foresee is a season, and scores that rise alone are no fall.
    due = min(late[0].sum(axis=0) @ rates, rows * before / early[0].sum())
    days = min(late.shape[1], early.shape[1])
    found, expected = (running(each) for each in (early[1].sum(axis=1), early[0] @ rates))
    stretches = ratio(found[days:] - found[:-days], expected[days:] - expected[:-days])
    quiet = min(float(np.nanquantile(stretches, _QUIET)), 1)
    return _Stretch(rows, late[1].sum(), due, quiet * due, before)


def _by_day_and_band(data: ScoredData) -> tuple[Floats, int]:
    """Return each day's rows and positives in bands of falling score, and the days they span."""
    outline = data.sweep.outline
    shares = np.multiply(_BANDS, float(data.positives))
    cuts = union(outline.thresholds[np.searchsorted(outline.counts.tp[:-1], shares)])
    found = data.source.by_blocks(partial(_sums, cuts=cuts), by_key(operator.add), blocks=4)
    days = [day for day in sorted(found) if found[day].any()]
    return np.stack([found[day] for day in days], axis=1), (days[-1] - days[0]).days + 1


def _sums(rows: Sample, cuts: Floats) -> dict[Any, Floats]:
    days, bands = rows.periods("day"), len(cuts) + 1
    places = days.codes.astype(np.intp) * bands + bins_of(cuts, rows.scores)
    size, positives = bands * len(days.names), np.flatnonzero(rows.labels)
    found = rows.bare()[positives]
    every = sums_by(places, rows.row_weights if rows.is_weighted else None, size)
    sums = np.array([every, sums_by(places[positives], found.weighed(found.positive_shares), size)])
    return dict(zip(days.names, sums.reshape(2, -1, bands).swapaxes(0, 1), strict=True))
