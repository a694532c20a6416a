"""What a holdout is for, for a rule that is about to hide outcomes without one."""

import re

from cutline.core.messages.wording import option, quote
from cutline.results.answer import context_of
from cutline.results.triage import Triage

#: How the words begin that name an action which stops a row.
_STOPS = re.compile(
    r"(?<![a-z])(declin|block|reject|den(y|ie)|refus|stop|cancel|suspend|freeze|ban(?![a-z]))"
)


def holdout_advice(triage: Triage) -> list[str]:
    """Say what a holdout is for, if none is drawn and an action's name says that it stops rows."""
    context = context_of(triage)
    if "holdout" in context.origin.options:
        return []
    stopping = [
        name
        for name, action in triage.actions.items()
        if action.rows
        and _STOPS.search(name.lower())
        and name not in (context.rule.default, *triage.samples)
    ]
    if not stopping:
        return []
    return [
        f"If {quote(stopping[0])} hides a row's outcome, use {option('holdout')} to let a few "
        "such rows through at random, so that a review can still judge them."
    ]
