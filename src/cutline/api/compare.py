"""`cutline.compare`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cutline.api.forms import form_of
from cutline.api.request import Request
from cutline.assessment.alternatives.by_fold import ROLE as FOLD
from cutline.assessment.out_of_sample import expect
from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import (
    Actions,
    Column,
    Date,
    DateOrder,
    DecimalMark,
    Duration,
    Frame,
    Label,
    Places,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.findings import warn_of
from cutline.core.messages.wording import option, quote
from cutline.core.money.costs import TWO_CLASSES, Costs
from cutline.core.rows.origin import OTHER_SCORE
from cutline.core.rows.times import Per
from cutline.evidence.gate import admit_models
from cutline.evidence.inspection import Question
from cutline.fitting.choice import require_both_classes
from cutline.fitting.fit import fit
from cutline.fitting.goal import Maximize
from cutline.results import comparison
from cutline.results.comparison import Comparison
from cutline.rules.rankings import RankBy
from cutline.sources.actions import GivenCosts, read_actions
from cutline.sources.frames import as_table, column_names, is_frame, select

MOST_MODELS = 20


@suggests_spellings
def compare(
    labels: Column,
    scores: Mapping[str, Column] | Frame | Sequence[str],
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
    top_k: float | None = None,
    folds: Column | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    per_segment: Column | None = None,
    capacity: Places | Mapping[str, Places] | None = None,
    per: Per | None = None,
    timezone: str | None = None,
    entity: Column | None = None,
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
    override: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> Comparison:
    """Compare two or more models on the same rows, each under the rule that it would run.

    >>> c = compare([1, 0, 1, 0], {"old": [4, 3, 2, 1], "new": [4, 2, 3, 1]})
    >>> c.differences[0].roc_auc.value, c.verdict
    (-0.25, 'This data cannot tell "new" and "old" apart.')

    With `costs` or `maximize`, each model gets its own threshold. With `capacity` each gets a
    queue, and with `actions` a rule with several actions.

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each model's scores by its name, or a frame with a column for each model, or with
            `data` a list of columns. If rows were blocked and there is no log, give first the model
            that was in use.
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

        top_k: The number of alerts at which to compare recall. By default it is the best model's
            at its own threshold, or without costs the number of positives.
        folds: The fold of a cross-validation in which each row was scored.
        exact: Take these rows' own optimum in place of the steadier, smoothed one.
        rank_by: Order the rows by "score", or by "expected-loss": what checking each row is
            expected to save.
        per_segment: Each row's segment, to give each segment a threshold of its own.

        capacity: Compare queues that check so many cases in each period of `time`. With `actions`,
            give each limited action's, such as `{"review": 40}`.
        per: The period of a capacity: "hour", "day" (the default), "week" (from Monday) or "month".
        timezone: The zone of the periods, such as "Asia/Seoul". Times with no zone are taken as
            local.
        entity: Each row's card or customer, which a queue checks once a period at most.
        actions: Each action's cost for each class, as nested dictionaries, a frame or a file's
            path, in place of `costs`. The classes are "positive" and "negative".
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
        volume: The real traffic, such as "200000/month" or "5k a day", at which to state money and
            alerts. It needs a goal, and cannot be used with `capacity`.
        seed: The seed of all resampling and sampling.

        time: When each row happened: for a capacity, and for labels that come late.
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
        A `Comparison`, with a `verdict`, the `leaders`, each of the `models`' figures, and the
        `differences` between each pair.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InfeasibleError: A model cannot meet the limits.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    models, seed = _models(scores), checks.whole("seed", seed)
    first, *others = models
    request = Request.of(
        locals(),
        scores=models[first],
        actions=None
        if actions is None
        else _one_score(read_actions(actions, {"decimal": decimal}, None)),
        others={**{OTHER_SCORE + name: models[name] for name in others}, FOLD: folds},
    )
    if capacity is None:
        request.refuse(["timezone"], "without", "capacity")
    elif time is None and actions is None:
        raise InputError(f"A capacity is for each period. Give {option('time')}.")
    goal = request.goal if request.sets_a_goal else None
    alerts = None if top_k is None else checks.amount("top_k", top_k, zero=False)
    rows = request.load()
    form = form_of(request, rows.origin)
    source = rows.loaded.source.map(
        lambda some: replace(some, other_scores={first: some.scores, **some.other_scores})
    )
    rows = replace(rows, loaded=replace(rows.loaded, source=source))
    tallied = admit_models(rows.inspection(Question(chooses_rule=goal is not None)), list(models))
    require_both_classes(tallied[first])
    rules = {}
    try:
        for name, scored in tallied.items() if goal else ():
            rules[name] = expect(fit(form, request.goal, scored, agreed=request.agreed), seed)
    except InfeasibleError as error:
        message = (
            f"Model {quote(name)} cannot meet the limits, so leave it out or ease them. {error}"
        )
        raise InfeasibleError(message, error.nearest, error.rows_needed) from None
    answer = comparison.compare(tallied, rules, alerts, seed, agreed=request.agreed)
    warn_of(answer.notes)
    return answer


def _one_score(actions: GivenCosts) -> GivenCosts:
    if tuple(next(iter(actions.values()))) != TWO_CLASSES:
        raise InputError(
            "A comparison takes one score for each model, so with more than two classes it has no "
            'meaning. Give costs for "positive" and "negative", or run triage for each model.'
        )
    return actions


def _models(scores: Any) -> dict[str, Any]:
    cure = f"Give {option('score')} once for each."
    if isinstance(scores, Mapping):
        return dict(zip(model_names(scores, cure), scores.values(), strict=True))
    if isinstance(scores, list | tuple) and all(isinstance(name, str) for name in scores):
        return {name: name for name in model_names(scores, cure)}
    if is_frame(frame := as_table(scores)):
        columns = column_names(frame)
        names = model_names(columns, "Give a frame with one column for each, and no others.")
        return select(frame, dict(zip(names, columns, strict=True)))
    raise InputError(
        'Give the scores by name, such as {"old": old_scores, "new": new_scores}, or as a frame '
        "with a column for each model."
    )


def model_names(given: Iterable[Any], cure: str) -> list[str]:
    """Return the models' names as text, and refuse too few, too many or a repeated one."""
    names = [str(name) for name in given]
    if not 2 <= len(names) <= MOST_MODELS or len(set(names)) < len(names):
        raise InputError(
            f"A comparison takes from 2 to {MOST_MODELS} models with different names. {cure}"
        )
    return names
