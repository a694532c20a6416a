"""Simulate `triage` and `decide(per_segment=...)` with known truth.

Usage: python benchmarks/actions.py [RUNS [SEED]]
"""

import sys
from functools import partial

import numpy as np
import vouched
from scipy.special import expit, softmax
from timing import COSTS

import cutline

FUTURE = 200_000
PAYMENTS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "review": {"positive": "amount*0.1 + 5", "negative": 3},
    "decline": {"positive": 0, "negative": "amount*0.03 + 40"},
}
MATRIX = np.array([[0, 4, 20], [2, 0, 8], [6, 3, 0]])
CLASSES = {
    f"as {a}": dict(zip("abc", row.tolist(), strict=True))
    for a, row in zip("abc", MATRIX, strict=True)
}
#: Twelve segments, of which the largest is some fifty times the smallest.
SHARES = 0.7 ** np.arange(12) / np.sum(0.7 ** np.arange(12))


def payments(rng, size, separation, distort):
    """Return rows, with each one's true chance of being fraud."""
    signal = rng.normal(size=size) + separation * (rng.random(size) < 0.04)
    chance = expit(separation * signal - separation**2 / 2 + np.log(0.04 / 0.96))
    amount = rng.lognormal(4, 0.8, size)
    return {"y": rng.random(size) < chance, "s": distort(chance), "amount": amount, "p": chance}


def true_cost(future, actions):
    p, amount = future["p"], future["amount"]
    costs = {
        "approve": p * (amount + 20),
        "review": p * (amount * 0.1 + 5) + (1 - p) * 3,
        "decline": (1 - p) * (amount * 0.03 + 40),
    }
    return sum(cost[actions == action].sum() for action, cost in costs.items()) / len(p)


def expected_cost(seed, distort=np.asarray, daily=None, size=5_000, **more):
    """Return the stated cost over the true one, and whether the interval holds the true one."""
    rng = np.random.default_rng([seed, 1])
    separation = rng.uniform(1.5, 3)
    past, future = (payments(rng, n, separation, distort) for n in (size, FUTURE))
    if daily:
        for each in (past, future):
            each["day"] = np.datetime64("2026-01-01") + np.arange(len(each["y"])) // 500
        more |= {"time": "day", "capacity": {"review": daily}}
    answer = vouched.triage("y", "s", data=past, actions=PAYMENTS, **more)
    true, said = size * true_cost(future, answer.policy.apply(data=future)), answer.expected_cost
    pair = {name: PAYMENTS[name] for name in answer.pairs[0].actions}
    if "review" not in pair:
        more.pop("capacity", None)
    simpler = vouched.triage("y", "s", data=past, actions=pair, **more).policy
    saved = size * true_cost(future, simpler.apply(data=future)) - true
    return {
        "bias": said.value / true - 1,
        "coverage": said.low <= true <= said.high,
        "saving covered": answer.saving.low <= saved <= answer.saving.high,
    }


def limited(seed, rank_by, size=20_000):
    """Return the live rule's cost above the queue, and that of a ceiling above the best."""
    rng = np.random.default_rng([seed, 4])
    separation = rng.uniform(1.5, 3)
    past, future = (payments(rng, n, separation, np.asarray) for n in (size, FUTURE))
    for each in (past, future):
        each["day"] = np.datetime64("2026-01-01") + np.arange(len(each["y"])) // 1000
    triage = partial(cutline.triage, "y", "s", data=past, actions=PAYMENTS, rank_by=rank_by)
    queue = triage(time="day", capacity={"review": 30}).policy
    live = queue.live().apply(data=future)
    # Reviews are taken as they come, and the rest get what they would with no places.
    is_late = (np.cumsum((live == "review").reshape(-1, 1000), axis=1) > 30).ravel()
    otherwise = triage(time="day", capacity={"review": 0}).policy.apply(data=future)
    served = np.where(is_late & (live == "review"), otherwise, live)

    p, amount, names = future["p"], future["amount"], np.array(list(PAYMENTS))
    amount = amount if rank_by == "expected-loss" else amount.mean()
    losses = [
        p * (amount + 20),
        p * (amount * 0.1 + 5) + (1 - p) * 3,
        (1 - p) * (amount * 0.03 + 40),
    ]
    gains = np.minimum(*losses[:2]) - losses[2]
    rate = np.mean(gains > 0) / 2
    best = names[np.where(gains > np.quantile(gains, 1 - rate), 2, losses[1] < losses[0])]
    capped = triage(max_rate={"decline": rate}).policy.apply(data=future)
    return {
        "live": true_cost(future, served) / true_cost(future, queue.apply(data=future)) - 1,
        "ceiling": true_cost(future, capped) / true_cost(future, best) - 1,
    }


