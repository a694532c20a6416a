"""Reading the columns that sort rows into entities and segments."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.arrays import Integers
from cutline.core.errors import InputError, option, quote
from cutline.core.groups import Groups

if TYPE_CHECKING:
    import polars as pl

MOST_SEGMENTS = 1_000


def check_segments(count: int, argument: str = "by") -> None:
    """Refuse more segments than an answer can show."""
    if count > MOST_SEGMENTS:
        raise InputError(
            f"The column for {option(argument)} has more than {MOST_SEGMENTS:,} values. "
            "Use one with fewer, such as a region or a product."
        )


def named_groups(texts: "pl.Series") -> Groups:
    """Group rows by their text, in order of name: as numbers if all the names are whole numbers."""
    import polars as pl

    texts = texts.fill_null("")
    names = texts.unique().sort()
    numbers = names.cast(pl.Int128, strict=False)
    if not numbers.has_nulls():
        names = pl.DataFrame({"number": numbers, "name": names}).sort("number", "name")["name"]
    codes = texts.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32)
    return Groups(codes, names.to_list())


def near_twins(names: Sequence[str]) -> list[str]:
    """Give a note on the first two segments that differ only in case, width or a last full stop."""
    seen: dict[str, str] = {}
    for name in names[:MOST_SEGMENTS]:
        twin = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name:
            return [f"{quote(twin)} and {quote(name)} count as two segments. Are they one?"]
    return []


def hashed(texts: "pl.Series") -> Integers:
    """Return a number for each text that is the same in every batch, and as good as random."""
    return np.asarray(texts.hash().to_numpy() >> 1, dtype=np.int64)
