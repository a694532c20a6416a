import numpy as np
import polars as pl
import pytest
from oracles import assert_alike, engine

import cutline
from cutline import Costs
from cutline.results.answer import context_of

ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 8, "negative": 3},
    "decline": {"positive": 0, "negative": 30},
}


def table(seed, lines=60):
    rng = np.random.default_rng(seed)
    scores = rng.random(lines).round(1)
    return pl.DataFrame(
        {
            "y": rng.random(lines) < scores**2,
            "s": scores,
            "t": rng.random(lines).round(1),
            "n": rng.integers(0, 14, lines),
            "amount": rng.lognormal(3, 1, lines).round(2),
            "w": rng.choice([0.5, 2], lines),
            "g": rng.choice(["a", "b"], lines),
            "day": rng.choice(["2026-01-05", "2026-01-06", "2026-01-07"], lines),
        }
    )


def expanded(lines):
    return lines[np.repeat(np.arange(lines.height), lines["n"])]


PRICED = {"costs": Costs("amount", 9)}
QUESTIONS = {
    "evaluate": lambda **k: cutline.evaluate(
        "y", "s", top_k=25, intervals=True, by="g", **PRICED, **k
    ),
    "weights": lambda **k: cutline.evaluate(
        "y", "s", thresholds=0.5, intervals=True, weights="w", **k
    ),
    "decide": lambda **k: cutline.decide("y", "s", current=0.5, **PRICED, **k),
    "prevalence": lambda **k: cutline.decide("y", "s", prevalence=0.1, **PRICED, **k),
    "guarantee": lambda **k: cutline.decide(
        "y", "s", maximize="recall", min_precision=0.4, confidence=0.9, **k
    ),
    "by loss": lambda **k: cutline.decide("y", "t", rank_by="expected-loss", **PRICED, **k),
    "segments": lambda **k: cutline.decide("y", "s", per_segment="g", **PRICED, **k),
    "compare": lambda **k: cutline.compare("y", ["s", "t"], **PRICED, **k),
    "queue": lambda **k: cutline.queue("y", "s", time="day", capacity=20, **PRICED, **k),
    "triage": lambda **k: cutline.triage("y", "s", actions=ACTIONS, **k),
    "backtest": lambda **k: cutline.backtest("y", "s", time="day", every="day", **PRICED, **k),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_counts_give_the_answer_of_the_expanded_rows(name):
    lines, ask = table(len(name)), QUESTIONS[name]
    found, wanted = ask(data=lines, counts="n").metrics(), ask(data=expanded(lines)).metrics()
    assert found == pytest.approx(wanted, rel=1e-6, abs=1e-9)


def test_a_stream_of_counts_gives_what_memory_gives():
    lines = table(0, 20)
    wanted = QUESTIONS["evaluate"](data=lines, counts="n").to_dict()
    with engine("stream"):
        assert_alike(QUESTIONS["evaluate"](data=lines.lazy(), counts="n").to_dict(), wanted)


def test_billions_of_rows_are_not_expanded():
    sizes = np.array([231, 27, 32, 54]) * 10**8
    decision = cutline.decide([1, 1, 0, 0], [1, 0, 1, 0], counts=sizes, costs=Costs(1, 1))
    assert decision.point.tp == sizes[0]
    assert decision.expected_recall.high - decision.expected_recall.low < 1e-4


def test_a_review_reads_the_policys_counts():
    lines = table(1)
    policy = cutline.decide("y", "s", data=lines, counts="n", **PRICED).policy
    assert context_of(cutline.review(policy, data=lines)).rows == lines["n"].sum()


@pytest.mark.parametrize("bad", [1.5, -1, 1e13])
def test_a_count_is_a_whole_number(bad):
    with pytest.raises(cutline.InputError, match=r"no whole number.*\n.*use weights"):
        cutline.evaluate([1, 0], [1, 0], counts=[2, bad])


def test_entities_refuse_counts_by_name():
    with pytest.raises(cutline.InputError, match="counts"):
        cutline.queue("y", "s", time="day", capacity=2, entity="g", data=table(0), counts="n")
