"""The charts of thresholds by segment."""

import math

from cutline.present.figures.chart import BLUE, Chart, axis, dots, label, reference
from cutline.present.figures.matrix import matrix
from cutline.results.segmented import SegmentedDecision

_MOST_DRAWN = 20


def charts(answer: SegmentedDecision) -> dict[str, Chart]:
    """Return each segment's threshold beside the common one, and the confusion matrix."""
    drawn = [each for each in answer.by_segment if math.isfinite(each.threshold)][:_MOST_DRAWN]
    rows = list(range(len(drawn)))
    names = {"tickvals": rows, "ticktext": [label(each.segment or "(blank)") for each in drawn]}
    thresholds = Chart(
        "Each segment’s threshold",
        f"The largest segments, up to {_MOST_DRAWN}, that flag anything. A segment leaves the "
        "common threshold as far as its own rows give reason to.",
        [
            reference("Common", [answer.threshold] * 2, [-0.6, len(rows) - 0.4]),
            dots("Its own", [each.threshold for each in drawn], rows, BLUE),
        ],
        {
            "xaxis": axis("Threshold", hoverformat=".4~g"),
            "yaxis": axis("", range=[len(rows) - 0.4, -0.6], automargin=True, **names),
        },
    )
    return {"thresholds": thresholds, "confusion": matrix(answer.point)}
