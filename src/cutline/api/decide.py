"""`cutline.decide`."""

from collections.abc import Iterable
from typing import Any, Unpack, cast

from cutline.api.cautions import cautioned
from cutline.api.goals import goal_of, refuse, threshold_form
from cutline.api.labels import LabelInputs, load_labelled, with_evidence
from cutline.api.loading import tally
from cutline.assessment.assess import expect
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import option
from cutline.fitting.adoption import adopt_threshold
from cutline.fitting.fit import fit
from cutline.fitting.goal import Maximize
from cutline.results.decision import Decision
from cutline.results.fields import Field, checked_fields
from cutline.results.kinds import answer_of
from cutline.rules.rankings import RankBy
from cutline.rules.threshold import Threshold
from cutline.sources.costs import by_action
from cutline.sources.inputs import check_keywords


def decide(
    labels: Any,
    scores: Any,
    *,
    costs: Costs | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_alerts: float | None = None,
    min_npv: float | None = None,
    max_alert_rate: float | None = None,
    min_value_recall: float | None = None,
    maximize: Maximize | None = None,
    confidence: float | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    by: Any = None,
    coarse: bool = False,
    seed: int = 0,
    per_segment: Any = None,
    time: Any = None,
    threshold: float | None = None,
    current: float | None = None,
    show: Field | Iterable[Field] = (),
    **inputs: Unpack[LabelInputs],
) -> Decision:
    """Choose a threshold for new data, and say what to expect of it.

    Args:
        labels, scores, costs, by, coarse, seed, show, **inputs: As for `evaluate`.
        min_precision, min_recall, max_fpr, max_alerts, min_npv, max_alert_rate, min_value_recall:
            Limits that hold on these rows.
        maximize: "recall", "precision" or "specificity", in place of minimising cost.
        confidence: The probability with which the limits on rates hold on the population.
        exact: Take these rows' own optimum instead of the steadier, smoothed one.
        rank_by: "expected-loss" cuts on what checking each row is expected to save.
        per_segment: A segment for each row. Each segment gets a threshold of its own.
        threshold: Adopt this threshold instead of choosing one, and hold it against the goal.
        current: Today's threshold on the scores, to state the saving against.
        time, label_time, as_of, label_delay, blocked: For labels that come late, or never. A row
            is positive once its `label_time` is at or before `as_of`. `label_delay`, such as
            "90d", judges only rows that old. `blocked` rows have no outcome.

    Raises:
        InfeasibleError: The limits conflict, or there are too few rows to guarantee them.
        InsufficientEvidenceError: Too few labels are known yet.

    >>> d = decide([1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3], maximize="precision", min_recall=1)
    >>> d.threshold, d.binding
    (0.6, ('min_recall',))
    """
    given = locals()
    check_keywords(inputs, LabelInputs)
    goal, seed = goal_of(given), checks.whole("seed", seed)
    shown, today = checked_fields(show), None if current is None else checks.threshold(current)
    if threshold is not None:
        refuse(given, ["per_segment"], "with", "threshold")
        threshold = checks.threshold(threshold)
    roles = {
        "label": labels,
        "score": scores,
        "segment": by,
        "time": time,
        "per_segment": per_segment,
    }
    loaded, terms = load_labelled(roles, by_action(costs), inputs)
    form = threshold_form(given, loaded.origin)
    data = with_evidence(tally(loaded, coarse=coarse), terms)
    typed = [today, threshold if rank_by == "score" else None]
    data = cautioned(data, loaded, [each for each in typed if each is not None], ())
    if threshold is None:
        decision = cast(Decision, answer_of(expect(fit(form, goal, data), seed)))
    else:
        if form.ranking.costs_used and 0 < threshold < 1:
            note = f"With {option('rank_by', rank_by)}, the threshold is money, not a score."
            data = data.noted(note)
        agreed = adopt_threshold(Threshold(form.ranking), threshold, goal, data)
        decision = Decision.adopting(agreed, seed)
    return decision.beside(today, shown)
