"""What the check on calibration says."""

from cutline.core.numbers import rough, share
from cutline.fitting.calibration import Calibration
from cutline.present.document import Section, Table


def calibration_section(calibration: Calibration | None) -> Section:
    """Say whether the scores were sound probabilities, and what was done if not."""
    if calibration is None:
        return Section(None, [])
    given, fitted = calibration.given, calibration.recalibrated
    blocks: list[str | Table] = []
    if given and not fitted:
        blocks.append(
            f"Yes, so they are used as they are. The Brier score is {share(given.brier)}."
        )
    elif fitted:
        before = f"from {share(given.brier)} to" if given else "to"
        answer = "No" if given else "No, they do not rise from 0 to 1 with the risk"
        blocks.append(
            f"{answer}. They were recalibrated, each row by a fit to other rows, which brings the "
            f"Brier score {before} {share(fitted.brier)}."
        )
    if given:
        bands = zip(given.predicted, given.observed, given.rows, strict=True)
        rows = [[share(score), share(rate), rough(size)] for score, rate, size in bands]
        blocks.append(Table(["mean score", "share positive", "rows"], rows))
    return Section("Can the scores be taken as probabilities?", blocks)
