"""A rule with the rows and the goal that it was fitted to."""

from dataclasses import dataclass

from cutline.fitting.goal import Goal
from cutline.fitting.rankings import RankingFit
from cutline.metrics.scored import ScoredData
from cutline.rules.kinds import AnyRule


@dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` gives. A kind of rule may add what it found out in its search."""

    rule: AnyRule
    goal: Goal
    data: ScoredData
    ranking: RankingFit
