"""A key's one spelling, as `sources/keys.py` defines it."""

from sqlglot import exp

from cutline.core.rows.segments import LARGEST_NUMBER
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import Number, call, case, sql
from cutline.rules.sql.query import Query
from cutline.sources import keys


def spelled_key(query: Query) -> Sql:
    """Return each row's key as text. A row whose key is blank or has no spelling gets NULL."""
    dialect, given = query.dialect, query.column(query.table.columns["key"])
    typed = case(
        [(dialect.write(dialect.is_no_key, given), exp.null())], dialect.write(dialect.key, given)
    )
    text = query.let("key_text", typed, held=True)
    is_float = query.let("key_is_float", _one_if(dialect.write(dialect.is_float, given))).eq(1)
    written = number = query.let("key_number", query.as_number(text), held=True)
    if dialect.float_key:
        stored = query.let("key_float", dialect.write(dialect.float_key, given))
        number = exp.Coalesce(this=stored, expressions=[written.copy()])
    size, length = sql(call("ABS", Number(number))), exp.Length(this=text.copy())
    is_whole = number.eq(sql(call("FLOOR", Number(number))))
    is_small: Sql = size < sql(LARGEST_NUMBER)
    if dialect.is_single:
        is_single = query.let("key_is_single", _one_if(dialect.write(dialect.is_single, given)))
        is_small = exp.and_(is_small, exp.or_(is_single.eq(0), size < sql(keys.LARGEST_SINGLE)))
    has_point, has_exponent = _holds(text, "."), _holds(text, "e")
    digits = dialect.write(dialect.digits, number)

    is_short = exp.and_(size >= sql(keys.LEAST_FRACTION), length <= keys.FRACTION_LENGTH)
    is_plain = exp.and_(is_short, exp.not_(has_exponent), written.eq(number), is_small)
    of_float = case([(exp.and_(is_whole, is_small), digits), (is_plain, text.copy())])

    is_rounded = exp.and_(
        _holds(text, "e+"), length <= keys.ROUNDED_LENGTH, size >= sql(keys.ROUNDED_FROM)
    )
    point = exp.StrPosition(this=text.copy(), substr=exp.Literal.string("."))
    only_zeros = exp.Replace(
        this=exp.Substring(this=text.copy(), start=point.copy(), length=length.copy()),
        expression=exp.Literal.string("0"),
        replacement=exp.Literal.string(""),
    ).eq(exp.Literal.string("."))
    before_point = exp.Substring(this=text.copy(), start=exp.Literal.number(1), length=point - 1)
    spelling = case(
        [
            (is_float, of_float),
            (written.is_(exp.null()), text.copy()),
            (is_rounded, exp.null()),
            (exp.not_(has_point), text.copy()),
            (is_small.copy(), case([(is_whole.copy(), digits.copy())], text.copy())),
            (has_exponent.copy(), exp.null()),
            (only_zeros, before_point),
        ],
        text.copy(),
    )
    key = query.let("key", spelling, held=True)
    query.require(key.neq(exp.Literal.string("")))
    return key


def _holds(text: Sql, part: str) -> Sql:
    return exp.Like(this=exp.Lower(this=text.copy()), expression=exp.Literal.string(f"%{part}%"))


def _one_if(condition: Sql) -> Sql:
    return case([(condition, exp.Literal.number(1))], exp.Literal.number(0))
