"""The command line: flags in, one call, one presenter out."""

import signal
import sys
from typing import Annotated

import typer

import cutline
from cutline.cli import apply, backtest, compare, decide, demo, evaluate, queue, review, triage
from cutline.cli.flags import expanded
from cutline.cli.output import guarded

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
    review.review,
    backtest.backtest,
    demo.demo,
):
    app.command()(guarded(expanded(command)))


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
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Unwinding, unlike the default, removes a half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="cutline")
