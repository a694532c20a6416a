"""The rule of an investigation queue: the top of each period, as far as its capacity goes."""

import math
import sys
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Finding
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import option, quote
from cutline.core.money.costs import TWO_ACTIONS
from cutline.core.numeric.arrays import Integers
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.times import Per
from cutline.rules import rule, weekdays
from cutline.rules.capacity import Capacity
from cutline.rules.cases import Entities
from cutline.rules.places import NO_GAIN, Options
from cutline.rules.rankings import AnyRanking, ByScore
from cutline.rules.threshold import Threshold

#: A queue's one limited action.
FLAG = "flag"
#: The value of a case that is forced to be checked. One that is forced to pass has its negative.
AHEAD = np.float64(sys.float_info.max)
NOT_SKIPPED = (
    "These rows have no labels, so entities that were caught earlier are not left out. "
    "Remove them from the input."
)


@dataclass(frozen=True)
class QueueRule(rule.Rule):
    """Flag the top of each period, as far as its capacity goes.

    The capacity's one limited action is "flag". If `eligible` is not null, only the cases that it
    flags are queued. Ties go to the lower entity id, or the earlier row.
    """

    kind: Literal["queue"] = field(default="queue", kw_only=True)
    ranking: AnyRanking
    capacity: Capacity = field()
    eligible: Threshold | None = None
    by_entity: bool = False
    skip_caught: bool = False

    def __post_init__(self) -> None:
        if list(self.capacity.places) != [FLAG] or self.capacity.per is None:
            raise InputError("capacity must give the places of flag alone, for a period")
        if self.skip_caught and not self.by_entity:
            raise InputError(
                f"{option('skip_caught')} leaves out entities that were caught before. "
                f"Say which column holds them, with {option('entity')}."
            )
        if self.eligible and self.eligible.ranking != ByScore(self.ranking.lower_is_positive):
            raise InputError("eligible must rank by score, in the queue's own direction")

    def assign(self, rows: Sample) -> rule.Assignment:
        cases, case_of = self._cases(rows)
        checked = self.allocated(cases).astype(bool)
        columns = {"flagged": checked[case_of], "rank": self._ranks(cases)[case_of]}
        notes = (NOT_SKIPPED,) if self.skip_caught else ()
        return rule.Assignment(checked[case_of], checked, cases.scores, columns, notes)

    def cases(self, rows: Sample) -> Sample:
        """Return the cases, with the values that rank them for scores."""
        cases = self._cases(rows)[0]
        return self._without_caught(cases) if self.skip_caught else cases

    def options(self, cases: Sample) -> Options:
        gains = np.where(flag(cases.scores, self.least_queued), cases.scores, NO_GAIN)
        return Options(np.zeros(len(cases), dtype=np.intp), np.asarray(gains, np.float64)[None])

    @property
    def looks_back(self) -> bool:
        return self.skip_caught

    @property
    def per(self) -> Per:
        """The length of its periods. A queue always has them."""
        return cast(Per, self.capacity.per)

    @property
    def size(self) -> int:
        """The places in a period on its busiest weekday."""
        return self.capacity.size(FLAG)

    def resized(self, size: int) -> Self:
        """Return the queue with `size` places on its busiest weekday."""
        return replace(self, capacity=self.capacity.resized(FLAG, size))

    def from_score(self, cut: float) -> Self:
        """Return the rule that queues only the cases whose scores reach a cut."""
        by_score = ByScore(self.ranking.lower_is_positive)
        return replace(self, eligible=None if cut == -math.inf else Threshold.at(by_score, cut))

    @property
    def least_queued(self) -> float:
        """The lowest value that may be queued."""
        if self.ranking.break_even is not None:
            return self.ranking.break_even
        return self.eligible.cut if self.eligible else -math.inf

    @property
    def needs(self) -> rule.Needs:
        roles = ("time", "entity") if self.by_entity else ("time",)
        return replace(super().needs, roles=roles, per=self.per, timezone=self.capacity.timezone)

    @property
    def boundary(self) -> float | None:
        return self.eligible.boundary if self.eligible else None

    @property
    def landmarks(self) -> list[float]:
        return [*self.ranking.landmarks(None), *(self.eligible.landmarks if self.eligible else ())]

    def unlimited(self) -> list[rule.Rule]:
        least = self.ranking.break_even
        return [] if least is None else [Threshold.at(self.ranking, least)]

    @property
    def given_capacity(self) -> int | dict[str, int]:
        return self.capacity.by_action()[FLAG]

    def read_places(self, given: Any) -> dict[str, tuple[int, ...]]:
        return {FLAG: weekdays.weekly(given)}

    @property
    def weighs_costs(self) -> bool:
        return self.least_queued > -math.inf

    def with_thresholds(self, move: rule.Move) -> Self:
        return replace(self, eligible=self.eligible and self.eligible.with_thresholds(move))

    def overrun(self, action: str, taken: float, room: int) -> Finding:
        return Finding("queue_overrun", queued=taken, room=room)

    def describe(self, columns: rule.Columns, write: rule.Writer = typed) -> str:
        if self.eligible and self.eligible.threshold is None:
            return "Check nothing"
        one, several = ("entity", "entities") if self.by_entity else ("case", "cases")
        cases = one if self.given_capacity == 1 else several
        if entity := columns.get("entity"):
            cases += f" ({quote(entity)})"
        places = weekdays.in_words(self.capacity.places[FLAG])
        order = self.ranking.noun
        if self.ranking.direction.lower_is_positive:
            order = f"lowest {order}"
        text = f"Check up to {places} {cases} {self.capacity.period_in_words}, by {order}"
        if self.ranking.break_even is not None:
            text += f" down to {typed(self.ranking.break_even)}"
        if self.eligible:
            onwards = self.eligible.ranking.direction.onwards
            text += f", of those scoring {write(self.eligible.boundary)} {onwards}"
        if self.skip_caught:
            text += ", leaving out any that was caught before"
        sentences = [text, *self.ranking.definition]
        if self.by_entity and self.ranking.definition:
            sentences.append("An entity's misses add up, and any other cost is paid once")
        return ". ".join(sentences)

    @property
    def threshold_ranking(self) -> AnyRanking:
        return ByScore(self.ranking.lower_is_positive)

    def _ranks(self, cases: Sample) -> Integers:
        """Return each case's rank in its period, from 1."""
        ranks, positions = np.empty(len(cases), dtype=np.int64), np.arange(len(cases))
        for own in cases.periods(self.per).members().values():
            order = positions[own][np.argsort(-cases.scores[own], kind="stable")]
            ranks[order] = np.arange(1, len(order) + 1)
        return ranks

    def _cases(self, rows: Sample) -> tuple[Sample, Integers | slice]:
        """Return the cases, and the case of each row."""
        entities = Entities.of(rows, self.per) if self.by_entity else None
        cases = entities.merged(rows) if entities else rows
        values = self.ranking.values(rows, entities)
        if self.eligible and self.ranking.break_even is not None:
            values = np.where(self.eligible.assign(cases).flagged, values, self.least_queued - 1)
        if rule.OVERRIDE in cases.groups:
            forced = rule.forced_actions(cases, TWO_ACTIONS)
            values = np.where(forced < 0, values, np.where(forced, AHEAD, -AHEAD))
        if values is not cases.scores:
            cases = replace(cases, scores=values)
        return cases, entities.case_of if entities else slice(None)

    def _without_caught(self, cases: Sample) -> Sample:
        """Count an entity as no case once it has been caught.

        Who is caught depends on who wins a tie, so the losers are put just under the winners.
        """
        entities, positions = cases.groups["entity"], np.arange(len(cases))
        caught = np.zeros(len(entities.names), dtype=bool)
        is_known = cases.positive_shares >= 1  # A label that is still open catches nobody.
        values, counts = cases.scores.astype(np.float64), np.zeros(len(cases))
        for rows in cases.periods(self.per).members().values():
            present = positions[rows][~caught[entities.codes[rows]]]
            checked = self.allocated(cases[present]).astype(bool)
            caught[entities.codes[present[checked & is_known[present]]]] = True
            last = values[present[checked]].min(initial=np.inf)
            values[present[~checked & (values[present] == last)]] = np.nextafter(last, -np.inf)
            counts[present] = 1
        return replace(cases, scores=values, counts=counts)
