"""`help()` and an editor show every public argument, and every argument is used."""

import ast
import inspect
import pydoc
import re
import textwrap
import typing
from collections import defaultdict

import numpy as np
import pytest

import cutline
from cutline import Costs, boosting
from cutline.api.label_inputs import LabelInputs
from cutline.fitting.goal import LIMITS
from cutline.sklearn import DecisionClassifier, compare_models, scorer

NAMES = ["evaluate", "decide", "compare", "queue", "triage", "review", "backtest"]
FUNCTIONS = [getattr(cutline, name) for name in NAMES]
MEASURES = [scorer, boosting.lightgbm_metric, boosting.xgboost_metric]
CALLABLES = [*FUNCTIONS, *MEASURES, Costs, DecisionClassifier, compare_models]
#: The functions in which a shared argument has a type or a default of its own.
OWN_TYPE = {
    "labels": {"review"},
    "scores": {"compare", "triage", "review", "backtest"},
    "top_k": {"evaluate"},
    "time": {"queue", "backtest"},
    "per": {"queue"},
    "capacity": {"queue", "triage"},
    "actions": {"triage"},
    "rank_by": {"triage", "backtest"},
}
#: The functions in which an argument on reading rows has a meaning of its own.
OWN_MEANING = {"negative": {"triage"}, "override": {"triage"}, "lower_is_positive": {"review"}}


def each(callables):
    return pytest.mark.parametrize("function", callables, ids=lambda function: function.__name__)


def parameters(function):
    return inspect.signature(function).parameters


def documented(function):
    """Return each argument's description, from the source as an editor reads it."""
    text = ast.get_docstring(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0])
    section = re.search(r"^Args:\n(.*?)^\w", text, re.M | re.S)[1]
    entries = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", section, re.M)
    return {name: " ".join(words.split()) for name, words in entries}


@each([getattr(cutline.Policy, name) for name in ("apply", "log", "carry", "to_sql", "test_rows")])
def test_a_policy_documents_every_parameter_and_corrects_a_wrong_one(function):
    assert list(documented(function)) == list(parameters(function))[1:]
    with pytest.raises(TypeError, match="Did you mean entity="):
        function(None, entiti="card")


@each(CALLABLES)
def test_every_parameter_is_named_typed_and_documented_in_order(function):
    hints = typing.get_type_hints(function.__init__ if inspect.isclass(function) else function)
    for name, parameter in parameters(function).items():
        assert parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        assert hints[name] is not typing.Any
    assert list(documented(function)) == list(parameters(function))
    assert not re.search(r"[Aa]s for `", function.__doc__)
    assert ">>> " in function.__doc__


@each([*FUNCTIONS, *MEASURES, compare_models])
def test_the_docstring_says_what_is_returned_and_raised(function):
    assert re.search(r"Returns:\n +A.*Raises:\n +InputError: ", function.__doc__, re.S)


@each(FUNCTIONS)
def test_help_opens_with_the_table_and_short_types(function):
    signature = pydoc.render_doc(function, renderer=pydoc.plaintext).splitlines()[2]
    assert "*, data: 'Table | None' = None, " in signature[:160]
    assert not re.search(r"typing\.|cutline\.|Any", signature)


@each([cutline.Policy.apply, cutline.Policy.log, cutline.Policy.carry, cutline.Policy.to_sql])
def test_help_on_a_policy_has_short_types(function):
    signature = pydoc.render_doc(function, renderer=pydoc.plaintext).splitlines()[2]
    assert not re.search(r"typing\.|cutline\.|collections\.", signature)


def test_shared_arguments_have_one_type_and_one_default():
    found = defaultdict(set)
    for function in FUNCTIONS:
        for name, parameter in parameters(function).items():
            if function.__name__ not in OWN_TYPE.get(name, ()):
                found[name].add(str(parameter))
    assert {name: forms for name, forms in found.items() if len(forms) > 1} == {}


@pytest.mark.parametrize("name", LabelInputs.__annotations__)
def test_every_function_reads_rows_by_the_same_arguments(name):
    takers = [f for f in FUNCTIONS if (f, name) != (cutline.evaluate, "override")]
    meanings = {documented(f)[name] for f in takers if f.__name__ not in OWN_MEANING.get(name, ())}
    assert len(meanings) == 1
    assert all(name in parameters(function) for function in takers)


