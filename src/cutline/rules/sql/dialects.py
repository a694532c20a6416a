"""What each database writes in its own way, where SQLGlot does not translate it exactly.

A template is parsed, and its columns `x` and `y` are then replaced by nodes of the tree.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import sqlglot
from sqlglot import exp

from cutline.core.rows.segments import NUMBER
from cutline.sources.keys import SPACES

Sql = exp.Expr
#: Runs of spaces, of any kind. In a name, each run counts as one space.
_SPACES = r"[\s\p{Z}]+"
#: The same for a key, in which only `sources.keys.SPACES` count.
_KEY_SPACES = r"[ \t\n\r\x{a0}\x{3000}]+"
_DAY = (
    "[0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29"
)
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_ZONE = " ?(Z|UTC|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9]){0,2})"
#: A day that the calendar has, with any time of that day and any offset.
_ISO = f"^({_DAY})([T ]{_CLOCK}({_ZONE})?)?$"
_DIGIT_BY_DIGIT = " + ".join(
    f"STRPOS('123456789abcdef', SUBSTRING(x, {at}, 1)) * {16 ** (8 - at)}e0" for at in range(1, 9)
)


@dataclass(frozen=True)
class Dialect:
    """One database's SQL. The defaults are in DuckDB's, and SQLGlot translates them."""

    name: str
    title: str
    #: Whether the tests run its queries.
    is_run: bool = False
    #: How a query of several steps gives back the table's columns without its working ones: it
    #: leaves those out after the star or after the whole list, carries the row as one value, joins
    #: on the row's id, or cannot.
    restores: Literal["except", "exclude", "row", "rowid"] | None = "except"
    #: Whether it writes a step's formula out again wherever a later step uses it.
    inlines_steps: bool = False
    has_booleans: bool = True
    #: Whether text outside ASCII is lost unless it is written N'so'.
    marks_unicode: bool = False
    #: Whether it may misread a decimal that is nearly halfway between two floats.
    rounds_twice: bool = False
    #: Whether it replaces `${name}` anywhere in a query, before it parses it.
    has_variables: bool = False
    #: Whether it takes a literal with an exponent for a decimal, and not for a double.
    casts_literals: bool = False
    least: str = "LEAST"
    greatest: str = "GREATEST"

    #: What to know before running any of its queries.
    remark: str | None = None
    #: A number. Text that is none gives NULL, or where that cannot be had an error.
    number: str = "TRY_CAST(x AS DOUBLE)"
    text: str = f"TRIM(REGEXP_REPLACE(CAST(x AS TEXT), '{_SPACES}', ' ', 'g'))"
    is_whole: str = "REGEXP_MATCHES(x, '^[+-]?[0-9]{1,38}([.]0*)?$')"
    is_number: str = f"REGEXP_MATCHES(x, '{NUMBER}')"
    #: A double that is whole, as its digits.
    digits: str = "CAST(CAST(x AS BIGINT) AS TEXT)"
    #: The MD5 of a text's UTF-8 in hexadecimal, and the number that its first 8 digits are.
    md5: str = "MD5(x)"
    from_hex: str = _DIGIT_BY_DIGIT
    #: What to do first, where it has no MD5.
    hash_remark: str | None = None
    #: Text, in the order of its bytes.
    bytewise: str = "x"

    #: A whole number of up to 38 digits, from its text.
    long_number: str = "CAST(x AS DECIMAL(38, 0))"

    #: A key's text with single spaces, whether it is a float, whether that is a float32, and
    #: whether its type has no spelling.
    key: str = f"TRIM(REGEXP_REPLACE(CAST(x AS TEXT), '{_KEY_SPACES}', ' ', 'g'), ' ')"
    is_float: str = "TYPEOF(x) IN ('DOUBLE', 'FLOAT')"
    is_single: str | None = None
    is_no_key: str = "1 = 0"
    #: A key that is a float, where its text would have too few digits.
    float_key: str | None = None

    #: A time of any type as ISO text with any offset, where `text` does not give that.
    time_text: str | None = None
    is_time: str = f"REGEXP_MATCHES(x, '{_ISO}') AND x >= '1'"
    #: What follows the clock in such a text.
    zone: str = "REGEXP_REPLACE(SUBSTRING(x, 17), '^[:.0-9 ]+', '')"
    #: A time with no zone, from its text.
    timestamp: str = "CAST(x AS TIMESTAMP)"
    #: Such a time, `y` minutes earlier.
    earlier: str = "x - y * INTERVAL '1' MINUTE"
    #: A time in UTC, on the clock of the zone that is named `y`.
    in_zone: str | None = None
    #: The days since a Monday. A week and a weekday follow, whatever the session's settings.
    days: str = "DATE_DIFF('DAY', DATE '1900-01-01', CAST(x AS DATE))"
    year: str = "EXTRACT(YEAR FROM x)"
    month: str = "EXTRACT(MONTH FROM x)"
    hour: str = "EXTRACT(HOUR FROM x)"
    minute: str = "EXTRACT(MINUTE FROM x)"

    def write(self, template: str, x: Sql, y: Sql | None = None) -> Sql:
        """Return one of this dialect's templates, filled in."""
        is_default = template in vars(Dialect).values()
        return _filled(_parsed(template, "duckdb" if is_default else self.name), x, y)

    def translate(self, template: str, x: Sql) -> Sql:
        """Return a template in DuckDB's SQL that suits every dialect, filled in."""
        return _filled(_parsed(template, "duckdb"), x, None)


