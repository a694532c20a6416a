"""A decision as a rule that lives in a file."""

import datetime
import os
from dataclasses import dataclass
from typing import Any, Unpack

from cutline.core.arrays import Bools
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option, quote
from cutline.core.result import Result
from cutline.decisions.policy import storage
from cutline.decisions.policy.application import flags, unlabelled
from cutline.decisions.policy.document import LONGEST_NOTE, Document
from cutline.decisions.policy.terms import Terms
from cutline.sources.inputs import Reading

REVIEW_AFTER = datetime.timedelta(days=90)


@dataclass(frozen=True, repr=False)
class Policy(Result):
    """A rule with its costs, its limits and what was expected of it.

    Get one from `Decision.policy`, `Queue.policy` or `Policy.load`.
    """

    _document: Document

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Policy":
        """Read a policy file."""
        document = storage.read(path)
        try:
            Terms.of(document)
        except InputError as error:
            raise storage.invalid(path, f'"rule": {error}') from error
        return cls(document)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        note: str | None = None,
        review_by: datetime.date | str | None = None,
    ) -> None:
        """Write the policy as JSON, with a note on who agreed and why, and a date for review."""
        changes: dict[str, Any] = {}
        if note is not None:
            changes["note"] = checked_note(note)
        if review_by is not None:
            changes["review_by"] = checked_date(review_by)
        storage.write(self._document.model_copy(update=changes), path)

    def apply(
        self,
        scores: Any = None,
        *,
        data: Any = None,
        time: Any = None,
        entity: Any = None,
        costs: Costs | None = None,
        **reading: Unpack[Reading],
    ) -> Bools:
        """Return which rows to flag.

        A queue needs `time`, and `entity` if it was made with one. A ranking by expected loss needs
        the rows' `costs`. With `data`, each of these defaults to the policy's own columns.
        """
        given = {"score": scores, "time": time, "entity": entity}
        rows, _ = unlabelled(self._terms, given, costs, data, reading)
        return flags(self._terms, rows).flagged

    @property
    def threshold(self) -> float | None:
        """The threshold: `inf` to flag nothing, and `None` for a queue that has none."""
        return self._terms.queue.threshold if self._terms.queue else self._terms.threshold

    @property
    def capacity(self) -> int | dict[str, int] | None:
        """A queue's capacity in a period, by weekday if it differs."""
        return self._terms.queue.capacity if self._terms.queue else None

    @property
    def note(self) -> str | None:
        """Who agreed to the policy, and why."""
        return self._document.note

    @property
    def review_by(self) -> datetime.date:
        """The day by which the policy should be reviewed."""
        return self._document.review_by

    @property
    def overdue(self) -> bool:
        """Whether that day has passed."""
        return datetime.date.today() > self.review_by

    def to_dict(self) -> dict[str, Any]:
        """Return the policy as its file holds it."""
        return self._document.model_dump(mode="json")

    def __repr__(self) -> str:
        from cutline.present.terminal import as_text

        return as_text(self)

    @property
    def _terms(self) -> Terms:
        return Terms.of(self._document)


def renewed(policy: Policy) -> Policy:
    """Return a policy that a review has kept, with a new date for the next one."""
    today = datetime.date.today()
    dates = {"reviewed": today, "review_by": today + REVIEW_AFTER}
    return Policy(policy._document.model_copy(update=dates))


def checked_note(note: str) -> str:
    """Return a note that a policy can hold."""
    if (
        not isinstance(note, str)
        or len(note) > LONGEST_NOTE
        or any("\ud800" <= c <= "\udfff" for c in note)
    ):
        raise InputError(f"{option('note')} must be text of at most {LONGEST_NOTE:,} characters.")
    return note


def checked_date(day: datetime.date | str) -> datetime.date:
    """Return the date of a review, from a date or ISO text."""
    if isinstance(day, datetime.date):
        return datetime.date(day.year, day.month, day.day)
    try:
        return datetime.date.fromisoformat(day)
    except (TypeError, ValueError) as error:
        example = option("review_by", str(datetime.date.today() + REVIEW_AFTER))
        raise InputError(f"{quote(day)} is not a date. Write it as in {example}.") from error
