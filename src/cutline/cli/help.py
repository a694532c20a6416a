"""A command's help, with its flags in groups."""

from dataclasses import fields
from typing import Any

from cutline.cli import flags
from cutline.cli.parsing import OneColumnEach
from cutline.cli.refusals import not_taken

#: In the order in which they are shown.
_GROUPS = {
    "Costs": flags.CostFlags,
    "Goal and limits": flags.GoalFlags,
    "Late and blocked labels": flags.LabelFlags,
    "Saving a policy": flags.SaveFlags,
    "Output": flags.OutputFlags,
    "Reading the rows": flags.InputFlags,
}
_HEADINGS = {each.name: heading for heading, group in _GROUPS.items() for each in fields(group)}
_OWN = "Options"


class GroupedFlags(OneColumnEach):
    """A command whose help lists its own flags first, and then each shared group."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer does not export its class for an unknown option.
            is_unknown = type(error).__name__ == "NoSuchOption"
            flag, commands = vars(error).get("option_name", ""), ctx.parent.command.commands
            if is_unknown and (message := not_taken(ctx.info_name, flag, commands)):
                ctx.fail(message)
            raise

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", _OWN, *_GROUPS)}
        for param in self.get_params(ctx):
            own = "Arguments" if param.param_type_name == "argument" else _OWN
            if record := param.get_help_record(ctx):
                sections[_HEADINGS.get(param.name or "", own)].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)
