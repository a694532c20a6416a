"""What a check may look at: the rows at each stage of reading, and what is asked of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.labels.completion import Completion, LabelTerms, as_known, completed
from cutline.assessment.performance import Performance
from cutline.core.messages.wording import option
from cutline.core.rows.as_of import AsOf
from cutline.core.rows.origin import LABEL_ROLES, Origin
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Step
from cutline.metrics.scored import ScoredData
from cutline.policy.record import PolicyRecord
from cutline.policy.rule_costs import rule_for
from cutline.rules.queue import QueueRule
from cutline.rules.rule import Rule
from cutline.sources.inputs import LoadedRows


@dataclass(frozen=True)
class Question:
    """What a function is about to do with the rows."""

    #: Whether it will advise a rule, and not only describe the scores.
    chooses_rule: bool = True
    #: The policy that is under review.
    policy: PolicyRecord | None = None
    #: The thresholds on the score that the user gave, and any on an expected saving.
    thresholds: Sequence[float] = ()
    saving_threshold: float | None = None
    top_k: Sequence[float] = ()
    queue: QueueRule | None = None


@dataclass(frozen=True, eq=False)
class Inspection:
    """Rows before the gate. Each stage is worked out when a check first asks for it."""

    loaded: LoadedRows
    #: The rows with their labels as they stand in the table.
    given: ScoredData
    terms: LabelTerms
    question: Question = field(default_factory=Question)
    #: For rows that are another inspection's, but rescored or thinned: that step, and the other.
    derived: tuple[Step[Sample], "Inspection"] | None = None

    def seen_through(self, step: Step[Sample]) -> "Inspection":
        """Return some of the rows, or all with other scores. Their labels are completed once."""
        return replace(
            self, given=self.given.over(self.given.source.map(step)), derived=(step, self)
        )

    @property
    def origin(self) -> Origin:
        """Where the rows came from, and how they were read."""
        return self.given.origin

    @property
    def is_vouched_for(self) -> bool:
        """Whether the user says that no label is missing, except as the other arguments say."""
        return bool(self.origin.options.get("labels_complete"))

    @property
    def how_to_vouch(self) -> str:
        """The arguments that vouch for the labels, and still read them as they are read now."""
        columns, options = self.origin.columns, self.origin.options
        found = [option(role, columns[role]) for role in LABEL_ROLES if role in self.loaded.found]
        if "label_delay" in self.loaded.found:
            found.append(option("label_delay", options["label_delay"]))
        if "time" in self.loaded.found and {"label_time", "label_delay"} & self.loaded.found:
            found.append(option("time", columns["time"]))
        return " ".join([option("labels_complete", True), *found])

    @property
    def known(self) -> ScoredData:
        """The rows that had happened by `as_of`, with the labels that were known by then."""
        return self._as_known[0]

    @property
    def as_of(self) -> AsOf | None:
        """When the labels were read, where they come late."""
        return self._as_known[1]

    @cached_property
    def _as_known(self) -> tuple[ScoredData, AsOf | None]:
        return as_known(self.given, self.terms)

    @cached_property
    def rule(self) -> Rule | None:
        """The rule of the policy under review, as it can be run on these rows."""
        policy = self.question.policy
        return rule_for(policy, self.known) if policy else None

    @property
    def promise(self) -> Promise | None:
        """What the policy under review was expected to do."""
        return self.question.policy.promise if self.question.policy else None

    @cached_property
    def completion(self) -> Completion:
        """The estimate of the labels that are not in."""
        if self.derived is None:
            return completed(self.known, self.as_of, self.terms, self.rule, self.promise)
        step, first = self.derived
        own = first.completion
        if own.data is first.given:
            return Completion(self.given, self.given)
        data, in_hand = (each.over(each.source.map(step)) for each in (own.data, own.in_hand))
        return replace(own, data=data, in_hand=in_hand)

    @property
    def data(self) -> ScoredData:
        """The rows, counted as if every label were in."""
        return self.completion.data

    @cached_property
    def reviewed(self) -> tuple[Performance, Promise] | None:
        """What the policy under review does on the completed rows, and what it promised."""
        if self.rule is None or self.promise is None:
            return None
        return assess(self.rule, self.data), self.promise
