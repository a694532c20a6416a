"""From the arguments that every function takes to a source of validated rows."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from cutline.core import checks, threads
from cutline.core.costs import CELLS, Costs, scaled_column
from cutline.core.errors import InputError, listing, quote
from cutline.core.labels import LabelRule
from cutline.core.origin import Origin
from cutline.core.source import InMemory, Source
from cutline.sources.batched import BATCH_ROWS, columns_of
from cutline.sources.columns import Column, is_from
from cutline.sources.frames import by_position, check_names, converted, parsed, read_options, select
from cutline.sources.groups import Calendar
from cutline.sources.intake import RIVAL, Intake, Locate, Recipe, kind_of
from cutline.sources.prevalence import restated
from cutline.sources.stream import Stream

if TYPE_CHECKING:
    import polars as pl

    from cutline.sources.files import FileTable

#: A file or lazy frame with more rows than this is streamed instead of held in memory.
MOST_ROWS_HELD = 12_000_000


class Reading(TypedDict, total=False):
    """How to read a file, where it does not say so itself."""

    sheet: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None


class Inputs(Reading, total=False):
    """The arguments, besides labels, scores and costs, of every function that reads rows."""

    data: Any
    weights: Any
    positive: Any
    negative: Any
    drop_missing: bool
    prevalence: float | None


@dataclass(frozen=True)
class Loaded:
    """A source with its origin. Its notes are complete once it has been passed over."""

    source: Source
    origin: Origin
    intake: Callable[[], Intake]
    table: "FileTable | None" = None

    def whole(self) -> "pl.DataFrame":
        """Return every column of the file that the rows came from."""
        if self.table is None:
            raise TypeError("These rows did not come from a file.")
        return self.table.whole()

    @property
    def notes(self) -> list[str]:
        """What was left out in reading."""
        return [*(self.table.notes if self.table else ()), *self.intake().notes]


def check_keywords(inputs: Inputs) -> None:
    """Refuse an argument that no function takes, as Python would without `**inputs`."""
    if unknown := sorted(set(inputs) - set(Inputs.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")


def load(
    given: Mapping[str, Any], costs: Costs | None, inputs: Inputs, calendar: Calendar | None = None
) -> Loaded:
    """Open the rows. `given` holds each role's values or column name, or `None` if it has none."""
    check_keywords(inputs)
    if costs is not None and not isinstance(costs, Costs):
        raise InputError("costs must be a cutline.Costs, such as Costs(fn=100, fp=5).")
    calendar = calendar or Calendar()
    data, prices = inputs.get("data"), costs.prices if costs else {}
    row_costs = {str(cell): getattr(costs, cell) for cell in prices if prices[cell] is None}
    multipliers = {}
    for cell, cost in row_costs.items():
        if isinstance(cost, str):
            row_costs[cell], multipliers[cell] = scaled_column(cost)
    roles = {**given, "weight": inputs.get("weights"), **row_costs}
    roles = {r: v for r, v in roles.items() if v is not None or r in ("label", "score")}
    origin = Origin(
        {role: value if isinstance(value, str) else None for role, value in roles.items()},
        os.fspath(data) if isinstance(data, str | os.PathLike) else None,
        {
            name: value
            for name, value in inputs.items()
            if name not in ("data", "weights") and value is not None
        },
        {cell: factor for cell, factor in multipliers.items() if factor != 1},
        calendar.per,
    )
    recipe = Recipe(
        {role: _describe(role, name, origin.file) for role, name in origin.columns.items()},
        LabelRule.of(inputs.get("positive"), inputs.get("negative")),
        prices,
        bool(inputs.get("drop_missing")),
        calendar,
        origin.multipliers,
    )
    if (prevalence := inputs.get("prevalence")) is None:
        return _open(data, roles, recipe, origin)
    prevalence = checks.share("prevalence", prevalence, ends=False)
    loaded = _open(data, roles, recipe, origin)
    return replace(loaded, source=restated(loaded.source, prevalence))


def _describe(role: str, name: str | None, file: str | None) -> str:
    if name is not None:
        place = "" if file is None else f" in {'standard input' if file == '-' else file}"
        return f"Column {quote(name)}{place}"
    if role.startswith(RIVAL):
        return f"The score of {quote(role.removeprefix(RIVAL))}"
    return f"The cost {role}" if role in CELLS else f"The {role} column"


def _open(data: Any, roles: Mapping[str, Any], recipe: Recipe, origin: Origin) -> Loaded:
    named = {role: name for role, name in origin.columns.items() if name is not None}
    values = {role: value for role, value in roles.items() if role not in named}
    if data is None and named:
        raise InputError(
            f"{quote(next(iter(named.values())))} names a column, but there is no table to find "
            "it in. Pass data=, with a frame or a file's path."
        )
    if type(data).__module__.startswith("pyspark."):
        from cutline.sources.spark import Spark

        spark = Spark(data, origin, recipe)
        return Loaded(spark, origin, lambda: spark.intake)
    if origin.file is not None:
        from cutline.sources.files import open_table

        wanted = {role: (name, kind_of(role)) for role, name in named.items()}
        table = open_table(origin.file, wanted, read_options(origin.options))
        if table.size > MOST_ROWS_HELD and not values:
            stream = Stream(table.batches, table.size, recipe, table.locate)
            return Loaded(stream, origin, lambda: stream.intake, table)
        columns = {**columns_of(table.read()), **converted(values, recipe, origin)}

        def locate(role: str, rows: Sequence[int]) -> list[str]:
            return (table.locate if role in named else by_position)(role, rows)

        return replace(_held(columns, recipe, origin, locate), table=table)
    if is_from("polars", data, "LazyFrame") and not values:
        return _lazy(data, named, recipe, origin)
    everything = {**select(data, named), **values}
    return _held(converted(everything, recipe, origin), recipe, origin, by_position)


def _held(columns: Mapping[str, Column], recipe: Recipe, origin: Origin, locate: Locate) -> Loaded:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = listing(f"{len(column):,} for {role}" for role, column in columns.items())
        raise InputError(f"The columns differ in length: {lengths}. Give one value a row in each.")
    sample, intake = recipe.prepare(columns)
    recipe.accept(intake, locate)
    if len(sample) < threads.LARGE:  # A copy is cheap here, and frees the result from its input.
        sample = sample[np.arange(len(sample))]
    return Loaded(InMemory(sample), origin, lambda: intake)


def _lazy(data: "pl.LazyFrame", named: Mapping[str, str], recipe: Recipe, origin: Origin) -> Loaded:
    import polars as pl

    check_names(named, data.collect_schema().names())
    query = data.select(pl.col(name).alias(role) for role, name in named.items())
    size = query.select(pl.len()).collect(engine="streaming").item()
    if size <= MOST_ROWS_HELD:
        columns = converted(query.collect().to_dict(), recipe, origin)
        return _held(columns, recipe, origin, by_position)

    def frames() -> Iterator["pl.DataFrame"]:
        for batch in query.collect_batches(chunk_size=BATCH_ROWS):
            yield pl.DataFrame({role: parsed(role, batch[role], origin) for role in named})

    stream = Stream(frames, size, recipe, by_position)
    return Loaded(stream, origin, lambda: stream.intake)
