"""A decision as a rule that lives in a file."""

import datetime
import json
import os
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from cutline.core.costs import Costs
from cutline.core.errors import InputError, option, quote
from cutline.policy.reading import given_costs, unlabelled
from cutline.policy.record import LONGEST_NOTE, REVIEW_AFTER, PolicyRecord
from cutline.results.answer import Printed
from cutline.sources.inputs import Reading


@dataclass(frozen=True, repr=False)
class Policy(Printed):
    """A rule with its costs, its limits and what was expected of it.

    Get one from `Decision.policy`, `Queue.policy` or `Policy.load`.
    """

    record: PolicyRecord

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Policy":
        """Read a policy file."""
        from cutline.policy import storage  # Pydantic takes long to import.

        return cls(storage.read(path))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        note: str | None = None,
        review_by: datetime.date | str | None = None,
    ) -> None:
        """Write the policy as JSON, with a note on who agreed and why, and a date for review."""
        from cutline.policy import storage

        changes: dict[str, Any] = {}
        if note is not None:
            changes["note"] = checked_note(note)
        if review_by is not None:
            changes["review_by"] = checked_date(review_by)
        storage.write(replace(self.record, **changes), path)

    def apply(
        self,
        scores: Any = None,
        *,
        data: Any = None,
        time: Any = None,
        entity: Any = None,
        segment: Any = None,
        costs: Costs | None = None,
        actions: Any = None,
        **reading: Unpack[Reading],
    ) -> NDArray[Any]:
        """Return which rows to flag or, with several actions, the name of each row's.

        A queue needs `time`, and `entity` if it was made with one. A ranking by expected loss needs
        the rows' `costs`, or `actions` if there are several. Thresholds by segment need `segment`.
        With `data`, each of these defaults to the policy's own columns.
        """
        given = {"score": scores, "time": time, "entity": entity, "per_segment": segment}
        own = given_costs(self.record, costs, actions, reading)
        rule, loaded = unlabelled(self.record, given, own, data, reading)
        columns = rule.assign(loaded.source.collect("apply")).columns
        return np.asarray(next(iter(columns.values())))

    @property
    def threshold(self) -> float | None:
        """The threshold: infinite to flag nothing, and `None` for a queue that has none."""
        return self.record.rule.boundary

    @property
    def capacity(self) -> int | dict[str, int] | None:
        """A queue's capacity in a period, by weekday if it differs; or each limited action's."""
        return self.record.rule.capacity

    @property
    def note(self) -> str | None:
        """Who agreed to the policy, and why."""
        return self.record.note

    @property
    def review_by(self) -> datetime.date:
        """The day by which the policy should be reviewed."""
        return self.record.review_by

    @property
    def overdue(self) -> bool:
        """Whether that day has passed."""
        return self.record.overdue

    def to_dict(self) -> dict[str, Any]:
        """Return the policy as its file holds it."""
        from cutline.policy import storage

        return storage.document(self.record)

    def __repr__(self) -> str:
        return str(self)

    def __hash__(self) -> int:
        return hash(json.dumps(self.to_dict(), sort_keys=True))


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
