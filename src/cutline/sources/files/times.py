"""Dates and times as people write them."""

import polars as pl

from cutline.core.messages.wording import option
from cutline.sources.clocks import PLACEHOLDER
from cutline.sources.fields import Order
from cutline.sources.files.cells import CellError, Facts, ascii_normalized

_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?)?$"
_ZONE = r"(Z|[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9])$"
_ISO_ZONED = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?" + _ZONE
_ISO_FORMATS = ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d")
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)"
_YEAR, _MONTH = r"(?<year>(?:19|20)\d\d)", r"(?<month>0[1-9]|1[0-2])"
_ANY_MONTH = r"(?<month>0?[1-9]|1[0-2]|[a-z]{3,9})"
#: A year, a month or a quarter stands for its first day. As a number, 2024.1 may be 2024.10.
_PERIODS = {
    rf"^{_YEAR}(?:\.0+|년|年)?$": "${year}-01-01",
    rf"^{_YEAR}\.?{_MONTH}(?:\.0+)?$": "${year}-${month}-01",
    rf"^{_YEAR}(?:[-/ m]|[년年] ?){_ANY_MONTH}[월月]?$": "${year}-${month}-01",
    rf"^{_ANY_MONTH}[-/., ]+{_YEAR}$": "${year}-${month}-01",
    **{rf"^{_YEAR}[- ]?q{q + 1}$": f"${{year}}-{3 * q + 1}-01" for q in range(4)},
    **{rf"^q{q + 1}[-/ ]{_YEAR}$": f"${{year}}-{3 * q + 1}-01" for q in range(4)},
}
_WRITTEN = r"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\ ]+)?
    (?<first>\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/.,\ 년年]+
    (?<second>\d{1,2}|[a-z]+)(?:st|nd|rd|th)?[-/.,\ 월月]+
    (?<third>\d{1,4})[.일日]?
    (?:[t,:\ ]+(?<half_before>오전|오후)?\ ?
        (?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<seconds>\d\d)(?:[.,](?<fraction>\d+))?)?
        \ ?(?<half>am|pm)?
        \ ?(?<zone>z|utc|gmt|(?:utc|gmt)?[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?(?:\ utc|\[.+\])?
    )?$"""
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for letters in (3, 4, len(name))
}
#: For each epoch format: the range that is taken for it, its value in 1970, and its unit in µs.
_COUNTS = {
    "spreadsheet days": (20_000, 80_000, 25_569, 86_400e6),
    "Unix seconds": (3e8, 5e9, 0, 1e6),
    "Unix milliseconds": (3e11, 5e12, 0, 1e3),
    "Unix microseconds": (3e14, 5e15, 0, 1),
    "Unix nanoseconds": (3e17, 5e18, 0, 1e-3),
}
#: The order of day and month is taken from the rows only if this share of them show it. Fewer may
#: be strays, and in a run of whole days at least one in 13 shows it if any does.
_LEAST_SHOWING = 0.05
#: What systems write for no time, where that is no date or may not be in the column's own form.
_NO_TIME = r"""(?xi)^\s*(?:
    [+-]?inf(?:inity)? | 0(?:\.0+)?
    | (?:0000-00-00|0001-01-01|0?1[/.]0?1[/.]0001|9999-12-31)(?:[t\ ].*)?
    | (?:1900|1970)-01-01(?:[t\ ]00:00[:.0]*\ ?(?:z|utc|[+-]00:?0*)?)?
    )\s*$"""


def is_placeholder(text: pl.Series) -> pl.Series:
    """Say which cells hold a word or a date that stands for no time, such as "infinity"."""
    return text.str.contains(_NO_TIME).fill_null(False)


def with_placeholders(times: pl.Series, where: pl.Series) -> pl.Series:
    """Return converted times with the one placeholder at `where`."""
    if not where.any():
        return times
    wall = pl.lit(PLACEHOLDER.item(), pl.Datetime("us"))
    zoned = pl.struct(wall=wall, instant=wall.dt.replace_time_zone("UTC"))
    placeholder = zoned if times.dtype == pl.Struct else wall
    return pl.select(pl.when(where).then(placeholder).otherwise(times)).to_series()


def survey(column: pl.Series) -> Facts:
    """Count the values that show the order of day and month, a zone, or an epoch format."""
    if column.dtype != pl.String:
        return Facts()
    if column.str.contains(_ISO).all():
        return Facts({"unzoned": column.count()})
    if column.str.contains(_ISO_ZONED).all():
        return Facts({"zoned": column.count()})
    counts = column.alias("text").value_counts()
    fields = _fields(counts["text"])
    dated = pl.col("third").is_not_null()
    first, second = _whole("first"), _whole("second")
    traits = {
        # 25/03/24 could also be 24 March 2025, so only a full year shows that the day is first.
        "dmy": _is_order_ambiguous() & (first > 12) & (pl.col("third").str.len_bytes() == 4),
        "mdy": _is_order_ambiguous() & (second > 12),
        "unordered": _is_order_ambiguous(),
        "zoned": pl.col("zone").is_not_null(),
        "unzoned": dated & pl.col("zone").is_null(),
        "counts": pl.col("count").is_not_null(),
        **{unit: pl.col("count").is_between(*_COUNTS[unit][:2]) for unit in _COUNTS},
    }
    rows = {trait: (where * counts["count"]).sum() for trait, where in traits.items()}
    return Facts(fields.select(**rows).row(0, named=True))


def convert(column: pl.Series, order: Order | None, facts: Facts) -> pl.Series:
    """Return naive times, or a struct of `wall` and `instant` for text that carries offsets."""
    if column.dtype != pl.String:
        return column
    if (iso := (_from_zoned_iso if facts["zoned"] else _from_iso)(column)) is not None:
        return iso
    text = column.unique()
    fields = _fields(text)
    _refuse_unclear(column, fields, order, facts)
    wall = pl.coalesce(
        _wall(order or ("mdy" if facts["mdy"] else "dmy")), *_from_epoch_numbers(facts)
    )
    if facts["zoned"]:
        fields, wall = fields.with_columns(wall=wall), _with_instant()
    parsed = fields.select("text", time=wall)
    return column.to_frame("text").join(parsed, "text", "left", maintain_order="left")["time"]


def _from_iso(text: pl.Series) -> pl.Series | None:
    if text.str.contains(_ISO).all():
        for form in _ISO_FORMATS:
            if text.drop_nulls().head(1).str.to_datetime(form, strict=False).has_nulls():
                continue
            times = text.str.to_datetime(form, time_unit="us", strict=False)
            if times.null_count() == text.null_count():
                return times
    return None


def _from_zoned_iso(text: pl.Series) -> pl.Series | None:
    if not text.str.contains(_ISO_ZONED).all():
        return None
    if (wall := _from_iso(text.str.replace(_ZONE, ""))) is None:
        return None
    fields = pl.DataFrame({"wall": wall, "zone": text.str.tail(6).str.extract(_ZONE)})
    return fields.select(_with_instant()).to_series()


def _with_instant() -> pl.Expr:
    wall = pl.col("wall")
    instant = (wall - _offset()).dt.replace_time_zone("UTC")
    return pl.when(wall.is_not_null()).then(pl.struct(wall=wall, instant=instant))


def _fields(text: pl.Series) -> pl.DataFrame:
    spaced = (
        ascii_normalized(text)
        .str.to_lowercase()
        .str.replace(_COMPACT + r"[t ]?(\d\d)(\d\d)(\d\d)(\D|$)", "$1-$2-$3 $4:$5:${6}${7}")
        .str.replace(_COMPACT + r"(?:\.0+$|([t ]|$))", "$1-$2-${3}${4}")
        .str.replace(r"^(\d\d?)([a-z]{3})(\d+)", "$1 $2 $3")
    )
    for period, start in _PERIODS.items():
        spaced = spaced.str.replace(period, start)
    count = spaced.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    fields = spaced.str.extract_groups(_WRITTEN).struct.unnest()
    zone = pl.when(count >= _COUNTS["Unix seconds"][0]).then(pl.lit("z")).otherwise("zone")
    return fields.with_columns(text=text, count=count, zone=zone)


def _whole(field: str) -> pl.Expr:
    return pl.col(field).cast(pl.Int64, strict=False)


def _year_is_first() -> pl.Expr:
    return pl.col("first").str.contains(r"^\d{4}$")


def _is_order_ambiguous() -> pl.Expr:
    """Whether the layout leaves the order of day and month open."""
    return ~_year_is_first() & _whole("first").is_not_null() & _whole("second").is_not_null()


def _wall(order: Order) -> pl.Expr:
    first, second, third = (
        pl.coalesce(_whole(field), pl.col(field).replace_strict(_MONTH_NUMBERS, default=None))
        for field in ("first", "second", "third")
    )
    month_is_first = (
        pl.when(_is_order_ambiguous()).then(order == "mdy").otherwise(_whole("first").is_null())
    )
    full_year = pl.when(third < 100).then((third + 31) % 100 + 1969).otherwise(third)
    year = pl.when(_year_is_first()).then(first).otherwise(full_year)
    month = pl.when(month_is_first).then(first).otherwise(second)
    day = pl.when(_year_is_first()).then(third).when(month_is_first).then(second).otherwise(first)
    stamp = pl.format("{}-{}-{} {}", pl.when(year >= 1000).then(year), month, day, _clock())
    return stamp.str.to_datetime(_ISO_FORMATS[1], time_unit="us", strict=False)


def _clock() -> pl.Expr:
    half, hour = pl.coalesce("half", "half_before"), _whole("hour").fill_null(0)
    afternoon = half.is_in(["pm", "오후"]).cast(pl.Int64)
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * afternoon)
    rest = (pl.col(field).fill_null("00") for field in ("minute", "seconds", "fraction"))
    return pl.format("{}:{}:{}.{}", hour, *rest)


def _offset() -> pl.Expr:
    digits = pl.col("zone").str.replace_all(r"\D", "").str.pad_end(4, "0").cast(pl.Int64)
    sign = pl.when(pl.col("zone").str.contains("-")).then(-1).otherwise(1)
    return pl.duration(minutes=sign * (digits // 100 * 60 + digits % 100))


def _from_epoch_numbers(facts: Facts) -> list[pl.Expr]:
    """Read plain numbers as times, but only if all of the column's lie in one unit's range."""
    return [
        # A spreadsheet's days are exact to the millisecond: 45356.999999999 is midnight.
        (((pl.col("count") - at_1970) * (step / 1000)).round().cast(pl.Int64) * 1000).cast(
            pl.Datetime("us")
        )
        for _, _, at_1970, step in (_COUNTS[unit] for unit in _units(facts))
    ]


def _units(facts: Facts) -> list[str]:
    is_zoned = bool(facts["zoned"])
    units = [unit for unit in _COUNTS if unit.startswith("Unix") == is_zoned]
    return [unit for unit in units if 0 < facts[unit] == facts["counts"]]


def notes(title: str, facts: Facts) -> list[str]:
    """Say how plain numbers were read, since other programs count from other days."""
    return [
        f"{title} holds plain numbers, which were read as {unit}: "
        f"{'since 1970, in UTC' if facts['zoned'] else '45356 is 2024-03-05'}. If they count from "
        "another day, as in SAS, Stata and R, export them as dates."
        for unit in _units(facts)
    ]


def _refuse_unclear(
    column: pl.Series, fields: pl.DataFrame, order: Order | None, facts: Facts
) -> None:
    def refuse(where: pl.Expr, problem: str, cure: str) -> None:
        if len(values := fields.filter(where)["text"]):
            raise CellError(column.is_in(values.implode()), problem, cure)

    if facts["zoned"] and facts["unzoned"]:
        refuse(
            pl.col("third").is_not_null() & pl.col("zone").is_null(),
            "times with a zone and times without one",
            "Give every time its offset, or none.",
        )
    if order and facts[other := "mdy" if order == "dmy" else "dmy"] and not facts[order]:
        month = _whole("second" if order == "dmy" else "first")
        refuse(
            _is_order_ambiguous() & (month > 12),
            f"dates that cannot be read as {order}",
            f"Try {option('date_order', other)}.",
        )
    if order is None and facts["dmy"] and facts["mdy"]:
        is_mostly_dmy = facts["dmy"] >= facts["mdy"]
        few, most = ("month", "day") if is_mostly_dmy else ("day", "month")
        refuse(
            _is_order_ambiguous() & (_whole("second" if is_mostly_dmy else "first") > 12),
            f"dates that are {few} first, among others that are {most} first",
            "Write every date in one order.",
        )
    shown = max(facts["dmy"], facts["mdy"])
    is_shown = not (facts["dmy"] and facts["mdy"]) and shown >= _LEAST_SHOWING * facts["unordered"]
    if order is None and not is_shown:
        refuse(
            _is_order_ambiguous() & (_whole("first") != _whole("second")),
            "dates that could be day first or month first",
            f"Say which: {option('date_order', 'dmy')} or {option('date_order', 'mdy')}.",
        )
