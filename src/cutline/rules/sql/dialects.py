"""What each database writes in its own way, where SQLGlot does not translate it exactly.

A template is parsed, and its columns `x` and `zone` are then replaced by nodes of the tree.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import sqlglot
from sqlglot import exp

from cutline.core.rows.segments import NUMBER

Sql = exp.Expr
#: Runs of spaces, of any kind. In a name, each run counts as one space.
_SPACES = r"[\s\p{Z}]+"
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

    #: The time on the clock that it is written or shown in.
    wall: str = "CAST(x AS TIMESTAMP)"
    is_zoned: str | None = None
    #: The time on the clock of a named zone.
    in_zone: str | None = None
    #: The time in UTC, where it has no named zones but does read offsets.
    utc: str | None = None
    #: The days since a Monday. A week and a weekday follow, whatever the session's settings.
    days: str = "DATE_DIFF('DAY', DATE '1900-01-01', CAST(x AS DATE))"
    year: str = "EXTRACT(YEAR FROM x)"
    month: str = "EXTRACT(MONTH FROM x)"
    hour: str = "EXTRACT(HOUR FROM x)"
    minute: str = "EXTRACT(MINUTE FROM x)"

    def write(self, template: str, x: Sql, zone: Sql | None = None) -> Sql:
        """Return one of this dialect's templates, filled in."""
        is_default = template in vars(Dialect).values()
        tree = _parsed(template, "duckdb" if is_default else self.name)
        given = {"x": x, "zone": zone or exp.null()}
        filled: Sql = tree.transform(
            lambda node: given[node.name].copy() if isinstance(node, exp.Column) else node
        )
        return filled


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, dialect=dialect)


_OFFSET = "':[0-9.]+ ?(Z|UTC|[+-][0-9:]+)$'"
_FLOAT = "'^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})? *$'"
_JAVA_SPACES = _SPACES.replace("\\", "\\\\")
_POSTGRES_SPACES = r"[\s\u00a0\u2000-\u200a\u202f\u3000]+"
_POSIX_SPACES = "[[:space:]\xa0\u202f\u3000]+"
_MYSQL_TEXT, _TRINO_TEXT = "CAST(x AS CHAR CHARACTER SET utf8mb4)", "CAST(x AS VARCHAR)"
_PLAIN_DIGITS = (
    "REGEXP_REPLACE(CAST(TRY_CAST({} AS DECIMAL(38, 18)) AS STRING), '([.][0-9]+?)0*$', '$1')"
)
#: A cast of the whole would round the last instant of a day up, and take any offset off.
_MYSQL_WALL = f"CAST(SUBSTRING({_MYSQL_TEXT}, 1, 19) AS DATETIME)"
_TRINO_TIME = f"REGEXP_REPLACE({_TRINO_TEXT}, '([0-9])T', '$1 ')"
#: Style 126 writes a time as ISO does, and a float with 16 digits in place of 6.
_TSQL_TEXT = "CONVERT(NVARCHAR(4000), x, 126)"


def _single_spaced(text: str, letter: str, join: str) -> str:
    """With no patterns to use, mark the end of each space, and drop the spaces after a mark."""
    for space in "\t\n\r\xa0\u3000":
        text = f"REPLACE({text}, {letter}({ord(space)}), ' ')"
    marked = f"REPLACE({text}, ' ', ' ' {join} {letter}(1))"
    return f"TRIM(REPLACE(REPLACE({marked}, {letter}(1) {join} ' ', ''), {letter}(1), ''))"


_SPARK = Dialect(
    "spark",
    "Spark",
    is_run=True,
    has_variables=True,
    from_hex="CAST(CONV(SUBSTRING(x, 1, 8), 16, 10) AS BIGINT)",
    # From ten million on, it writes a double with an exponent.
    text="COALESCE(CASE WHEN TYPEOF(x) = 'double' AND CAST(x AS STRING) RLIKE 'E[0-9]' THEN"
    f" {_PLAIN_DIGITS.format('CAST(x AS STRING)')} END,"
    f" TRIM(REGEXP_REPLACE(CAST(x AS STRING), '{_JAVA_SPACES}', ' ')))",
    wall="CAST(x AS TIMESTAMP_NTZ)",
    is_zoned=f"TYPEOF(x) = 'timestamp' OR CAST(x AS STRING) RLIKE {_OFFSET}",
    # Counted from the epoch, an instant does not pass through the session's own clock.
    in_zone="CONVERT_TIMEZONE('UTC', zone, CAST('1970-01-01' AS TIMESTAMP_NTZ)"
    " + MAKE_DT_INTERVAL(0, 0, 0, UNIX_SECONDS(CAST(x AS TIMESTAMP_LTZ))))",
)

