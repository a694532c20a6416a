"""Describe what users of the importable cutline can rely on, through its public names alone.

`scripts/record_release.py` stores these descriptions, and the tests hold today's against them.
"""

import inspect
import json
import typing
from collections import defaultdict
from pathlib import Path

import polars as pl
import typer
from released.rows import ROWS
from sklearn.linear_model import LogisticRegression

import cutline
import cutline.sklearn
from cutline.cli import app

MODULES = (cutline, cutline.sklearn)

#: Attributes with no underscore that the manual does not offer.
UNLISTED = {"Costs.prices"}
#: What the manual offers of the objects that inherit from elsewhere.
LISTED = {
    "DecisionClassifier": ["decision_", "decision_function", "estimator_", "fit", "predict"],
    "InfeasibleError": ["nearest", "rows_needed"],
    "scorer()": ["set_score_request"],
}

JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}


def names():
    return {module.__name__: sorted(module.__all__) for module in MODULES}


def examples():
    """Return one of each result and record, named by its class or by the way to it."""
    costs = cutline.Costs(fn="amount", fp=15)
    given = {"data": ROWS, "costs": costs}
    ranked = {"by": "region", "rank_by": "expected-loss", **given}
    evaluation = cutline.evaluate("fraud", "score", by="region", **given)
    decision = cutline.decide("fraud", "score", min_recall=0.8, **ranked)
    comparison = cutline.compare("fraud", ["old_score", "score"], **given)
    queue = cutline.queue("fraud", "score", time="day", capacity=4, **ranked)
    review = cutline.review(decision.policy, data=ROWS, time="day")
    classifier = cutline.sklearn.DecisionClassifier(LogisticRegression(), costs=cutline.Costs(9, 1))
    return {
        "Comparison": comparison,
        "Comparison.differences[]": comparison.differences[0],
        "Comparison.differences[].roc_auc": comparison.differences[0].roc_auc,
        "Comparison.models[]": comparison.models["score"],
        "Costs": costs,
        "Decision": decision,
        "Decision.calibration": decision.calibration,
        "Decision.calibration.given": decision.calibration.given,
        "Decision.segments[]": decision.segments[0],
        "DecisionClassifier": classifier.fit(ROWS[["score"]].to_numpy(), ROWS["fraud"].to_numpy()),
        "Estimate": evaluation.interval("roc_auc"),
        "Evaluation": evaluation,
        "Evaluation.segments[]": evaluation.segments[0],
        "Evaluation.top_k()": evaluation.top_k(30),
        "InfeasibleError": cutline.InfeasibleError("No threshold meets the limits.", {}),
        "OperatingPoint": evaluation.at(0.5),
        "Policy": decision.policy,
        "Queue": queue,
        "Queue.segments[]": queue.segments[0],
        "Queue.total": queue.total,
        "Review": review,
        "Review.change": review.change,
        "Review.limits[]": review.limits["min_recall"],
        "scorer()": cutline.sklearn.scorer("min_cost", costs=costs),
    }


def attributes(examples):
    return {
        owner: [
            name
            for name in LISTED.get(owner, dir(example))
            if not name.startswith("_")
            and f"{owner}.{name}" not in UNLISTED
            and hasattr(example, name)
        ]
        for owner, example in examples.items()
    }


def signatures(examples):
    """Describe every function and method, and the constructors that take nothing private."""
    public = {name: getattr(module, name) for module in MODULES for name in module.__all__}
    found = {name: value for name, value in public.items() if _is_for_users(value)}
    for owner, listed in attributes(examples).items():
        members = {f"{owner}.{name}": getattr(examples[owner], name) for name in listed}
        found |= {name: member for name, member in members.items() if inspect.ismethod(member)}
    return {name: parameters(function) for name, function in sorted(found.items())}


def _is_for_users(value):
    if not inspect.isfunction(value.__init__ if inspect.isclass(value) else value):
        return False
    taken = inspect.signature(value).parameters.values()
    return not any(p.name.startswith("_") and p.default is p.empty for p in taken)


def parameters(function):
    """List the parameters of each kind in order, as "name" or "name=default".

    The keywords behind `**inputs` are optional and state no default, which is written "name=...".
    """
    kinds = defaultdict(list)
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD and (keys := _unpacked(function, parameter)):
            kinds["keyword-only"] += [f"{key}=..." for key in keys]
        else:
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            kinds[parameter.kind.description].append(parameter.name + default)
    return dict(kinds)


def _unpacked(function, parameter):
    annotation = parameter.annotation
    if isinstance(annotation, str):
        annotation = typing.get_type_hints(function)[parameter.name]
    if typing.get_origin(annotation) is not typing.Unpack:
        return []
    return list(typing.get_args(annotation)[0].__annotations__)


def frames(examples):
    found = {
        "Evaluation.table()": examples["Evaluation"].table(),
        "Evaluation.table(step)": examples["Evaluation"].table(step=0.1),
        "Queue.capacity_table": examples["Queue"].capacity_table,
        "Queue.periods": examples["Queue"].periods,
        "Review.periods": examples["Review"].periods,
    }
    return {name: frame.columns for name, frame in found.items()}


def commands():
    """List each command's arguments in order, and its flags by how they are given."""
    top = typer.main.get_command(app)
    found = {"cutline": top} | {f"cutline {name}": each for name, each in top.commands.items()}
    return {name: _usage(command) for name, command in found.items()}


def _usage(command):
    usage = {kind: [] for kind in ("arguments", "values", "switches", "repeatable", "required")}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            spellings, kind = [parameter.name.upper()], "arguments"
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
            kind = "switches" if parameter.is_flag else "values"
        usage[kind] += spellings
        if parameter.multiple:
            usage["repeatable"] += spellings
        if parameter.required:
            usage["required"] += spellings
    return usage


def write_inputs():
    """Write the files that the recorded command lines read, into the current folder."""
    ROWS.write_csv("rows.csv")
    ROWS.with_columns(pl.col("score") / 4).write_csv("drifted.csv")
    ROWS.with_columns(pl.col("score").reverse()).write_csv("broken.csv")
    # The coarse mode gives error bounds only past a million distinct scores of positives.
    row = pl.int_range(1_200_000)
    pl.select(fraud=row % 10 > 0, score=row / 2**21).write_parquet("many.parquet")


def printed_keys(outputs):
    return json_keys(json.loads(output) for output in outputs if output)


def saved_keys():
    """Describe `to_dict()` of the policies that were saved in the current folder."""
    return json_keys(cutline.Policy.load(path).to_dict() for path in sorted(Path().glob("*.json")))


def json_keys(documents):
    """Map the path of each object to its keys, by the type that they hold in any document.

    The items of an array `at` are the key `at[]`.
    """
    found = defaultdict(lambda: defaultdict(set))

    def visit(path, key, value):
        found[path][JSON_TYPES[type(value)]].add(key)
        if isinstance(value, list):
            for item in value:
                visit(path, f"{key}[]", item)
        elif isinstance(value, dict):
            for name, item in value.items():
                visit(f"{path}.{key}", name, item)

    for document in documents:
        for key, value in document.items():
            visit("$", key, value)
    return {
        path: {kind: " ".join(sorted(keys)) for kind, keys in sorted(kinds.items())}
        for path, kinds in sorted(found.items())
    }
