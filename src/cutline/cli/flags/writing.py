"""The groups of flags that say where an answer and its policy go."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cutline.cli.flags.single import (
    Details,
    EveryScore,
    Json,
    flag,
)
from cutline.core.messages.errors import InputError
from cutline.core.output.atomic import together
from cutline.results.policy import Policy, checked_date


@dataclass(frozen=True)
class OutputFlags:
    """Where the answer goes, and how much of it is printed."""

    report: Annotated[
        Path | None, flag("OUT.html", "Write a report: .html, .docx, .xlsx or .md.")
    ] = None
    every_score: EveryScore = False
    json: Json = False
    details: Details = False

    def __post_init__(self) -> None:
        if self.every_score and self.report is None:
            raise InputError("--every-score says what a page holds. Add --report page.html.")
        if self.report is not None:
            from cutline.present.formats.writing import check_suffix

            check_suffix(self.report)


@dataclass(frozen=True)
class SaveFlags:
    """How to keep a decision as a policy."""

    save: Annotated[Path | None, flag("POLICY", "Save the rule as a policy file.")] = None
    note: Annotated[str | None, flag("TEXT", "Who agreed to the policy, and why.")] = None
    review_by: Annotated[
        str | None, flag("DATE", "When to review the policy (default: in 90 days).")
    ] = None

    def __post_init__(self) -> None:
        if self.save is None and (self.note or self.review_by):
            raise InputError("--note and --review-by go into a policy. Add --save policy.json.")
        if self.review_by is not None:
            checked_date(self.review_by)
        self._replaced()  # This refuses a file that is no policy, before the work is done.

    def write(self, answer: Any, policy: Policy | None = None) -> str | None:
        """Save the answer's policy, or another in its place, and say what was written where."""
        if self.save is None:
            return None
        old = self._replaced()
        (policy or answer.policy).save(self.save, note=self.note, review_by=self.review_by)
        return f"{self.save}, in place of {old}." if old else str(self.save)

    def written(self) -> Policy | None:
        """Read back the policy that this command has saved, if any, as its file will hold it."""
        with together() as staged:
            scratch = self.save and staged.get(self.save.expanduser().resolve())
        return Policy.load(scratch) if scratch else None

    def _replaced(self) -> str | None:
        if self.save is None:
            return None
        from cutline.policy.storage import replaced_policy  # Pydantic takes long to import.

        return replaced_policy(self.save)
