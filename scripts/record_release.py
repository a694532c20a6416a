"""Record what the importable cutline offers, so that the tests hold later releases to it.

Usage: python scripts/record_release.py

It writes tests/released/VERSION/, and any stored policy that its format's folder lacks. What is
already recorded is never written again.
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from typer.testing import CliRunner

import cutline
from cutline import Costs
from cutline.cli import app

TESTS = Path(__file__).resolve().parents[1] / "tests"
RELEASED = TESTS / "released"
sys.path.insert(0, str(TESTS))

from released import surface  # noqa: E402
from released.rows import ARRAY_COSTS, ODD_NAME, ROWS, flagged_by, to_mask  # noqa: E402

WIDTH = 200
BAD_INPUT = 2

FILE = "rows.csv --label fraud --score score"
LOGITS = "rows.csv --label fraud --score logit"
COSTS = "--fn-cost amount --fp-cost 15"
FOUR_COSTS = "--fn-cost amount --fp-cost amount*0.2 --tp-cost amount*0.1 --tn-cost amount*-0.01"
FLOORS = "--min-precision 0.3 --min-recall 0.6"
BY_LOSS = "--rank-by expected-loss"
DAILY = "--time day --capacity 4"

#: Groups of command lines that between them fill every key. Each group runs in order, in a folder
#: of its own.
SCENARIOS = {
    "evaluate": [
        f"evaluate {FILE} --json",
        f"evaluate {FILE} {COSTS} {FLOORS} --threshold 0.5 --top-k 30 --intervals --json",
        f"evaluate {FILE} {COSTS} --min-recall 0.99 --threshold 0.5 --by region --json",
        "evaluate many.parquet --label fraud --score score --fn-cost 1 --fp-cost 9 --coarse --json",
    ],
    "decide": [
        f"decide {FILE} --maximize recall --min-precision 0.5 --exact --json",
        f"decide {FILE} {COSTS} --min-recall 0.9 --by region --json",
        f"decide {FILE} {COSTS} --min-precision 0.6 --json",
        f"decide {FILE} {COSTS} --max-fpr 0.1 --json",
        f"decide {FILE} {COSTS} --max-alerts 50 --json",
        f"decide {FILE} {COSTS} --min-recall 80% --confidence 95% --json",
        f"decide {FILE} {COSTS} {BY_LOSS} --json",
        f"decide {LOGITS} {COSTS} {BY_LOSS} --json",
    ],
    "decide, not feasible": [
        f"decide {FILE} {COSTS} --min-precision 0.6 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --max-fpr 0.05 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --max-alerts 20 --min-recall 0.9 --json",
        f"decide {FILE} {COSTS} --min-recall 0.999 --confidence 0.99 --json",
    ],
    "compare": [
        f"compare {FILE} --score old_score --json",
        f"compare {FILE} --score old_score {COSTS} --top-k 50 --json",
    ],
    "queue": [
        f"queue {FILE} {DAILY} --json",
        f"queue {FILE} {DAILY} {COSTS} {FLOORS} --by region --threshold 0.2 --json",
        f"queue {FILE} --time day --capacity mon-fri=4,sat-sun=1 {COSTS} {BY_LOSS} --json",
        f"queue {LOGITS} {DAILY} {COSTS} {BY_LOSS} --per week --entity card --skip-caught --json",
    ],
    "apply": [
        f"decide {FILE} {COSTS} --save threshold.json --review-by 2020-01-01",
        f"queue {FILE} {DAILY} --entity card --save queue.json",
        "apply threshold.json rows.csv --output threshold.csv --json",
        "apply queue.json rows.csv --output queue.csv --json",
    ],
    "review of a threshold": [
        f"decide {FILE} {COSTS} {FLOORS} --max-fpr 0.5 --max-alerts 400 --save costs.json",
        f"decide {FILE} --maximize recall --min-precision 0.5 --save recall.json",
        "review costs.json rows.csv --time day --per week --json",
        "review costs.json drifted.csv --json",
        "review costs.json broken.csv --json",
        "review recall.json rows.csv --json",
    ],
    "review of a queue": [
        f"queue {FILE} {DAILY} {COSTS} --save costs.json",
        f"queue {FILE} {DAILY} --save plain.json",
        "review costs.json rows.csv --json",
        "review costs.json rows.csv --capacity 2 --json",
        "review plain.json rows.csv --json",
    ],
    "demo": ["demo --json"],
    "policies": [
        f"decide {FILE} {COSTS} {FLOORS} --max-fpr 0.5 --max-alerts 400 --save a.json --note ok",
        f"decide {FILE} --maximize precision --min-recall 0.7 --confidence 0.9 --save b.json",
        f"decide {LOGITS} {FOUR_COSTS} {BY_LOSS} --weight weight --save c.json",
        "decide rows.csv --label status --score score --fn-cost 60 --fp-cost 15 --save d.json"
        " --positive fraud --positive chargeback --negative ok --negative refund",
        f"queue {FILE} --time day --capacity mon-fri=4,sat-sun=1 --entity card --save e.json",
        f"queue {FILE} --time at --capacity 4 --timezone Asia/Tokyo --threshold 0.2 --save f.json",
        "review a.json rows.csv --save g.json",
    ],
    "usage": [
        "--help",
        "--version",
        "evaluate -h",
        "no-such-command",
        "evaluate rows.csv",
        f"evaluate {FILE} --no-such-flag",
        "evaluate absent.csv --label fraud --score score",
        "evaluate rows.csv --label status --score score",
        "evaluate rows.csv --label fraud --score absent",
        f"decide {FILE}",
        f"decide {FILE} {COSTS} --min-precision 0.6 --min-recall 0.9",
        f"compare {FILE}",
        f"queue {FILE} --time day --capacity 0",
        "apply rows.csv rows.csv --output flagged.csv",
        "review absent.json rows.csv",
    ],
}


def policies():
    """Return policies that between them use every feature of the file."""

    def decide(label="fraud", score="score", **more):
        return cutline.decide(label, score, data=ROWS, **more).policy

    def queue(score="score", time="day", **more):
        return cutline.queue("fraud", score, time=time, data=ROWS, **more).policy

    fixed, by_row = Costs(fn=60, fp=15), Costs(fn="amount*0.8", fp=15)
    by_loss = {"rank_by": "expected-loss", "costs": Costs(fn="amount", fp=15, tp=4, tn=-2)}
    labels = {"positive": ["fraud", "chargeback"], "negative": ["ok", "refund"]}
    weekdays = {"mon-fri": 4, "sat": 1, "sun": 0}
    return {
        "flag-nothing": decide(costs=Costs(fn=1, fp=500, tp=2)),
        "maximize-recall": decide(maximize="recall", min_precision=0.5, max_fpr=0.2, exact=True),
        "confidence": decide(maximize="precision", min_recall=0.8, confidence=0.95),
        "max-alerts-with-weights": decide(costs=fixed, max_alerts=90, weights="weight"),
        "text-labels-at-a-prevalence": decide("status", costs=fixed, prevalence=0.1, **labels),
        "array-costs": decide(costs=ARRAY_COSTS),
        "array-costs-by-loss": decide(costs=ARRAY_COSTS, rank_by="expected-loss"),
        "odd-cost-column": decide(
            costs=Costs(fn=ODD_NAME, fp=15, tp=f"{ODD_NAME}*0.25"), rank_by="expected-loss"
        ),
        "four-costs-by-loss": decide(max_alerts=80, **by_loss),
        "four-costs-by-loss-recalibrated": decide(score="logit", min_recall=0.9, **by_loss),
        "queue-with-threshold": queue(capacity=weekdays, threshold=0.4, costs=fixed),
        "queue-hourly-in-a-zone": queue(time="at", capacity=3, per="hour", timezone="Asia/Kolkata"),
        "queue-weekly": queue(capacity=25, per="week", costs=by_row),
        "queue-monthly-by-entity": queue(capacity=9, per="month", entity="card", costs=by_row),
        "queue-by-entity-and-loss-with-threshold": queue(
            capacity=20, per="week", entity="card", threshold=0.3, **by_loss
        ),
    }


def run(group, lines):
    """Run a group of command lines, and return their exit codes and the keys of their JSON."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        surface.write_inputs()
        results = {
            line: CliRunner().invoke(app, line.split(), catch_exceptions=False) for line in lines
        }
        for line, result in results.items():
            if result.exit_code == BAD_INPUT and group != "usage":
                sys.exit(f"This line was refused, so it fills no keys: {line}\n{result.output}")
        printed = [result.stdout for line, result in results.items() if "--json" in line]
        return {
            "exit codes": {line: result.exit_code for line, result in results.items()},
            "--json": surface.printed_keys(printed),
            "Policy.to_dict()": surface.saved_keys() if group == "policies" else {},
        }


