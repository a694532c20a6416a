"""Declaring a flag, and the single flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cutline.cli.flags.values import parse_share
from cutline.core.rows.times import Per
from cutline.fitting.goal import LIMITS
from cutline.rules import rankings


def flag(metavar: str | None, help: str, *names: str) -> Any:
    """Describe an option."""
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def share(help: str) -> Any:
    """Describe an option that takes a share, as 0.8 or as 80%."""
    return typer.Option(metavar="X", help=help, show_default=False, parser=parse_share)


def limit_flag(name: str) -> Any:
    """Describe the option of a limit."""
    limit = LIMITS[name]
    return flag("N", limit.help) if limit.metric.is_amount else share(limit.help)


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, Parquet, JSON Lines or xlsx; a folder or a glob; - for standard input.",
    ),
]
PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY", help="A file that --save wrote.")]
OtherScore = Annotated[
    list[str] | None, flag("COL", "The column of scores, if not the policy's; or each CLASS=COL.")
]
Label = Annotated[str, flag("COL", "The column of labels.")]
Score = Annotated[str, flag("COL", "The column of scores.")]
By = Annotated[str | None, flag("COL", "Show how the rule does in each segment.")]
Show = Annotated[
    list[str] | None, flag("FIELD", "Add a field's tables: clinic, lending or budget. Repeatable.")
]
Coarse = Annotated[
    bool, flag(None, "Round scores that are too many to hold, and bound the error.", "--coarse")
]
EveryScore = Annotated[
    bool, flag(None, "Put the full curve in the page, which then shows rows.", "--every-score")
]
Details = Annotated[bool, flag(None, "Print the rest of the answer too.", "--details")]
Json = Annotated[bool, flag(None, "Print one JSON object.", "--json")]
Entity = Annotated[str | None, flag("COL", "The card or customer, checked once a period.")]
Timezone = Annotated[str | None, flag("ZONE", "The zone of the periods, such as Asia/Seoul.")]
Time = Annotated[str, flag("COL", "The column of dates or times.")]
OtherTime = Annotated[str | None, flag("COL", "The column of times, if not the policy's.")]
Period = Annotated[Per | None, flag("PERIOD", "hour, day (the default), week or month.")]
Live = Annotated[bool, flag(None, "Use a fixed cut-off in place of a queue.", "--live")]
KeepFormulas = Annotated[
    bool, flag(None, "Leave CSV text that a spreadsheet would run unchanged.", "--keep-formulas")
]
SkipCaught = Annotated[
    bool, flag(None, "Leave out entities caught in earlier periods.", "--skip-caught")
]
RankBy = Annotated[
    rankings.RankBy,
    flag("ORDER", "score (the default), or expected-loss: by what checking a row should save."),
]
Scores = Annotated[
    list[str], flag("COL", "The column of scores; for more classes, CLASS=COL once for each.")
]
Actions = Annotated[str | None, flag("FILE", "A table of each action's cost for each class.")]
Segment = Annotated[str | None, flag("COL", "The column of segments, if not the policy's.")]
PerSegment = Annotated[
    str | None, flag("COL", "Give each segment its own threshold or calibration.")
]
Model = Annotated[str | None, flag("NAME", "The model's name, for the policy's record.")]
Volume = Annotated[
    str | None, flag("N/PERIOD", "State money and alerts at this traffic: 200000/month.")
]
SaveLive = Annotated[
    bool, flag(None, "Give, and save, a rule for one row at a time in its place.", "--live")
]
Key = Annotated[str | None, flag("COL", "Each row's id: for outcomes, a sample or a log.")]
Override = Annotated[str | None, flag("COL", "A column of forced actions, empty for most rows.")]
