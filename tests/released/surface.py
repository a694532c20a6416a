"""Describe what users of the importable cutline can rely on, through its public names alone.

`scripts/record_release.py` stores these descriptions, and the tests hold today's against them.
"""

import functools
import inspect
import json
import tempfile
import typing
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import polars as pl
import typer
from released.rows import ACTIONS, CARE, ROWS
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

import cutline
import cutline.boosting
import cutline.sklearn
from cutline.cli import app

MODULES = (cutline, cutline.boosting, cutline.sklearn)
RELEASED = Path(__file__).parent
#: Stands for an argument that is given by position, and whose name the manual does not show.
UNNAMED = "_"

JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}


def records(name):
    """Map each release to what it recorded in the file of this name."""
    paths = sorted(RELEASED.glob(f"*/{name}.json"))
    return {path.parent.name: json.loads(path.read_text(encoding="utf-8")) for path in paths}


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
    comparison_by_fold = cutline.compare("fraud", ["old_score", "score"], folds="fold", **given)
    adopted = cutline.decide("fraud", "score", threshold=0.3, current=0.5, time="day", **given)
    late = cutline.decide("fraud", "score", time="day", label_time="reported", **given)
    triage = cutline.triage(
        "fraud", "score", data=ROWS, actions=ACTIONS, capacity={"review": 60}, by="region"
    )
    live = cutline.queue("fraud", "score", time="day", capacity=4, **given).policy.live()
    triage_by_loss = cutline.triage(
        "fraud", "score", data=ROWS, actions=ACTIONS, rank_by="expected-loss"
    )
    rough = {"data": ROWS, "costs": cutline.Costs(fn="20..200", fp=15)}
    comparison_in_ranges = cutline.compare("fraud", ["old_score", "score"], **rough)
    carried = decision.policy.carry("old_score", data=ROWS).carried
    backtest = cutline.backtest("fraud", "score", time="day", every="week", min_recall=0.5, **given)
    at_volume = cutline.decide("fraud", "score", current=0.5, volume="200000/month", **given)
    return {
        "Backtest": backtest,
        "Backtest.limits[][]": backtest.limits["frozen"]["min_recall"],
        "Comparison": comparison,
        "Comparison.differences[]": comparison.differences[0],
        "Comparison.differences[].across_folds[]": comparison_by_fold.differences[0].across_folds[
            "roc_auc"
        ],
        "Comparison.differences[].roc_auc": comparison.differences[0].roc_auc,
        "Comparison.models[]": comparison.models["score"],
        "Comparison.scenarios[]": comparison_in_ranges.scenarios[0],
        "Costs": costs,
        "Decision": decision,
        "Decision.adoption": adopted.adoption,
        "Decision.calibration": decision.calibration,
        "Decision.calibration.given": decision.calibration.given,
        "Decision.labels": late.labels,
        "Decision.segments[]": decision.segments[0],
        "Decision.swaps": adopted.swaps,
        "Decision.swaps.newly_flagged": adopted.swaps.newly_flagged,
        "Decision.volume": at_volume.volume,
        "Decision.volume.month": at_volume.volume.month,
        "Decision.yearly": adopted.yearly,
        "DecisionClassifier": classifier.fit(ROWS[["score"]].to_numpy(), ROWS["fraud"].to_numpy()),
        "Estimate": evaluation.interval("roc_auc"),
        "Evaluation": evaluation,
        "Evaluation.cutoffs[]": evaluation.cutoffs[0],
        "Evaluation.decision_curve()[]": evaluation.decision_curve([0.2])[0],
        "Evaluation.diagnostics[]": evaluation.diagnostics[0],
        "Evaluation.groups[]": evaluation.groups[0],
        "Evaluation.reliability": evaluation.reliability,
        "Evaluation.segments[]": evaluation.segments[0],
        "Evaluation.top_k()": evaluation.top_k(30),
        "InfeasibleError": cutline.InfeasibleError("No threshold meets the limits.", {}),
        "OperatingPoint": evaluation.at(0.5),
        "Policy": decision.policy,
        "Policy.carried": carried,
        "Policy.carried.changes[]": carried.changes[0],
        "Policy.history[]": decision.policy.history[0],
        "Policy.overflow": live.overflow,
        "Queue": queue,
        "Queue.place_worth": queue.place_worth,
        "Queue.segments[]": queue.segments[0],
        "Queue.total": queue.total,
        "Review": review,
        "Review.change": review.change,
        "Review.limits[]": review.limits["min_recall"],
        "Triage": triage,
        "Triage.actions[]": triage.actions["review"],
        "Triage.bands[]": triage.bands[0],
        "Triage.capacity_worth[]": triage.capacity_worth["review"],
        "Triage.grid[]": triage_by_loss.grid[0],
        "Triage.outcome": triage.outcome,
        "Triage.pairs[]": triage.pairs[0],
        "Triage.segments[]": triage.segments[0],
        "scorer()": cutline.sklearn.scorer("min_cost", costs=costs),
    }