_DIALECTS = (
    Dialect(
        "duckdb",
        "DuckDB",
        is_run=True,
        from_hex="CAST('0x' || SUBSTRING(x, 1, 8) AS BIGINT)",
        is_zoned=f"REGEXP_MATCHES(CAST(x AS TEXT), {_OFFSET})",
        in_zone="CAST(x AS TIMESTAMPTZ) AT TIME ZONE zone",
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
        is_zoned="CAST(PG_TYPEOF(x) AS TEXT) = 'timestamp with time zone'"
        f" OR CAST(x AS TEXT) ~ {_OFFSET}",
        in_zone="CAST(x AS TIMESTAMPTZ) AT TIME ZONE zone",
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
        text=_single_spaced("CAST(x AS TEXT)", "CHAR", "||"),
        is_whole="RTRIM(LTRIM(LTRIM(x, '+-'), '0123456789'), '0') IN ('', '.') AND x GLOB '*[0-9]'",
        is_number="CAST(x AS REAL) = x",
        hash_remark="SQLite has no MD5, so register md5(text), in lower-case hexadecimal. In "
        'Python: db.create_function("md5", 1, lambda t: t and hashlib.md5(t.encode()).hexdigest())',
        # A bare number would be read as a Julian day, and an offset would be taken off.
        wall="CASE WHEN x LIKE '____-__-__%' THEN DATETIME(SUBSTR(x, 1, 16)) END",
        # With its fraction, the last instant of a day would be rounded up.
        utc="DATETIME(SUBSTR(x, 1, 16) || CASE WHEN x GLOB '*:*[+-]??:??' THEN SUBSTR(x, -6)"
        " ELSE '' END)",
        days="CAST(JULIANDAY(x) - JULIANDAY('1900-01-01') AS INTEGER)",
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
        wall=_MYSQL_WALL,
        utc=f"COALESCE(CONVERT_TZ({_MYSQL_WALL}, REGEXP_SUBSTR({_MYSQL_TEXT},"
        f" '[+-][0-9]+:[0-9]+$'), '+00:00'), {_MYSQL_WALL})",
    ),
    Dialect(
        "trino",
        "Trino",
        is_run=True,
        restores=None,
        # It writes the double 7.5 as 7.5E0.
        text=f"CASE WHEN TYPEOF(x) IN ('double', 'real') THEN {_PLAIN_DIGITS.format(_TRINO_TEXT)}"
        f" ELSE TRIM(REGEXP_REPLACE({_TRINO_TEXT}, '{_SPACES}', ' ')) END",
        from_hex="FROM_BASE(SUBSTR(x, 1, 8), 16)",
        wall=f"CAST(SUBSTR({_TRINO_TIME}, 1, 19) AS TIMESTAMP)",
        is_zoned=f"TYPEOF(x) LIKE '%with time zone' OR REGEXP_LIKE({_TRINO_TEXT}, {_OFFSET})",
        in_zone=f"CAST(AT_TIMEZONE(CAST(REGEXP_REPLACE({_TRINO_TIME}, '[.][0-9]+', '')"
        " AS TIMESTAMP WITH TIME ZONE), zone) AS TIMESTAMP)",
    ),
    Dialect(
        "bigquery",
        "BigQuery",
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS STRING), '{_JAVA_SPACES}', ' '))",
        wall="CAST(SUBSTR(CAST(x AS STRING), 1, 19) AS DATETIME)",
        is_zoned=f"REGEXP_CONTAINS(CAST(x AS STRING), {_OFFSET})",
        in_zone="DATETIME(CAST(x AS TIMESTAMP), zone)",
    ),
    replace(_SPARK, name="databricks", title="Databricks", is_run=False),
    Dialect(
        "redshift",
        "Redshift",
        restores="exclude",
        remark="Redshift casts no boolean to text, so give such a segment as a number.",
        number="CAST(x AS DOUBLE PRECISION)",
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR), '{_POSIX_SPACES}', ' '))",
        from_hex="STRTOL(SUBSTRING(x, 1, 8), 16)",
        wall="CAST(SUBSTRING(CAST(x AS VARCHAR), 1, 19) AS TIMESTAMP)",
        days="DATEDIFF(DAY, '1900-01-01', x)",
    ),
    Dialect(
        "snowflake",
        "Snowflake",
        number="CAST(x AS DOUBLE)",  # Its TRY_CAST takes only text.
        text=f"TRIM(REGEXP_REPLACE(CAST(x AS VARCHAR), '{_POSIX_SPACES}', ' '))",
        wall="CAST(x AS TIMESTAMP_NTZ)",
        is_zoned="TYPEOF(TO_VARIANT(x)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')"
        f" OR REGEXP_INSTR(CAST(x AS VARCHAR), {_OFFSET}) > 0",
        in_zone="CAST(CONVERT_TIMEZONE(zone, CAST(x AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)",
    ),
    Dialect(
        "tsql",
        "SQL Server",
        restores=None,
        has_booleans=False,
        marks_unicode=True,
        remark="It may use LEAST and GREATEST, which need SQL Server 2022.",
        number=f"CASE WHEN {_TSQL_TEXT} <> '' THEN TRY_CAST(x AS FLOAT) END",
        text=_single_spaced(f"{_TSQL_TEXT} COLLATE Latin1_General_BIN2", "NCHAR", "+"),
        is_whole="NOT TRY_CAST(x AS BIGINT) IS NULL",
        is_number="x <> '' AND NOT TRY_CAST(x AS FLOAT) IS NULL",
        digits="CAST(CAST(x AS BIGINT) AS NVARCHAR(40))",
        md5="LOWER(CONVERT(VARCHAR(32), HASHBYTES('MD5',"
        " CAST(x COLLATE Latin1_General_100_BIN2_UTF8 AS VARCHAR(8000))), 2))",
        wall=f"CAST(LEFT({_TSQL_TEXT}, 19) AS DATETIME2)",
    ),
)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
