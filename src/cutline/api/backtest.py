"""`cutline.backtest`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import get_args

from cutline.api.forms import form_of, unused_options
from cutline.api.request import Request
from cutline.assessment.monitoring.backtest import Plan, run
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
from cutline.core.messages.wording import option
from cutline.core.money.costs import Costs
from cutline.core.rows.times import Per, Span
from cutline.evidence.gate import admit, as_known_at
from cutline.evidence.inspection import Question
from cutline.fitting.goal import Maximize
from cutline.results.backtest import Backtest
from cutline.rules.rankings import RankBy
from cutline.sources.actions import read_actions


@suggests_spellings
def backtest(
    labels: Column,
    scores: Scores,
    *,
    data: Table | None = None,
    time: Column,
    every: Span = "month",
    window: int | None = None,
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
    rank_by: RankBy | None = None,
    per_segment: Column | None = None,
    capacity: Places | Mapping[str, Places] | None = None,
    per: Per | None = None,
    timezone: str | None = None,
    entity: Column | None = None,
    skip_caught: bool = False,
    actions: Actions | None = None,
    max_rate: Mapping[str, float] | None = None,
    calibrate: bool = True,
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
) -> Backtest:
    """Say what a rule would have cost, and whether retuning it pays.

    >>> months = ["2026-01-15"] * 3 + ["2026-02-15"] * 3
    >>> b = backtest([1, 0, 0, 1, 1, 0], [9, 5, 1, 9, 5, 1], time=months, costs=Costs(100, 5))
    >>> b.retuned.cost, b.hindsight.cost
    (100.0, 0.0)

    Before each period but the first, a rule is fitted on what was known then. It is a threshold,
    or with `capacity` a queue, or with `actions` a rule with several actions.

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score. With more than two classes, give each class's probabilities by its
            name, or a matrix with the classes in the order of `actions`' costs.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        time: When each row happened.
        every: How often to retune: "hour", "day", "week", "month", "quarter" or "year".
        window: Fit on so many of the latest periods that have rows. By default it is all the past.
        costs: What a miss and a false alarm cost, such as `Costs(fn=100, fp=5)`.
        min_precision: A floor on the share of alerts that are positive, from 0 to 1.
        min_recall: A floor on the share of positives that are flagged, from 0 to 1.
        max_alerts: A ceiling on the number of alerts in each period.
        max_alert_rate: A ceiling on the share of rows that are flagged.
        max_fpr: A ceiling on the share of negatives that are flagged (the false positive rate).
        min_npv: A floor on the share of passed rows that are negative.
        min_value_recall: A floor on the share of the misses' cost that is caught. It needs `costs`.
        maximize: Make the most of "recall", "precision" or "specificity" within the limits, in
            place of minimising cost.
        confidence: Guarantee the limits on rates on the population with this probability, such as
            0.95. Without it they hold on these rows.

        exact: Take these rows' own optimum in place of the steadier, smoothed one.
        rank_by: Order the rows by "score", which is the default for one score, or by
            "expected-loss": what checking each row is expected to save.
        per_segment: Each row's segment, to give each segment a threshold of its own.

        capacity: Test a queue that checks so many cases in each `per`. With `actions`, give each
            limited action's, such as `{"review": 40}`.
        per: The period of a capacity: "hour", "day" (the default), "week" (from Monday) or "month".
        timezone: The zone of the periods, such as "Asia/Seoul". Times with no zone are taken as
            local.
        entity: Each row's card or customer, which a queue checks once a period at most.
        skip_caught: Leave out of a queue the entities that were caught in earlier periods.
        actions: Each action's cost for each class, as nested dictionaries, a frame or a file's
            path, in place of `costs`.
        max_rate: The greatest share of the rows that each named action may take, such as
            `{"decline": 0.01}`.
        calibrate: With `actions`, `False` trusts the scores as probabilities and never
            recalibrates.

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
        key: Each row's id, by which outcomes are joined and a log is checked for repeated rows.
        override: The action that is forced on each row, such as "flag" or "pass". It is empty for
            most rows.

        sheet: The sheet to read, if `data` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",", if the numbers do not show it.
        date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

    Returns:
        A `Backtest`, with the operating points of the `frozen`, `retuned` and `hindsight` rules,
        the `saving` from retuning, a `verdict`, and a frame of the `periods`.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InfeasibleError: The first rule cannot meet the limits.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    checks.choice("every", every, get_args(Span))
    if window is not None and not checks.whole("window", window):
        raise InputError(f"{option('window')} is 0. Give the number of periods to fit on.")
    if time is None:
        raise InputError(f"A backtest needs to know when each row happened. Give {option('time')}.")
    request = Request.of(
        locals(),
        actions=None if actions is None else read_actions(actions, {"decimal": decimal}, scores),
    )
    goal, seed, rows = request.goal, checks.whole("seed", seed), request.load()
    form = form_of(request, rows.origin)
    if (own := form.needs.per) and not _nests(own, every):
        raise InputError(
            f"A {own}'s capacity cannot be split between {every}s. "
            f"Use {option('every', own)}, or a capacity {option('per', 'day')}."
        )
    plan = Plan(form, goal, request.agreed, every, None if window is None else int(window))
    inspection = rows.inspection(Question())
    final = admit(inspection).require_evidence().noted(*unused_options(request, form))
    history = run(plan, inspection.given, final, partial(as_known_at, inspection), seed)
    answer = Backtest(history)
    warn_of(answer.notes)
    return answer


def _nests(per: Per, every: Span) -> bool:
    """Whether each period of a capacity lies whole within one period of the backtest."""
    spans = get_args(Span)
    return per == every or (per != "week" and spans.index(per) < spans.index(every))
