"""The period that each row falls in."""

from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.rows.times import Per
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import case
from cutline.rules.sql.query import Query


class Periods:
    """Reads the times of a query's rows, as `core/rows/times.py` does."""

    def __init__(self, query: Query, per: Per, timezone: str | None) -> None:
        self._query, self._dialect, self._per = query, query.dialect, per
        self._given = query.column(query.table.columns["time"])
        timezone = None if query.table.local_times else timezone
        self.wall = query.let("time", self._on_clock(timezone))
        query.require(exp.not_(self.wall.is_(exp.null())))
        query.remarks.append(
            f"Times with a zone are moved to {timezone}, and others are taken to be there."
            if timezone
            else "Times are read on the clock that they are written or shown in."
        )

    @cached_property
    def key(self) -> Sql:
        """A number that the rows of one period share."""
        dialect, days = self._dialect, self._days(self.wall)
        if self._per == "hour":
            # Counted in UTC, an hour that the clocks repeat is two periods.
            utc = self._query.let("utc", self._on_clock("UTC")) if self._reads_zones else self.wall
            hours = self._days(utc) * 24 + dialect.write(dialect.hour, utc)
            if not self._reads_zones:
                return self._query.let("hour", hours)
            minutes = dialect.write(dialect.minute, utc) - dialect.write(dialect.minute, self.wall)
            return self._query.let("hour", hours * 60 + minutes)
        if self._per == "month":
            year, month = (dialect.write(part, self.wall) for part in (dialect.year, dialect.month))
            return self._query.let("month", year * 12 + month)
        return self._query.let(self._per, days - days % 7 if self._per == "week" else days)

    def room(self, capacities: Sequence[int]) -> Sql:
        """Return the capacity on each row's weekday, given those from Monday on."""
        sizes, days = ([exp.Literal.number(n) for n in each] for each in (capacities, range(7)))
        if len(set(capacities)) == 1:
            return sizes[0]
        weekday = (self.key if self._per == "day" else self._days(self.wall)) % 7
        return case(list(zip(days, sizes, strict=True)), of=weekday)

    @property
    def _reads_zones(self) -> bool:
        return bool(self._dialect.in_zone or self._dialect.utc)

    def _days(self, time: Sql) -> Sql:
        return self._dialect.write(self._dialect.days, time)

    def _on_clock(self, timezone: str | None) -> Sql:
        dialect, given = self._dialect, self._given
        wall = dialect.write(dialect.wall, given)
        if timezone is None:
            return wall
        if dialect.in_zone and dialect.is_zoned:
            moved = dialect.write(dialect.in_zone, given, self._query.literal(timezone))
            return case([(dialect.write(dialect.is_zoned, given), moved)], wall)
        if dialect.utc and timezone == "UTC":
            return case([(exp.not_(wall.is_(exp.null())), dialect.write(dialect.utc, given))])
        raise InputError(
            f"The policy's periods are in {timezone}, and the query for {dialect.title} cannot "
            "move times to a named zone.\n"
            f"Give a column of local times, and say so with {option('local_times', True)}."
        )
