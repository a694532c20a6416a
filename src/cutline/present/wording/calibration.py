"""What an answer says of whether its scores are sound probabilities."""

from collections.abc import Sequence

import numpy as np

from cutline.assessment.tables.reliability import ScoreReliability
from cutline.core.messages.numbers import percent, rough, share, typed
from cutline.core.numeric.arrays import sums_by
from cutline.fitting.calibration import Calibration, Reliability
from cutline.metrics import disclosure
from cutline.present.document import NOTHING, Section, Table


def calibration_section(calibration: Calibration | None) -> Section:
    """Say whether the scores were sound probabilities, and what was done if not."""
    if calibration is None:
        return NOTHING
    given, fitted = calibration.given, calibration.recalibrated
    blocks: list[str | Table] = []
    answer = "No" if given else "No, they do not rise from 0 to 1 with the risk"
    if not calibration.scores_used:
        blocks.append(
            f"{answer}. The scores are not used: even when recalibrated, they do no better than "
            "one action for all. Every row gets the same chances, which are the base rates."
        )
    elif given and not fitted:
        blocks.append(
            "Yes: no gap below is both large and beyond chance, so they are used as they are. "
            f"The Brier score is {brier(given.brier)[0]}."
        )
    elif fitted:
        *earlier, after = brier(*(each.brier for each in (given, fitted) if each))
        before = f"from {earlier[0]} to" if given else "to"
        blocks.append(
            f"{answer}. They were recalibrated, each row by a fit to other rows, which brings the "
            f"Brier score {before} {after}."
        )
    if given:
        blocks.append(reliability_table(given))
    return Section("Can the scores be taken as probabilities?", blocks)


def reliability_table(found: Reliability) -> Table:
    """Return the promised and the observed rate in each band."""
    bands = zip(*shown_bands(found), strict=True)
    rows = [[share(score), share(rate), rough(size)] for score, rate, size in bands]
    return Table(["mean score", "share positive", "rows"], rows, names=())


def brier(*scores: float) -> list[str]:
    """Write Brier scores with four significant digits, or as many as tell them apart.

    >>> brier(0.0103121, 0.0103096), brier(0.25)
    (['0.010312', '0.01031'], ['0.25'])
    """
    for digits in range(4, 10):
        texts = [typed(float(f"{score:.{digits}g}")) for score in scores]
        if len(set(texts)) == len(texts):
            break
    return texts


def reliability_sentence(found: ScoreReliability) -> str:
    """Sum up how sound some probabilities are."""
    slope, intercept = (share(round(each, 2), 2) for each in (found.slope, found.intercept))
    figures = (
        f"Brier score {brier(found.brier)[0]}, calibration slope {slope} (ideally 1) and "
        f"intercept {intercept} (ideally 0)"
    )
    if found.calibrated:
        return f"As probabilities the scores show no clear fault: {figures}."
    # The verdict is on the bands, whose errors a slope and an intercept may average away.
    bands = zip(*shown_bands(found), strict=True)
    score, rate, rows = max(bands, key=_chi_square)
    return (
        f"As probabilities the scores are clearly off: {rough(rows)} rows score {percent(score)} "
        f"on average, and {percent(rate)} of them are positive. Over all the rows: {figures}."
    )


def _chi_square(band: tuple[float, float, float]) -> float:
    """Return a band's term of the chi-square that tests the scores."""
    score, rate, rows = band
    return (rows * (rate - score)) ** 2 / (rows * score * (1 - score) + 1)


def shown_bands(bands: Reliability) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
    """Return `predicted`, `observed` and `rows`. A page pools the bands that have few rows."""
    if not disclosure.rows_are_hidden():
        return bands.predicted, bands.observed, bands.rows
    pools = disclosure.pools(bands.observations)
    rows, promised, found = (
        sums_by(pools, np.multiply(bands.rows, rates), int(max(pools)) + 1)
        for rates in (1, bands.predicted, bands.observed)
    )
    return (promised / rows).tolist(), (found / rows).tolist(), rows.tolist()
