"""`cutline.triage`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from cutline.api.forms import form_of, unused_options
from cutline.api.request import Request, by_name
from cutline.assessment.out_of_sample import expect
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
    Share,
    Table,
    Tables,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.findings import warn_of
from cutline.core.money.costs import CostMatrix
from cutline.core.rows.times import Per
from cutline.evidence.gate import admit
from cutline.evidence.inspection import Question
from cutline.fitting.fit import fit
from cutline.metrics.scored import ScoredData
from cutline.results.kinds import answer_of
from cutline.results.triage import Triage
from cutline.rules.rankings import RankBy
from cutline.sources.actions import read_actions


@suggests_spellings
def triage(
    labels: Column,
    scores: Scores,
    *,
    data: Table | None = None,
    actions: Actions,
    capacity: Mapping[str, Places] | None = None,
    max_rate: Mapping[str, float] | None = None,
    min_recall: float | None = None,
    time: Column | None = None,
    per: Per | None = None,
    timezone: str | None = None,
    rank_by: RankBy | None = None,
    exact: bool = False,
    calibrate: bool = True,
    per_segment: Column | None = None,
    cost_factor: Mapping[str, float] | None = None,
    by: Column | None = None,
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
) -> Triage:
    """Choose between several actions for each row, and say what to expect of that.

    >>> actions = {
    ...     "approve": {"positive": 100, "negative": 0},
    ...     "review": {"positive": 10, "negative": 3},
    ...     "decline": {"positive": 0, "negative": 40},
    ... }
    >>> t = triage([1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3], actions=actions, exact=True)
    >>> t.cost, t.policy.apply([0.95, 0.65, 0.1]).tolist()
    (13.0, ['decline', 'review', 'approve'])

    Args:
        labels: Each row's label, or with `data` the name of their column. Every argument that gives
            a value for each row may be such a name.
        scores: Each row's score. With more than two classes, give each class's probabilities by its
            name, or a matrix with the classes in the order of `actions`' costs.
        data: The table that holds the named columns: a pandas, Polars, Arrow or Spark frame, a
            dictionary of columns, or a file's path.
        actions: Each action's cost for each class, as nested dictionaries, a frame or a file's
            path. With one score, the classes are "positive" and "negative".
        capacity: The most rows that each named action may take, such as `{"review": 40}`: in each
            period with `time`, and otherwise in all. One may differ by weekday, as in `{"review":
            {"mon-fri": 40, "sat-sun": 10}}`.
        max_rate: The greatest share of the rows that each named action may take, such as
            `{"decline": 0.01}`.
        min_recall: A floor on the share of positives that get any action but the mildest.
        time: When each row happened: for a capacity in each period, and for labels that come late.
        per: The period of a capacity: "hour", "day" (the default), "week" (from Monday) or "month".
        timezone: The zone of the periods, such as "Asia/Seoul". Times with no zone are taken as
            local.

        rank_by: "score" gives each action a band of scores, and is the default for one score.
            "expected-loss" gives each row its cheapest action.
        exact: Take these rows' own best bands in place of the steadier, smoothed ones.
        calibrate: `False` trusts the scores as probabilities, and never recalibrates them.
        per_segment: Each row's segment. Each segment gets its own calibration, and the rows go by
            expected loss.
        cost_factor: A number to multiply all the costs of each named action by.
        by: Each row's segment, to show how the rule does in each.

        positive: The label to catch, or several. It is needed unless the labels are booleans, 0 and
            1, or yes and no.
        negative: The label not to catch, or several. With more than two classes, it is the class
            that needs no action, by default the first.
        lower_is_positive: Flag low scores, as for a credit score.
        weights: How many rows each row stands for, where the rows were sampled.
        counts: How many observations each row sums up, where the rows were aggregated.
        cluster: Each row's card, patient or machine, whose rows are alike. Intervals allow for it.
        prevalence: Restate every figure at this real share of positives.
        drop_missing: Leave out the rows with a missing value, which are otherwise refused.
        currency: The unit to print with money, such as "$" or "EUR". Nothing is converted.
        volume: The real traffic, such as "200000/month" or "5k a day", at which to state money and
            alerts. It cannot be used with `capacity`.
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
        holdout: For each action that hides the outcome, the share of its rows that get the default
            action instead, such as `{"decline": 0.05}`. It needs `key`.
        audit: The share of the passed rows whose outcomes the policy has checked. It needs `key`.
        key: Each row's id. A holdout or an audit is drawn by its hash, outcomes are joined by it,
            and a log is checked for repeats of it.
        override: The action that is forced on each row. It is empty for most rows.

        sheet: The sheet to read, if `data` is a workbook.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",", if the numbers do not show it.
        date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

    Returns:
        A `Triage`, with the `bands`, what each of the `actions` takes and costs, the
        `expected_cost` on new data, and the `policy` to save and apply.

    Raises:
        InputError: An argument is wrong, the rows are damaged, or their labels look late or hidden.
        InfeasibleError: The limits conflict.
        InsufficientEvidenceError: Too few labels are known yet.
    """
    request = Request.of(
        locals(),
        actions=read_actions(actions, {"decimal": decimal}, scores),
        others={"segment": by},
    )
    seed, rows = checks.whole("seed", seed), request.load()
    if isinstance(actions, str | os.PathLike):
        rows = rows.also(options={"actions": os.fspath(actions)})
    form = form_of(request, rows.origin)
    scored = admit(rows.inspection(Question())).require_evidence()
    scored = _scaled(scored, by_name("cost_factor", cost_factor)).noted(
        *unused_options(request, form)
    )
    answer = cast(Triage, answer_of(expect(fit(form, request.goal, scored), seed)))
    warn_of(answer.notes)
    return answer


def _scaled(scored: ScoredData, factors: Mapping[str, float]) -> ScoredData:
    costs = cast(CostMatrix, scored.origin.costs)
    for action in factors:
        checks.choice("cost_factor", action, tuple(costs.actions))
    if not factors:
        return scored
    scored = scored.with_costs(costs.scaled(factors))
    return replace(scored, origin=scored.origin.also(options={"cost_factor": factors}))
