"""The types of the public arguments, under the short names that `help()` and an editor show."""

import datetime
import os
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np


class Array(Protocol):
    """A NumPy, pandas, Polars or Arrow array."""

    def __array__(self) -> Any: ...


class Frame(Protocol):
    """A pandas, Polars, Arrow or Spark table, eager or lazy."""

    @property
    def columns(self) -> Any: ...


#: One value a row, or the name of the column of `data` that holds them.
Column: TypeAlias = str | Sequence[Any] | Array
#: A frame, a dictionary of columns, or the path of a file, a folder or a glob.
Table: TypeAlias = Frame | Mapping[str, Any] | str | os.PathLike[str]
#: One table, or a list of them.
Tables: TypeAlias = Table | Sequence[Table]
#: One column of scores, or with more than two classes a matrix, or each class's column by name.
Scores: TypeAlias = Column | Mapping[Any, Column] | Frame
#: One value of the labels, or several.
Label: TypeAlias = str | float | Collection[str | float]
#: A number, one number a row, or text such as "amount*0.8 + 20" or "25..250".
Cost: TypeAlias = float | np.number[Any] | Decimal | Column
#: Each action's cost for each class: nested dictionaries, a frame or a file's path.
Actions: TypeAlias = Mapping[str, Mapping[Any, Cost]] | Frame | str | os.PathLike[str]
#: The cases that can be checked in a period: one number, seven from Monday on, or some by weekday.
Places: TypeAlias = int | Sequence[int] | Mapping[Any, int]
#: The share of the rows to sample, or of each action's rows.
Share: TypeAlias = float | Mapping[str, float]
#: A date or a time, which may be ISO text.
Date: TypeAlias = str | datetime.date | np.datetime64
#: A length of time, which may be text such as "90d".
Duration: TypeAlias = str | datetime.timedelta | np.timedelta64
DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
