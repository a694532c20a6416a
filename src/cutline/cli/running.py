"""Running a command, with its errors as messages and exit codes."""

import os
import pickle
import sys
import warnings
from functools import wraps
from pathlib import Path
from typing import Any

import typer

import cutline
from cutline.cli.output import print_json, tell
from cutline.cli.progress import progress_bars
from cutline.cli.signature import Command
from cutline.cli.targets import check_targets
from cutline.cli.unused_settings import without_unused_settings
from cutline.core.messages.errors import InfeasibleError, InputError, InsufficientEvidenceError
from cutline.core.messages.wording import speaks_flags
from cutline.core.output.atomic import together

BAD_INPUT, NOT_MET, WAIT = 2, 3, 4


def guarded(command: Command) -> Command:
    """Run a command with messages that speak of flags, and with errors as exit codes."""

    @wraps(command)
    def run(context: typer.Context, **given: Any) -> None:
        speaking = speaks_flags.set(True)
        try:
            given = without_unused_settings(context, given)
            check_targets(given)
            # A command prints its caveats as notes.
            with (
                warnings.catch_warnings(action="ignore", category=cutline.CutlineWarning),
                progress_bars(),
            ):
                _all_or_nothing(command, given)
        except (InfeasibleError, InsufficientEvidenceError) as error:
            if given.get("json"):
                print_json(error.to_dict())
            tell([str(error)])
            raise typer.Exit(NOT_MET if isinstance(error, InfeasibleError) else WAIT) from None
        except InputError as error:
            tell([str(error)])
            raise typer.Exit(BAD_INPUT) from None
        except (EOFError, pickle.UnpicklingError):  # Typer would take this for Ctrl-D.
            if "numba" not in sys.modules:  # Nothing else reads a pickle that was stored.
                raise
            folder = os.environ.get("NUMBA_CACHE_DIR") or Path(cutline.__file__).parent
            tell([f"Numba's cache is damaged. Delete the .nbi and .nbc files in {folder}."])
            raise typer.Exit(BAD_INPUT) from None
        finally:
            speaks_flags.reset(speaking)

    return run


def _all_or_nothing(command: Command, given: dict[str, Any]) -> None:
    """Keep a command's files only if it reached its answer, even if its output was cut off."""
    ending = None
    with together():
        try:
            command(**given)
        except (typer.Exit, BrokenPipeError) as error:
            ending = error
    if ending is not None:
        raise ending
