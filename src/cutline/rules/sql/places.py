"""The allocator in SQL: a row has a place if its rank in its period is within the capacity."""

from sqlglot import exp

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote
from cutline.rules.capacity import Capacity
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.numbers import case
from cutline.rules.sql.periods import Periods
from cutline.rules.sql.query import Query


class Places:
    """Gives out a capacity's places to rows or, `by_entity`, to all of an entity's at once."""

    def __init__(self, query: Query, capacity: Capacity, *, by_entity: bool = False) -> None:
        self._query, self._capacity, self._by_entity = query, capacity, by_entity
        self._periods = Periods(query, capacity.per, capacity.timezone) if capacity.per else None
        self._period = [self._periods.key] if self._periods else []
        #: The values that the rows of one case share. It is empty where each row is a case.
        self.case_keys: list[Sql] = []
        if by_entity:
            entity = query.let("entity", query.text("entity"))
            self.case_keys, self._ties = [*self._period, entity], _entity_order(query, entity)
        else:
            self._ties = _row_order(query, self._periods)

    def has_place(
        self, action: str, gain: Sql, *, among: Sql | None = None, lowest_first: bool = False
    ) -> Sql:
        """Return whether each row gets one of an action's places, in order of its gain.

        A row competes only with those that have its own value of `among`.
        """
        query, days = self._query, self._capacity.places[action]
        by_gain = query.in_order(gain, descending=not lowest_first)
        order = [*query.forced_first(action), by_gain, *self._ties]
        groups = self._period if among is None else [*self._period, among]
        function = exp.DenseRank() if self._by_entity else exp.RowNumber()
        rank = query.let("rank", query.over(function, groups, order))
        room = self._periods.room(days) if self._periods else exp.Literal.number(days[0])
        return exp.LTE(this=rank, expression=room)


def _row_order(query: Query, periods: Periods | None) -> list[Sql]:
    """Return the keys that break a tie at a capacity, where `assign` has the rows' own order."""
    if (name := query.table.tie_break) is not None:
        query.remarks.append(f"A tie at a capacity goes to the lower {quote(name)}.")
        return [exp.Ordered(this=query.let("tie", query.column(name)), nulls_first=False)]
    first = "the earlier time, and then to " if periods else ""
    query.remarks.append(
        f"A tie at a capacity goes to {first}any row, which may differ from run to run. "
        f"To settle it, export with {option('tie_break')}."
    )
    return [query.in_order(periods.wall), query.in_order(periods.text)] if periods else []


def _entity_order(query: Query, entity: Sql) -> list[Sql]:
    """Order entities as `named_groups` does: as numbers if all are whole, or else as text."""
    dialect, name = query.dialect, quote(query.table.columns["entity"])
    if query.table.tie_break is not None:
        raise InputError(
            f"In this queue a tie goes to the lower {name}. Leave out {option('tie_break')}."
        )
    query.remarks.append(f"A tie at a capacity goes to the lower {name}.")
    query.require(entity.neq(""))
    is_whole = dialect.write(dialect.is_whole, entity)
    any_text = query.any_row(exp.and_(entity.neq(""), exp.not_(is_whole)))
    as_number = dialect.write(dialect.long_number, entity)
    number = case([(exp.and_(is_whole, exp.not_(any_text)), as_number)])
    keys = query.let("entity_number", number), dialect.write(dialect.bytewise, entity)
    return [query.in_order(key) for key in keys]