def callable_named(name, examples):
    """Return a public function or class, or a method of one of the examples; None if it is gone."""
    owner, _, member = name.rpartition(".")
    holders = [examples[owner]] if owner else MODULES
    return next((getattr(each, member) for each in holders if hasattr(each, member)), None)


def parameters(function):
    """List the parameters of each kind in order, as "name" or "name=default".

    The keywords behind `**inputs` are optional and state no default, which is written "name=...".
    Other variadic parameters are left out.
    """
    kinds = defaultdict(list)
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD and (keys := _unpacked(function, parameter)):
            named = inspect.signature(function).parameters
            kinds["keyword-only"] += [f"{key}=..." for key in keys if key not in named]
        elif parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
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
        "Backtest.periods": examples["Backtest"].periods,
        "Evaluation.table()": examples["Evaluation"].table(),
        "Evaluation.table(step)": examples["Evaluation"].table(step=0.1),
        "Policy.log()": examples["Policy"].log(data=ROWS),
        "Policy.log() of several actions": examples["Triage"].policy.log(data=ROWS),
        "Policy.test_rows()": examples["Policy"].test_rows(),
        "Policy.test_rows() of a queue": examples["Queue"].policy.test_rows(),
        "Queue.capacity_table": examples["Queue"].capacity_table,
        "Queue.periods": examples["Queue"].periods,
        "Review.periods": examples["Review"].periods,
        "Review.policies": examples["Review"].policies,
        "Decision.volume.to_frame()": examples["Decision.volume"].to_frame(),
    }
    answers = ("Backtest", "Comparison", "Decision", "Evaluation", "Queue", "Review", "Triage")
    found |= {f"{name}.to_frame()": examples[name].to_frame() for name in answers}
    return {name: sorted(frame.columns) for name, frame in found.items()}


def commands():
    """List each command's flags by how they are given."""
    top = typer.main.get_command(app)
    found = {"cutline": top} | {f"cutline {name}": each for name, each in top.commands.items()}
    return {name: _usage(command) for name, command in found.items()}


def _usage(command):
    usage = {kind: [] for kind in ("values", "switches", "repeatable", "required")}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            continue
        spellings = [*parameter.opts, *parameter.secondary_opts]
        usage["switches" if parameter.is_flag else "values"] += spellings
        if parameter.multiple:
            usage["repeatable"] += spellings
        if parameter.required:
            usage["required"] += spellings
    return usage


@functools.cache
def run(*lines):
    """Run command lines in order, in a new folder. Return their results, and their JSON's keys."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_inputs(" ".join(lines))
        results = {
            line: CliRunner().invoke(app, line.split(), catch_exceptions=False) for line in lines
        }
    printed = [each.stdout for line, each in results.items() if "--json" in line]
    return results, json_keys(json.loads(output) for output in printed if output)


def _write_inputs(lines):
    """Write the files that the recorded command lines read, into the current folder."""
    ROWS.write_csv("rows.csv")
    ROWS.with_columns(pl.col("score") / 4).write_csv("drifted.csv")
    ROWS.with_columns(pl.col("score").reverse()).write_csv("broken.csv")
    ROWS.drop("fraud", "reported").write_csv("payments.csv")
    ROWS.drop_nulls("reported").select("id", "reported").write_csv("chargebacks.csv")
    ROWS.sort("at").head(5).with_columns(day=pl.col("at").dt.date()).write_csv("morning.csv")
    for name, table in {"actions.csv": ACTIONS, "care.csv": CARE}.items():
        rows = [{"action": action, **costs} for action, costs in table.items()]
        cells = [rows[0], *(row.values() for row in rows)]
        Path(name).write_text("".join(",".join(map(str, line)) + "\n" for line in cells))
    Path("team.toml").write_text('label = "fraud"\nscore = "score"\nfn-cost = 60\nfp-cost = 15\n')
    if "many.parquet" in lines:
        # The coarse mode gives error bounds only past a million distinct scores of positives.
        row = pl.int_range(1_200_000)
        pl.select(fraud=row % 10 > 0, score=row / 2**21).write_parquet("many.parquet")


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
