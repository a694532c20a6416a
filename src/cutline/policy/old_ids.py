"""The id of a policy of format 1, 2 or 3. With no salt, such a policy also draws by its id.

The id is a hash of a text that those releases made. Every word of that text is written out here,
and none may change, whatever becomes of the classes that it names.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cutline.core.money.costs import CostMatrix
from cutline.core.money.expressions import CostExpression
from cutline.rules.bands import Bands, Step, Turn
from cutline.rules.calibrator import Calibrator
from cutline.rules.kinds import AnyRule
from cutline.rules.least_cost import LeastCost
from cutline.rules.logged import LogPlan, Sampling
from cutline.rules.queue import FLAG, QueueRule
from cutline.rules.rankings import AnyRanking, ByScore
from cutline.rules.threshold import BySegment


def old_id(rule: AnyRule, log: LogPlan | None, timezone: str | None = None) -> str:
    """Return the id that a rule had. `timezone` is that of a rule with no capacity."""
    plan = log or LogPlan()
    samples = (f"({name!r}, {_sampling(plan.samples[name])})" for name in sorted(plan.samples))
    text = f"({_rule(rule, timezone)}, [{', '.join(samples)}], {plan.overrides})"
    rounded = re.sub(r"\d+\.\d+(e[-+]?\d+)?", lambda found: f"{float(found[0]):.6g}", text)
    return f"cutline-{hashlib.md5(rounded.encode(), usedforsecurity=False).hexdigest()[:10]}"


def _rule(rule: AnyRule, timezone: str | None = None) -> str:
    ranking = _ranking(rule.ranking)
    if isinstance(rule, Bands):
        return (
            f"Bands({_actions(rule, timezone)}, kind='bands', steps={_tuple(rule.steps, _step)}, "
            f"overflow={_tuple(rule.overflow, _step)}, turns={_tuple(rule.turns, _turn)})"
        )
    if isinstance(rule, LeastCost):
        return f"LeastCost({_actions(rule, timezone)}, kind='least-cost', {_least_cost(rule)})"
    if isinstance(rule, QueueRule):
        return (
            f"Capacity(kind='queue', ranking={ranking}, capacities={rule.capacity.places[FLAG]}, "
            f"per={rule.per!r}, timezone={rule.capacity.timezone!r}, "
            f"eligible={rule.eligible and _rule(rule.eligible)}, by_entity={rule.by_entity}, "
            f"skip_caught={rule.skip_caught})"
        )
    if isinstance(rule, BySegment):
        return (
            f"BySegment(kind='by-segment', ranking={ranking}, threshold={rule.threshold}, "
            f"thresholds={dict(rule.thresholds)})"
        )
    return f"Threshold(kind='threshold', ranking={ranking}, threshold={rule.threshold})"


def _actions(rule: Bands | LeastCost, timezone: str | None) -> str:
    places = rule.capacity.places if rule.capacity else {}
    weekly = {action: days for action, days in places.items() if len(set(days)) > 1}
    return (
        f"ranking={_ranking(rule.ranking)}, actions={rule.actions}, default={rule.default!r}, "
        f"capacities={rule.sizes}, per={rule.needs.per!r}, "
        f"timezone={rule.needs.timezone or timezone!r}, weekly={weekly}"
    )


def _least_cost(rule: LeastCost) -> str:
    by_class = "None"
    if own := rule.class_calibration:
        by_class = f"ClassCalibrator(weights={own.weights}, intercepts={own.intercepts})"
    return (
        f"costs={_costs(rule.costs)}, calibrate={rule.calibrate}, "
        f"calibration={_calibrator(rule.calibration)}, class_calibration={by_class}, "
        f"by_segment={rule.by_segment}, calibrations={_mapping(rule.calibrations, _calibrator)}, "
        f"prices={dict(rule.prices)}, miss_price={rule.miss_price}"
    )


def _ranking(ranking: AnyRanking) -> str:
    if isinstance(ranking, ByScore):
        return f"ByScore(kind='score', lower_is_positive={ranking.lower_is_positive})"
    return (
        f"ByExpectedSaving(kind='expected-loss', costs={_costs(ranking.costs)}, "
        f"calibration={_calibrator(ranking.calibration)}, "
        f"lower_is_positive={ranking.lower_is_positive})"
    )


def _step(step: Step) -> str:
    return f"Step(action={step.action!r}, threshold={step.threshold})"


def _turn(turn: Turn) -> str:
    return (
        f"Turn(action={turn.action!r}, start={turn.start}, peak={turn.peak}, stop={turn.stop}, "
        f"holds={turn.holds}, shape={_calibrator(turn.shape)})"
    )


def _calibrator(curve: Calibrator | None) -> str:
    if curve is None:
        return "None"
    return f"Calibrator(scores={curve.scores}, probabilities={curve.probabilities})"


def _costs(costs: CostMatrix) -> str:
    return f"CostMatrix(actions={_mapping(costs.actions, lambda row: _mapping(row, _cost))})"


def _cost(cost: CostExpression) -> str:
    terms = _tuple(cost.terms, lambda term: f"Term(column={term.column!r}, times={term.times})")
    ranges = _tuple(cost.ranges, lambda r: f"Range(low={r.low}, high={r.high}, term={r.term})")
    return f"CostExpression(constant={cost.constant}, terms={terms}, ranges={ranges})"


def _sampling(own: Sampling) -> str:
    return (
        f"Sampling(reason={own.reason!r}, share={own.share}, least={own.least}, scale={own.scale}, "
        f"softening={own.softening}, if_positive={_cost(own.if_positive)}, "
        f"if_negative={_cost(own.if_negative)})"
    )


def _tuple(items: Iterable[Any], write: Callable[[Any], str]) -> str:
    texts = list(map(write, items))
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"


def _mapping(items: Mapping[str, Any], write: Callable[[Any], str]) -> str:
    return "{" + ", ".join(f"{name!r}: {write(item)}" for name, item in items.items()) + "}"
