"""What a policy's history holds of one decision, revision or carry."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cutline.core.output.result import Result

Reason = Literal["decision", "revision", "carry"]


@dataclass(frozen=True)
class HistoryEntry(Result):
    """One decision, revision or carry, with the rule that it gave.

    `id` is what that rule logs. `rule` is as a policy's file holds it, `description` says it in
    words, and `columns` names each role's column. `other_rules` holds, by id, its live rule or the
    rule that it was made live from. It was made by cutline's `version`, on so many `rows`, from
    the day `first` to the day `last`. Whatever is not known is null.
    """

    id: str
    created: datetime.date
    reason: Reason
    model: str | None
    version: str | None
    note: str | None
    rows: int | None
    first: datetime.date | None
    last: datetime.date | None
    digest: str | None
    description: str
    columns: Mapping[str, str]
    rule: Mapping[str, Any]
    other_rules: Mapping[str, Mapping[str, Any]]
