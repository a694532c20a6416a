"""Where a policy came from: the decisions, revisions and carries that led to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cutline.core.output.result import plain
from cutline.core.rows.source import Source
from cutline.policy.history_entry import HistoryEntry, Reason
from cutline.policy.record import PolicyRecord
from cutline.policy.rows_used import RowsUsed, rows_used
from cutline.version import __version__


class Models(NamedTuple):
    """The ids that a log may hold, each with the column of scores that it read, if that is named.

    `own` are those of the policy's model, and `earlier` those of any other. No id is in both.
    """

    own: Mapping[str, str | None]
    earlier: Mapping[str, str | None]


def models_of(policy: PolicyRecord) -> Models:
    """Split the ids of a policy's history at its last decision or carry."""
    start = _start_of_model(policy.history, len(policy.history) - 1)
    own, earlier = _score_columns(policy.history[start:]), _score_columns(policy.history[:start])
    return Models(own, {name: column for name, column in earlier.items() if name not in own})


def _start_of_model(entries: Sequence[HistoryEntry], position: int) -> int:
    """Return the position of the decision or the carry that an entry goes back to."""
    while position > 0 and entries[position].reason == "revision":
        position -= 1
    return position


def _score_columns(entries: Sequence[HistoryEntry]) -> dict[str, str | None]:
    return {
        name: entry.columns.get("score")
        for entry in entries
        for name in (entry.id, *entry.other_rules)
    }


def with_entry(
    policy: PolicyRecord,
    reason: Reason,
    rows: RowsUsed,
    earlier: Sequence[HistoryEntry] = (),
    version: str | None = __version__,
) -> PolicyRecord:
    """Return a new policy, which has its ids, with its own entry after some earlier ones."""
    entry = HistoryEntry(
        id=policy.id,
        created=policy.created,
        reason=reason,
        model=policy.model,
        version=version,
        note=None,
        **rows._asdict(),
        description="",
        columns={},
        rule={},
        other_rules={},
    )
    return up_to_date(replace(policy, history=(*earlier, entry)))


def as_decision(policy: PolicyRecord, rows: Source) -> PolicyRecord:
    """Return a policy that was just fitted to some rows, with the first entry of its history."""
    return with_entry(policy, "decision", rows_used(rows))


def as_revision(policy: PolicyRecord, old: PolicyRecord) -> PolicyRecord:
    """Return a freshly fitted policy with its decision entered as a revision of an old one."""
    own = policy.history[-1]
    rows = RowsUsed(own.rows, own.first, own.last, own.digest)
    return with_entry(policy, "revision", rows, old.history)


def up_to_date(policy: PolicyRecord) -> PolicyRecord:
    """Return the policy with its own id, rule, columns and any note in its last entry."""
    *earlier, own = policy.history
    rules = {own.id: own.rule, **own.other_rules}
    if policy.live:
        rules[policy.live.id] = plain(policy.live.rule)
    own = replace(
        own,
        id=policy.id,
        note=policy.note or own.note,
        description=policy.description,
        columns=dict(policy.columns),
        rule=plain(policy.rule),
        other_rules={name: rule for name, rule in rules.items() if name != policy.id},
    )
    return replace(policy, history=(*earlier, own))


def saved_over(policy: PolicyRecord, replaced: Sequence[HistoryEntry]) -> PolicyRecord:
    """Return the policy with the entries and notes that only the file which it replaces holds.

    Each goes after the entry that it followed in the file, or else further to the front: the
    policy's own entry stays the last, and no revision is parted from its model.
    """
    entries, position = list(policy.history), 0
    for old in replaced:
        known = [_identity(entry) for entry in entries]
        if _identity(old) in known:
            position = known.index(_identity(old))
            entries[position] = replace(entries[position], note=entries[position].note or old.note)
        else:
            position = _place(old, entries, position)
            entries.insert(position, old)
        position += 1
    return replace(policy, history=tuple(entries))


def _place(entry: HistoryEntry, entries: Sequence[HistoryEntry], wanted: int) -> int:
    last = len(entries) - 1
    if entry.reason != "revision":
        return _start_of_model(entries, min(wanted, last))
    if wanted <= last:
        return wanted
    return last if entries[last].reason == "revision" else 0


def _identity(entry: HistoryEntry) -> tuple[object, ...]:
    """Return what tells entries apart. To edit a note, or to go live, makes no new entry."""
    return {entry.id, *entry.other_rules}, entry.created, entry.reason, entry.model, entry.digest
