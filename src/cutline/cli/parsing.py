"""Parsing a command line, with better refusals than Typer's own."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any

import typer.core

from cutline.cli.flags import number_or_column
from cutline.cli.help import write_all_flags, write_usual_flags
from cutline.cli.output import tell
from cutline.core.messages.wording import listing, quote

#: Why a command lacks a flag or what to do instead, where that is not plain.
_CURES = {
    ("decide", "--timezone"): "It has no periods, and reads --as-of on the times' own clock.",
    ("apply", "--drop-missing"): "It gives back every row, so mend or remove those rows first.",
}


class StrictCommand(typer.core.TyperCommand):
    """A command that explains a repeated flag, or one that only other commands take."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["typed"] = [word.partition("=")[0] for word in args]
        words = [part for word in args for part in _flag_and_value(word)]
        commands = ctx.parent.command.commands
        for flag in _unknown_flags(self.params, args):
            if message := _not_taken(ctx.info_name, flag, commands):
                ctx.fail(message)
        rest = super().parse_args(ctx, args)
        _check_repeats(ctx, words)
        return rest

    def format_options(self, ctx: Any, formatter: Any) -> None:
        if "-h" in ctx.meta.get("typed", ()):
            write_usual_flags(ctx, formatter)
        else:
            write_all_flags(ctx, formatter)


def _check_repeats(ctx: Any, words: list[str]) -> None:
    """Refuse two columns for one flag. Of other values Typer keeps the last, so say that."""
    for option in ctx.command.params:
        given = dict.fromkeys(value for name, value in pairwise(words) if name in option.opts)
        if len(given) < 2 or option.multiple or option.metavar is None:
            continue
        names_column = option.metavar == "COL" or (
            option.opts[0].endswith("-cost")
            and any(isinstance(number_or_column(cost), str) for cost in given)
        )
        twice = f"{option.opts[0]} is given as {listing(map(quote, given))}."
        if names_column:
            ctx.fail(f"{twice} Give it once.")
        tell([f"Note: {twice} It takes one value, so the last is used."])


def _unknown_flags(params: Sequence[Any], args: list[str]) -> Iterator[str]:
    """Give each word that stands where a flag would, and is none of a command's."""
    known = {name: each for each in params for name in (*each.opts, *each.secondary_opts)}
    words = takewhile(lambda word: word != "--", args)
    for word in words:
        flag, has_value, _ = word.partition("=")
        if flag.startswith("--") and flag not in known:
            yield flag
        elif flag.startswith("--") and not (has_value or known[flag].is_flag):
            next(words, None)


def _flag_and_value(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _not_taken(command: str, flag: str, commands: Mapping[str, Any]) -> str | None:
    """Refuse by name a flag that some other command takes."""
    takers = [name for name, each in commands.items() if any(flag in p.opts for p in each.params)]
    if not takers:
        return None
    cure = _CURES.get((command, flag), f"Only {listing(takers)} can take it.")
    return f"{command} does not take {flag}. {cure}"
