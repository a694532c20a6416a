"""`cutline.decide`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from cutline.api.forms import form_of
from cutline.api.request import Request
from cutline.assessment.out_of_sample import expect
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import (
    Column,
    Date,
    DateOrder,
    DecimalMark,
    Duration,
    Label,
    Share,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import warn_of
from cutline.core.messages.wording import option
from cutline.core.money.costs import Costs
from cutline.evidence.gate import admit
from cutline.evidence.inspection import Question
from cutline.fitting.choice import require_both_classes
from cutline.fitting.fit import fit
from cutline.fitting.goal import Maximize
from cutline.results.decision import Decision, beside
from cutline.results.fields import Field, checked_fields
from cutline.results.kinds import answer_of
from cutline.rules.rankings import RankBy


@suggests_spellings
def decide(
    labels: Column,
    scores: Column,
    *,
    data: Table | None = None,
    costs: Costs | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_alerts: float | None = None,
    max_alert_rate: float | None = None,
    max_fpr: float | None = None,
    min_npv: float | None = None,
    min_value_recall: float | None = None,
    maximize: Maximize | None = None,
    confidence: float | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    per_segment: Column | None = None,
    threshold: float | None = None,
    current: float | None = None,
    by: Column | None = None,
    reference: str | float | None = None,
    show: Field | Iterable[Field] = (),
    coarse: bool = False,
    positive: Label | None = None,
    negative: Label | None = None,
    lower_is_positive: bool | None = None,
    weights: Column | None = None,
    counts: Column | None = None,
    cluster: Column | None = None,
    prevalence: float | None = None,
    drop_missing: bool = False,
    currency: str | None = None,
    volume: str | None = None,
    seed: int = 0,
    model: str | None = None,
    time: Column | None = None,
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
) -> Decision:
    """Choose a threshold for new data, and say what to expect of it.

    >>> rows = {"fraud": [1, 0, 1, 0], "score": [0.9, 0.7, 0.6, 0.3]}
    >>> d = decide("fraud", "score", data=rows, costs=Costs(fn=100, fp=5), exact=True)
    >>> d.threshold, d.point.cost
    (0.6, 5.0)

    Give `costs` to get the cheapest threshold, or `maximize` to get the most of one measure.
    Either way, the threshold meets all the floors and ceilings that you give.

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score. Higher scores are flagged first.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        costs: What a miss and a false alarm cost, such as `Costs(fn=100, fp=5)`.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in these rows.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.
        maximize: Make the most of "recall", "precision" or "specificity" within the limits, in
            place of minimising cost.
        confidence: Guarantee the limits on rates on the population with this probability, such as
            0.95. Without it they hold on these rows.

        exact: Take these rows' own optimum in place of the steadier, smoothed one.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        per_segment: Each row's segment, to give each segment a threshold of its own.
        threshold: Adopt this threshold in place of choosing one, and judge it against the goal.
        current: Today's threshold on the scores, to state the saving against.
        by: Each row's segment, to show how the rule does in each.
        reference: The segment of `by` that the other segments' rates are set against.
        show: Also print and draw the tables for "clinic", "lending" or "budget".
        coarse: Round the scores to at most a million thresholds, if there are too many to hold.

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
        volume: The real traffic, such as "200000/month" or "5k a day", at which to state money and
            alerts.
        seed: The seed of all resampling and sampling.
        model: The name of the model that gave the scores, such as "gbm-2026-03", for the policy.

        time: When each row happened: for labels that come late, and for a year's cost.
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
        A `Decision`, with the `threshold`, its operating `point` on these rows, estimates for new
        data such as `expected_cost`, and the `policy` to save and apply.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InfeasibleError: The limits conflict, or there are too few rows to guarantee them.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    request = Request.of(locals(), others={"segment": by})
    goal, seed = request.goal, checks.whole("seed", seed)
    shown, today = checked_fields(show), None if current is None else checks.threshold(current)
    rows = request.load()
    if reference is not None:
        if by is None:
            raise InputError(f"{option('reference')} names a group of {option('by')}. Give both.")
        rows = rows.also(options={"reference": reference})
    form = form_of(request, rows.origin)
    on_scores = [today, threshold if rank_by == "score" else None]
    question = Question(
        thresholds=[each for each in on_scores if each is not None],
        saving_threshold=None if rank_by == "score" else threshold,
    )
    scored = admit(rows.inspection(question, coarse=coarse)).require_evidence()
    require_both_classes(scored)
    decision = cast(
        Decision, answer_of(expect(fit(form, goal, scored, agreed=request.agreed), seed))
    )
    if reference is not None:
        _ = decision.groups  # This refuses a name that is no group.
    answer = beside(decision, scored, today, shown)
    warn_of(answer.notes)
    return answer
