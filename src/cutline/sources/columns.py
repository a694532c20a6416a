"""Columns as users hold them, turned into NumPy arrays or Polars series."""

import datetime
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from cutline.core.messages.errors import InputError
from cutline.sources import keys

if TYPE_CHECKING:
    import polars as pl

#: Numbers and booleans stay in NumPy, so that they are not copied and Polars is not imported.
Column: TypeAlias = "NDArray[Any] | pl.Series"
#: Marks the Arrow field of a Parquet INT96 column, whose times Spark takes to be in UTC.
INT96 = {b"parquet": b"INT96"}
#: pandas' types whose values are read as text, such as the bins of `pandas.cut`.
_SPANS = {"Interval", "Period"}


class ColumnsMismatchError(InputError):
    """Values that were given for a column cannot be paired with the rows."""


def is_from(library: str, value: object, *types: str) -> bool:
    """Whether a value has one of a library's types, without importing the library."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in types))


def is_spark(data: object) -> bool:
    """Whether a table is one of Spark's, of any kind."""
    return type(data).__module__.startswith("pyspark.")


def to_column(values: Any, name: str, *, are_keys: bool = False) -> Column:
    """Convert a list, a tensor, or a NumPy, pandas, Polars or Arrow column.

    `name` is for messages. Python objects that `are_keys` keep every digit, and their types count.
    """
    from_objects = partial(_from_keys if are_keys else _from_objects, name=name)
    if is_from("pandas", values, "Series", "Index", "Categorical"):
        return _from_pandas(values, name, from_objects)
    if is_from("pyarrow", values, "Array", "ChunkedArray"):
        return from_polars(from_arrow(values))
    if is_from("polars", values, "Series"):
        is_objects = values.dtype.is_object()
        return from_objects(values.to_list()) if is_objects else from_polars(values)
    if are_keys and isinstance(values, list | tuple):
        return from_objects(values)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    array = _one_dimension(values, name)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "M":
        import polars as pl

        return pl.Series(array.astype("datetime64[us]"))
    # NumPy turns a list that mixes text with nan or numbers into text alone.
    return from_objects(_one_dimension(np.array(values, dtype=object), name).tolist())


def from_polars(series: "pl.Series") -> Column:
    """Return plain numbers and booleans as an array, and anything else as it is."""
    import polars as pl

    numeric = series.dtype.is_float() or series.dtype.is_integer() or series.dtype == pl.Boolean
    is_plain = numeric and series.dtype != pl.Int128 and not series.has_nulls()
    return series.to_numpy() if is_plain else series


def from_arrow(column: Any, is_utc: bool = False) -> "pl.Series":
    """Convert an Arrow column, even of a type that Polars lacks. With `is_utc`, times are UTC."""
    import polars as pl
    import pyarrow as pa

    kind = column.type
    if pa.types.is_decimal256(kind):
        return pl.Series(column.cast(pa.string()))
    if isinstance(kind, pa.UuidType):
        digits = pl.Series(column.cast(kind.storage_type)).bin.encode("hex")
        return digits.str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    if not pa.types.is_timestamp(kind) or not (kind.tz or is_utc):
        return pl.Series(column)
    instant = pl.Series(column.cast(pa.timestamp(kind.unit, "UTC")))
    if not (offset := re.fullmatch(r"(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d)?|Z", kind.tz or "")):
        return instant.dt.convert_time_zone(kind.tz or "UTC")
    ahead = datetime.timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
    return wall_and_instant(instant + (-ahead if offset[1] == "-" else ahead), instant)


