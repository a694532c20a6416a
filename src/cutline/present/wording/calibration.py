"""What the check on calibration says."""

from cutline.core.numbers import rough, share, typed
from cutline.fitting.calibration import Calibration, Reliability
from cutline.present.document import Section, Table


def calibration_section(calibration: Calibration | None) -> Section:
    """Say whether the scores were sound probabilities, and what was done if not."""
    if calibration is None:
        return Section(None, [])
    given, fitted = calibration.given, calibration.recalibrated
    blocks: list[str | Table] = []
    if given and not fitted:
        blocks.append(
            "Yes: no gap below is both large and beyond chance, so they are used as they are. "
            f"The Brier score is {brier(given.brier)[0]}."
        )
    elif fitted:
        *earlier, after = brier(*(each.brier for each in (given, fitted) if each))
        before = f"from {earlier[0]} to" if given else "to"
        answer = "No" if given else "No, they do not rise from 0 to 1 with the risk"
        blocks.append(
            f"{answer}. They were recalibrated, each row by a fit to other rows, which brings the "
            f"Brier score {before} {after}."
        )
    if given:
        blocks.append(reliability_table(given))
    return Section("Can the scores be taken as probabilities?", blocks)


def reliability_table(found: Reliability) -> Table:
    """Return the promised and the observed rate in each band."""
    bands = zip(found.predicted, found.observed, found.rows, strict=True)
    rows = [[share(score), share(rate), rough(size)] for score, rate, size in bands]
    return Table(["mean score", "share positive", "rows"], rows)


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
