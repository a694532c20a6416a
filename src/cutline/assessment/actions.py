"""What a rule with several actions does on labelled rows.

Any action but the default is an alert, and each row is charged its own action's cost. So the four
outcomes, and all that rests on them, serve these rules as they do a threshold.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline.assessment.performance import Performance
from cutline.core.numeric.arrays import union
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source
from cutline.core.tallies import counting
from cutline.core.tallies.pooling import pooled
from cutline.core.tallies.tally import Slots, weight
from cutline.fitting.actions import mean_costs
from cutline.metrics.counts import Counts
from cutline.rules.actions import ActionRule
from cutline.rules.allocation import ACTION


@dataclass(frozen=True, eq=False)
class ActionPerformance(Performance):
    """A rule with several actions on labelled rows."""

    rule: ActionRule

    @property
    def cases(self) -> Source:
        return super().cases.rowwise(partial(_charged, self.rule))

    @cached_property
    def split(self) -> Slots:
        return self.split_of(self.rule.default)[::-1] if self.counted is None else self.counted

    def split_of(self, action: str) -> Slots:
        others = np.array(self.rule.actions) != action
        return self._table.gathered(np.repeat(others, len(self.classes)).astype(int), 2)

    def extremes(self, split: Slots) -> Counts:
        """Return the counts from no alert and from all, at the cost of every alert together."""
        ends = super().extremes(split)
        alerts = [cost for action, cost in self._means.items() if action != self.rule.default]
        negative, positive = np.abs(alerts).sum(axis=0)
        return replace(
            ends, money={**ends.money, "tp": ends.tp * positive, "fp": ends.fp * negative}
        )

    @cached_property
    def _means(self) -> Mapping[str, tuple[float, float]]:
        return mean_costs(self.data, self.rule.actions)

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, the negative one first."""
        return self.rule.needs.classes

    @cached_property
    def by_action(self) -> Mapping[str, Mapping[str, float]]:
        table = self._table.map(lambda sums: sums.reshape(len(self.rule.actions), -1))
        counts = weight(table.positive).copy()
        counts[:, 0] = np.maximum(weight(table.negative).sum(axis=1), 0)
        return {
            action: dict(zip(self.classes, own, strict=True))
            for action, own in zip(self.rule.actions, counts.tolist(), strict=True)
        }

    @property
    def action_costs(self) -> dict[str, float]:
        """What the rows of each action cost."""
        money = (self._table.spent("tp") + self._table.spent("fp")).reshape(-1, len(self.classes))
        passed = self.counts.spent("fn") + self.counts.spent("tn")
        costs = dict(zip(self.rule.actions, money.sum(axis=1).tolist(), strict=True))
        return costs | {self.rule.default: float(passed)}

    @cached_property
    def _table(self) -> Slots:
        """A slot for each action and class."""
        rule, cases, classes = self.rule, self.cases, len(self.classes)
        if rule.goes_by_thresholds and self.treated is None:
            ends = rule.ranking.direction.from_user_units(np.array(rule.boundaries))
            lines = self.ranked.map(partial(pooled, cuts=union(ends, [self.data.sweep.lowest])))
            cases = lines.rowwise(self.allocation.treated).rowwise(partial(_charged, rule))
        size = classes * len(rule.actions)
        return cases.by_blocks(
            lambda lines: counting.grouped(
                lines, lines.groups[ACTION].codes * classes + lines.class_codes, size
            )
        )


def _charged(rule: ActionRule, lines: Sample) -> Sample:
    """Price treated lines so that an alert costs what its own action does."""
    alerts = [action for action in rule.actions if action != rule.default] or [rule.default]
    (fp, tp), (tn, fn) = lines.action_costs(alerts[0]), lines.action_costs(rule.default)
    for action in alerts[1:]:
        own = lines.groups[ACTION].codes == rule.actions.index(action)
        negative, positive = lines.action_costs(action)
        fp, tp = np.where(own, negative, fp), np.where(own, positive, tp)
    return lines.priced({"tp": tp, "fp": fp, "fn": fn, "tn": tn})
