"""The groups of flags that say how to read rows."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from cutline.cli.flags.single import (
    Entity,
    Key,
    OtherTime,
    Override,
    Segment,
    flag,
    share,
)
from cutline.core.arguments.argument_types import DateOrder, DecimalMark
from cutline.sources.inputs import Reading


@dataclass(frozen=True)
class FileFlags:
    """How to read a file, where it does not say so itself."""

    sheet: Annotated[str | None, flag("NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str | None, flag("NAME", "The text's encoding, if not UTF-8.")] = None
    decimal: Annotated[DecimalMark | None, flag("MARK", "The decimal mark: . or ,")] = None
    date_order: Annotated[
        DateOrder | None, flag("ORDER", "How to read 05/03/2024: dmy or mdy.")
    ] = None

    def reading(self) -> Reading:
        """Return the flags as the Python functions take them."""
        return Reading(
            sheet=self.sheet,
            encoding=self.encoding,
            decimal=self.decimal,
            date_order=self.date_order,
        )


@dataclass(frozen=True)
class InputFlags(FileFlags):
    """How to read labelled rows."""

    positive: Annotated[list[str] | None, flag("V", "A label to catch. Repeatable.")] = None
    negative: Annotated[list[str] | None, flag("V", "A label not to catch. Repeatable.")] = None
    weight: Annotated[str | None, flag("COL", "How many rows each row counts as.")] = None
    count: Annotated[str | None, flag("COL", "How many observations each line holds.")] = None
    cluster: Annotated[
        str | None, flag("COL", "The patient, card or machine, whose rows are alike.")
    ] = None
    currency: Annotated[str | None, flag("UNIT", "Label money with this, such as $ or EUR.")] = None
    drop_missing: Annotated[
        bool, flag(None, "Leave out rows with a missing value.", "--drop-missing")
    ] = False
    prevalence: Annotated[
        float | None, share("Restate every figure at this real share of positives.")
    ] = None
    lower_is_positive: Annotated[
        bool, flag(None, "Flag low scores, as for a credit score.", "--lower-is-positive")
    ] = False
    spark: Annotated[str | None, flag("MASTER", "Count on this Spark cluster.")] = None
    seed: Annotated[int, flag("N", "The seed of all resampling (default 0).")] = 0

    def inputs(self, file: str) -> Any:
        """Return the flags as the Python functions take them."""
        data: Any = file
        if self.spark is not None:
            from cutline.sources.spark_files import read_file

            data, notes = read_file(self.spark, file, self.reading())
            for note in notes:
                typer.echo(f"Note: {note}", err=True)
        return dict(
            data=data,
            positive=self.positive or None,
            negative=self.negative or None,
            weights=self.weight,
            counts=self.count,
            cluster=self.cluster,
            currency=self.currency,
            drop_missing=self.drop_missing,
            prevalence=self.prevalence,
            lower_is_positive=self.lower_is_positive or None,
            seed=self.seed,
            **self.reading(),
        )


@dataclass(frozen=True)
class EvidenceFlags(InputFlags):
    """How to read rows whose labels may come late, or never."""

    outcomes: Annotated[
        list[str] | None, flag("FILE", "A table of outcomes, joined by --key. Repeatable.")
    ] = None
    drop_unmatched: Annotated[
        bool, flag(None, "Leave out outcomes that match no row.", "--drop-unmatched")
    ] = False
    label_time: Annotated[
        str | None, flag("COL", "When each label came; empty if none has. Needs --time.")
    ] = None
    as_of: Annotated[
        str | None, flag("DATE", "When the labels were read (default: the latest time).")
    ] = None
    label_delay: Annotated[str | None, flag("AGE", "Judge only rows this old, such as 90d.")] = None
    blocked: Annotated[
        str | None, flag("COL", "Marks the rows that were stopped, and have no outcome.")
    ] = None
    observed: Annotated[
        str | None, flag("COL", "Marks the rows that have an outcome: the opposite of --blocked.")
    ] = None
    propensity: Annotated[
        str | None, flag("COL", "The logged chance that each row would have an outcome.")
    ] = None
    taken: Annotated[str | None, flag("COL", "The action that each row got.")] = None
    key: Key = None
    labels_complete: Annotated[
        bool, flag(None, "Vouch for labels that look late or hidden.", "--labels-complete")
    ] = False

    def inputs(self, file: str) -> Any:
        own = {name: getattr(self, name) for name in EvidenceFlags.__annotations__}
        return super().inputs(file) | own


@dataclass(frozen=True)
class LabelFlags(EvidenceFlags):
    """How to read labelled rows that a rule is run on."""

    override: Override = None

    def inputs(self, file: str) -> Any:
        return super().inputs(file) | {"override": self.override}


@dataclass(frozen=True)
class ColumnFlags:
    """The columns that a policy reads besides its score, where they are not its own."""

    time: OtherTime = None
    entity: Entity = None
    segment: Segment = None
    key: Key = None
    override: Override = None
