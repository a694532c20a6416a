"""A wrong spelling of an argument gets the right one in the error."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import cutline
from cutline import Costs, InputError
from cutline.boosting import lightgbm_metric
from cutline.core.arguments.spelling import suggests_spellings
from cutline.results.answer import context_of
from cutline.sklearn import DecisionClassifier, scorer

LABELS, SCORES = [1, 0, 1, 0] * 10, [0.9, 0.7, 0.6, 0.3] * 10
NAMES = ["evaluate", "decide", "compare", "queue", "triage", "review", "backtest"]
RANGE = r'write the range as text: "100\.\.400"'


def refusal(function, *args, **keywords):
    with pytest.raises(TypeError) as caught:
        function(*args, **keywords)
    return str(caught.value)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("wrong", "cure"),
    [
        ("sample_weight", "Write weights=."),
        ("weight", "Write weights=."),
        ("count", "Write counts=."),
        ("pos_label", "Write positive=."),
        ("y_true", "Write labels=."),
        ("y_score", "Write scores=."),
        ("df", "Write data=."),
        ("random_state", "Write seed=."),
        ("prevalance", "Did you mean prevalence=?"),
        ("colour", "help() lists its arguments."),
    ],
)
def test_every_function_gives_its_own_spelling(name, wrong, cure):
    message = refusal(getattr(cutline, name), **{wrong: 1})
    assert message == f"{name}() got an unexpected keyword argument '{wrong}'. {cure}"


@pytest.mark.parametrize(
    ("function", "wrong", "cure"),
    [
        (cutline.decide, "fn_cost", "Write costs=Costs(fn=..., fp=...)."),
        (cutline.evaluate, "fp", "Write costs=Costs(fn=..., fp=...)."),
        (cutline.queue, "tp_cost", "Write costs=Costs(fn=..., fp=..., tp=...)."),
        (scorer, "tn_cost", "Write costs=Costs(fn=..., fp=..., tn=...)."),
        (lightgbm_metric, "pos_label", "Write positive=."),
        (DecisionClassifier, "random_state", "Write seed=."),
        (DecisionClassifier, "sample_weight", "Give sample_weight= and groups= to fit."),
        (Costs, "fn_cost", "Write fn=."),
        (Costs(1, 1).total, "fpp", "Did you mean fp=?"),
        (cutline.triage, "fn_cost", "Give each action's costs in actions=."),
        (cutline.triage, "costs", "Give each action's costs in actions=."),
        (cutline.triage, "no_calibrate", "Write calibrate=False."),
        (cutline.evaluate, "threshold", "of decide and queue. Write thresholds=."),
        (cutline.decide, "every", "It is an argument of backtest."),
        (cutline.decide, "capacity", "of backtest, compare, queue, review and triage."),
    ],
)
def test_the_cure_fits_the_function(function, wrong, cure):
    assert refusal(function, **{wrong: 1}).endswith(cure)


def test_a_floor_is_never_offered_for_a_ceiling():
    assert "Did you mean" not in refusal(cutline.decide, max_recall=0.5)
    assert "Did you mean" not in refusal(cutline.decide, min_alerts=5)


def test_every_wrong_keyword_is_named_at_once():
    lines = refusal(cutline.decide, y_true=LABELS, y_score=SCORES).splitlines()
    assert [line.split()[-1] for line in lines] == ["labels=.", "scores=."]


def test_other_type_errors_are_left_as_they_are():
    @suggests_spellings
    def broken(fn):
        raise TypeError("from within")

    assert refusal(broken, fn=(1, 2)) == "from within"
    assert refusal(cutline.decide, LABELS).endswith("positional argument: 'scores'")


@pytest.mark.parametrize("pair", [(100, 400), [400.0, 100.0]])
def test_two_numbers_as_a_cost_get_the_spelling_of_a_range(pair, worked):
    costs, features = Costs(fn=pair, fp=5), np.reshape(SCORES, (-1, 1))
    actions = {"a": {"positive": pair, "negative": 0}, "b": {"positive": 0, "negative": 5}}
    for call in (
        lambda: cutline.decide(LABELS, SCORES, costs=costs),
        lambda: cutline.evaluate(LABELS, SCORES, costs=Costs(fn=1, fp=5, tn=pair)),
        lambda: cutline.decide("fraud", "score", data=worked, costs=costs),
        lambda: cutline.triage(LABELS, SCORES, actions=actions),
        lambda: scorer("min_cost", costs=costs),
        lambda: costs.total(fn=1),
        lambda: DecisionClassifier(LogisticRegression(), costs=costs).fit(features, LABELS),
    ):
        with pytest.raises(InputError, match=RANGE):
            call()
    for call in (lambda: Costs(fn=pair), lambda: cutline.decide(LABELS, SCORES, fn_cost=pair)):
        with pytest.raises(TypeError, match=RANGE):
            call()


@pytest.mark.parametrize(("low", "high"), [(100, 400), (1e-7, 0.5), (-50, -20), (1, 2.5e17)])
def test_the_range_that_is_offered_is_read_as_that_range(low, high):
    text = refusal(Costs, fn=(low, high)).split('"')[1]
    answer = cutline.evaluate(LABELS, SCORES, costs=Costs(fn=1e18, fp=1, tp=text))
    (found,) = context_of(answer).origin.costs.cells["tp"].ranges
    assert (found.low, found.high) == (low, high)


def test_two_numbers_are_still_the_costs_of_two_rows():
    assert cutline.evaluate([1, 1], [0.9, 0.1], costs=Costs((100, 400), 5)).at(0.5).cost == 400


def test_decorated_functions_and_costs_can_be_copied():
    costs = Costs(fn="amount", fp=5)
    assert pickle.loads(pickle.dumps((cutline.decide, costs))) == (cutline.decide, costs)
    assert dataclasses.replace(copy.deepcopy(costs), tp=1) == Costs("amount", 5, 1)
