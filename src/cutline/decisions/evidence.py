"""The tallied rows that an answer rests on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.costs import LARGEST, Prices
from cutline.core.errors import InputError, counted
from cutline.core.ledger import Ledger
from cutline.core.origin import Origin
from cutline.core.result import tidy
from cutline.core.tally import Slots, Tally
from cutline.metrics import thresholds
from cutline.metrics.curve import Curve, curve
from cutline.metrics.intervals import Resampling, split_at
from cutline.metrics.points import OperatingPoint, TopK
from cutline.metrics.sweep import Sweep
from cutline.metrics.top_k import top_k

_REVERSED_AUC = 0.4


@dataclass(frozen=True, eq=False)
class Evidence:
    """A ledger with its sweep, where its rows came from, and what was left out in reading them."""

    ledger: Ledger
    origin: Origin
    reading_notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.rows < 1 / LARGEST:
            raise InputError(
                "Every weight is 0, or next to it, so there is nothing to evaluate. "
                "Check the weights."
            )

    @property
    def tally(self) -> Tally:
        """The tally on the decisive scores."""
        return self.ledger.tally

    @cached_property
    def sweep(self) -> Sweep:
        """The counts at every decisive score."""
        return Sweep(self.tally, self.ledger.survey.lowest)

    @property
    def prices(self) -> Prices:
        """The fixed cost of each outcome, or `None` where it varies by row. Empty without costs."""
        return self.tally.ties.prices

    @property
    def rows(self) -> float:
        """The number of rows, each counted by its weight."""
        return tidy(self.sweep.ends[0].rows)

    @property
    def positives(self) -> float:
        """The number of positives, each counted by its weight."""
        return tidy(self.sweep.ends.fn[0])

    @cached_property
    def observed(self) -> tuple[int, int]:
        """The numbers of positive and of negative observations, whatever their weights."""
        total = self.tally.total
        return int(total.positive["rows"][0]), int(total.negative["rows"][0])

    @property
    def restated(self) -> bool:
        """Whether the negatives were reweighted to a prevalence that the user gave."""
        return "prevalence" in self.origin.options

    def area(self, name: str) -> float:
        """Return one of the areas under the curves."""
        return self.sweep.areas[name]

    def at(self, *cuts: float) -> list[OperatingPoint]:
        """Return the operating points at any thresholds, in one more pass."""
        if not cuts:
            return []
        sweep = Sweep(self._counted(cuts), self.sweep.lowest)
        return [sweep.at(threshold) for threshold in cuts]

    def split(self, threshold: float) -> Slots:
        """Return the sums of the rows that a threshold flags, and of those that it passes."""
        known = not self.ledger.survey.lost_bits and threshold in self.tally.cuts
        return split_at(self.tally if known else self._counted([threshold]), threshold)

    def top_k(self, *ks: float) -> list[TopK]:
        """Return what the k highest scores catch, for each k."""
        return top_k(self.ledger, ks)

    def curve(self, keep: Iterable[float] = ()) -> Curve:
        """Return a sweep small enough to draw, which holds the thresholds in `keep`."""
        return curve(self.ledger, self.sweep, keep)

    def shortened(self, cuts: Iterable[float]) -> dict[float, float]:
        """Return each threshold rounded down as far as still flags the same rows."""
        return thresholds.shortened(self.ledger, cuts)

    def resampling(self, seed: int, level: float = 0.95, replicates: int = 1000) -> Resampling:
        """Return the way to draw intervals on these rows."""
        return Resampling(level, replicates, seed, stratified=self.restated)

    def summary(self) -> dict[str, Any]:
        """Return the keys with which every answer's JSON describes its rows."""
        return {
            "rows": self.rows,
            "positives": self.positives,
            "prevalence": self.positives / self.rows,
            "observations": sum(self.observed),
        }

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting any figure."""
        notes = list(self.reading_notes)
        if self.ledger.survey.lost_bits:
            notes.append(
                f"Scores were rounded down to {len(self.tally.cuts):,} thresholds. Counts at a "
                "threshold are exact, but a better one may lie between two of them."
            )
        if self.restated:
            notes.append(
                f"Figures are restated at a prevalence of {self.positives / self.rows:.4g}: the "
                f"{counted(self.observed[1], 'negative')} in the data stand for "
                f"{self.rows - self.positives:,.0f}."
            )
        ends = self.sweep.ends
        if self.prices and ends.spent("tp")[1] > ends.spent("fn")[0]:
            notes.append(
                "A hit costs more than a miss here, so catching positives does not pay. "
                'A gain is a negative cost, such as -20 or "value*-1".'
            )
        if self.positives in (0, self.rows):
            lacking = "negative" if self.positives else "positive"
            notes.append(
                f"There are no {lacking}s, so the measures that need them are undefined. "
                "Counts and costs still hold."
            )
        elif (auc := self.area("roc_auc")) < _REVERSED_AUC:
            notes.append(
                f"ROC-AUC is {auc:.3f}, well under the 0.5 of a random model. The scores or the "
                "labels may be reversed: a higher score must mean more likely positive. "
                "Nothing was flipped."
            )
        return notes

    def _counted(self, cuts: Sequence[float]) -> Tally:
        return self.ledger.count([cut for cut in cuts if np.isfinite(cut)])
