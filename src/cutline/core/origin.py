"""Where rows came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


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
