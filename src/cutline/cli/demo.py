"""`cutline demo`."""

from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import OutputFlags, flag
from cutline.cli.output import print_document, show_answer, tell
from cutline.present.documents import document_of
from cutline.present.wording.rules import thresholds_of
from cutline.results.answer import context_of

_MIN_PRECISION = 0.5


def demo(
    report: Annotated[Path, flag("OUT.html", "The page to write (cutline-demo.html).")] = Path(
        "cutline-demo.html"
    ),
    every_score: flags.EveryScore = False,
    details: flags.Details = False,
    json: flags.Json = False,
) -> None:
    """Run the worked example and write its report.

    \b
    Example:
      cutline demo
    """
    output = OutputFlags(report=report, every_score=every_score, json=json)
    with resources.as_file(resources.files("cutline") / "data" / "worked_example.csv") as path:
        evaluation = cutline.evaluate(
            "fraud",
            "score",
            data=path,
            costs=cutline.Costs(fn=100, fp=5),
            min_precision=_MIN_PRECISION,
            min_recall=0.7,
            top_k=30,
        )
    if json:
        show_answer(evaluation, output)
        return
    evaluation.report(report, every_score=every_score)
    document = document_of(evaluation)
    own_file = "Now try: cutline evaluate FILE --label COL --score COL --fn-cost 100 --fp-cost 5"
    remarks = [*document.remarks, _why_not_lower(evaluation)]
    print_document(replace(document, remarks=remarks, next_steps=[own_file]), details)
    tell([f"Wrote {report}"])


def _why_not_lower(evaluation: cutline.Evaluation) -> str:
    table = evaluation.table()
    at_floor = table.filter(table["precision"] >= _MIN_PRECISION)["threshold"][-1]
    lowest = thresholds_of(context_of(evaluation), [at_floor])[at_floor]
    return f"{lowest} meets the precision floor too, but it adds only false alarms."
