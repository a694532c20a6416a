"""What a presenter may know of a decision, besides its public attributes."""

from functools import cached_property
from typing import cast

from cutline.assessment.assess import assess
from cutline.assessment.groups import by_group
from cutline.assessment.out_of_sample import OutOfSample
from cutline.core.numeric.arrays import Bools, Floats
from cutline.fitting.minimax import Minimax
from cutline.metrics import disclosure
from cutline.metrics.curve import Curve
from cutline.metrics.scored import ScoredData
from cutline.results.points import Segment, segment_points
from cutline.results.recommendation import RuleContext
from cutline.rules.threshold import ROLE, BySegment


class DecisionContext(RuleContext):
    """The rows in the order that was decided on, and the search that was made along it."""

    def __init__(self, future: OutOfSample, rows: ScoredData) -> None:
        fit = future.fit
        super().__init__(future, ranked=rows)
        self.is_by_score = not fit.rule.ranking.costs_used
        #: Whether the curve is of only those rows that have no forced action.
        self.omits_forced_rows = fit.data.has_overrides
        self._choice = next(iter(fit.choices or ()), None)

    @cached_property
    def own_segments(self) -> tuple[Segment, ...]:
        """Each segment that has a threshold of its own, under that one, the largest first."""
        if not self.is_by_segment:
            return ()
        rule = cast(BySegment, self.rule)
        performance = assess(rule, self._future.fit.condensed)
        groups = by_group(performance.cases, lambda rows: rows.groups[ROLE], performance.flags)
        found = [
            segment_points({name: group}, rule.within(name).boundary, self.goal.limits)[0]
            for name, group in groups.items()
        ]
        return tuple(sorted(found, key=lambda segment: -segment.rows))

    @property
    def minimax(self) -> Minimax | None:
        """The search for the least regret, where ranges decided a threshold on the scores."""
        return self._choice if isinstance(self._choice, Minimax) and self.is_by_score else None

    def regrets(self, curve: Curve) -> tuple[Floats, Floats] | None:
        """Return some thresholds, and their regret at each corner of the costs' ranges.

        In a page they are those of its curve, and are rounded as coarsely as its money.
        """
        if (search := self.minimax) is None:
            return None
        if not curve.hides_rows:
            return self.direction.to_user_units(search.sweep.thresholds), search.regrets(
                search.allowed
            )
        unit, cost = self.money_unit, abs(float(self._future.counts.cost))
        share = float(disclosure.round_up(unit / max(cost, unit))) if unit else 0
        return curve.thresholds, disclosure.rounded(search.regrets_at(curve.cuts), share)

    def allows(self, curve: Curve) -> Bools:
        """Return where along a curve every limit is met, under any guarantee."""
        met, choice = self.goal.allowed(curve.counts), self._choice
        if choice is None or self.goal.confidence is None:
            return met
        return met & choice.allowed[[choice.sweep.position(cut) for cut in curve.cuts]]
