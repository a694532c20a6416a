"""`cutline.evaluate`."""

from __future__ import annotations

from collections.abc import Iterable

from cutline.api.label_inputs import inputs_among
from cutline.api.rows import load_labelled
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import (
    Column,
    Date,
    DateOrder,
    DecimalMark,
    Duration,
    Label,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.findings import warn_of
from cutline.core.money.costs import Costs
from cutline.core.rows.traffic import Traffic
from cutline.evidence.gate import admit
from cutline.evidence.inspection import Question
from cutline.fitting.goal import checked_limits
from cutline.results.evaluation import Evaluation
from cutline.results.fields import Field, checked_fields
from cutline.results.questions import Questions
from cutline.sources.actions import by_action


@suggests_spellings
def evaluate(
    labels: Column,
    scores: Column,
    *,
    data: Table | None = None,
    costs: Costs | None = None,
    thresholds: float | Iterable[float] = (),
    top_k: float | Iterable[float] = (),
    min_precision: float | None = None,
    min_recall: float | None = None,
    intervals: bool = False,
    by: Column | None = None,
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
    key: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> Evaluation:
    """Describe exactly how scores do on labelled rows, at every threshold.

    >>> ev = evaluate([1, 0, 1, 0, 0], [0.9, 0.7, 0.6, 0.3, 0.1], costs=Costs(fn=100, fp=5))
    >>> ev.min_cost().threshold, ev.min_cost().cost, ev.top_k(2).precision
    (0.6, 5.0, 0.5)

    `thresholds`, `top_k`, the floors and `intervals` choose what is printed, drawn and put in
    JSON. The result's methods answer any other question. Where labels come late or never, the
    figures are estimates, as if every label were in.

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score. Higher scores are flagged first.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        costs: What a miss and a false alarm cost, such as `Costs(fn=100, fp=5)`.
        thresholds: Show what one threshold does, or each of several.
        top_k: Show what flagging the k highest scores does, for one k or several.
        min_precision: Show the highest recall with at least this precision, from 0 to 1.
        min_recall: Show the highest precision with at least this recall, from 0 to 1.
        intervals: Show 95% intervals.
        by: Each row's segment, to show how one rule does in each: the first of `thresholds`, or
            else the cheapest threshold, a floor's answer or a top k.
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
            alerts. They are of the first threshold given, or else of the cheapest, a floor or a
            top k.
        seed: The seed of all resampling and sampling.

        time: When each row happened. Labels that come late need it.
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

        sheet: The sheet to read, if `data` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",", if the numbers do not show it.
        date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

    Returns:
        An `Evaluation`, with areas such as `roc_auc`, the methods `at`, `min_cost`, `top_k` and
        `interval`, and every threshold's figures in `table()`.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    floors = checked_limits({"min_precision": min_precision, "min_recall": min_recall})
    questions = Questions(
        tuple(map(checks.threshold, _several(thresholds))),
        tuple(checks.amount("top_k", k) for k in _several(top_k)),
        floors.get("min_precision"),
        floors.get("min_recall"),
        intervals,
        checks.whole("seed", seed),
    )
    roles = {"label": labels, "score": scores, "segment": by, "time": time, "key": key}
    shown = checked_fields(show)
    inputs = inputs_among(locals())
    traffic = {} if volume is None else {"volume": Traffic.of(volume)}
    rows = load_labelled(roles, by_action(costs), inputs, labels_complete=labels_complete)
    rows = rows.also(options=traffic)
    question = Question(chooses_rule=False, thresholds=questions.thresholds, top_k=questions.top_k)
    scored = admit(rows.inspection(question, coarse=coarse)).require_evidence()
    evaluation = Evaluation(scored, questions, shown)
    if by is not None:
        _ = evaluation.segments  # This refuses `by` where no rule was asked about.
    _ = evaluation.volume  # This refuses a volume where no rule was asked about.
    warn_of(evaluation.notes)
    return evaluation


def _several(values: float | Iterable[float]) -> Iterable[float]:
    return values if isinstance(values, Iterable) else [values]
