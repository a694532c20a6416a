"""A query that is built in named steps, and gives back a table's columns with some more."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import Dialect as Generic
from sqlglot import exp

from cutline.core.messages.errors import InputError
from cutline.core.messages.names import unused
from cutline.core.messages.wording import quote
from cutline.rules.sql import dbt
from cutline.rules.sql.dialects import Dialect, Sql
from cutline.rules.sql.numbers import (
    Number,
    Operand,
    as_double,
    call,
    case,
    double,
    off_halfway,
    sql,
)

#: Starts every name that the query makes up, so that none is also one of the user's.
PREFIX = "cutline_"
_ALIAS = "t"
_KNOWN, _ROW, _INPUTS = f"{PREFIX}known", f"{PREFIX}row", f"{PREFIX}inputs"


@dataclass(frozen=True)
class Table:
    """Where a rule finds its rows."""

    #: The table's name, after those of any catalogue and schema, or else a reference for dbt.
    path: Sequence[str] | str
    #: The column of each role.
    columns: Mapping[str, str]
    #: The column whose lower value wins a tie at a capacity.
    tie_break: str | None = None
    #: Whether its times are already on the rule's clock.
    local_times: bool = False


class Query:
    """Gathers what a rule reads and works out. A row that fails a requirement gets NULL."""

    def __init__(self, dialect: Dialect, table: Table) -> None:
        self.dialect, self.table = dialect, table
        #: What a reader of the query should know.
        self.remarks: list[str] = []
        #: Each row's forced action, which is empty for most, if the rule has overrides.
        self.forced: Sql | None = None
        self._requirements: list[Sql] = []
        self._withheld: list[Sql] = []
        self._values: dict[str, Sql] = {}
        #: The step of each value. The table is read in step 0.
        self._steps: dict[str, int] = {}
        self._held: set[str] = set()
        self._numbers: dict[str, Number] = {}

    def column(self, name: str) -> Sql:
        """Return a column of the table, for use in a value that needs no other."""
        # SQLite takes an unknown name in quotes for text, unless it is qualified.
        return exp.Column(this=self._name(name), table=exp.to_identifier(_ALIAS))

    def number(self, role: str, name: str) -> Number:
        """Read a role's column as a double, which must be finite."""
        if role not in self._numbers:
            read = self.dialect.write(self.dialect.number, self.column(self.table.columns[role]))
            self._numbers[role] = value = Number(self.let(name, read))
            # NaN is either above every number or in no order, so it fails this too.
            self.require(exp.LTE(this=sql(call("ABS", value)), expression=sql(sys.float_info.max)))
        return self._numbers[role]

    def amounts(self, roles: Iterable[str]) -> dict[str, Number]:
        """Read the columns that costs are worked out from."""
        return {role: self.number(role, f"amount_{at}") for at, role in enumerate(roles, 1)}

    def text(self, role: str) -> Sql:
        """Return a role's column as text, with no outer spaces and with single ones inside."""
        return self.dialect.write(self.dialect.text, self.column(self.table.columns[role]))

    def name(self, role: str) -> Sql:
        """Return a role's column as `text` does, with an empty text in place of NULL."""
        return exp.Coalesce(this=self.text(role), expressions=[exp.Literal.string("")])

    def as_number(self, text: Sql) -> Sql:
        """Return the number that a text stands for, or NULL."""
        is_number = self.dialect.write(self.dialect.is_number, text)
        return case([(is_number, sql(double(text.copy())))])

    def maximum(self, *values: Operand) -> Operand:
        """Return the greatest of a row's values. It has NumPy's name, so formulas take either."""
        return call(self.dialect.greatest, *values) if len(values) > 1 else values[0]

    def minimum(self, *values: Operand) -> Operand:
        """Return the least of a row's values."""
        return call(self.dialect.least, *values) if len(values) > 1 else values[0]

    def sqrt(self, value: Operand) -> Number:
        """Return a square root."""
        return call("SQRT", value)

    def literal(self, text: str) -> Sql:
        """Return a user's text as a value."""
        _refuse_nul(text)
        if self.dialect.has_variables and "${" in text:
            before, _, after = text.partition("${")
            return exp.DPipe(this=self.literal(f"{before}$"), expression=self.literal("{" + after))
        return exp.National(this=text) if self.dialect.marks_unicode else exp.Literal.string(text)

    def let(self, name: str, value: Sql, *, held: bool = False) -> Sql:
        """Name a value, in the first step that has what it needs.

        One that is `held` is worked out once, where copies of copies would swamp the database.
        """
        name = unused(PREFIX + name, self._values)
        self._values[name], self._steps[name] = value, self._step_of(value)
        if held:
            self._held.add(name)
        return exp.column(name)

    def _step_of(self, value: Sql) -> int:
        used = (column.name for column in value.find_all(exp.Column) if not column.table)
        return max((self._steps[each] + 1 for each in used), default=0)

    def let_number(self, name: str, value: Operand, *, held: bool = False) -> Number:
        """Name a number."""
        number = value if isinstance(value, Number) else double(sql(value))
        return Number(self.let(name, sql(number), held=held))

    def require(self, condition: Sql) -> None:
        """Give NULL to the rows that fail a condition on what was read."""
        self._requirements.append(condition)
        self._place_in_steps()

    def _place_in_steps(self) -> None:
        """Check the rows once all that is required has been read, and before any window."""
        self._steps[_KNOWN] = max(map(self._step_of, self._requirements))
        for name, value in self._values.items():
            self._steps[name] = self._step_of(value)

    def withhold(self, condition: Sql) -> None:
        """Give NULL to the rows that meet a condition on what was worked out."""
        self._withheld.append(condition)

    def over(self, function: Sql, groups: Sequence[Sql], order: Sequence[Sql] = ()) -> Sql:
        """Return a window function. Rows that get NULL are kept apart, and take no place."""
        keys = [key.copy() for key in (exp.column(_KNOWN), *groups)]
        ordered = exp.Order(expressions=[key.copy() for key in order]) if order else None
        return exp.Window(this=function, partition_by=keys, order=ordered)

    def in_order(self, value: Sql, *, descending: bool = False) -> Sql:
        """Return a key of a window's order, for a value that is never NULL where it counts."""
        # With the database's own place for NULL, SQLGlot adds no words to move it.
        nulls = Generic.get_or_raise(self.dialect.name).NULL_ORDERING
        nulls_first = nulls != "nulls_are_last" and (nulls == "nulls_are_small") != descending
        return exp.Ordered(this=value, desc=descending or None, nulls_first=nulls_first)

    def forced_first(self, action: str) -> list[Sql]:
        """Return the key of an order that starts with an action's forced rows, if any may be."""
        if self.forced is None:
            return []
        first, second, last = map(exp.Literal.number, range(3))
        places = [(self.literal(action), first), (self.literal(""), second)]
        return [self.in_order(case(places, last, of=self.forced.copy()))]

    def any_row(self, condition: Sql) -> Sql:
        """Return whether any row of the table meets a condition on what was read."""
        rows = exp.select(exp.Count(this=exp.Star())).from_(_INPUTS).where(condition)
        return exp.GT(this=exp.Subquery(this=rows), expression=exp.Literal.number(0))

    def flag(self, condition: Sql) -> Sql:
        """Return a condition as a value."""
        if self.dialect.has_booleans:
            return condition
        if isinstance(condition, exp.Boolean):
            return exp.Literal.number(int(condition.this))
        return case([(condition, exp.Literal.number(1))], exp.Literal.number(0))

    def select(self, columns: Mapping[str, Sql]) -> Sql:
        """Return the whole query, with these columns added."""
        known = exp.and_(*self._requirements)
        has_steps = any(self._steps[each] for each in self._values)
        is_direct = not (has_steps or any(value.find(exp.Window) for value in columns.values()))
        added = []
        for name, value in columns.items():
            kept = case([(condition.copy(), exp.null()) for condition in self._withheld], value)
            own = case([(known.copy() if is_direct else exp.column(_KNOWN).eq(1), kept)])
            added.append(exp.alias_(own.transform(self._written_out) if is_direct else own, name))
        if is_direct:
            tree = exp.select(self._every_column, *added).from_(self._source)
        else:
            one, zero = exp.Literal.number(1), exp.Literal.number(0)
            tree = self._in_steps({**self._values, _KNOWN: case([(known, one)], zero)}, added)
        if self.dialect.casts_literals:
            return tree.transform(as_double)
        return tree.transform(off_halfway) if self.dialect.rounds_twice else tree

    def _in_steps(self, values: Mapping[str, Sql], added: Sequence[Sql]) -> exp.Select:
        restores = self.dialect.restores
        carried: Sql = self._every_column
        if restores == "row":
            # This is the whole row. Its bare alias would be a column of that name, if it had one.
            carried = exp.alias_(exp.Coalesce(this=self._every_column), _ROW)
        elif restores == "rowid":
            # Some builds give a view's rows a NULL id, so that is made an error with a message.
            refusal = map(exp.Literal.string, ("{}", "this query needs a table, not a view"))
            error = exp.Anonymous(this="JSON_TYPE", expressions=list(refusal))
            row_id = exp.Coalesce(this=exp.column("_rowid_", _ALIAS), expressions=[error])
            carried = exp.alias_(row_id, _ROW)
        steps, source = [], self._source
        for step in range(max(self._steps.values()) + 1):
            own = [exp.alias_(v, name) for name, v in values.items() if self._steps[name] == step]
            name = f"{PREFIX}step_{step}" if step else _INPUTS
            held = self.dialect.inlines_steps and step in map(self._steps.get, self._held)
            steps.append((name, exp.select(carried, *own).from_(source), held or None))
            carried, source = exp.Star(), exp.to_table(name)
        last = self._restored(source, list(values)).select(*added)
        for name, rows, materialized in steps:
            last = last.with_(name, as_=rows, materialized=materialized, copy=False)
        return last

    def _restored(self, steps: exp.Table, working: Sequence[str]) -> exp.Select:
        """Select the table's own columns, beside the last step's."""
        restores = self.dialect.restores
        if restores == "rowid":
            self.remarks.append("It finds rows by their rowid, so it needs a table, not a view.")
            same = exp.column(_ROW).eq(exp.column("_rowid_", _ALIAS))
            # In this order each row is looked up by its id. The other way round is quadratic.
            rows = exp.select(self._every_column).from_(steps)
            return rows.join(self._source, on=same, join_type="left").order_by(_ROW)
        if restores == "row":
            whole = exp.Dot(this=exp.Paren(this=exp.column(_ROW)), expression=exp.Star())
            return exp.select(whole).from_(steps)
        if restores == "exclude":
            return exp.Select(
                expressions=[exp.Star()], exclude=list(map(exp.column, working))
            ).from_(steps)
        if restores == "except":
            return exp.select(exp.Star(except_=list(map(exp.column, working)))).from_(steps)
        self.remarks.append(f"Its working columns, named {PREFIX}..., are returned too.")
        return exp.select(exp.Star()).from_(steps)

    def _written_out(self, node: Sql) -> Sql:
        is_named = isinstance(node, exp.Column) and not node.table
        return self._values[node.name].copy() if is_named else node

    @property
    def _every_column(self) -> Sql:
        return exp.Column(this=exp.Star(), table=exp.to_identifier(_ALIAS))

    @cached_property
    def _source(self) -> exp.Table:
        path = self.table.path
        names = [exp.Var(this=dbt.PLACE)] if isinstance(path, str) else map(self._name, path[::-1])
        parts = dict(zip(("this", "db", "catalog"), names, strict=False))
        return exp.Table(**parts, alias=exp.TableAlias(this=exp.to_identifier(_ALIAS)))

    def _name(self, name: str) -> exp.Identifier:
        _refuse_nul(name)
        if self.dialect.has_variables and "${" in name:
            raise InputError(
                f"{self.dialect.title} would take part of {quote(name)} for a variable. Rename it."
            )
        return exp.Identifier(this=name, quoted=True)


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise InputError(f"{quote(text)} holds a NUL character, which ends a query. Rename it.")
