"""Each row's label and label time, from its own cells and the record that was joined to it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.core.numeric.arrays import Bools
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.times import Durations, Times
from cutline.sources.clocks import PLACEHOLDER, as_column, label_delays, read_times, reports
from cutline.sources.columns import from_polars
from cutline.sources.labels import Labels, read_blocked, read_known_labels
from cutline.sources.outcomes.records import AT_ONCE, KEY, POSITIVE, ROW, TABLE, UTC, WALL, reported

_NEVER, _AT_ONCE = np.timedelta64("NaT", "us"), np.timedelta64(0, "us")


@dataclass(frozen=True)
class Labelling:
    """Settles the labels of joined rows. It can be pickled, to run on Spark's executors."""

    rule: LabelRule
    timezone: str | None
    #: Whether some table lists only positives, so that a row with no label is unreported.
    lists_positives: bool
    #: Whether the rows have times, and some table has label times.
    is_dated: bool
    #: The role of the column that says which rows have no outcome, and its name in a message.
    hiding: tuple[str, str] | None

    def __call__(self, joined: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with `label` as booleans and any `label_time`, in place of records."""
        own = self.own_labels(joined)
        positive = own.positive | is_true(joined[POSITIVE])
        is_known = joined[POSITIVE].is_not_null().to_numpy() | self.lists_positives
        if "label" in joined:
            is_known |= joined["label"].is_not_null().to_numpy()
        rows = joined.drop(KEY, POSITIVE, WALL, UTC, AT_ONCE, TABLE, ROW)
        if self.is_dated:
            times = read_times(joined["time"], self.timezone)
            delays = self._delays(joined, times, own.positive)
            is_named = joined[TABLE].is_not_null().to_numpy() | ("label" in joined)
            is_known |= is_named & np.isnat(delays)  # A blank with no time is unreported.
            rows = rows.with_columns(label_time=as_column(times.after(delays)))
        return rows.with_columns(label=pl.Series(positive).set(pl.Series(~is_known), None))

    def own_labels(self, joined: pl.DataFrame) -> Labels:
        """Return what the rows' own table says of those that have an outcome."""
        if "label" not in joined:
            return Labels(np.zeros(joined.height, dtype=bool), {})
        return read_known_labels(from_polars(joined["label"]), self.rule, self.unobserved(joined))

    def unobserved(self, joined: pl.DataFrame) -> Bools:
        """Return which rows are said to have no outcome."""
        if self.hiding is None:
            return np.zeros(joined.height, dtype=bool)
        role, name = self.hiding
        return read_blocked(from_polars(joined[role]), role, name).positive

    def early(self, joined: pl.DataFrame) -> Bools:
        """Return which rows have a record from before their own time."""
        if not self.is_dated:
            return np.zeros(joined.height, dtype=bool)
        return label_delays(read_times(joined["time"], self.timezone), reported(joined)) < _AT_ONCE

    def _delays(self, joined: pl.DataFrame, times: Times, own_positive: Bools) -> Durations:
        """Return how long after each row it was first called positive, or else anything at all."""
        listed, positive = label_delays(times, reported(joined)), is_true(joined[POSITIVE])
        own, at_once = np.full_like(listed, _NEVER), positive & is_true(joined[AT_ONCE])
        if "label_time" in joined:
            own, is_placeholder = reports(times, joined["label_time"], self.timezone)
            # A positive keeps its placeholder, so that validation refuses it.
            own = np.where(is_placeholder & own_positive, PLACEHOLDER - times.wall, own)
        else:
            at_once |= own_positive
        own_counts = own_positive if "label" in joined else positive
        first = np.fmin(np.where(positive, listed, _NEVER), np.where(own_counts, own, _NEVER))
        first = np.where(np.isnat(first) & at_once, _AT_ONCE, first)
        return np.where(positive | own_positive, first, np.fmin(listed, own))


def is_true(column: pl.Series) -> Bools:
    """Return which of some booleans are true, and neither false nor null."""
    return column.fill_null(False).to_numpy()
