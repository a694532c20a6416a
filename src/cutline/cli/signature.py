"""Showing Typer a dataclass of flags as one parameter for each field."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer.core

from cutline.cli.settings import Settings

Command = Callable[..., None]


def expanded(command: Command) -> Command:
    """Let a command take a dataclass of flags as one parameter, and show Typer its fields."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        del given["settings"]
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    flat = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for each in (fields[name].values() if name in groups else [parameter])
    ]
    kind = inspect.Parameter.KEYWORD_ONLY
    flat.append(inspect.Parameter("settings", kind, default=None, annotation=Settings))
    flat.append(inspect.Parameter("context", kind, annotation=typer.Context))  # For `guarded`.
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