@each(
    [
        cutline.decide,
        cutline.compare,
        cutline.backtest,
        *MEASURES,
        DecisionClassifier,
        compare_models,
    ]
)
def test_a_function_with_a_goal_takes_every_limit(function):
    assert set(LIMITS) <= set(parameters(function))


RANDOM = np.random.default_rng(0)
CHANCE = RANDOM.beta(1, 4, 600)
ROWS = {
    "y": RANDOM.random(600) < CHANCE,
    "s": CHANCE,
    "old": CHANCE + RANDOM.normal(0, 0.1, 600),
    "day": np.datetime64("2026-01-01") + np.arange(600) // 10,
    "id": np.arange(600),
    "card": np.arange(600) % 40,
}
COSTS = Costs(fn=20, fp=5)
ACTIONS = {
    "approve": {"positive": 20, "negative": 0},
    "review": {"positive": 4, "negative": 2},
    "decline": {"positive": 0, "negative": 8},
}
QUEUE = {"time": "day", "capacity": 2}
WITH_ACTIONS = {"actions": ACTIONS, "costs": None}
#: A value that no argument can take, whether it is a column, a number or a choice.
NONSENSE = "nonsense"


def usual(function):
    """Return arguments with which a function gives an answer."""
    given = {"labels": "y", "scores": "s", "data": ROWS, "costs": COSTS}
    if function is cutline.review:
        return given | {"policy": cutline.decide(**given).policy}
    own = {
        "compare": {"scores": ["s", "old"]},
        "queue": QUEUE,
        "triage": WITH_ACTIONS,
        "backtest": {"time": "day"},
    }
    return given | own.get(function.__name__, {})


def outcome(function, arguments):
    """Return the answer as JSON, or the error's message."""
    taken = {name: value for name, value in arguments.items() if name in parameters(function)}
    try:
        return function(**taken).to_dict()
    except (cutline.InputError, cutline.InfeasibleError) as error:
        return str(error)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    import polars as pl

    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    pl.DataFrame(ROWS).write_csv(path)
    return path


@each(FUNCTIONS)
def test_an_answer_differs_only_if_its_arguments_do(function):
    assert outcome(function, usual(function)) == outcome(function, usual(function))


@pytest.mark.parametrize(
    ("function", "name"),
    [pytest.param(f, n, id=f"{f.__name__}-{n}") for f in FUNCTIONS for n in parameters(f)],
)
def test_no_argument_is_silently_ignored(function, name, file, monkeypatch):
    monkeypatch.setattr("cutline.core.tallies.cuts.COARSE_CUTS", 20)
    by_loss = {**WITH_ACTIONS, "rank_by": "expected-loss", "data": ROWS | {"s": CHANCE / 4}}
    holed = {"data": ROWS | {"s": np.append(CHANCE[1:], np.nan)}}
    # The value to try, and the other arguments with which it has an effect.
    value, beside = {
        "intervals": (True, {}),
        "exact": (True, {"data": ROWS | {"s": CHANCE.round(1) + ROWS["old"] / 100}}),
        "coarse": (True, {}),
        "calibrate": (False, by_loss),
        "skip_caught": (True, {**QUEUE, "entity": "card"}),
        "drop_missing": (True, holed),
        "currency": ("EUR", {}),
        **dict.fromkeys(("sheet", "encoding", "decimal", "date_order"), (NONSENSE, {"data": file})),
    }.get(name, (NONSENSE, {}))
    given = usual(function) | beside
    before = outcome(function, given)
    assert isinstance(before, dict) or name == "drop_missing", before
    assert outcome(function, given | {name: value}) != before


@pytest.mark.parametrize("name", ["costs", "floor", "k", "rank_by", *LIMITS])
@each(MEASURES)
def test_a_measure_checks_each_of_its_arguments(function, name):
    with pytest.raises(cutline.InputError):
        function("recall_at_k", **{"k": 3, name: NONSENSE})


@each(MEASURES)
def test_a_measure_keeps_its_prevalence(function):
    assert function("recall_at_k", k=3, prevalence=0.01).measure.prevalence == 0.01
