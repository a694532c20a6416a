"""The command line: flags in, one call, one presenter out."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

import cutline
from cutline.cli import (
    apply,
    backtest,
    carry,
    compare,
    decide,
    demo,
    evaluate,
    export,
    queue,
    review,
    triage,
)
from cutline.cli.output import tell
from cutline.cli.parsing import StrictCommand
from cutline.cli.running import BAD_INPUT, guarded
from cutline.cli.signature import expanded

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
)

for command in (
    evaluate.evaluate,
    decide.decide,
    compare.compare,
    queue.queue,
    triage.triage,
    apply.apply,
    export.export,
    review.review,
    carry.carry,
    backtest.backtest,
    demo.demo,
):
    app.command(cls=StrictCommand)(guarded(expanded(command)))


def _version(asked: bool) -> None:
    if asked:
        print(f"cutline {cutline.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn a model's scores and your costs into a decision on where to cut.

    \b
    Example:
      cutline evaluate scores.csv --label fraud --score score \\
        --fn-cost 100 --fp-cost 5

    Exit codes: 0 done; 2 bad input or usage; 3 the goal cannot be met, or the policy needs
    revising; 4 too few labels are known yet.
    """


def main() -> None:
    """Run the command."""
    # The garbage collector would search all that is imported, again and again and once more at the
    # exit. That takes a sixth of a small command's time.
    gc.freeze()
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # A screen shows what it can. A file or a pipe is data, and must hold every letter.
        is_data = stream is sys.stdout and not stream.isatty()
        stream.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")  # type: ignore[union-attr]
    for name in ("SIGTERM", "SIGHUP"):
        # Exiting by an exception removes a half-written output. nohup's SIG_IGN is kept.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="cutline", windows_expand_args=False)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A Rust panic is no Exception.
        if os.environ.get("CUTLINE_TRACEBACK"):
            raise
        # Python would try again, at exit, to print whatever could not be printed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        tell([_unexpected(error)])
        sys.exit(BAD_INPUT)


def _unexpected(error: BaseException) -> str:
    """Describe an error that no check foresaw."""
    if isinstance(error, OSError) and error.strerror:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        return f"cutline could not read or write what it had to. {cause}. No file was changed."
    if isinstance(error, MemoryError):
        return "cutline ran out of memory. Use fewer rows, or --spark. No file was changed."
    cause = str(error).strip().partition("\n")[0][:500]
    return (
        f"cutline stopped on an unexpected {type(error).__name__}: {cause}\n"
        "No file was changed. To see where, for a bug report, set CUTLINE_TRACEBACK=1."
    )
