"""What a policy says."""

from cutline.core.messages.numbers import percent, typed
from cutline.core.messages.wording import counted, listing, quote
from cutline.policy.history_entry import HistoryEntry
from cutline.policy.live import live_notes
from cutline.policy.record import UNVERIFIED, Carried, PolicyRecord
from cutline.present.document import Section, Table
from cutline.present.screen import MOST_LINES
from cutline.present.terminal import layout, wrapped
from cutline.results.policy import Policy, record_of

_ENTRIES_SHOWN, _CHANGES_SHOWN = 3, 6
_CUT = "... (the policy's file holds the rest)"


def sections(policy: Policy) -> list[Section]:
    """Return the rule, every digit of its thresholds, and its dates, note, id and history."""
    record = record_of(policy)
    dates = f"Made on {record.created}, to be reviewed by {record.review_by}."
    blocks: list[str | Table] = [
        f"{record.description}.",
        *_every_digit(record),
        *live_notes(record),
        dates,
        *filter(None, [record.note]),
        *(_carried(record.carried) if record.carried else ()),
        *_history(record),
    ]
    return [Section(None, _on_one_screen(blocks))]


def _every_digit(record: PolicyRecord) -> list[str]:
    short = dict(record.spelling)
    named = dict.fromkeys(record.rule.named_thresholds)
    parts = [f"{typed(short[t])} is {typed(t)}" for t in named if short.get(t, t) != t]
    return [f"With every digit, {listing(parts)}."] if parts else []


def _carried(own: Carried) -> list[str | Table]:
    """Say which rows a carry moved, the commonest changes first."""
    moved = sum(each.rows for each in own.changes)
    sentence = (
        f"{UNVERIFIED} Of the {own.rows:,} rows that held both, {moved:,} change action "
        f"({percent(moved / own.rows)})."
    )
    rows = [[each.before, each.after, f"{each.rows:,}"] for each in own.changes[:_CHANGES_SHOWN]]
    return [sentence, Table(["from", "to", "rows"], rows)] if rows else [sentence]


def _history(record: PolicyRecord) -> list[str]:
    """Name the policy and its model, and give the latest entries of its history."""
    shown = record.history[-_ENTRIES_SHOWN:]
    earlier = len(record.history) - len(shown)
    after = f", after {counted(earlier, 'earlier entry', 'earlier entries')}" if earlier else ""
    return [f"{record.identity} History{after}:", *map(_entry, shown)]


def _entry(entry: HistoryEntry) -> str:
    rows = "" if entry.rows is None else f", on {counted(entry.rows, 'row')}"
    model = f", for {quote(entry.model)}" if entry.model else ""
    return f"{entry.created}: {entry.reason} {entry.id}{model}{rows}."


def _on_one_screen(blocks: list[str | Table]) -> list[str | Table]:
    """Cut the longest texts short, such as a rule with many segments, until all of them fit."""
    fitted = blocks
    for most in range(MOST_LINES, 1, -1):
        if layout([Section(None, fitted)]).count("\n") < MOST_LINES:
            break
        fitted = [_cut(each, most) if isinstance(each, str) else each for each in blocks]
    return fitted


def _cut(text: str, most: int) -> str:
    lines = wrapped(text)
    return text if len(lines) <= most else "\n".join([*lines[: most - 1], _CUT])
