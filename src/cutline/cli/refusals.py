"""What to say of a flag that only other commands take."""

from collections.abc import Mapping
from typing import Any

from cutline.core.errors import listing

_COUNTS_LABELS = "It counts the labels as they are. For what a threshold truly does, use decide."
#: Why a command lacks a flag or what to do instead, where that is not plain.
_CURES = {
    **{
        ("evaluate", flag): _COUNTS_LABELS
        for flag in ("--label-time", "--label-delay", "--as-of", "--blocked")
    },
    ("decide", "--timezone"): "It has no periods, and reads --as-of on the times' own clock.",
    ("apply", "--drop-missing"): "It gives back every row, so mend or remove those rows first.",
}


def not_taken(command: str, flag: str, commands: Mapping[str, Any]) -> str | None:
    """Refuse by name a flag that some other command takes."""
    takers = [name for name, each in commands.items() if any(flag in p.opts for p in each.params)]
    if not takers:
        return None
    cure = _CURES.get((command, flag), f"Only {listing(takers)} can take it.")
    return f"{command} does not take {flag}. {cure}"
