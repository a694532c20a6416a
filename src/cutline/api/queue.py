"""`cutline.queue`."""

from __future__ import annotations

from typing import cast

from cutline.api.forms import form_of
from cutline.api.request import Request
from cutline.assessment.out_of_sample import expect
from cutline.assessment.samples import shares_of
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import (
    Column,
    Date,
    DateOrder,
    DecimalMark,
    Duration,
    Label,
    Places,
    Share,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import warn_of
from cutline.core.messages.wording import option
from cutline.core.money.costs import Costs
from cutline.core.rows.times import Per
from cutline.evidence.gate import admit
from cutline.evidence.inspection import Question
from cutline.fitting.fit import fit
from cutline.fitting.goal import checked_limits
from cutline.results.queue import Queue
from cutline.rules.queue import QueueRule
from cutline.rules.rankings import RankBy
from cutline.rules.weekdays import weekly


@suggests_spellings
def queue(
    labels: Column,
    scores: Column,
    *,
    data: Table | None = None,
    time: Column,
    capacity: Places,
    per: Per = "day",
    costs: Costs | None = None,
    rank_by: RankBy = "score",
    threshold: float | None = None,
    timezone: str | None = None,
    entity: Column | None = None,
    skip_caught: bool = False,
    by: Column | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    positive: Label | None = None,
    negative: Label | None = None,
    lower_is_positive: bool | None = None,
    weights: Column | None = None,
    counts: Column | None = None,
    cluster: Column | None = None,
    prevalence: float | None = None,
    drop_missing: bool = False,
    currency: str | None = None,
    seed: int = 0,
    model: str | None = None,
    outcomes: Tables | None = None,
    drop_unmatched: bool = False,
    label_time: Column | None = None,
    as_of: Date | None = None,
    label_delay: Duration | None = None,
    blocked: Column | None = None,
    observed: Column | None = None,
    propensity: Column | None = None,
    taken: Column | None = None,
    labels_complete: bool = False,
    holdout: Share | None = None,
    audit: Share | None = None,
    key: Column | None = None,
    override: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> Queue:
    """Evaluate a team that checks the top of each period, as far as its capacity goes.

    >>> days = ["2024-03-04", "2024-03-04", "2024-03-05", "2024-03-05"]
    >>> queue([1, 1, 0, 0], [0.9, 0.8, 0.3, 0.1], time=days, capacity=1).total.recall
    0.5

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score. Higher scores are flagged first.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        time: When each row happened.
        capacity: The cases that are checked in a period: one number, seven from Monday on, or a
            number for each weekday, such as `{"mon-fri": 30, "sat-sun": 10}`.
        per: The period of a capacity: "hour", "day" (the default), "week" (from Monday) or "month".
        costs: What a miss and a false alarm cost, such as `Costs(fn=100, fp=5)`.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        threshold: Queue only the cases whose scores reach this.
        timezone: The zone of the periods, such as "Asia/Seoul". Times with no zone are taken as
            local.
        entity: Each row's card or customer, which a queue checks once a period at most.
        skip_caught: Leave out of a queue the entities that were caught in earlier periods.
        by: Each row's segment, to show how the rule does in each.
        min_precision: Mark the segments of `by` whose precision is under this.
        min_recall: Mark the segments of `by` whose recall is under this.

        positive: The label to catch, or several. It is needed unless the labels are booleans, 0 and
            1, or yes and no.
        negative: The label not to catch, or several. It is needed if there are more than two.
        lower_is_positive: Flag low scores, as for a credit score.
        weights: How many rows each row stands for, where the rows were sampled.
        counts: How many observations each row sums up, where the rows were aggregated.
        cluster: Each row's card, patient or machine, whose rows are alike. Intervals allow for it.
        prevalence: Restate every figure at this real share of positives.
        drop_missing: Leave out the rows with a missing value, which are otherwise refused.
        currency: The unit to print with money, such as "$" or "EUR". Nothing is converted.
        seed: The seed of all resampling and sampling.
        model: The name of the model that gave the scores, such as "gbm-2026-03", for the policy.

        outcomes: A table of outcomes, such as chargebacks, or a list of them: frames or files'
            paths. Each is joined to the rows by `key`, and may hold the label and `label_time`. One
            with no label column lists positives.
        drop_unmatched: Leave out the outcomes that match no row, which are otherwise refused.
        label_time: When each positive was reported. It is empty where none has been.
        as_of: When the labels were read. By default it is the latest time in the rows.
        label_delay: Judge only the rows that are at least this old, such as "90d".
        blocked: Whether each row was stopped, and so has no outcome.
        observed: Whether each row has an outcome: the opposite of `blocked`. A policy's log in
            `data` is found without it.
        propensity: The logged chance that each row would have an outcome.
        taken: The action that each row got, in a log.
        labels_complete: Vouch that no label is late or hidden, except as the other arguments say.
        holdout: The share of the flagged rows that the policy lets through, to learn their
            outcomes. It needs `key`.
        audit: The share of the passed rows whose outcomes the policy has checked. It needs `key`.
        key: Each row's id. A holdout or an audit is drawn by its hash, outcomes are joined by it,
            and a log is checked for repeats of it.
        override: The action that is forced on each row, such as "flag" or "pass". It is empty for
            most rows.

        sheet: The sheet to read, if `data` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",", if the numbers do not show it.
        date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

    Returns:
        A `Queue`, with the `total` operating point, a frame of its `periods`, what other capacities
        would do in `capacity_table`, and the `policy` to save and apply.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    floors = checked_limits({"min_precision": min_precision, "min_recall": min_recall})
    if floors and by is None:
        raise InputError(f"A queue's floors mark the segments that miss them. Add {option('by')}.")
    if time is None:
        raise InputError(f"A queue needs to know when each row happened. Give {option('time')}.")
    # A queue's floors only mark segments, so they are no limits on its rule.
    request = Request.of(locals(), limits={}, capacity=weekly(capacity), others={"segment": by})
    seed, rows = checks.whole("seed", seed), request.load()
    form = cast(QueueRule, form_of(request, rows.origin))
    question = Question(thresholds=[] if threshold is None else [threshold], queue=form)
    scored = admit(rows.inspection(question)).require_evidence()
    shares_of(scored.origin, form.needs)
    fitted = fit(form, request.goal, scored, agreed=request.agreed)
    answer = Queue(expect(fitted, seed), floors)
    warn_of(answer.notes)
    return answer
