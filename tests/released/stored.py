"""Describe what a stored policy does to the rows, through cutline's public names alone.

`scripts/record_release.py` stores these descriptions, and the tests hold today's against them.
A policy's name is its path within this folder.
"""

import json

from released.rows import ARRAY_COSTS, ROWS
from released.surface import RELEASED


def names():
    paths = [*RELEASED.glob("format-1/*.json"), *RELEASED.glob("*/policies/*.json")]
    return sorted(path.relative_to(RELEASED).as_posix() for path in paths)


def document(name):
    """Return the JSON that a release wrote."""
    return json.loads((RELEASED / name).read_bytes())


def costs_for(name):
    """Return the costs to hand a policy again, if they were arrays, which no file holds."""
    return ARRAY_COSTS if "/array-costs" in name else None


def applied(policy, name):
    """Return whether a policy flags each row, or the name of each row's action."""
    costs = costs_for(name) if "by-loss" in name else None
    return policy.apply(data=ROWS, costs=costs).tolist()


def logged(policy):
    """Return a policy's log in short. Each propensity is weighted by its row's place in the sum."""
    log = policy.log(data=ROWS)
    return {
        "policy": sorted(set(log["policy"])),
        "reason": to_masks(log["reason"].to_list()),
        "observed": to_masks(log["observed"].to_list()),
        "propensity": round(sum(row * each for row, each in enumerate(log["propensity"], 1)), 3),
    }


def to_masks(decisions):
    """Write flags as a hexadecimal number whose bit i is row i, and actions as one for each."""
    if isinstance(decisions[0], bool):
        return f"{sum(flag << row for row, flag in enumerate(decisions)):x}"
    return {name: to_masks([each == name for each in decisions]) for name in sorted(set(decisions))}


def from_masks(masks):
    if isinstance(masks, str):
        return [bool(int(masks, 16) >> row & 1) for row in range(ROWS.height)]
    flags = {name: from_masks(mask) for name, mask in masks.items()}
    return [next(name for name in flags if flags[name][row]) for row in range(ROWS.height)]
