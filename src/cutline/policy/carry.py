"""Carrying a policy to a retrained model's score, before that has any labels."""

import datetime
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, option
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.rows.direction import Direction
from cutline.core.rows.origin import OTHER_SCORE
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import InMemory
from cutline.core.tallies.lookup import next_below
from cutline.metrics.thresholds import shortened
from cutline.policy.float32 import at_decimals, reaching_decimals
from cutline.policy.history import with_entry
from cutline.policy.reading import unlabelled
from cutline.policy.record import Carried, Moved, PolicyRecord
from cutline.policy.rows_used import rows_used
from cutline.rules.carrying import Ranks, carried
from cutline.rules.rule import Rule
from cutline.rules.threshold import ROLE, Known
from cutline.sources.inputs import Reading

REVIEW_AFTER = datetime.timedelta(days=30)
#: With fewer rows, or fewer alerts among them, ranks say too little of the alert rate.
FEWEST_ROWS, FEWEST_ALERTS = 200, 20
#: Scores whose ranks agree less than this are taken to be unrelated.
_LEAST_AGREEMENT = 0.05
#: Knots are added so many times, and so many at a time, where a curve is too straight.
_ROUNDS, _MORE_KNOTS = 6, 60
_NEW = "new"


def carry(
    policy: PolicyRecord,
    given: Mapping[str, Any],
    score: Any,
    lower_is_positive: bool | None,
    data: Any,
    reading: Reading,
    model: str | None,
) -> PolicyRecord:
    """Return the policy on a new score, given rows that hold that and its own."""
    checks.model_name(model)
    if policy.rule.needs.classes != TWO_CLASSES:
        raise InputError(
            "Ranks match one score to another, and this policy has one for each class."
        )
    more = {OTHER_SCORE + _NEW: score}
    rule, loaded = unlabelled(replace(policy, log=None), given, None, data, reading, more)
    rows, was = loaded.source.collect("carry"), rule.direction
    now = was if lower_is_positive is None else Direction(lower_is_positive)
    later = replace(
        rows, scores=now.from_user_units(was.to_user_units(rows.other_scores[_NEW].astype(float)))
    )
    before, agreement = _actions(rule, rows), _checked_agreement(rule, rows, later, now)

    def ranks_of(own: Any) -> Ranks:
        return Ranks(np.sort(rows.scores[own].astype(float)), np.sort(later.scores[own]), was, now)

    known = Known(name for name, _ in rule.segments() if name is not None)
    members = rows.groups[ROLE].members().items() if ROLE in rows.groups else ()
    own = {known(n) or n: ranks_of(each) for n, each in members if len(rows[each]) >= FEWEST_ROWS}
    ranks = _refined(rule, replace(ranks_of(slice(None)), segments=own), later)
    new = reaching_decimals(carried(policy.rule, ranks), InMemory(later))
    pairs = Counter(zip(before.tolist(), _actions(new, later).tolist(), strict=True))
    changes = tuple(Moved(a, b, size) for (a, b), size in pairs.most_common() if a != b)
    columns = {role: name for role, name in policy.columns.items() if role != "score"}
    moved = replace(
        _with_promises(replace(policy, model=model), new, ranks),
        created=(today := datetime.date.today()),
        reviewed=None,
        review_by=today + REVIEW_AFTER,
        columns=columns | ({"score": score} if isinstance(score, str) else {}),
        carried=Carried(loaded.origin.columns["score"], len(rows), agreement, changes),
    )
    moved = moved.with_spelling(partial(_spelling, dict(policy.spelling), later))
    return with_entry(moved, "carry", rows_used(InMemory(rows)), policy.history)


def _spelling(before: Mapping[float, float], rows: Sample, rule: Rule) -> dict[float, float]:
    """Shorten a carried rule's thresholds on the new scores. One that did not move stays so."""
    ranking = rule.threshold_ranking
    below = partial(next_below, scores=ranking.values(rows))
    short = shortened(rule.named_thresholds, ranking.direction, below)
    return {threshold: before.get(threshold, own) for threshold, own in short.items()}


def _actions(rule: Rule, rows: Sample) -> Any:
    given = rule.assign(rows).columns[rule.decision]
    return np.where(given, "flag", "pass") if given.dtype == bool else given


def _checked_agreement(rule: Rule, rows: Sample, later: Sample, now: Direction) -> float:
    """Return Spearman's correlation of the scores, or refuse rows that no carry can rest on."""
    from scipy.stats import spearmanr

    alerts = int(rule.assign(rows).flagged.sum())
    if len(rows) < FEWEST_ROWS or alerts < FEWEST_ALERTS:
        raise InputError(
            f"There are too few rows to match ranks on: {len(rows):,}, with "
            f"{counted(alerts, 'alert')}. Give {FEWEST_ROWS} or more, with {FEWEST_ALERTS} alerts."
        )
    is_flat = np.ptp(rows.scores) == 0 or np.ptp(later.scores) == 0
    agreement = 0.0 if is_flat else float(spearmanr(rows.scores, later.scores).statistic)
    if agreement < -_LEAST_AGREEMENT:
        end, cure = ("high", False) if now.lower_is_positive else ("low", True)
        cure_text = option("lower_is_positive", cure).replace("no-lower", "higher")
        raise InputError(
            f"The two scores run opposite ways: their ranks correlate at {agreement:.2f}. "
            f"If {end} new scores are the risky ones, add {cure_text}."
        )
    if agreement < _LEAST_AGREEMENT:
        raise InputError("The two scores are unrelated. Check that they are of the same rows.")
    return agreement


def _refined(rule: Rule, ranks: Ranks, later: Sample) -> Ranks:
    """Add knots at the rows that would get another action than their rank does."""
    matched = ranks.matched(later.scores)
    for name, own in later.groups[ROLE].members().items() if ranks.segments else ():
        matched[own] = ranks.within(name).matched(later.scores[own])
    wanted = _actions(rule, replace(later, scores=matched))
    for _ in range(_ROUNDS):
        wrong = later.scores[_actions(carried(rule, ranks), later) != wanted]
        if not len(wrong := np.setdiff1d(wrong, ranks.knots)):
            break
        more = wrong[:: len(wrong) // _MORE_KNOTS + 1].tolist()
        ranks = replace(ranks, knots=(*ranks.knots, *more))
    return ranks


def _with_promises(policy: PolicyRecord, rule: Any, ranks: Ranks) -> PolicyRecord:
    """Return the policy with a carried rule, and with all else that is in scores moved too."""
    baseline, live, log = policy.baseline, policy.live, policy.log
    if load := baseline.workload:
        cutoff = ranks.value(rule.ranking, load.cutoff)
        baseline = replace(baseline, workload=replace(load, cutoff=cutoff))
    if live:
        is_live = policy.rule.capacity is None
        live = replace(live, rule=rule if is_live else at_decimals(carried(live.rule, ranks)))
    if log:
        log = replace(log, calibration=ranks.curve(log.calibration))
    chances = policy.chances and policy.chances.carried(ranks)
    new = replace(policy, rule=rule, baseline=baseline, live=live, log=log, chances=chances)
    return new.with_new_ids().salted_after(policy)
