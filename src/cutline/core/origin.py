"""Where rows came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cutline.core.costs import Prices, scaled

Per = Literal["hour", "day", "week", "month"]


@dataclass(frozen=True)
class Origin:
    """Where rows came from and how they were read: enough to read such rows again."""

    #: The name of each role's column, or `None` where it was given as values.
    columns: Mapping[str, str | None]
    file: str | None
    #: The options that were given on labels, missing values, prevalence and the file's form.
    options: Mapping[str, Any]
    #: What each cost column was multiplied by, where that is not 1.
    multipliers: Mapping[str, float] = field(default_factory=dict)
    #: The length of the periods, where rows have times.
    per: Per = "day"

    def costs(self, prices: Prices) -> dict[str, float | str | None]:
        """Return each cost as `Costs` takes it, or `None` where it was given as values."""
        return {
            cell: scaled(self.columns.get(cell), self.multipliers.get(cell, 1))
            if price is None
            else price
            for cell, price in prices.items()
        }
