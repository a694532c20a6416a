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

    def turn(self, values: T) -> T:
        """Turn the user's scores or thresholds into values or cuts, or back. No digit changes."""
        numbers: Any = values
        turned: T = 0.0 - numbers if self.lower_is_positive else numbers
        return turned

    @property
    def onwards(self) -> str:
        """The words that follow a threshold to say which scores it flags."""
        return "or less" if self.lower_is_positive else "or more"
