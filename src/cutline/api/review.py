"""`cutline.review`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast, get_args

from cutline.api.label_inputs import inputs_among
from cutline.api.policy_rows import PolicyRows
from cutline.api.review_scope import scope_of
from cutline.api.review_terms import check_periods, terms_of
from cutline.api.rows import LabelledRows
from cutline.assessment.monitoring.examination import Examination
from cutline.assessment.monitoring.rows import ReviewRows
from cutline.assessment.monitoring.scope import OWN_MODEL, kept_rows
from cutline.assessment.monitoring.unobserved import with_hidden_outcomes
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import (
    Actions,
    Column,
    Date,
    DateOrder,
    DecimalMark,
    Duration,
    Label,
    Places,
    Scores,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import warn_of
from cutline.core.money.costs import Costs
from cutline.core.rows.times import Per
from cutline.evidence.gate import admit, admit_log
from cutline.evidence.inspection import Question
from cutline.policy.reading import given_costs
from cutline.policy.record import PolicyRecord
from cutline.policy.rule_costs import rule_for
from cutline.results.policy import Policy, record_of
from cutline.results.review import Review
from cutline.rules.rule import Rule


@suggests_spellings
def review(
    policy: Policy,
    labels: Column | None = None,
    scores: Scores | None = None,
    *,
    data: Table | None = None,
    costs: Costs | None = None,
    actions: Actions | None = None,
    capacity: Places | Mapping[str, Places] | None = None,
    since: Date | None = None,
    by: Column | None = None,
    time: Column | None = None,
    per: Per | None = None,
    timezone: str | None = None,
    entity: Column | None = None,
    segment: Column | None = None,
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
    key: Column | None = None,
    override: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> Review:
    """Check a policy against newly labelled rows, and say whether to keep it, revise it or wait.

    >>> import cutline
    >>> labels, scores = [1, 0, 1, 0] * 50, [0.9, 0.7, 0.6, 0.3] * 50
    >>> policy = cutline.decide(labels, scores, costs=Costs(fn=100, fp=5)).policy
    >>> review(policy, labels, scores).verdict
    'keep'
    >>> review(policy, labels, scores, costs=Costs(fn=1, fp=5)).verdict
    'revise'

    The rows are read as the policy's own were. Its classes, currency and label delay are the
    defaults, and so, with `data`, are its columns and those of its log. Where the rows hold a log,
    the logged actions are judged. With no labels at all, the cost is projected from the scores.

    Args:
        policy: The policy in use, from `Policy.load` or from an answer's `policy`.
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score, or with more than two classes each class's.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        costs: Today's costs, if they are no longer the policy's.
        actions: Today's cost of each action for each class, for a policy with several actions.
        capacity: A queue's new capacity, or each named action's, whether or not the policy is live.
            For a plain threshold, it is the most alerts in all these rows.
        since: The first day to report on. Older rows only lend evidence, so a whole log may be
            given each month.
        by: Each row's segment, to show how the policy does in each, and where a change lies.
        time: When each row happened: to show each period, and for labels that come late.
        per: The period to show: "hour", "day" (the default), "week" or "month". A policy with a
            capacity for each period has its own.
        timezone: The zone of the periods that are shown. A policy with a capacity for each period
            has its own.
        entity: Each row's card or customer, which a queue checks once a period at most.
        segment: Each row's segment, for a policy that was made with `per_segment`.

        positive: The label to catch, or several. It is needed unless the labels are booleans, 0 and
            1, or yes and no.
        negative: The label not to catch, or several. It is needed if there are more than two.
        lower_is_positive: Whether low scores are flagged. If it is given, it must agree with the
            policy.
        weights: How many rows each row stands for, where the rows were sampled.
        counts: How many observations each row sums up, where the rows were aggregated.
        cluster: Each row's card, patient or machine, whose rows are alike. Intervals allow for it.
        prevalence: Restate every figure at this real share of positives.
        drop_missing: Leave out the rows with a missing value, which are otherwise refused.
        currency: The unit to print with money, such as "$" or "EUR". Nothing is converted.
        seed: The seed of all resampling and sampling.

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
            The policy's columns on labels, its delay and a log's propensities are set aside.
        key: Each row's id, by which outcomes are joined and a log is checked for repeated rows.
        override: The action that is forced on each row, such as "flag" or "pass". It is empty for
            most rows.

        sheet: The sheet to read, if `data` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",", if the numbers do not show it.
        date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

    Returns:
        A `Review`, with the `verdict` ("keep", "revise" or "wait"), its `reasons`, any `alarms`,
        the `actual_cost` of what was done, and the `policy` to use from now on.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
    """
    if not isinstance(policy, Policy):
        raise InputError("Give a cutline.Policy: Policy.load(path), or a decision's .policy.")
    record, seed = record_of(policy), checks.whole("seed", seed)
    own_per = record.rule.needs.per
    if time is None and data is not None and (per or timezone) and not own_per:
        time = record.columns.get("time")
    check_periods(record, time, capacity, per or timezone)
    checks.choice("per", per or "day", get_args(Per))
    roles = {"label": labels, "score": scores, "time": time, "segment": by}
    roles |= {"entity": entity, "per_segment": segment, "key": key}
    inputs = inputs_among(locals())
    reader = PolicyRows(record, inputs, labels_complete)
    opened = reader.load(roles, given_costs(record, costs, actions, inputs), timezone)
    rows = _admitted(record, opened, since)
    terms = terms_of(record, rows.scope.of_model(rows.judged) or rows.judged, capacity)
    usual_per = terms.live.per if terms.live else None if time is None else "day"
    answer = Review(record, Examination(rows, terms, seed, record.id), own_per or per or usual_per)
    warn_of(answer.notes)
    return answer


def _admitted(record: PolicyRecord, opened: LabelledRows, since: Any) -> ReviewRows:
    """Pass the rows through the gate, and say which are reported and whose scores they hold."""
    inspection = opened.inspection(Question(policy=record))
    if not inspection.is_vouched_for:
        rule = rule_for(record, inspection.given)
        marked = with_hidden_outcomes(inspection.given, rule, record.promise)
        inspection = replace(inspection, given=marked)
    known = inspection.known
    scope, notes = scope_of(record, known, since, opened.loaded.has_column)
    if scope.model_count == 1:
        admitted = admit(inspection)
    else:
        only_own = partial(kept_rows, partial(scope.is_of_model, OWN_MODEL))
        has_own = scope.of_model(inspection.data) is not None
        admitted = admit_log(inspection, inspection.seen_through(only_own) if has_own else None)
    return ReviewRows(
        rule=cast(Rule, inspection.rule),
        promise=record.promise,
        chances=record.known_chances,
        plan=record.log,
        scope=scope,
        known=known,
        admitted=admitted.noted(*notes),
        completion=inspection.completion,
        as_of=inspection.as_of,
        least_age=opened.terms.least_age,
    )