def _filled(tree: Sql, x: Sql, y: Sql | None) -> Sql:
    given = {"x": x, "y": y or exp.null()}
    filled: Sql = tree.transform(
        lambda node: given[node.name].copy() if isinstance(node, exp.Column) else node
    )
    return filled


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, dialect=dialect)


_FLOAT = "'^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})? *$'"
_JAVA_SPACES = _SPACES.replace("\\", "\\\\")
_POSTGRES_SPACES = r"[\s\u00a0\u2000-\u200a\u202f\u3000]+"
_POSIX_SPACES = "[[:space:]\xa0\u202f\u3000]+"
_MYSQL_TEXT, _TRINO_TEXT = "CAST(x AS CHAR CHARACTER SET utf8mb4)", "CAST(x AS VARCHAR)"
_TRINO_FORMATTED = "FORMAT('%s', x)"
_PLAIN_DIGITS = (
    "REGEXP_REPLACE(CAST(TRY_CAST({} AS DECIMAL(38, 18)) AS STRING), '([.][0-9]+?)0*$', '$1')"
)
_POSIX_KEY_SPACES = "[ \\\\t\\\\n\\\\r\xa0\u3000]+"
_JAVA_KEY_SPACES = _KEY_SPACES.replace("\\", "\\\\")
#: The types of Spark and Trino that have no one spelling as a key.
SPARK_NO_KEY = "^(time|interval|(var)?binary|boolean|array|map|struct|row|json|variant)"
#: Style 126 writes a time as ISO does, and a float with 16 digits in place of 6.
_TSQL_TEXT = "CONVERT(NVARCHAR(4000), x, 126)"


def _single_spaced(text: str, letter: str, join: str) -> str:
    """With no patterns to use, mark the end of each space, and drop the spaces after a mark."""
    for space in "\t\n\r\xa0\u3000":
        text = f"REPLACE({text}, {letter}({ord(space)}), ' ')"
    marked = f"REPLACE({text}, ' ', ' ' {join} {letter}(1))"
    return f"TRIM(REPLACE(REPLACE({marked}, {letter}(1) {join} ' ', ''), {letter}(1), ''))"


