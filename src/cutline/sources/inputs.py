"""From the arguments that every function takes to a source of validated rows."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from cutline.core.arguments import checks
from cutline.core.arguments.argument_types import DateOrder, DecimalMark, Tables
from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import Money
from cutline.core.messages.wording import listing, option, quote, uncapitalised
from cutline.core.money.costs import TWO_ACTIONS, amount_role, cost_name, with_range_hints
from cutline.core.numeric import threads
from cutline.core.rows.as_of import AsOf, Youth
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.origin import JOINED_ROLES, OTHER_SCORE, Origin
from cutline.core.rows.source import InMemory, Source
from cutline.core.rows.times import Per
from cutline.sources.actions import GivenCosts, read_costs
from cutline.sources.batched import BATCH_ROWS, columns_of
from cutline.sources.clocks import check_timezone
from cutline.sources.columns import Column, ColumnsMismatchError, is_from, is_spark
from cutline.sources.faults import ValidationReport
from cutline.sources.fields import ReadOptions, Wanted
from cutline.sources.frames import (
    as_table,
    by_position,
    check_names,
    converted,
    fields,
    has_column,
    select,
    spelling,
)
from cutline.sources.labels import restated
from cutline.sources.stream import Frames, Stream
from cutline.sources.validation import Locate, Validator

if TYPE_CHECKING:
    import polars as pl

    from cutline.sources.files.table import FileTable
    from cutline.sources.outcomes.join import Outcomes
    from cutline.sources.outcomes.tables import OutcomeTable

#: A file or lazy frame with more rows than this is streamed instead of held in memory.
MOST_ROWS_HELD = 12_000_000
#: The role of each argument that is a column.
_ROLES = {"weights": "weight", "counts": "count", "cluster": "cluster"}
#: Names the columns of some roles, given a way to ask whether the table has a column.
Usual = Callable[[Callable[[str], bool]], Mapping[str, str]]


class Reading(TypedDict, total=False):
    """How to read a file, where it does not say so itself."""

    sheet: str | None
    encoding: str | None
    decimal: DecimalMark | None
    date_order: DateOrder | None


class Inputs(Reading, total=False):
    """The arguments, besides labels, scores and costs, of every function that reads rows."""

    data: Any
    outcomes: Tables | None
    drop_unmatched: bool
    weights: Any
    counts: Any
    cluster: Any
    currency: str | None
    positive: Any
    negative: Any
    drop_missing: bool
    prevalence: float | None
    lower_is_positive: bool | None


@dataclass(frozen=True)
class LoadedRows:
    """A source with its origin. The notes are complete after one pass over the source."""

    source: Source
    origin: Origin
    report: Callable[[], ValidationReport]
    table: "FileTable | None" = None
    #: Reads the rows again, with those that were dropped for want of a label as the positives.
    unlabelled: Callable[[], Source] | None = None
    remarks: Sequence[str] = ()
    #: The roles, and any label delay, that cutline found by itself and the user did not give.
    found: frozenset[str] = frozenset()
    #: Whether the table has a column, which need not have been read.
    has_column: Callable[[str], bool] = frozenset[str]().__contains__
    #: Reads the rows again, given the moment that says which are too young to need a label.
    read_as_of: Callable[[AsOf | None], "LoadedRows"] | None = None

    def unlabelled_rows(self) -> Source | None:
        """Return the rows with those that lacked a label as the positives, if any was dropped."""
        was_dropped = ("label", "missing") in self.report().faults
        return self.unlabelled() if self.unlabelled and was_dropped else None

    @property
    def notes(self) -> list[str]:
        """The notes on how the rows were read, and on what was left out."""
        return [*(self.table.notes if self.table else ()), *self.remarks, *self.report().notes]


def load(
    given: Mapping[str, Any],
    costs: GivenCosts | None,
    inputs: Inputs,
    timezone: str | None = None,
    *,
    usual: Usual | None = None,
    per: Per | None = None,
    actions: Sequence[str] = (),
    youth: Youth | None = None,
) -> LoadedRows:
    """Open the rows.

    `given` holds each role's values or column name, or `None` if it has none. The columns
    that `usual` finds fill other roles. An entity is one case in each `per`. An override may name
    one of `actions`, which by default are those of the costs. The rows of `youth` need no label.
    """
    check_timezone(timezone)
    checks.choice("lower_is_positive", inputs.get("lower_is_positive") or False, (True, False))
    Money(inputs.get("currency"))
    data: Any = inputs.get("data")
    options = {
        name: value
        for name, value in inputs.items()
        if name not in ("data", "outcomes", *_ROLES) and value is not None
    }
    roles = {**given, **{role: inputs.get(name) for name, role in _ROLES.items()}}
    roles = {r: v for r, v in roles.items() if v is not None or r in ("label", "score")}
    for name in ("weights", "counts", "prevalence"):
        if "entity" in roles and inputs.get(name) is not None:
            raise InputError(
                f"{option('entity')} cannot be used with {option(name)}: a row that stands for "
                "others does not say which entities they belong to. Give all the rows, unweighted."
            )
    file = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    known = [name for name in roles.values() if isinstance(name, str)]
    tables = _outcome_tables(inputs, known, options)
    if tables:
        options["outcomes"] = [table.path for table in tables]
    if file is not None:
        from cutline.sources.files.table import TableFiles

        known += [name.rpartition("[")[0] for name in known if "[" in name[1:]]
        data = TableFiles(file, known, ReadOptions.among(options))
    data = as_table(data)
    is_column = partial(has_column, data) if file is None else data.has_column

    def column_name(name: str) -> str | None:
        """Return the table's own spelling of a column's name, or `None` if it has none."""
        if file is None:
            return spelling(data, name)
        return name if is_column(name) else None

    def in_rows(name: str) -> bool:
        return column_name(name) is not None

    sought = dict(usual(in_rows)) if usual else {}
    if usual and tables:
        anywhere = usual(lambda name: in_rows(name) or any(t.spelling(name) for t in tables))
        sought |= {role: anywhere[role] for role in JOINED_ROLES if role in anywhere}
    found = {role: column_name(name) or name for role, name in sought.items() if role not in roles}
    roles = found | {
        role: str(name) if type(name) is int and in_rows(str(name)) else name
        for role, name in roles.items()
    }
    for role, names in roles.items():
        is_list = isinstance(names, list | tuple) and data is not None and len(names) > 0
        if is_list and all(isinstance(name, str) and is_column(name) for name in names):
            raise InputError(
                f"The {role.removeprefix('per_')} is given as the columns "
                f"{listing(map(quote, names))}. Name one, or join their values into a new column."
            )
    matrix, amounts = read_costs(costs, is_column) if costs else (None, {})
    roles |= amounts
    columns = {role: value if isinstance(value, str) else None for role, value in roles.items()}
    origin = Origin(columns, file, options, matrix)
    classes = matrix.classes if matrix else ()
    by_class = LabelRule.of(classes[1:], classes[:1])
    validator = Validator(
        {role: _describe(role, origin) for role in roles},
        LabelRule.of(inputs.get("positive"), inputs.get("negative"))
        if "score" in roles
        else by_class,
        matrix,
        bool(inputs.get("drop_missing")),
        timezone,
        origin.direction,
        actions=tuple(actions or costs or TWO_ACTIONS),
        youth=youth,
    )
    if (prevalence := inputs.get("prevalence")) is not None:
        prevalence = checks.share("prevalence", prevalence, ends=False)
    outcomes, own = None, origin
    if tables:
        from cutline.sources.outcomes.join import Outcomes

        outcomes = Outcomes(tables, origin, validator, in_rows)
        validator = outcomes.validating(validator)
        roles = {role: value for role, value in roles.items() if role not in outcomes.supplied}
        own = replace(origin, columns={role: columns[role] for role in roles})
    open_with = partial(_open, data, roles, fields(own, is_column), own, outcomes)

    def by_case(rows: Source) -> Source:
        """Keep each entity's rows for a period, which make one case, in one batch."""
        return rows.in_whole_periods(per, option("entity")) if "entity" in roles else rows

    def read_as_of(as_of: AsOf | None) -> LoadedRows:
        checking = replace(validator, youth=youth and replace(youth, as_of=as_of))
        try:
            loaded = open_with(checking)
        except ColumnsMismatchError as error:
            raise InputError(with_range_hints(str(error), amounts.values())) from None
        source = loaded.source if prevalence is None else restated(loaded.source, prevalence)
        return replace(
            loaded,
            source=by_case(source),
            origin=origin,
            found=frozenset(found),
            has_column=in_rows,
            unlabelled=lambda: by_case(open_with(replace(checking, marks_unlabelled=True)).source),
            read_as_of=read_as_of,
        )

    return read_as_of(youth.as_of if youth else None)


