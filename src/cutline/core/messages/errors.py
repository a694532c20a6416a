"""The errors that cutline raises."""

import datetime
import difflib
import re
from collections.abc import Mapping, Sequence

from cutline.core.messages.wording import listing, quote


class _Explained(Exception):  # noqa: N818
    @property
    def cause(self) -> str:
        """What is wrong. A message's later lines say what to do about it."""
        return str(self).partition("\n")[0]


class InputError(_Explained, ValueError):
    """The input cannot be used as it is. The message names the cause and the cure."""


class CutlineWarning(UserWarning):
    """The answer holds only if something is so that cutline cannot know, and has cause to doubt."""


class InsufficientEvidenceError(InputError):
    """Too few labels are known to decide on. The message says when or how there will be enough.

    `wait_until` is the day on which to try again, or `None` where waiting will not help.
    """

    def __init__(self, message: str, wait_until: datetime.date | None = None) -> None:
        super().__init__(message)
        self.wait_until = wait_until

    def to_dict(self) -> dict[str, object]:
        """Return the error in strict JSON's types, as `--json` prints it."""
        day = self.wait_until and self.wait_until.isoformat()
        return {"verdict": "wait", "message": str(self), "wait_until": day}


class InfeasibleError(_Explained):
    """No threshold meets all the limits.

    `nearest` holds the value to which each limit alone would have to give way, or `None` where
    that would not be enough. `rows_needed` is about how many labelled rows a guarantee would take,
    where that is all that stands in the way.
    """

    def __init__(
        self, message: str, nearest: Mapping[str, float | None], rows_needed: int | None = None
    ) -> None:
        super().__init__(message, nearest, rows_needed)
        self.nearest, self.rows_needed = nearest, rows_needed

    def __str__(self) -> str:
        return str(self.args[0])

    def to_dict(self) -> dict[str, object]:
        """Return the error in strict JSON's types, as `--json` prints it."""
        return {
            "feasible": False,
            "message": str(self),
            "nearest": dict(self.nearest),
            "rows_needed": self.rows_needed,
        }


def unknown_column(name: str, columns: Sequence[str], where: str) -> InputError:
    """Return the error for a column that `where` lacks, with the nearest name that it has."""
    folded = {column.casefold(): column for column in columns}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5)
    hint = f" Did you mean {quote(folded[nearest[0]])}?" if nearest else ""
    if not name.isdecimal() and re.fullmatch(r"[\W\d]*\d[\W\d]*", name):
        hint = " If it is an amount, write it as a plain number, such as 1200.5."
    elif re.search(r"[-/(]", name):
        hint += ' If it is a cost, write a plain sum with spaces, such as "amount*0.5 - 20".'
    return InputError(
        f"There is no column {quote(name)} in {where}.{hint}\n"
        f"Its columns are {listing(map(quote, columns))}."
    )
