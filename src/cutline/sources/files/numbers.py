"""Numbers as people write them: either decimal mark, thousands, currency signs, percentages."""

import polars as pl

from cutline.core.messages.wording import listing, option
from cutline.sources.fields import Mark
from cutline.sources.files.cells import CellError, Facts, ascii_normalized, is_missing, with_nulls

#: Each currency's code, and the signs that may stand for it.
_SIGNS = (
    "USD $ US$,EUR €,GBP £,JPY ¥ 円,KRW ₩ 원,CNY ¥ 元,CHF,CAD $ C$ CA$,AUD $ A$ AU$,INR ₹,BRL $ R$,"
    "MXN $,SEK kr,NOK kr,DKK kr,PLN zł,SGD $ S$,HKD $ HK$,NZD $ NZ$,ZAR"
)
_CURRENCIES = [set(signs.split()) for signs in _SIGNS.split(",")]
_CODES = "|".join(signs[:3] for signs in _SIGNS.split(","))
_CURRENCY = rf"(?:US|AU|CA|HK|NZ|[ACRS])?[\p{{Sc}}--¢]|{_CODES}|kr\.?|zł|원|円|元"
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def survey(column: pl.Series) -> Facts:
    """Count the values that show the decimal mark, and those that could be read two ways."""
    if column.dtype != pl.String:
        return Facts({".": len(column) * shows_point(column), "read as point": len(column)})
    plain = column.cast(pl.Float64, strict=False)
    if shows_point(plain) and is_missing(column.filter(plain.is_null())).all():
        return survey(plain)
    digits = _without_symbols(column)
    point, comma = digits.str.contains(_form(".")), digits.str.contains(_form(","))
    either = digits.str.contains(_EITHER_WAY)
    signs = _currency(column).drop_nulls().unique()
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
        column = _checked(column, mark, facts)
    elif column.dtype not in (pl.Float32, pl.Float64):
        column = column.cast(pl.Float64)
    return column.fill_nan(None) if column.is_nan().any() else column


def _checked(text: pl.Series, mark: Mark | None, facts: Facts) -> pl.Series:
    if mark is None and (either := _without_symbols(text).str.contains(_EITHER_WAY)).any():
        raise CellError(
            either,
            "numbers that can be read two ways",
            f"Say which sign is the decimal mark: {option('decimal', '.')} if 1,200 is twelve "
            f"hundred, or {option('decimal', ',')} if 1.200 is.",
        )
    numbers = from_text(text, mark or ".")
    if is_missing(text.filter(numbers.is_null())).all():
        return numbers
    cure = "Correct it, or leave the cell empty if the value is missing."
    if facts[other := "." if mark == "," else ","]:
        cure = (
            f'The column was read with "{mark}" as its decimal mark. '
            f"Write every value that way, or use {option('decimal', other)}."
        )
    raise CellError(numbers.is_null() & ~is_missing(text), "text that is not a number", cure)


def from_text(text: pl.Series, mark: Mark) -> pl.Series:
    """Return floats, with null for whatever is no number with this decimal mark."""
    plain = text.cast(pl.Float64, strict=False)
    rest = ((plain.is_null() | (mark == ",")) & text.is_not_null()).arg_true()
    if rest.is_empty():
        return plain
    digits = _without_symbols(text.gather(rest))
    valid = digits.str.contains(_form(mark) + r"|^[+-]?(?i:inf|infinity)$")
    digits = digits.str.replace_all("[,' ]" if mark == "." else "[.' ]", "").str.replace(",", ".")
    return plain.scatter(rest, with_nulls(digits, ~valid).cast(pl.Float64, strict=False))


def _without_symbols(text: pl.Series) -> pl.Series:
    """Strip each number down to its sign, digits and separators."""
    text = ascii_normalized(text)
    if not text.str.contains(r"[^0-9.,eE+-]").any():
        return text
    return (
        # A spreadsheet's accounting format shows zero as a dash.
        text.str.replace(rf"^(?:{_CURRENCY}) *-$|^- *(?:{_CURRENCY})$", "0")
        .str.replace(rf"^([(+-]?) ?(?:{_CURRENCY}) ?| ?(?:{_CURRENCY})(\)?)$", "${1}${2}")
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


def _currency(text: pl.Series) -> pl.Series:
    return text.str.extract(f"({_CURRENCY})").str.normalize("NFKC").str.strip_suffix(".")


def _refuse_currencies(text: pl.Series, facts: Facts) -> None:
    signs = sorted(fact[1] for fact in facts if isinstance(fact, tuple))
    if len(signs) < 2 or any(currency.issuperset(signs) for currency in _CURRENCIES):
        return
    if (found := _currency(text)).count():
        firsts = found.is_first_distinct() & found.is_not_null()
        raise CellError(firsts, f"amounts in {listing(signs)}", "Convert them to one currency.")