def _outcome_tables(
    inputs: Inputs, known: Sequence[str], options: Mapping[str, Any]
) -> list["OutcomeTable"]:
    drops = inputs.get("drop_unmatched") or False
    checks.choice("drop_unmatched", drops, (True, False))
    tables = []
    if (given := inputs.get("outcomes")) is not None:
        from cutline.sources.outcomes.tables import open_tables

        tables = open_tables(given, list(known), ReadOptions.among(options))
    if drops and not tables:
        raise InputError(
            f"{option('drop_unmatched', True)} cannot be used without {option('outcomes')}. "
            "Leave it out."
        )
    return tables


def _describe(role: str, origin: Origin) -> str:
    if (name := origin.columns[role]) is not None:
        file = "standard input" if origin.file == "-" else origin.file
        return f"Column {quote(name)}" if file is None else f"Column {quote(name)} in {file}"
    if role.startswith(OTHER_SCORE):
        return f"The score of {quote(role.removeprefix(OTHER_SCORE))}"
    for action, label, _ in origin.costs or ():
        if role == amount_role(action, label, None):
            return f"The {cost_name(action, label)}"
    return f"The {role.replace('_', ' ')} column"


def _open(
    data: Any,
    roles: Mapping[str, Any],
    wanted: Wanted,
    origin: Origin,
    outcomes: "Outcomes | None",
    validator: Validator,
) -> LoadedRows:
    named = {role: field.name for role, field in wanted.items()}
    values = {role: value for role, value in roles.items() if role not in named}
    if data is None and named:
        raise InputError(
            f"{quote(next(iter(named.values())))} names a column, but there is no table to find "
            "it in. Pass data=, with a frame or a file's path."
        )
    if is_spark(data):
        from cutline.sources.spark import Spark

        spark = Spark(data, origin, validator)
        notes = outcomes.onto_spark(spark) if outcomes else []
        return LoadedRows(spark, origin, lambda: spark.report, remarks=[*spark.notes, *notes])
    if origin.file is not None:
        table = data.open(wanted)
        if table.size > MOST_ROWS_HELD and not values:
            rows = _streamed(table.batches, table.size, validator, origin, outcomes, table.locate)
            return replace(rows, table=table)
        given, notes = converted(values, validator, origin, wanted)
        columns = {**columns_of(table.read()), **given}

        def locate(role: str, rows: Sequence[int]) -> list[str]:
            found: list[str] = (table.locate if role in named else by_position)(role, rows)
            return found

        return replace(_in_memory(columns, notes, validator, origin, outcomes, locate), table=table)
    if is_from("polars", data, "LazyFrame") and not values:
        return _lazy(data, wanted, validator, origin, outcomes)
    everything = {**select(data, named), **values}
    return _in_memory(
        *converted(everything, validator, origin, wanted), validator, origin, outcomes
    )