def three_classes(seed):
    """Return the cost above the best possible, from scores that are far too sure."""
    rng = np.random.default_rng([seed, 2])
    sureness, spread = rng.uniform(2, 4), rng.uniform(1, 2)
    logits = [rng.normal(size=(n, 3)) * spread + [1.5, 0, -1.5] for n in (5_000, FUTURE)]
    labels = np.array(list("abc"))[(logits[0] + rng.gumbel(size=(5_000, 3))).argmax(axis=1)]
    losses, regrets = softmax(logits[1], axis=1) @ MATRIX.T, {}
    for name, calibrate in (("regret", True), ("regret as given", False)):
        past, future = (softmax(sureness * each, axis=1) for each in logits)
        policy = vouched.triage(labels, past, actions=CLASSES, calibrate=calibrate).policy
        chosen = np.searchsorted(list(CLASSES), policy.apply(future))
        regrets[name] = losses[np.arange(FUTURE), chosen].sum() / losses.min(axis=1).sum() - 1
    return regrets


def segments(seed, spread, bend=0.0):
    """Return the cost above the best possible, where segments' log odds differ by `spread`."""
    rng = np.random.default_rng([seed, 3])
    offsets, slope = rng.normal(size=12) * spread, rng.uniform(1.3, 2.2)

    def draw(size):
        segment, signal = rng.choice(12, size, p=SHARES), rng.normal(size=size)
        odds = slope * (signal - 2.4) + bend * np.tanh(2 * signal - 2) + offsets[segment]
        return segment, expit(slope * (signal - 2.4)), expit(odds)

    (segment, scores, chance), (later, future, true) = draw(10_000), draw(FUTURE)
    labels = rng.random(10_000) < chance
    answer = vouched.decide(labels, scores, costs=COSTS, per_segment=segment)
    exact = vouched.decide(labels, scores, costs=COSTS, per_segment=segment, exact=True)

    def cost(flagged):
        return np.where(flagged, 5 * (1 - true), 100 * true).sum()

    least, one = cost(100 * true > 5 * (1 - true)), cost(future >= answer.threshold)
    own, saving = cost(answer.policy.apply(future, segment=later)), answer.segment_saving
    return {
        "regret": own / least - 1,
        "regret of separate fits": cost(exact.policy.apply(future, segment=later)) / least - 1,
        "regret of one threshold": one / least - 1,
        "said to be worth it": saving.low > 0,
        "saving covered": saving.low <= (one - own) * 10_000 / FUTURE <= saving.high,
    }


TRIALS = {
    "bands": (expected_cost, {}),
    "exact bands": (expected_cost, {"exact": True}),
    "expected loss": (expected_cost, {"rank_by": "expected-loss"}),
    "recalibrated": (expected_cost, {"rank_by": "expected-loss", "distort": np.sqrt}),
    "20 reviews a day": (expected_cost, {"rank_by": "expected-loss", "daily": 20}),
    "limited bands": (limited, {"rank_by": "score"}),
    "limited, by expected loss": (limited, {"rank_by": "expected-loss"}),
    "three classes": (three_classes, {}),
    "segments alike": (segments, {"spread": 0}),
    "segments differ": (segments, {"spread": 1}),
    "differ, on a bent curve": (segments, {"spread": 1, "bend": 0.7}),
}


def simulate(name, runs, seed):
    trial, more = TRIALS[name]
    results = [trial(seed + run, **more) for run in range(runs)]
    means = (f"{key} {np.mean([each[key] for each in results]):.1%}" for key in results[0])
    return f"{name:24} {', '.join(means)}"


if __name__ == "__main__":
    runs, seed = (int(word) for word in [*sys.argv[1:], *["200", "0"][len(sys.argv) - 1 :]])
    for name in TRIALS:
        print(simulate(name, runs, seed), flush=True)
