"""How the thresholds in an answer's sentences and tables are written."""

import math
from collections.abc import Iterable, Mapping

from cutline.core.messages.numbers import typed
from cutline.results.context import Context

#: The text of each threshold in an answer, with as few digits as flag the same rows.
Thresholds = Mapping[float, str]


def thresholds_of(context: Context, thresholds: Iterable[float]) -> Thresholds:
    """Return the text of each threshold. One that the user gave stays as it was typed."""
    texts = {threshold: typed(short) for threshold, short in context.shortened(thresholds).items()}
    given = {each: typed(each) for each in context.given_thresholds if math.isfinite(each)}
    nothing = context.direction.to_user_units(math.inf)
    return {nothing: "none", -nothing: typed(-nothing)} | texts | given
