"""`cutline review`."""

from typing import Annotated

import typer

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, LabelFlags, OutputFlags, PeriodFlags, SaveFlags, flag
from cutline.cli.output import show_answer, tell
from cutline.cli.running import NOT_MET, WAIT
from cutline.results.policy import record_of


def review(
    *,
    policy: flags.PolicyFile,
    file: flags.File,
    label: Annotated[str | None, flag("COL", "The column of labels, if not the policy's.")] = None,
    score: flags.OtherScore = None,
    segment: flags.Segment = None,
    costs: CostFlags,
    actions: flags.Actions = None,
    capacity: Annotated[
        list[str] | None, flag("K", "A new capacity, or the most alerts in this file.")
    ] = None,
    time: Annotated[str | None, flag("COL", "When each row happened. Shows each period.")] = None,
    periods: PeriodFlags,
    since: Annotated[
        str | None, flag("DATE", "Report from this day on. Older rows lend evidence.")
    ] = None,
    by: Annotated[str | None, flag("COL", "Show each segment, and say where a change is.")] = None,
    fail_on_alarm: Annotated[
        bool, flag(None, "Exit with 3 on any alarm.", "--fail-on-alarm")
    ] = False,
    saving: SaveFlags,
    output: OutputFlags,
    reading: LabelFlags,
) -> None:
    """Check a policy on newly labelled rows. Exits with 3 to revise it, or 4 to wait.

    Each cost flag replaces that one of the policy's costs. --save writes the revised policy, or
    the kept one with a new date.

    \b
    Example:
      cutline review policy.json log.csv --outcomes chargebacks.csv \\
        --since 2026-05-01 --by country --save policy.json
    """
    rule = cutline.Policy.load(policy)
    answer = cutline.review(
        rule,
        label,
        flags.scores(score),
        costs=costs.costs(record_of(rule).costs),
        capacity=flags.capacity(capacity),
        actions=actions,
        segment=segment,
        time=time,
        since=since,
        by=by,
        **vars(periods),
        **reading.inputs(file),
    )
    try:
        written = saving.write(answer)
    except (cutline.InfeasibleError, cutline.InsufficientEvidenceError) as error:
        written = None
        tell([str(error)])
    if written and answer.verdict == "revise" and rule.note and saving.note is None:
        tell(["The old policy's note is not carried over. Record who agreed with --note."])
    if written:
        due = saving.review_by or answer.policy.review_by
        written += f"{'' if written.endswith('.') else '.'} Its next review is due by {due}."
    show_answer(answer, output, [written], saving)
    if answer.verdict == "revise" or (fail_on_alarm and answer.alarms):
        raise typer.Exit(NOT_MET)
    if answer.verdict == "wait":
        raise typer.Exit(WAIT)