def _is_time_by_shape(like: str, one: str, anything: str, is_day: str, zone: str) -> str:
    """With no regular expressions, match ISO text by its classes of characters."""
    two, sixty = "[0-9][0-9]", "[0-5][0-9]"
    offset = f"SUBSTRING(REPLACE({zone}, ':', '') || '00', 1, 5)"
    return (
        f"x {like} '[1-9][0-9]{two}-{two}-{two}{anything}' AND {is_day}"
        f" AND NOT x || ' ' {like} '{anything}.[^0-9]{anything}'"
        f" AND (SUBSTRING(x, 11, 9) = '' OR SUBSTRING(x, 11, 6) {like} '[T ]{two}:{sixty}'"
        f" AND SUBSTRING(x, 12, 2) < '24'"
        f" AND (SUBSTRING(x, 17, 1) <> ':' OR SUBSTRING(x, 18, 2) {like} '{sixty}')"
        f" AND ({zone} IN ('', 'Z', 'UTC') OR {offset} {like} '[-+][0-2][0-9]{sixty}'"
        f" AND NOT {zone} {like} '{one}{anything}[^:0-9]{anything}'))"
    )


def _spark_text(spaces: str) -> str:
    # From ten million on, it writes a double with an exponent.
    return (
        "COALESCE(CASE WHEN TYPEOF(x) = 'double' AND CAST(x AS STRING) RLIKE 'E[0-9]' THEN"
        f" {_PLAIN_DIGITS.format('CAST(x AS STRING)')} END,"
        f" TRIM(REGEXP_REPLACE(CAST(x AS STRING), '{spaces}', ' ')))"
    )


def _trino_text(text: str, spaces: str) -> str:
    # It writes the double 7.5 as 7.5E0.
    return (
        f"CASE WHEN TYPEOF(x) IN ('double', 'real') THEN {_PLAIN_DIGITS.format(text)}"
        f" ELSE TRIM(REGEXP_REPLACE({text}, '{spaces}', ' '), ' ') END"
    )


_SQLITE_TEXT = _single_spaced("CAST(x AS TEXT)", "CHAR", "||")
_SQLITE_ZONE = "LTRIM(SUBSTRING(x, 17), ':.0123456789 ')"
_TSQL_NAME = _single_spaced(f"{_TSQL_TEXT} COLLATE Latin1_General_BIN2", "NCHAR", "+")
_TSQL_ZONE = "SUBSTRING(x, 16 + PATINDEX('%[^:.0-9 ]%', SUBSTRING(x, 17, 99) + 'x'), 99)"
#: In hexadecimal, the spaces are the same on any connection and in any mode.
_MYSQL_KEY_SPACES = f"CONVERT(UNHEX('{f'[{SPACES}]+'.encode().hex()}') USING utf8mb4)"
_SNOWFLAKE_TYPE = "TYPEOF(TO_VARIANT(x))"

_SPARK = Dialect(
    "spark",
    "Spark",
    is_run=True,
    has_variables=True,
    from_hex="CAST(CONV(SUBSTRING(x, 1, 8), 16, 10) AS BIGINT)",
    text=_spark_text(_JAVA_SPACES),
    key=_spark_text(_JAVA_KEY_SPACES),
    is_float="TYPEOF(x) IN ('double', 'float')",
    is_single="TYPEOF(x) = 'float'",
    is_no_key=f"TYPEOF(x) RLIKE '{SPARK_NO_KEY}'",
    time_text="CASE WHEN TYPEOF(x) = 'timestamp'"
    " THEN DATE_FORMAT(CAST(x AS TIMESTAMP_LTZ), 'yyyy-MM-dd HH:mm:ss.SSSSSSxxx')"
    " ELSE CAST(x AS STRING) END",
    timestamp="CAST(x AS TIMESTAMP_NTZ)",
    earlier="x - MAKE_DT_INTERVAL(0, 0, y, 0)",
    in_zone="CONVERT_TIMEZONE('UTC', y, x)",
)

