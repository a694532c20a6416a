"""Which end of the scores is positive."""

from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Direction:
    """Inside cutline a higher value is always flagged first, so scores may be held negated.

    A *cut* is on the values as they are held, and a *threshold* is in the user's own units.
    """

    lower_is_positive: bool = False

    def to_user_units(self, values: T) -> T:
        """Return the scores or thresholds that some values or cuts stand for. No digit changes."""
        numbers: Any = values
        negated: T = 0.0 - numbers if self.lower_is_positive else numbers
        return negated

    def from_user_units(self, scores: T) -> T:
        """Return the values or cuts of some scores or thresholds. Higher ones are flagged first."""
        return self.to_user_units(scores)  # Negation is its own inverse.

    @property
    def onwards(self) -> str:
        """The words that follow a threshold to say which scores it flags."""
        return "or less" if self.lower_is_positive else "or more"

    @property
    def short_of(self) -> str:
        """The word that goes before a threshold to say which scores it does not flag."""
        return "over" if self.lower_is_positive else "under"
