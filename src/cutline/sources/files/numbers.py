"""Numbers as people write them: either decimal mark, thousands, currency signs, percentages."""

import polars as pl

from cutline.core.errors import listing, option
from cutline.sources.files.cells import CellError, Facts, is_missing, narrowed
from cutline.sources.files.options import Mark

_CODES = "USD|EUR|GBP|JPY|KRW|CNY|CHF|CAD|AUD|INR|BRL|MXN|SEK|NOK|DKK|PLN|SGD|HKD|NZD|ZAR"
_CURRENCY = rf"(?:US|AU|CA|HK|NZ|[ACRS])?\p{{Sc}}|{_CODES}|kr\.?|zł|원|円|元"
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def survey(column: pl.Series) -> Facts:
    """Count the values that show the decimal mark, and those that could be read two ways."""
    if column.dtype != pl.String:
        return Facts({".": len(column) * shows_point(column), "read as point": len(column)})
    plain = column.cast(pl.Float64, strict=False)
    if shows_point(plain) and is_missing(column.filter(plain.is_null())).all():
        return survey(plain)
    digits = _bare(column)
    point, comma = digits.str.contains(_form(".")), digits.str.contains(_form(","))
    either = digits.str.contains(_EITHER_WAY)
    signs = column.str.extract(r"(\p{Sc})").drop_nulls().str.normalize("NFKC").unique()
    return Facts(("currency", sign) for sign in signs) + Facts(
        {
            ".": int((point & ~comma).sum()),
            ",": int((comma & ~point).sum()),
            "either": int(either.sum()),
            "read as point": int((either & plain.is_not_null()).sum()),
            "not plain": int((either & plain.is_null()).sum()),
        }
    )


def shows_point(numbers: pl.Series) -> bool:
    """Say whether a value lies between 0 and 1, which no thousands separator can explain."""
    if not numbers.dtype.is_float():
        return False
    return any(part.abs().is_between(0, 1, "none").any() for part in (numbers[:1000], numbers))


def decimal_mark(facts: Facts, *, point_is_usual: bool) -> Mark | None:
    """Return the column's decimal mark, or None if only the user can tell."""
    if facts["."] or facts[","]:
        return "." if facts["."] >= facts[","] else ","
    if facts["not plain"] or (facts["either"] and not point_is_usual):
        return None
    return "."


def convert(column: pl.Series, mark: Mark | None, facts: Facts) -> pl.Series:
    """Return floats, with null for whatever is missing."""
    if column.dtype == pl.String:
        _refuse_currencies(column, facts)
        column = _from_text(column, mark, facts)
    elif column.dtype not in (pl.Float32, pl.Float64):
        column = column.cast(pl.Float64)
    return column.fill_nan(None) if column.is_nan().any() else column


def _from_text(text: pl.Series, mark: Mark | None, facts: Facts) -> pl.Series:
    if mark is None:
        _refuse_either_way(text)
    plain = text.cast(pl.Float64, strict=False)
    rest = (plain.is_null() if mark == "." else text.is_not_null()).arg_true()
    if rest.is_empty():
        return plain
    numbers = plain.scatter(rest, _from_written(text.gather(rest), mark or "."))
    if not is_missing(text.filter(numbers.is_null())).all():
        raise CellError(
            numbers.is_null() & ~is_missing(text), "text that is not a number", _cure(mark, facts)
        )
    return numbers


def _from_written(text: pl.Series, mark: Mark) -> pl.Series:
    digits = _bare(text)
    valid = digits.str.contains(_form(mark) + r"|^[+-]?(?i:inf|infinity)$")
    plain = digits.str.replace_all("[,' ]" if mark == "." else "[.' ]", "").str.replace(",", ".")
    return pl.select(pl.when(valid).then(plain.cast(pl.Float64, strict=False))).to_series()


def _bare(text: pl.Series) -> pl.Series:
    """Leave the sign, the digits and their separators."""
    text = narrowed(text)
    if not text.str.contains(r"[^0-9.,eE+-]").any():
        return text
    return (
        text.str.replace(rf"^([(+-]?) ?(?:{_CURRENCY}) ?| ?(?:{_CURRENCY})(\)?)$", "${1}${2}")
        .str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace_all("’", "'", literal=True)
        # An exponent rounds once, so 7.389% is the same float as 0.07389. Dividing would not be.
        .str.replace(r" ?%$", "e-2")
    )


def _form(mark: Mark) -> str:
    group = "," if mark == "." else r"\."
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    number = rf"(?:[0-9]+|{thousands}|{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    # A percentage is not grouped, and neither is a number with an exponent.
    return rf"^[+-]?(?:{number}|[0-9]*[{mark}]?[0-9]+[{mark}]?[eE][+-]?[0-9]+)$"


def _cure(mark: Mark | None, facts: Facts) -> str:
    other = "." if mark == "," else ","
    if not facts[other]:
        return "Correct it, or leave the cell empty if the value is missing."
    return (
        f'The column was read with "{mark}" as its decimal mark. '
        f"Write every value that way, or use {option('decimal', other)}."
    )


def _refuse_either_way(text: pl.Series) -> None:
    either = _bare(text).str.contains(_EITHER_WAY)
    if either.any():
        raise CellError(
            either,
            "numbers that can be read two ways",
            f"Say which sign is the decimal mark: {option('decimal', '.')} if 1,200 is twelve "
            f"hundred, or {option('decimal', ',')} if 1.200 is.",
        )


def _refuse_currencies(text: pl.Series, facts: Facts) -> None:
    signs = sorted(fact[1] for fact in facts if isinstance(fact, tuple))
    if len(signs) > 1 and (signed := text.str.contains(r"\p{Sc}")).any():
        raise CellError(signed, f"amounts in {listing(signs)}", "Convert them to one currency.")