_DIALECTS = (
    Dialect(
        "duckdb",
        "DuckDB",
        is_run=True,
        from_hex="CAST('0x' || SUBSTRING(x, 1, 8) AS BIGINT)",
        # It writes a decimal that has no room for a whole part as .50.
        key="CASE WHEN TYPEOF(x) LIKE 'DECIMAL%'"
        f" THEN REGEXP_REPLACE(CAST(x AS TEXT), '^(-?)[.]', '\\10.') ELSE {Dialect.key} END",
        is_single="TYPEOF(x) = 'FLOAT'",
        is_no_key="REGEXP_MATCHES(TYPEOF(x), '^(TIME|INTERVAL|BLOB|BIT$|BOOL|STRUCT|MAP|JSON)|]$')",
        in_zone="x AT TIME ZONE 'UTC' AT TIME ZONE y",
    ),
    Dialect(
        "postgres",
        "PostgreSQL",
        is_run=True,
        restores="row",
        inlines_steps=True,
        number="CASE WHEN NOT CAST(PG_TYPEOF(x) AS TEXT) ~ 'text|char'"
        f" OR CAST(x AS TEXT) ~ {_FLOAT} THEN CAST(x AS DOUBLE PRECISION) END",
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS TEXT), '{_POSTGRES_SPACES}', ' ', 'g'))",
        from_hex="CAST(CAST('x' || SUBSTRING(x, 1, 8) AS BIT(32)) AS BIGINT)",
        bytewise='x COLLATE "C"',
        # JSON writes a date or a time as ISO does, whatever the session's DateStyle.
        key=r"TRIM(REGEXP_REPLACE(TO_JSON(x) #>> '{}', '[ \t\n\r\u00a0\u3000]+', ' ', 'g'))",
        is_float="CAST(PG_TYPEOF(x) AS TEXT) IN ('double precision', 'real')",
        is_single="CAST(PG_TYPEOF(x) AS TEXT) = 'real'",
        is_no_key="CAST(PG_TYPEOF(x) AS TEXT) ~ '^(time|interval$|bytea$|boolean$|json|money$)|]$'",
        time_text="TO_JSON(x) #>> '{}'",
        in_zone="x AT TIME ZONE 'UTC' AT TIME ZONE y",
        days="CAST(x AS DATE) - CAST('1900-01-01' AS DATE)",
    ),
    _SPARK,
    Dialect(
        "sqlite",
        "SQLite",
        is_run=True,
        restores="rowid",
        inlines_steps=True,
        has_booleans=False,
        rounds_twice=True,
        least="MIN",
        greatest="MAX",
        # Any column may hold text, and a cast alone would read a blank or "NaN" as 0.
        number="CASE WHEN CAST(x AS REAL) = x THEN CAST(x AS REAL) END",
        text=_SQLITE_TEXT,
        is_whole="RTRIM(LTRIM(LTRIM(x, '+-'), '0123456789'), '0') IN ('', '.') AND x GLOB '*[0-9]'",
        is_number="CAST(x AS REAL) = x",
        hash_remark="SQLite has no MD5, so register md5(text), in lower-case hexadecimal. In "
        'Python: db.create_function("md5", 1, lambda t: t and hashlib.md5(t.encode()).hexdigest())',
        key=_SQLITE_TEXT,
        is_float="TYPEOF(x) = 'real'",
        is_no_key="TYPEOF(x) = 'blob'",
        float_key="CASE WHEN TYPEOF(x) = 'real' THEN x END",
        is_time=_is_time_by_shape(
            "GLOB",
            "?",
            "*",
            "DATE(SUBSTRING(x, 1, 10), '+0 days') = SUBSTRING(x, 1, 10)",
            _SQLITE_ZONE,
        ),
        zone=_SQLITE_ZONE,
        timestamp="DATETIME(x)",
        earlier="DATETIME(x, -y || ' minutes')",
        days="CAST(JULIANDAY(DATE(x)) - JULIANDAY('1900-01-01') AS INTEGER)",
        year="CAST(STRFTIME('%Y', x) AS INTEGER)",
        month="CAST(STRFTIME('%m', x) AS INTEGER)",
        hour="CAST(STRFTIME('%H', x) AS INTEGER)",
        minute="CAST(STRFTIME('%M', x) AS INTEGER)",
    ),
    Dialect(
        "mysql",
        "MySQL",
        is_run=True,
        restores=None,
        has_booleans=False,
        # MariaDB has REGEXP_INSTR too, but no REGEXP_LIKE.
        number=f"CASE WHEN REGEXP_INSTR({_MYSQL_TEXT}, {_FLOAT}) > 0 THEN CAST(x AS DOUBLE) END",
        text=f"TRIM(REGEXP_REPLACE({_MYSQL_TEXT}, '[[:space:]]+', ' ')) COLLATE utf8mb4_bin",
        is_whole="REGEXP_INSTR(x, '^[+-]?[0-9]{1,38}([.]0*)?$') > 0",
        is_number=f"REGEXP_INSTR(x, '{NUMBER}') > 0",
        digits="CAST(CAST(x AS SIGNED) AS CHAR CHARACTER SET utf8mb4)",
        from_hex="CAST(CONV(SUBSTRING(x, 1, 8), 16, 10) AS SIGNED)",
        hash_remark="From MySQL 9.6, MD5 needs INSTALL COMPONENT 'file://component_classic_hashing'.",
        key=f"TRIM(REGEXP_REPLACE({_MYSQL_TEXT}, {_MYSQL_KEY_SPACES}, ' ')) COLLATE utf8mb4_bin",
        # It cannot name a type. Only text has a character set, and of the other types only bytes
        # have the coercibility of a column. A FLOAT prints too few digits to equal its own text.
        is_float=f"CHARSET(x) = 'binary'"
        f" AND REGEXP_INSTR({_MYSQL_TEXT}, '^-?[0-9.]+e-?[0-9]+$|[.][0-9]*[1-9]') > 0",
        is_no_key="CASE WHEN CHARSET(x) <> 'binary' THEN 0 WHEN COERCIBILITY(x) = 2 THEN 1"
        f" ELSE {_MYSQL_TEXT} LIKE '%:%' OR x <> CONCAT(x) END = 1",
        is_time=f"REGEXP_INSTR(x, '{_ISO}') > 0 AND x >= '1'",
        timestamp="CAST(x AS DATETIME)",
        earlier="DATE_SUB(x, INTERVAL y MINUTE)",
    ),
    Dialect(
        "trino",
        "Trino",
        is_run=True,
        restores=None,
        text=_trino_text(_TRINO_TEXT, _SPACES),
        from_hex="FROM_BASE(SUBSTR(x, 1, 8), 16)",
        # FORMAT takes plain types but bytes, and gives a time's offset before any zone's name.
        key=f"CASE WHEN x IS NOT NULL THEN {_trino_text(_TRINO_FORMATTED, _KEY_SPACES)} END",
        is_float="TYPEOF(x) IN ('double', 'real')",
        is_single="TYPEOF(x) = 'real'",
        is_no_key=f"REGEXP_LIKE(TYPEOF(x), '{SPARK_NO_KEY}')",
        time_text=f"SPLIT_PART({_TRINO_FORMATTED}, '[', 1)",
        in_zone="CAST(AT_TIMEZONE(WITH_TIMEZONE(x, 'UTC'), y) AS TIMESTAMP)",
    ),
    Dialect(
        "bigquery",
        "BigQuery",
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS STRING), '{_JAVA_SPACES}', ' '))",
        long_number="CAST(x AS BIGNUMERIC)",
        # A cast of bytes would stop the query.
        key=f"TRIM(REGEXP_REPLACE(SAFE_CAST(x AS STRING), '{_JAVA_KEY_SPACES}', ' '), ' ')",
        is_float="TYPEOF(x) = 'FLOAT64'",
        is_no_key="TYPEOF(x) IN ('TIMESTAMP', 'DATETIME', 'TIME', 'INTERVAL', 'BYTES', 'BOOL')",
        timestamp="CAST(x AS DATETIME)",
        earlier="DATETIME_SUB(x, INTERVAL y MINUTE)",
        in_zone="DATETIME(TIMESTAMP(x, 'UTC'), y)",
    ),
    replace(_SPARK, name="databricks", title="Databricks", is_run=False),
    Dialect(
        "redshift",
        "Redshift",
        restores="exclude",
        remark="Redshift casts no boolean to text, so give such a segment as a number. It cannot "
        "tell a key's type, so give keys as text or whole numbers.",
        number="CAST(x AS DOUBLE PRECISION)",
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR), '{_POSIX_SPACES}', ' '))",
        from_hex="STRTOL(SUBSTRING(x, 1, 8), 16)",
        key=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR(MAX)), '{_POSIX_KEY_SPACES}', ' '))",
        is_float="1 = 0",
        earlier="DATEADD(MINUTE, -y, x)",
        days="DATEDIFF(DAY, '1900-01-01', x)",
    ),
    Dialect(
        "snowflake",
        "Snowflake",
        casts_literals=True,
        number="CAST(x AS DOUBLE)",  # Its TRY_CAST takes only text.
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR), '{_POSIX_SPACES}', ' '))",
        key=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR), '{_POSIX_KEY_SPACES}', ' '))",
        is_float=f"{_SNOWFLAKE_TYPE} = 'DOUBLE'",
        is_no_key=f"{_SNOWFLAKE_TYPE} LIKE 'TIME%'"
        f" OR {_SNOWFLAKE_TYPE} IN ('BINARY', 'BOOLEAN', 'ARRAY', 'OBJECT')",
        # A float's own text has 10 digits.
        float_key=f"CASE WHEN {_SNOWFLAKE_TYPE} = 'DOUBLE' THEN AS_DOUBLE(TO_VARIANT(x)) END",
        # The text of a time follows the session's formats, unless one is given.
        time_text=f"CASE WHEN {_SNOWFLAKE_TYPE} IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ') THEN"
        " TO_VARCHAR(CAST(TO_VARIANT(x) AS TIMESTAMP_TZ), 'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM')"
        f" WHEN {_SNOWFLAKE_TYPE} IN ('TIMESTAMP_NTZ', 'DATE') THEN"
        " TO_VARCHAR(CAST(TO_VARIANT(x) AS TIMESTAMP_NTZ), 'YYYY-MM-DD HH24:MI:SS.FF6')"
        " ELSE CAST(x AS VARCHAR) END",
        timestamp="CAST(x AS TIMESTAMP_NTZ)",
        earlier="DATEADD(MINUTE, -y, x)",
        in_zone="CONVERT_TIMEZONE('UTC', y, x)",
    ),
    Dialect(
        "tsql",
        "SQL Server",
        restores=None,
        has_booleans=False,
        marks_unicode=True,
        remark="It may use LEAST and GREATEST, which need SQL Server 2022.",
        number=f"CASE WHEN {_TSQL_TEXT} <> '' THEN TRY_CAST(x AS FLOAT) END",
        text=_TSQL_NAME,
        is_whole="NOT TRY_CAST(x AS BIGINT) IS NULL",
        is_number="x <> '' AND NOT TRY_CAST(x AS FLOAT) IS NULL",
        digits="CAST(CAST(x AS BIGINT) AS NVARCHAR(40))",
        md5="LOWER(CONVERT(VARCHAR(32), HASHBYTES('MD5',"
        " CAST(x COLLATE Latin1_General_100_BIN2_UTF8 AS VARCHAR(8000))), 2))",
        # Asking for a type would stop at NVARCHAR(MAX). Any other type than text is shorter than
        # its text: a uniqueidentifier, which it writes in capitals, is 16 bytes for 36 letters.
        key=f"CASE WHEN DATALENGTH(x) = 16 AND LEN({_TSQL_TEXT}) = 36 THEN LOWER({_TSQL_NAME})"
        f" ELSE {_TSQL_NAME} END",
        is_float=f"DATALENGTH(x) <= 8 AND {_TSQL_TEXT} LIKE '%e[-+][0-9][0-9][0-9]'"
        f" AND LEN({_TSQL_TEXT}) > 8",
        is_no_key=f"DATALENGTH(x) < LEN({_TSQL_TEXT}) AND {_TSQL_TEXT} LIKE '%:%'",
        is_time=_is_time_by_shape(
            "LIKE", "_", "%", "NOT TRY_CAST(LEFT(x, 10) AS DATE) IS NULL", _TSQL_ZONE
        ),
        zone=_TSQL_ZONE,
        timestamp="CAST(x AS DATETIME2)",
        earlier="DATEADD(MINUTE, -y, x)",
    ),
)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
