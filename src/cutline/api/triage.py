"""`cutline.triage`."""

from typing import Any, Unpack

from cutline.api.goals import actions_form, noting_idle_options, with_classes
from cutline.api.labels import LabelInputs, load_labelled, with_evidence
from cutline.api.loading import tally
from cutline.assessment.assess import expect
from cutline.core import checks
from cutline.core.times import Per
from cutline.fitting.fit import fit
from cutline.fitting.goal import Goal
from cutline.results.triage import Triage
from cutline.rules.rankings import RankBy


def triage(
    labels: Any,
    scores: Any,
    *,
    actions: Any,
    capacity: dict[str, int] | None = None,
    time: Any = None,
    per: Per | None = None,
    timezone: str | None = None,
    rank_by: RankBy | None = None,
    exact: bool = False,
    calibrate: bool = True,
    by: Any = None,
    seed: int = 0,
    **inputs: Unpack[LabelInputs],
) -> Triage:
    """Choose between several actions for each row, and say what to expect of that.

    Args:
        labels, by, seed, **inputs: As for `decide`.
        scores: One score a row. With more classes than two, each class's scores by its name, or a
            matrix with the classes in the order of the costs.
        actions: Each action's cost for each class, or a table of them, or its path. With one
            score the classes are "positive" and "negative".
        capacity: The most rows that an action may take: of each period with `time`, else of all.
        per: The period of a capacity: "hour", "day" (the default), "week" or "month".
        rank_by: "score" gives bands, and is the default for one score. "expected-loss" gives each
            row its cheapest action.
        exact: Take these rows' own best bands instead of the steadier ones.
        calibrate: `False` trusts the scores as probabilities.

    >>> actions = {
    ...     "approve": {"positive": 100, "negative": 0},
    ...     "review": {"positive": 10, "negative": 3},
    ...     "decline": {"positive": 0, "negative": 40},
    ... }
    >>> t = triage([1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3], actions=actions, exact=True)
    >>> t.cost, t.policy.apply([0.95, 0.65, 0.1]).tolist()
    (13.0, ['decline', 'review', 'approve'])
    """
    given = locals()
    seed = checks.whole("seed", seed)
    costs, score_roles, inputs = with_classes(actions, scores, inputs)
    roles = {"label": labels, **score_roles, "time": time, "segment": by}
    loaded, terms = load_labelled(roles, costs, inputs, timezone)
    form = actions_form(given, loaded.origin)
    data = noting_idle_options(with_evidence(tally(loaded), terms), given, form)
    return Triage.of(expect(fit(form, Goal(exact=bool(exact)), data), seed))
