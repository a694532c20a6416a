"""Finding that a policy's file was edited by hand, so that it says one thing and does another."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cutline.assessment.samples import LEAST_PART
from cutline.core.messages.wording import quote
from cutline.core.money.costs import TWO_ACTIONS, TWO_CLASSES
from cutline.metrics.registry import METRICS
from cutline.policy.digest import digest
from cutline.policy.record import PolicyRecord

#: The fields that were worked out together. The others are labels and dates, which may be edited.
_SEALED = (
    *("rule", "costs", "goal", "expected", "baseline", "label_history", "by_action"),
    *("id", "live", "log", "carried", "usual_period", "chances", "model", "spelling"),
    "history",
)
CURE = (
    "Restore the file. For another threshold, costs or share, make the policy again with those, "
    "or review it with the new costs and save the result."
)


def checksums(document: Mapping[str, Any]) -> dict[str, str]:
    """Return a checksum of each sealed field that is set. Layout and the order of keys are free."""
    held = (name for name in _SEALED if document.get(name) is not None)
    return {name: digest(document[name], 8)[:12] for name in held}


def changed_field(document: Mapping[str, Any], among: Sequence[str] = _SEALED) -> str | None:
    """Name a field of a file that no longer has its checksum."""
    saved, found = document["checksums"], checksums(document)
    for name in among:
        if saved.get(name) != found.get(name):
            return f"The field {quote(name)} is not as it was saved."
    return None


def contradiction(policy: PolicyRecord) -> str | None:
    """Name a field that does not agree with the rest. This needs no checksums."""
    return _impossible_promise(policy) or _other_costs(policy) or _other_log(policy)


def _impossible_promise(policy: PolicyRecord) -> str | None:
    for name, interval in policy.expected.items():
        low, high = METRICS[name].range if name in METRICS else (-math.inf, math.inf)
        if interval.value is not None and not low <= interval.value <= high:
            return f'The field "expected.{name}" is {interval.value:g}, which it cannot be.'
    return None


def _other_costs(policy: PolicyRecord) -> str | None:
    """Hold the costs to those that the rule ranks by, and the fixed ones to their means."""
    costs, means, needs = policy.costs, policy.baseline.mean_costs, policy.rule.needs
    edited = 'The field "costs" does not hold those that the rule was made with.'
    if needs.costs not in (None, costs):
        return edited
    # An entity's costs add up over its rows.
    if not (costs and means) or needs.classes != TWO_CLASSES or "entity" in needs.roles:
        return None
    default = needs.actions[needs.default]
    for label, passed, alerts in zip(
        TWO_CLASSES, (means.tn, means.fn), (means.fp, means.tp), strict=True
    ):
        prices = {action: costs.actions[action][label].price for action in needs.actions}
        if not _adds_up([prices.pop(default)], passed):
            return edited
        others = list(prices.values())
        if needs.actions != TWO_ACTIONS:  # Several kinds of alert are summed up by their sizes.
            others = [price and abs(price) for price in others]
        if not _adds_up(others, alerts):
            return edited
    return None


def _adds_up(prices: list[float | None], mean: float) -> bool:
    """Whether some costs sum to a mean, or cannot be told not to as one of them varies by row."""
    total = sum(math.nan if price is None else price for price in prices)
    return math.isnan(total) or math.isclose(total, mean, rel_tol=1e-6, abs_tol=1e-9)


def _other_log(policy: PolicyRecord) -> str | None:
    if (log := policy.log) is None:
        return None
    for action, sampling in log.samples.items():
        if sampling.least not in (sampling.share, LEAST_PART * sampling.share):
            return f'The field "log.samples.{action}.share" is not the share that is drawn.'
    return None
