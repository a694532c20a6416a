"""A command's help: the usual flags for -h, and every flag by group for --help."""

from dataclasses import fields
from typing import Any

from cutline.cli import flags

#: Each group of flags by its heading, in the order in which they are shown.
_GROUPS = {
    "Costs": flags.CostFlags,
    "Goal and limits": flags.GoalFlags,
    "Late labels, blocked rows and logs": flags.LabelFlags,
    "A holdout and an audit": flags.SampleFlags,
    "Saving a policy": flags.SaveFlags,
    "Output": flags.OutputFlags,
    "Reading the rows": flags.InputFlags,
}
_HEADINGS = {each.name: heading for heading, group in _GROUPS.items() for each in fields(group)}
_OWN = "Options"
#: The flags that -h shows: the first few of these that a command has.
_USUAL = (
    *("fn_cost", "fp_cost", "actions", "label", "score", "time", "capacity", "every", "dialect"),
    *("table", "output", "min_recall", "min_precision", "save", "report", "json"),
)
_MOST_USUAL = 9


def write_usual_flags(ctx: Any, formatter: Any) -> None:
    """Write the few flags that most runs of a command need."""
    records = {param.name: param.get_help_record(ctx) for param in ctx.command.params}
    usual = [name for name in _USUAL if name in records][:_MOST_USUAL]
    with formatter.section("The usual flags (--help shows all)"):
        formatter.write_dl([records[name] for name in (*usual, "settings")])


def write_all_flags(ctx: Any, formatter: Any) -> None:
    """Write a command's own flags first, and then each shared group."""
    sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", _OWN, *_GROUPS)}
    for param in ctx.command.get_params(ctx):
        own = "Arguments" if param.param_type_name == "argument" else _OWN
        if record := param.get_help_record(ctx):
            sections[_HEADINGS.get(param.name or "", own)].append(record)
    for heading, records in sections.items():
        if records:
            with formatter.section(heading):
                formatter.write_dl(records)