def _in_memory(
    columns: Mapping[str, Column],
    notes: list[str],
    validator: Validator,
    origin: Origin,
    outcomes: "Outcomes | None",
    locate: Locate = by_position,
) -> LoadedRows:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = listing(
            f"{len(column):,} for {uncapitalised(validator.names[role]) if ':' in role else role}"
            for role, column in columns.items()
        )
        raise ColumnsMismatchError(
            f"The columns differ in length: {lengths}. Give one value a row in each."
        )
    if outcomes:
        columns, on_join = outcomes.onto_columns(columns)
        notes, locate = [*notes, *on_join], outcomes.locating(locate)
    sample, report = validator.prepare(columns)
    validator.accept(report, locate)
    if len(sample) < threads.LARGE:  # Copy, so that the user may change the arrays afterwards.
        sample = sample[np.arange(len(sample))]
    return LoadedRows(InMemory(sample), origin, lambda: report, remarks=notes)


def _streamed(
    frames: Callable[[], Frames],
    size: int,
    validator: Validator,
    origin: Origin,
    outcomes: "Outcomes | None",
    locate: Locate = by_position,
) -> LoadedRows:
    notes: list[str] = []
    if outcomes:
        frames, notes = outcomes.onto_frames(frames)
        locate = outcomes.locating(locate)
    stream = Stream(frames, size, validator, locate)
    return LoadedRows(stream, origin, lambda: stream.report, remarks=notes)


def _lazy(
    data: "pl.LazyFrame",
    wanted: Wanted,
    validator: Validator,
    origin: Origin,
    outcomes: "Outcomes | None",
) -> LoadedRows:
    import polars as pl

    from cutline.sources.files.columns import Parser, at_position

    check_names({role: field.name for role, field in wanted.items()}, data.collect_schema().names())
    query = data.select(pl.col(field.name).alias(role) for role, field in wanted.items())
    size = query.select(pl.len()).collect(engine="streaming").item()
    if size <= MOST_ROWS_HELD:
        columns, notes = converted(query.collect().to_dict(), validator, origin, wanted)
        return _in_memory(columns, notes, validator, origin, outcomes)

    def batches() -> Iterator[dict[str, pl.Series]]:
        yield from (batch.to_dict() for batch in query.collect_batches(chunk_size=BATCH_ROWS))

    parser = Parser.of(wanted, ReadOptions.among(origin.options))
    parser = parser.surveyed(batches(), [query.collect_schema().to_frame().to_dict()])

    def frames() -> Iterator["pl.DataFrame"]:
        done = 0
        for batch in batches():
            yield (frame := parser.convert(batch, partial(at_position, first=done)))
            done += frame.height

    rows = _streamed(frames, size, validator, origin, outcomes)
    return replace(rows, remarks=[*parser.notes, *rows.remarks])
