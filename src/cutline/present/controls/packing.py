"""Numbers as a page's script reads them."""

import base64

import numpy as np

from cutline.core.numeric.arrays import Floats


def floats(values: Floats) -> str:
    """Encode numbers with every bit, infinities too, for `floats` in scripts/packed.js."""
    return base64.b64encode(np.asarray(values, dtype="<f8").tobytes()).decode()
