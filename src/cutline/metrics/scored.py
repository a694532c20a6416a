"""The tallied rows that an answer rests on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from cutline.core.messages.errors import InputError, InsufficientEvidenceError
from cutline.core.messages.findings import Finding, Note
from cutline.core.money.costs import CostMatrix, Prices
from cutline.core.money.expressions import LARGEST
from cutline.core.numeric.arrays import Floats, Integers
from cutline.core.output.result import tidy
from cutline.core.rows.direction import Direction
from cutline.core.rows.origin import Origin
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, Step
from cutline.core.tallies.tallied import TalliedSource
from cutline.core.tallies.tally import Slots, Tally, split_at
from cutline.metrics import disclosure, resample, thresholds
from cutline.metrics.areas import tied_auc
from cutline.metrics.bins import Bins, ClusteredBins, even_cuts
from cutline.metrics.clusters import ClusterSums
from cutline.metrics.completeness import Completeness, MissingEvidence, wait_until
from cutline.metrics.curve import Curve, curve
from cutline.metrics.intervals import Resampling
from cutline.metrics.page_curve import page_curve
from cutline.metrics.sweep import Point, Sweep
from cutline.metrics.top_k import TopRows, cuts_at, top_k
from cutline.sources.labels import restated


@dataclass(frozen=True, eq=False)
class ScoredData:
    """Labelled rows with their tally, where they came from, and what was left out in reading."""

    tallied: TalliedSource
    origin: Origin
    #: How its cuts turn into thresholds.
    direction: Direction
    reading_notes: Sequence[Note] = ()
    #: Set where the user said that labels come late or never.
    completeness: Completeness | None = None

    def __post_init__(self) -> None:
        if self.rows < 1 / LARGEST:
            raise InputError(
                "Every weight is 0, or next to it, so there is nothing to evaluate. "
                "Check the weights."
            )

    def over(
        self, source: Source, direction: Direction | None = None, *, rounds_to: float = math.inf
    ) -> "ScoredData":
        """Tally other rows from the same origin: some of these, or these with other scores."""
        tallied = TalliedSource(source, rounds_to=min(rounds_to, self.tallied.rounds_to))
        return replace(self, tallied=tallied, direction=direction or self.direction)

    def among(self, source: Source) -> "ScoredData":
        """Tally some of the rows as if they were the whole file: at its prevalence, if given."""
        prevalence = self.origin.options.get("prevalence")
        return self.over(source if prevalence is None else restated(source, prevalence))

    def recast(self, source: Source) -> "ScoredData":
        """Return the same rows in other lines, or with more known of each. Their tally stays."""
        return replace(self, tallied=self.tallied.at_prices(source, self.prices))

    def noted(self, *notes: Note) -> "ScoredData":
        """Return the rows with more notes on how they were read."""
        return replace(self, reading_notes=[*self.reading_notes, *notes]) if notes else self

    def repriced(self, change: Step[Sample]) -> "ScoredData":
        """Return the rows with other costs. Where those are fixed, the sums need no new pass."""
        source, costs = self.source.map(change), self.origin.costs
        if costs is None or costs.roles:
            return self.over(source)
        prices = change(Sample(np.empty(0, bool), np.empty(0), costs=costs)).prices
        if cast(float, prices["fp"]) < cast(float, prices["tn"]):  # Every score is then decisive.
            return self.over(source)
        return replace(self, tallied=self.tallied.at_prices(source, prices))

    def with_costs(self, costs: CostMatrix) -> "ScoredData":
        """Return the rows under other costs of the same actions, on the same columns."""
        change = partial(replace, costs=costs)
        data = self.repriced(change) if costs.cells else self.recast(self.source.map(change))
        return replace(data, origin=replace(self.origin, costs=costs))

    @property
    def source(self) -> Source:
        """The rows."""
        return self.tallied.source

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest score, in the user's units."""
        ends = [
            self.direction.to_user_units(end)
            for end in (self.sweep.lowest, self.tallied.survey.highest)
        ]
        return min(ends), max(ends)

    @property
    def is_unit_scale(self) -> bool:
        """Whether every score lies between 0 and 1."""
        return self.span[0] >= 0 and self.span[1] <= 1

    @property
    def are_probabilities(self) -> bool:
        """Whether the scores can be read as chances of being positive."""
        return self.is_unit_scale and not self.direction.lower_is_positive

    def risk(self, threshold: Any) -> Any:
        """Return the probability that a threshold stands for, or `nan` if it stands for none."""
        return threshold if self.are_probabilities else math.nan

    @property
    def is_coarse(self) -> bool:
        """Whether scores were rounded, so that there would be few enough cuts to hold."""
        return bool(self.tallied.survey.lost_bits)

    def widening(self, area: str) -> float:
        """Return how much wider an area's interval must be than resampling makes it.

        Under estimated labels, precision at the top rests on a few heavy rows, whose spread a
        bootstrap understates. `benchmarks/blocked_models.py` measures what this factor covers.
        """
        return 1.4 if self.is_estimated and area != "roc_auc" else 1

    @property
    def is_estimated(self) -> bool:
        """Whether the counts are estimates, since some labels are not known."""
        status = self.completeness
        return bool(status and status.estimated_positives > status.known_positives)

    @property
    def missing_evidence(self) -> tuple[MissingEvidence, ...]:
        """Why no advice can rest on these labels yet, and when or how it could."""
        return self.completeness.missing_evidence if self.completeness else ()

    def require_evidence(self) -> "ScoredData":
        """Return the rows, or refuse them if their labels cannot support a decision yet."""
        if self.missing_evidence:
            message = "\n".join(
                ["Not enough evidence yet.", *(each.text for each in self.missing_evidence)]
            )
            raise InsufficientEvidenceError(
                message, wait_until(self.missing_evidence, self.completeness)
            )
        return self

    @property
    def is_estimable(self) -> bool:
        """Whether the figures that need labels can be estimated at all."""
        return self.completeness is None or self.completeness.estimable

    @property
    def is_dated(self) -> bool:
        """Whether the user said when labels come."""
        return bool(self.completeness and self.completeness.as_of)

    @property
    def has_both_classes(self) -> bool:
        """Whether there are positives and negatives."""
        return 0 < self.positives < self.rows

    @property
    def tally(self) -> Tally:
        """The tally on the decisive scores."""
        return self.tallied.tally

    @cached_property
    def sweep(self) -> Sweep:
        """The counts at every decisive score."""
        return Sweep(self.tally, self.tallied.survey.lowest)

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
        return round(total.positive["rows"][0]), round(total.negative["rows"][0])

    @property
    def has_overrides(self) -> bool:
        """Whether a column may force a row's action, so that no tally says what a rule does."""
        return "override" in self.origin.columns

    @property
    def is_clustered(self) -> bool:
        """Whether the user said which rows hang together."""
        return "cluster" in self.origin.columns

    @property
    def clusters(self) -> tuple[int, int]:
        """The numbers of clusters that hold a positive, and that hold a negative."""
        negatives, positives = np.count_nonzero(self._by_cluster, axis=0)
        return int(positives), int(negatives)

    @property
    def design_effect(self) -> float:
        """How many rows count as one, for the share of them that are positive."""
        if not (self.is_clustered and self.has_both_classes):
            return 1.0
        sizes, positives = self._by_cluster.sum(axis=1), self._by_cluster[:, 1]
        rate = positives.sum() / sizes.sum()
        return max(
            float(np.sum((positives - rate * sizes) ** 2) / sizes.sum() / rate / (1 - rate)), 1
        )

    @cached_property
    def _by_cluster(self) -> Floats:
        return self.source.total(_classes_held).sums

    @property
    def restated(self) -> bool:
        """Whether the negatives were reweighted to a prevalence that the user gave."""
        return "prevalence" in self.origin.options

    @property
    def label_errors(self) -> tuple[float, float]:
        """The relative error that late labels put on the flagged and on the passed positives."""
        return self.completeness.errors if self.completeness else (0.0, 0.0)

    def area(self, name: str) -> float:
        """Return one of the areas under the curves."""
        return self.sweep.area(name)

    @cached_property
    def rough_auc(self) -> float:
        """ROC-AUC on the tally's outline, which is quick however many cuts the tally has."""
        return tied_auc(self.tally.outline.slots) if self.tally.is_long else self.area("roc_auc")

    def at(self, *cuts: float) -> list[Point]:
        """Return the counts at any cuts, in one more pass."""
        if not cuts:
            return []
        sweep = Sweep(self._counted(cuts), self.sweep.lowest)
        return [sweep.at(cut) for cut in cuts]

    def split(self, cut: float) -> Slots:
        """Return the sums of the rows that a cut flags, and of those that it passes."""
        known = not self.is_coarse and cut in self.tally.cuts
        return split_at(self.tally if known else self._counted([cut]), cut)

    def binned(self, bins: int, tally: Tally | None = None) -> Bins:
        """Return the rows pooled for resampling; from another of their tallies, if one is given."""
        if self.is_clustered:
            return ClusteredBins.of(self.tallied, even_cuts(self.tallied, bins)).without_empty()
        return Bins(resample.binned(tally or self.tally, bins))

    def top_k(self, *ks: float) -> list[TopRows]:
        """Return what the k highest scores catch, for each k."""
        return top_k(self.tallied, ks)

    def cuts_at(self, *depths: float) -> list[float]:
        """Return the cut that comes nearest to flagging each number of rows."""
        return cuts_at(self.tallied, depths)

    def curve(self, keep: Iterable[float] = ()) -> Curve:
        """Return a sweep small enough to draw, which holds the thresholds in `keep`."""
        return curve(
            self.tallied, self.sweep, self.direction, map(self.direction.from_user_units, keep)
        )

    def page_curve(self, reported: Iterable[float]) -> Curve:
        """Return the curve that may leave in a page, exact at the `reported` thresholds."""
        cuts = map(self.direction.from_user_units, reported)
        return page_curve(self.tallied, self.direction, self.money_units, cuts)

    @cached_property
    def money_units(self) -> disclosure.Units:
        """The unit to which a page rounds each cost that varies by row."""
        costs = self.origin.costs
        return disclosure.money_units(self.source) if costs and costs.roles else {}

    def shortened(self, given: Iterable[float]) -> dict[float, float]:
        """Return each finite threshold with as few digits as still flag the same rows."""
        return thresholds.shortened(given, self.direction, self.tallied.next_below)

    def resampling(self, seed: int, level: float = 0.95, replicates: int = 1000) -> Resampling:
        """Return the way to draw intervals on these rows."""
        return Resampling(level, replicates, seed, self.restated, self.label_errors)

    @property
    def notes(self) -> list[Note]:
        """What a reader should know before trusting any figure."""
        notes = list(self.reading_notes)
        if self.restated:
            sizes = {"observed": self.observed[1], "negatives": self.rows - self.positives}
            notes.append(Finding("restated", prevalence=self.positives / self.rows, **sizes))
        if not self.has_both_classes:
            notes.append(Finding("one_class", lacking="negative" if self.positives else "positive"))
        return notes

    def _counted(self, cuts: Sequence[float]) -> Tally:
        return self.tallied.count([cut for cut in cuts if np.isfinite(cut)])


def _classes_held(rows: Sample) -> ClusterSums:
    def summed(places: Integers, size: int) -> Floats:
        held = np.bincount(2 * places + rows.labels, rows.observations, 2 * size)
        return np.reshape(held, (size, 2))

    return ClusterSums.of(np.asarray(rows.clusters), summed)
