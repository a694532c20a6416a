"""cutline's functions, for simulations whose labels are all there.

Over thousands of sound files a few would be refused, and `damage.py` is what counts those.
"""

import warnings
from functools import partial

import cutline

warnings.simplefilter("ignore", cutline.CutlineWarning)
decide, evaluate, queue, review, triage = (
    partial(function, labels_complete=True)
    for function in (
        cutline.decide,
        cutline.evaluate,
        cutline.queue,
        cutline.review,
        cutline.triage,
    )
)
