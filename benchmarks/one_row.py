"""Time a policy of each kind on one row: alone, in a list, and as a table of two rows."""

import time
import timeit

import numpy as np

import cutline
from cutline import Costs

SIZE, CALLS = 20_000, 2_000
ACTIONS = {
    "approve": {"positive": "amount + 20", "negative": 0},
    "review": {"positive": "amount*0.1 + 5", "negative": 3},
    "decline": {"positive": 0, "negative": "amount*0.03 + 40"},
}
CLASSES = ("low", "mid", "high")


def labelled():
    rng = np.random.default_rng(0)
    chance, chances = rng.beta(0.7, 6, SIZE), rng.dirichlet([1, 1, 1], SIZE)
    return {
        "y": rng.random(SIZE) < chance,
        "score": chance**2,
        "amount": rng.gamma(2, 50, SIZE),
        "country": rng.choice(["DE", "KR", "US"], SIZE),
        "grade": np.array(CLASSES)[(chances + rng.normal(0, 0.2, (SIZE, 3))).argmax(axis=1)],
        **dict(zip(CLASSES, chances.T, strict=True)),
    }


def answers(rows):
    given, costs = {"labels": "y", "scores": "score", "data": rows}, Costs("amount*0.8 + 20", 9)
    grades = {a: {c: abs(i - j) for j, c in enumerate(CLASSES)} for i, a in enumerate(ACTIONS)}
    return {
        "threshold": cutline.decide(**given, costs=costs),
        "by segment": cutline.decide(**given, costs=costs, per_segment="country"),
        "expected loss, calibrated": cutline.decide(**given, costs=costs, rank_by="expected-loss"),
        "bands": cutline.triage(**given, actions=ACTIONS),
        "least cost, calibrated": cutline.triage(**given, actions=ACTIONS, rank_by="expected-loss"),
        "three classes": cutline.triage(
            "grade", {c: c for c in CLASSES}, data=rows, actions=grades
        ),
    }


def microseconds(policy, row):
    listed, table = ({name: [value] * n for name, value in row.items()} for n in (1, 2))
    calls = {
        lambda: policy.apply_one(row): CALLS,
        lambda: policy.apply(data=listed): CALLS,
        lambda: policy.apply(data=table): CALLS // 50,
    }
    rounds = [
        [timeit.timeit(call, timer=time.process_time, number=n) / n for call, n in calls.items()]
        for _ in range(7)
    ]
    return 1e6 * np.min(rounds, axis=0)


def main():
    rows = labelled()
    row = {name: column[0].item() for name, column in rows.items()}
    print(f"{'CPU time, µs':28}{'apply_one':>10}{'apply':>10}{'two rows':>10}")
    for name, answer in answers(rows).items():
        print(f"{name:28}" + "".join(f"{each:10.1f}" for each in microseconds(answer.policy, row)))


if __name__ == "__main__":
    main()
