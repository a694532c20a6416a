"""Reading the columns that sort rows into entities and segments."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import option, quote
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Integers
from cutline.core.rows.groups import Groups, coded
from cutline.core.rows.segments import identity

if TYPE_CHECKING:
    import polars as pl

MOST_SEGMENTS = 1_000
_WHOLE_FLOAT = r"^(-?[0-9]+)\.0+$"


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

    if _are_whole(texts):
        numbers, codes = coded(texts.cast(pl.Int64).to_numpy())
        names = pl.Series(numbers).cast(pl.String)
        return Groups(codes, names.to_list(), hashed(names))
    if not isinstance(texts.dtype, pl.Enum):
        texts = texts.cast(pl.Enum(texts.unique().drop_nulls()))
    names = cast(pl.Enum, texts.dtype).categories.alias("name")
    positions = texts.to_physical()
    if texts.has_nulls():
        positions = positions.cast(pl.Int32).fill_null(len(names))
        names = pl.concat([names, pl.Series([""])])
    whole = names.cast(pl.Int128, strict=False).alias("number")
    keys = [names] if whole.has_nulls() else [whole, names]
    ordered = pl.DataFrame(keys).with_row_index().sort([key.name for key in keys])
    places = np.argsort(ordered["index"].to_numpy()).astype(np.int32)
    codes = places.take(positions.to_numpy())
    return Groups(codes, ordered["name"].to_list(), hashed(ordered["name"]))


def segments_of(texts: "pl.Series") -> Groups:
    """Group rows by segment. Spellings of one value keep their names, and share a key."""
    import polars as pl

    groups = named_groups(texts)
    values = pl.Series([str(identity(name)) for name in groups.names], dtype=pl.String)
    return replace(groups, keys=hashed(values))


def ids_of(texts: "pl.Series") -> "pl.Series":
    """Return ids without the ".0" that pandas gives whole numbers beside a blank."""
    import polars as pl

    names = texts.dtype.categories if isinstance(texts.dtype, pl.Enum) else texts
    if names.dtype != pl.String or not names.str.contains(_WHOLE_FLOAT).any():
        return texts
    return texts.cast(pl.String).str.replace(_WHOLE_FLOAT, "${1}")


def convert_distinct(
    cells: "pl.Series", convert: Callable[["pl.Series"], "pl.Series"]
) -> "pl.Series":
    """Convert each distinct value of a column to a name. Whole numbers are names as they are."""
    import polars as pl

    if cells.dtype == pl.String:
        cells = cells.cast(pl.Enum(cells.unique().drop_nulls()))
    if cells.dtype not in (pl.Categorical, pl.Enum):
        return cells if _are_whole(cells) else convert(cells)
    keys = cells.to_physical()
    values, codes = coded(
        (keys.cast(pl.Int64).fill_null(-1) if keys.has_nulls() else keys).to_numpy()
    )
    examples = np.full(len(values), -1)
    for block in threads.blocks(len(codes)):
        examples[codes[block]] = np.arange(block.start, block.stop)
        if np.all(examples >= 0):
            break
    names = convert(cells.gather(examples))
    names = names.cast(pl.Enum(names.unique().drop_nulls()))
    return pl.concat(threads.over_blocks(lambda block: names.gather(codes[block]), len(codes)))


def near_duplicate_notes(names: Sequence[str]) -> list[str]:
    """Give a note on the first two segments that differ only in their case or their spelling."""
    seen: dict[float | str, str] = {}
    for name in names[:MOST_SEGMENTS]:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        twin = seen.setdefault(identity(plain), name)
        if twin != name:
            return [Caveat(f"{quote(twin)} and {quote(name)} count as two segments. Are they one?")]
    return []


def hashed(texts: "pl.Series") -> Integers:
    """Return a hash of each text, which is the same in every batch."""
    return np.asarray(texts.cast(str).hash().to_numpy() >> 1, dtype=np.int64)


def _are_whole(cells: "pl.Series") -> bool:
    import polars as pl

    return cells.dtype in (pl.Int8, pl.Int16, pl.Int32, pl.Int64) and not cells.has_nulls()
