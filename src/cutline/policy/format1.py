"""Format 1 of the policy file, which is still read, and never changes."""

import datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

Per = Literal["hour", "day", "week", "month"]
Maximize = Literal["recall", "precision"]
RankBy = Literal["score", "expected-loss"]

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Size = Annotated[int, Field(ge=0, lt=2**53)]


def _one_or_object(value: Any) -> str:
    return "(object)" if isinstance(value, dict | BaseModel) else "(number)"


class Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


class Knots(Part):
    """A map from score to probability: straight lines between knots, flat beyond them."""

    scores: Annotated[tuple[float, ...], Field(min_length=1)]
    probabilities: tuple[Share, ...]

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if len(self.scores) != len(self.probabilities):
            raise ValueError("scores and probabilities must be of one length")
        if any(low >= high for low, high in pairwise(self.scores)):
            raise ValueError("scores must rise")
        if any(low > high for low, high in pairwise(self.probabilities)):
            raise ValueError("probabilities must not fall")
        return self


class Ranked(Part):
    rank_by: RankBy
    calibration: Knots | None = Field(description="Null where scores are used as they are.")


class ThresholdRule(Ranked):
    """Flag the rows whose score, or expected saving, is at or above the threshold."""

    kind: Literal["threshold"]
    threshold: float | None = Field(description="Null flags nothing.")


class Week(Part):
    """The capacity of a period on each weekday."""

    mon: Size
    tue: Size
    wed: Size
    thu: Size
    fri: Size
    sat: Size
    sun: Size


class CapacityRule(Ranked):
    """Flag the top of each period, as far as its capacity goes."""

    kind: Literal["queue"]
    capacity: Annotated[
        Annotated[Size, Field(ge=1), Tag("(number)")] | Annotated[Week, Tag("(object)")],
        Discriminator(_one_or_object),
    ]
    per: Per
    timezone: str | None
    min_score: float | None = Field(description="The lowest score queued. Null queues any score.")
    by_entity: bool
    skip_caught: bool


class RowCost(Part):
    """A cost that varies by row."""

    column: str | None = Field(description="Null where the costs were given as an array.")
    times: float


Cost = Annotated[
    Annotated[float, Tag("(number)")] | Annotated[RowCost, Tag("(object)")],
    Discriminator(_one_or_object),
]


class CostMatrix(Part):
    """The cost of a miss, a false alarm, a hit and a correct pass."""

    fn: Cost
    fp: Cost
    tp: Cost
    tn: Cost


class Aim(Part):
    """What was optimised, and under which limits."""

    maximize: Maximize | None = Field(None, description="Null is least cost.")
    min_precision: Share | None = None
    min_recall: Share | None = None
    max_fpr: Share | None = None
    max_alerts: Amount | None = Field(None, description="In as many rows as the baseline has.")
    confidence: Annotated[float, Field(gt=0, lt=1)] | None = None
    exact: bool = False


class Columns(Part):
    """The columns that were read, null where values were given instead, and the labels."""

    label: str | None
    score: str | None
    weight: str | None
    time: str | None
    entity: str | None
    positive: tuple[str, ...]
    negative: tuple[str, ...]


class Interval(Part):
    """A value and its 95% interval, each null where undefined."""

    value: float | None
    low: float | None
    high: float | None


class Expected(Part):
    """What the rule was expected to do on as many new rows as the baseline has."""

    cost: Interval | None
    precision: Interval
    recall: Interval
    alerts: Interval


class Outcomes(Part):
    """A number for each outcome."""

    tp: float
    fp: float
    fn: float
    tn: float


class Reach(Part):
    """What a queue caught at one capacity."""

    recall: Share
    fpr: Share
    unused: Amount = Field(description="Unused checks, for each case.")


class Workload(Part):
    """How a queue's cases fitted its capacity."""

    capacity: Amount = Field(description="Of all the periods together.")
    cutoff: float | None = Field(description="The median period's lowest value that was checked.")
    curve: tuple[Reach, ...] = Field(min_length=1, description="In order of rising capacity.")


class Baseline(Part):
    """A summary of the rows that the rule was made on, to compare new rows against."""

    counts: Outcomes = Field(description="The confusion matrix, weighted.")
    restated: bool = Field(description="Whether negatives were reweighted to a given prevalence.")
    mean_costs: Outcomes | None = Field(description="Each cost's mean over the rows of its class.")
    cost_shares: Outcomes | None = Field(description="The share of each cost that was incurred.")
    workload: Workload | None

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        counts = dict(self.counts).values()
        if min(counts) < 0 or not sum(counts):
            raise ValueError("counts must be 0 or more, and not all 0")
        return self


class Document(Part):
    """A cutline policy."""

    model_config = ConfigDict(title="cutline policy")

    format: Literal[1]
    created: datetime.date
    reviewed: datetime.date | None = Field(description="When a review last kept the rule.")
    review_by: datetime.date
    note: Annotated[str, Field(max_length=10_000)] | None
    rule: Annotated[ThresholdRule | CapacityRule, Field(discriminator="kind")]
    costs: CostMatrix | None
    goal: Aim
    columns: Columns
    expected: Expected
    baseline: Baseline

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.costs is None and self.rule.rank_by == "expected-loss":
            raise ValueError("costs cannot be null where rule.rank_by is expected-loss")
        if self.costs is None and self.rule.kind == "threshold" and self.goal.maximize is None:
            raise ValueError("costs and goal.maximize cannot both be null")
        if self.rule.calibration is not None and self.rule.rank_by == "score":
            raise ValueError("rule.calibration must be null where rule.rank_by is score")
        if (self.baseline.workload is None) != (self.rule.kind == "threshold"):
            raise ValueError("baseline.workload goes with a rule of kind queue, and with no other")
        limits = (self.goal.min_precision, self.goal.min_recall, self.goal.max_fpr)
        if self.goal.confidence is not None and limits == (None, None, None):
            raise ValueError("goal.confidence needs a floor or goal.max_fpr")
        return self