def check_pairing(columns: Mapping[str, Any]) -> None:
    """Refuse pandas columns whose indexes say that pairing them by position would mismatch rows."""
    indexed = {
        name: values.index
        for name, values in columns.items()
        if is_from("pandas", values, "Series", "DataFrame")
    }
    named = list(indexed.items())
    for position, (name, index) in enumerate(named):
        for other_name, other in named[:position]:
            if index.equals(other) or len(index) != len(other):
                continue
            if index.isin(other).all() and other.isin(index).all():
                raise InputError(
                    f"{other_name} and {name} have the same index labels in different orders, and "
                    "cutline pairs rows by position.\n"
                    f"Align them first, for example with {name}.reindex({other_name}.index)."
                )


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Return values of any shape as an array. A PyTorch tensor may be of any float, anywhere."""
    if is_from("torch", values, "Tensor"):
        is_narrow = values.is_floating_point() and values.element_size() < 4
        values = (values.float() if is_narrow else values).detach().cpu()
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths. Give one value a row.") from error
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array: {error}\nGive a list of numbers, a NumPy array, "
            "or one dense tensor."
        ) from error


def _one_dimension(values: Any, name: str) -> NDArray[Any]:
    array = as_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 0:
        raise InputError(
            f"{name} is a single {type(values).__name__}. "
            "Give one value a row: a list, an array or a series."
        )
    if array.ndim > 1:
        raise InputError(
            f"{name} is a matrix of shape {array.shape}. Pass one column: from "
            "predict_proba(X), the positive class's is predict_proba(X)[:, 1].\n"
            "A whole table goes in data=."
        )
    return array


def _from_pandas(values: Any, name: str, from_objects: Callable[[list[Any]], Column]) -> Column:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind != "O":
        return to_column(values.to_numpy(), name)
    import polars as pl

    if getattr(values.dtype, "tz", None):  # Only pandas knows every kind of its zones.
        times = values.array.as_unit("us")
        wall, instant = times.tz_localize(None).to_numpy(), times.tz_convert(None).to_numpy()
        return wall_and_instant(pl.Series(wall), pl.Series(instant).dt.replace_time_zone("UTC"))
    if is_from("pandas", values.dtype, "ArrowDtype"):
        return to_column(sys.modules["pyarrow"].array(values), name)
    try:
        codes, uniques = values.factorize()
    except TypeError:  # Lists and the like have no hash.
        return from_objects(list(values))
    known = pl.Series(from_objects([*uniques.tolist(), None]))
    return from_polars(known.gather(codes))


def wall_and_instant(wall: "pl.Series", instant: "pl.Series") -> "pl.Series":
    """Pair local and UTC times in a struct, for a zone that Polars cannot name."""
    import polars as pl

    return pl.DataFrame({"wall": wall.dt.replace_time_zone(None), "instant": instant}).to_struct()


def _from_objects(objects: Sequence[Any], name: str) -> Column:
    import polars as pl

    values = [None if _is_missing(value) else value for value in objects]
    types = {type(value) for value in values} - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if all_are(bool, np.bool_):
        return pl.Series([None if v is None else bool(v) for v in values], dtype=pl.Boolean)
    if all_are(float, np.floating, Decimal) or (all_are(Real) and not all_are(int, np.integer)):
        return np.array([np.nan if v is None else float(v) for v in values])
    if all_are(datetime.date):
        # As text, each time keeps the offset that it was given with.
        return pl.Series([v and v.isoformat() for v in values], dtype=pl.String)
    if all_are(list, tuple, np.ndarray):
        return pl.Series([None if v is None else list(v) for v in values], dtype=pl.List(float))
    plain = (str, bytes, Real, Decimal, np.bool_, datetime.date, UUID)
    if odd := {each.__name__ for each in types if not issubclass(each, plain)} - _SPANS:
        raise InputError(f"{name} holds values of type {min(odd)}. Give numbers or text.")
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else v for v in values]
    return pl.Series([None if v is None else str(v) for v in texts], dtype=pl.String)


def _from_keys(objects: Sequence[Any], name: str) -> Column:
    """Return Python objects as keys."""
    import polars as pl

    values = [None if _is_missing(value) else value for value in objects]
    types = {type(value) for value in values} - {type(None)}
    if odd := [kind.__name__ for kind in types if not keys.has_spelling(kind)]:
        raise InputError(f"{name} holds values of type {min(odd)}.\n{keys.TYPE_CURE}")
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    texts = [None if value is None else keys.spelling(value) for value in values]
    for value, text in zip(values, texts, strict=True):
        if text is None and value is not None:
            raise InputError(
                f"{name} holds ids that may have lost their last digits, such as {value}.\n"
                + keys.DIGITS_CURE
            )
    return pl.Series(texts, dtype=pl.String)


def _is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or type(value).__name__ in ("NAType", "NaTType")
