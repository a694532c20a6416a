"""Simulate `review`: how often it says "revise", and whether it names the right cause.

Usage: python benchmarks/reviews.py [RUNS]
"""

import sys

import numpy as np
import vouched
from joblib import Parallel, delayed

import cutline

ROWS, COSTS = 20_000, cutline.Costs(fn=100, fp=5)

#: The policy's goal, how the world changes, the costs at the review, and the true cause.
SCENARIOS = {
    "nothing changed": ({}, {}, COSTS, None),
    "nothing, with a recall floor": ({"min_recall": 0.9}, {}, COSTS, None),
    "nothing, with a precision floor": ({"min_precision": 0.4}, {}, COSTS, None),
    "a miss costs 4 times more": ({}, {}, cutline.Costs(fn=400, fp=5), "costs"),
    "prevalence 4 times higher": ({}, {"prevalence": 0.2}, COSTS, "prevalence"),
    "scores up 0.8 sd": ({}, {"shift": 0.8}, COSTS, "model"),
    "scores down 0.8 sd": ({}, {"shift": -0.8}, COSTS, "model"),
}


def draw(rng, prevalence=0.05, shift=0.0):
    labels = rng.random(ROWS) < prevalence
    return labels, rng.normal(size=ROWS) + 1.5 * labels + shift


def simulate(name, runs):
    goal, world, costs, cause = SCENARIOS[name]
    rng, revised, named = np.random.default_rng(list(name.encode())), 0, 0
    for _ in range(runs):
        policy = vouched.decide(*draw(rng), costs=COSTS, **goal).policy
        review = vouched.review(policy, *draw(rng, **world), costs=costs)
        revised += review.verdict == "revise"
        named += review.change.largest == cause
    return f"{name:32}{revised / runs:8.1%}" + (f"{named / runs:13.1%}" if cause else "")


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print(f"{f'{runs} runs of {ROWS:,} rows':32}{'revise':>8}{'right cause':>13}")
    print(*Parallel(-1)(delayed(simulate)(name, runs) for name in SCENARIOS), sep="\n")
