"""Turning a decision or a queue into a policy."""

import datetime
import json
import math
import sys
from typing import Any

from cutline.core.labels import LabelRule
from cutline.core.result import plain
from cutline.decisions.calibration import Calibration
from cutline.decisions.decision import Decision
from cutline.decisions.evidence import Evidence
from cutline.decisions.policy import baselines
from cutline.decisions.policy.document import FORMAT, Document
from cutline.decisions.policy.policy import REVIEW_AFTER, Policy
from cutline.decisions.queue.result import Queue


def from_decision(decision: Decision) -> Policy:
    """Return the policy that flags at a decision's threshold."""
    goal, evidence = decision._goal, decision._evidence
    measures = ("cost", "precision", "recall", "alerts")
    return _policy(
        evidence,
        rule={
            "kind": "threshold",
            "threshold": decision.threshold,
            **_ranking(decision.rank_by, decision.calibration),
        },
        goal=goal.fields(),
        expected={name: getattr(decision, f"expected_{name}") for name in measures},
        baseline=baselines.at_threshold(evidence, decision.threshold).model_dump(),
    )


def from_queue(queue: Queue) -> Policy:
    """Return the policy that runs a queue."""
    rule = queue._rule
    settings = ("capacity", "per", "timezone", "by_entity", "skip_caught")
    return _policy(
        queue._evidence,
        rule={
            "kind": "queue",
            **{name: getattr(rule, name) for name in settings},
            # JSON has no infinity, and null already means that any score is queued.
            "min_score": sys.float_info.max if rule.threshold == math.inf else rule.threshold,
            **_ranking(rule.rank_by, queue.calibration),
        },
        goal={},
        expected={"cost": None, **queue.intervals},
        baseline=baselines.of_queue(queue).model_dump(),
    )


def _ranking(rank_by: str, calibration: Calibration | None) -> dict[str, Any]:
    return {"rank_by": rank_by, "calibration": calibration and calibration._calibrator}


def _policy(evidence: Evidence, **parts: Any) -> Policy:
    origin, today = evidence.origin, datetime.date.today()
    labels = LabelRule.of(origin.options.get("positive"), origin.options.get("negative"))
    costs = {
        cell: {"column": origin.columns.get(cell), "times": origin.multipliers.get(cell, 1.0)}
        if price is None
        else price
        for cell, price in evidence.prices.items()
    }
    roles = ("label", "score", "weight", "time", "entity")
    fields = {
        "format": FORMAT,
        "created": today,
        "reviewed": None,
        "review_by": today + REVIEW_AFTER,
        "note": None,
        "costs": costs or None,
        "columns": {
            **{role: origin.columns.get(role) for role in roles},
            "positive": sorted(labels.positive),
            "negative": sorted(labels.negative),
        },
        **parts,
    }
    # A new policy passes through the same checks as one that is loaded.
    return Policy(Document.model_validate_json(json.dumps(plain(fields))))
