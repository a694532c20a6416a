"""What applying a policy says."""

from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import counted, listing, quote
from cutline.present.document import Section
from cutline.results.applied import Applied


def sections(applied: Applied) -> list[Section]:
    """Return how much was flagged, beside what was expected."""
    cases = "" if applied.alerts >= applied.flagged else f", in {counted(applied.alerts, 'alert')}"
    lines = [
        f"Flagged {applied.flagged:,} of {counted(applied.rows, 'row')}{cases}.",
        f"The alert rate is {percent(applied.alert_rate)}, and the policy expected "
        f"{percent(applied.expected_alert_rate)}.",
        f"Wrote {applied.output}",
    ]
    if applied.actions:
        given = listing(f"{quote(action)} to {rows:,}" for action, rows in applied.actions.items())
        lines[0] = f"Of {counted(applied.rows, 'row')}, gave {given}."
    if applied.reasons:
        verbs = {"holdout": "let through", "audit": "to be audited", "override": "forced"}
        given = listing(f"{rows:,} {verbs[reason]}" for reason, rows in applied.reasons.items())
        lines.insert(1, f"The log marks {given}.")
    return [Section(None, lines)]
