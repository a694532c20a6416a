"""Finding an action that hides all its rows' outcomes, where no log says so."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.monitoring.expected import action_rates
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import rough
from cutline.core.messages.wording import option, quote
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.metrics.scored import ScoredData
from cutline.rules.rule import Rule

#: Where so many positives are due, there is none by chance once in a thousand times.
_FEWEST_DUE = 7


def with_hidden_outcomes(data: ScoredData, rule: Rule, promise: Promise) -> ScoredData:
    """Return the rows as a log in which each action that stopped all its rows has no outcome.

    Either `blocked` marks just those rows, or such an action has no positive at all, while another
    kind of alert has its share or is logged as having no outcome.
    """
    needs, columns = rule.needs, data.origin.columns
    if len(needs.actions) < 3 or data.restated or not data.positives:
        return data
    taken = ActionsTaken.of(assess(rule, data), None)
    rows, positives, hidden = data.source.total(partial(_sums, taken))
    is_alert, is_log = np.arange(len(rows)) != needs.default, "propensity" in columns
    if hidden.any() and not is_log:
        return data if rows @ hidden else _as_a_log(data, taken, [])
    due = rows * action_rates(promise, needs) * (hidden == 0)
    # Labels that are late are as late for the passed rows.
    due *= min(positives[needs.default] / max(due[needs.default], 1), 1)
    barren = np.flatnonzero(is_alert & (positives == 0) & (due >= _FEWEST_DUE)).tolist()
    if not (barren and (hidden.any() or positives[is_alert].any())):
        return data
    notes = [
        Caveat(
            f"None of the {rows[at]:,.0f} rows that got {quote(needs.actions[at])} is positive, "
            f"where about {rough(due[at])} were due, so they are taken to have no outcome. If "
            "their outcomes are in a table that was left out, give it too. If they truly were "
            f"harmless, add {option('labels_complete', True)}."
        )
        for at in barren
    ]
    return _as_a_log(data, taken, barren).noted(*notes)


def _as_a_log(data: ScoredData, taken: ActionsTaken, barren: Sequence[int]) -> ScoredData:
    columns = data.origin.columns
    roles = {role: columns.get(role) for role in ("observed", "propensity")}
    marked = data.over(data.source.map(partial(_hidden, taken, barren)))
    return replace(marked, origin=data.origin.also(roles))


def _sums(taken: ActionsTaken, rows: Sample) -> Floats:
    chosen, size = taken.chosen(rows), len(taken.needs.actions)
    terms = (~rows.unobserved, rows.labels, rows.unobserved)
    return np.array([sums_by(chosen, rows.observations * term, size) for term in terms])


def _hidden(taken: ActionsTaken, actions: Sequence[int], rows: Sample) -> Sample:
    is_hidden = np.isin(taken.chosen(rows), actions)
    propensities = 1.0 - rows.unobserved if rows.propensities is None else rows.propensities
    return replace(
        rows, blocked=rows.unobserved | is_hidden, propensities=np.where(is_hidden, 0, propensities)
    )
