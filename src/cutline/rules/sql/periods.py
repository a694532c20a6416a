"""The period that each row falls in.

Every time is read from its ISO text, whatever its type. That text is checked before it is cast,
since a database may stop at a value that is no time, or take it for some other day.
"""

from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.rows.times import Per
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import case
from cutline.rules.sql.query import Query

#: Some ISO text to the minute, as all databases cast it. Seconds never change a period.
_TO_THE_MINUTE = "SUBSTRING(REPLACE(x, 'T', ' ') || ' 00:00', 1, 16) || ':00'"
#: The minutes by which a zone, such as "+09:00", "-0330", "+09" or "Z", is ahead of UTC.
_OFFSET = (
    "CASE WHEN x IN ('Z', 'UTC') THEN 0 WHEN x <> '' THEN"
    " CASE WHEN x LIKE '-%' THEN -1 ELSE 1 END * (CAST(SUBSTRING(x, 2, 2) AS INTEGER) * 60"
    " + CAST(SUBSTRING(REPLACE(x, ':', '') || '00', 4, 2) AS INTEGER)) END"
)


class Periods:
    """Reads the times of a query's rows, as `core/rows/times.py` does."""

    def __init__(self, query: Query, per: Per, timezone: str | None) -> None:
        self._query, self._per = query, per
        self._dialect = dialect = query.dialect
        given = query.column(query.table.columns["time"])
        if dialect.time_text:
            given = query.let("time_given", dialect.write(dialect.time_text, given))
        text = query.let("time_text", dialect.write(dialect.text, given), held=True)
        #: Each row's ISO text, or NULL if it is no time.
        self.text = query.let(
            "iso", case([(dialect.write(dialect.is_time, text), text)]), held=True
        )
        query.require(exp.not_(self.text.is_(exp.null())))
        minute = dialect.translate(_TO_THE_MINUTE, self.text)
        self._written = query.let("written", dialect.write(dialect.timestamp, minute))
        timezone = None if query.table.local_times else timezone
        #: The time on the rule's clock.
        self.wall = query.let("time", self._on_clock(timezone)) if timezone else self._written
        query.remarks.append(
            f"Times with a zone are moved to {timezone}, and others are taken to be there."
            if timezone
            else "Times are read on the clock that they are written or shown in."
        )

    @cached_property
    def key(self) -> Sql:
        """A number that is the same for the rows of one period."""
        dialect, wall = self._dialect, self.wall
        if self._per == "hour":
            # This is the minute in UTC at which the hour starts, as a clock may show one twice.
            days, hour = self._days(self._written), dialect.write(dialect.hour, self._written)
            minutes = (days * 24 + hour) * 60 + dialect.write(dialect.minute, self._written)
            offset = exp.Coalesce(this=self._offset.copy(), expressions=[exp.Literal.number(0)])
            return self._query.let("hour", minutes - offset - dialect.write(dialect.minute, wall))
        if self._per == "month":
            year, month = (dialect.write(part, wall) for part in (dialect.year, dialect.month))
            return self._query.let("month", year * 12 + month)
        days = self._days(wall)
        return self._query.let(self._per, days - self._weekday() if self._per == "week" else days)

    def room(self, capacities: Sequence[int]) -> Sql:
        """Return the capacity on each row's weekday, given those from Monday on."""
        sizes, days = ([exp.Literal.number(n) for n in each] for each in (capacities, range(7)))
        if len(set(capacities)) == 1:
            return sizes[0]
        return case(list(zip(days, sizes, strict=True)), of=self._weekday())

    @cached_property
    def _offset(self) -> Sql:
        """The minutes by which a time is ahead of UTC, or NULL if it has no zone."""
        dialect = self._dialect
        zone = self._query.let("zone", dialect.write(dialect.zone, self.text), held=True)
        return self._query.let("offset", dialect.translate(_OFFSET, zone))

    def _days(self, time: Sql) -> Sql:
        return self._dialect.write(self._dialect.days, time)

    def _weekday(self) -> Sql:
        return (self._days(self.wall) % 7 + 7) % 7  # Before 1900 the remainder is negative.

    def _on_clock(self, timezone: str) -> Sql:
        dialect = self._dialect
        moved = self._query.let("utc", dialect.write(dialect.earlier, self._written, self._offset))
        if timezone != "UTC":
            if dialect.in_zone is None:
                raise InputError(
                    f"The policy's periods are in {timezone}, and the query for {dialect.title} "
                    "cannot move times to a named zone.\n"
                    f"Give a column of local times, and say so with {option('local_times', True)}."
                )
            moved = dialect.write(dialect.in_zone, moved, self._query.literal(timezone))
        return case([(self._offset.is_(exp.null()), self._written.copy())], moved)
