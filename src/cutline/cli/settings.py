"""`--settings`: a team's flags in a TOML file, as the defaults of every command."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from cutline.core.messages.wording import quote

#: By command, the flags that share a key's name but not its meaning, and so must be typed.
_TYPED_ONLY = {
    "evaluate": ("table",),  # The key names the table that `export` queries.
    "export": ("output",),  # The key names the rows that `apply` writes.
    "apply": ("capacity",),  # These two keys are a team's places, and the period that they are for.
    "review": ("capacity", "per"),
    "carry": ("score", "lower-is-positive", "model"),  # These are of the model that is in use.
    "demo": ("report",),  # The key names a page on the team's own rows.
}


def _read(context: typer.Context, path: str | None) -> None:
    ctx: Any = context
    if path is None:
        return
    try:
        table = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise typer.BadParameter(f"Cannot read {path} as TOML: {error}") from None
    given = {key.replace("_", "-"): value for key, value in table.items()}
    known = {name for each in ctx.parent.command.commands.values() for name in _options(each)}
    for key in sorted(given.keys() - known):
        raise typer.BadParameter(f"{path} has the key {quote(key)}, which is no command's flag.")
    if len(given) < len(table):
        raise typer.BadParameter(f"{path} gives a key twice: with a dash and with an underscore.")
    if isinstance(given.get("actions"), str):
        given["actions"] = Path(path).parent / given["actions"]
    if isinstance(files := given.get("outcomes"), str | list):
        files = [files] if isinstance(files, str) else files
        given["outcomes"] = [Path(path).parent / Path(str(file)).expanduser() for file in files]
    own, ctx.default_map = _options(ctx.command), {}
    for key, value in given.items():
        if key not in own or key in _TYPED_ONLY.get(ctx.info_name, ()):
            continue
        has_too_many = not own[key].multiple and isinstance(value, list) and len(value) > 1
        if f"--{key}" in ctx.meta["typed"] or (key == "top-k" and has_too_many):
            continue  # Only `evaluate` has a use for several of `top-k`.
        ctx.default_map[own[key].name] = _as_typed(own[key], value)


def _options(command: Any) -> dict[str, Any]:
    options = (each for each in command.params if each.name != "settings")
    return {flag[2:]: each for each in options for flag in each.opts if flag.startswith("--")}


def _as_typed(option: Any, value: Any) -> Any:
    """Return a value as a command line would give it. A table is NAME=VALUE for each key."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise typer.BadParameter(f"{option.opts[0][2:]} must be true or false.")
        return value
    words = _pairs(value) if isinstance(value, dict) else value
    words = [str(word) for word in (words if isinstance(words, list) else [words])]
    if option.name == "capacity":  # A list is of the days of one week.
        words = [",".join(words)]
    if option.multiple:
        return words
    if len(words) != 1:
        raise typer.BadParameter(f"{option.opts[0][2:]} takes one value in this command.")
    return words[0]


def _pairs(table: dict[str, Any], start: str = "") -> list[str]:
    return [
        pair
        for key, value in table.items()
        for pair in (
            _pairs(value, f"{key}:") if isinstance(value, dict) else [f"{start}{key}={value}"]
        )
    ]


_HELP = "Read flags from a TOML file. Typed ones win."
Settings = Annotated[
    str | None, typer.Option(metavar="FILE", help=_HELP, is_eager=True, callback=_read)
]