def layout(value, indent=""):
    """Write JSON with each list, and each object that is short enough, on one line."""
    line = json.dumps(value)
    if not isinstance(value, dict) or len(line) <= WIDTH:
        return line
    inner = indent + "  "
    items = [f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


def main():
    folder = RELEASED / cutline.__version__
    if folder.exists():
        sys.exit(f"{cutline.__version__} is already recorded, in {folder}.")
    examples = surface.examples()
    described = {
        "names": surface.names(),
        "signatures": surface.signatures(examples),
        "attributes": surface.attributes(examples),
        "frames": surface.frames(examples),
        "commands": surface.commands(),
        "scenarios": {group: run(group, lines) for group, lines in SCENARIOS.items()},
    }
    for name, policy in policies().items():
        path = RELEASED / f"format-{policy.to_dict()['format']}" / f"{name}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            policy.save(path)
    flagged = {
        path.relative_to(RELEASED).as_posix(): to_mask(flagged_by(cutline.Policy.load(path)))
        for path in sorted(RELEASED.glob("format-*/*.json"))
    }
    folder.mkdir()
    for name, content in {"surface": described, "flagged": flagged}.items():
        (folder / f"{name}.json").write_text(layout(content) + "\n", encoding="utf-8")
    print(f"Recorded {Path(cutline.__file__).parent} in {folder}.")


if __name__ == "__main__":
    main()
