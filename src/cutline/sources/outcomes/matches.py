"""How the keys of the outcomes match those of the rows, and the refusals where they do not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import counted, listing, option, quote
from cutline.sources.outcomes.labelling import Labelling, is_true
from cutline.sources.outcomes.records import KEY, POSITIVE, ROW, TABLE, Records
from cutline.sources.repeated_keys import commonest

_EXAMPLES = 3


@dataclass(frozen=True)
class Matches:
    """What a join found in some batches. Those of several batches can be added."""

    rows: int
    #: For each key that matched: its record, its rows, and those of them that the record precedes.
    keys: pl.DataFrame
    #: How often each label occurs in the rows' own table.
    labels: Counter[object]
    #: The rows that a record calls positive, and that are said to have no outcome.
    unobserved: int
    #: The rows' lowest keys, to show how they are written.
    examples: list[str]

    @classmethod
    def of(cls, labelling: Labelling, joined: pl.DataFrame) -> "Matches":
        """Count one batch."""
        keys = joined.select(KEY, TABLE, ROW, rows=1, early=pl.Series(labelling.early(joined)))
        return cls(
            joined.height,
            _by_key(keys.drop_nulls(TABLE)),
            Counter(labelling.own_labels(joined).counts),
            int(np.sum(labelling.unobserved(joined) & is_true(joined[POSITIVE]))),
            joined[KEY].drop_nulls().bottom_k(_EXAMPLES).sort().to_list(),
        )

    def __add__(self, other: "Matches") -> "Matches":
        return Matches(
            self.rows + other.rows,
            _by_key(self.keys.vstack(other.keys)),
            self.labels + other.labels,
            self.unobserved + other.unobserved,
            sorted(self.examples + other.examples)[:_EXAMPLES],
        )

    def refuse_repeats(self, column: str) -> None:
        """Refuse a key of an outcome that several rows have."""
        if (repeated := self.keys.filter(pl.col("rows") > 1).select(key=KEY, rows="rows")).height:
            raise InputError(
                f"Column {quote(column)} is no id of a row, so an outcome could belong to several: "
                f"{counted(repeated.height, 'key repeats', 'keys repeat')}, such as "
                f"{commonest(repeated)}.\nGive {option('key')} a column with a different value in "
                "each row. If the rows hold retries, keep one row for each decision."
            )

    def refuse_early(self, tables: Sequence[Records]) -> None:
        """Refuse a record from before its row's own time."""
        for number, records in enumerate(tables):
            early = self.keys.filter(pl.col(TABLE) == number, pl.col("early") > 0)[ROW].to_numpy()
            if len(early):
                bad = np.isin(np.arange(records.frame.height), early)
                raise records.fault("label_time", "early", bad)

    def unmatched(self, records: Records) -> pl.Series:
        """Return which of a table's records match no row."""
        return ~records.frame[KEY].is_in(self.keys[KEY].implode()).fill_null(False)

    def unmatched_error(self, records: Records) -> InputError:
        """Return the error for a table with records that match no row."""
        cure = (
            f"The rows' keys look like {listing(map(quote, self.examples))}. If the ids are "
            "written in another way, mend them. If these outcomes are of other rows, such as "
            f"older ones, leave them out with {option('drop_unmatched', True)}."
        )
        return records.fault("key", "unmatched", self.unmatched(records).to_numpy(), cure)

    def notes(self, tables: Sequence[Records], column: str) -> list[str]:
        """Say how many rows each table matched, and what was left out."""
        found, doubts, left_out = [], [], 0
        for records in tables:
            unmatched = self.unmatched(records)
            rows = records.frame[KEY].filter(~unmatched).n_unique()
            found.append(f"{rows:,} in {records.table.name}")
            left_out += int(unmatched.sum())
            if len(unmatched) and unmatched.all():
                doubts.append(
                    Caveat(f"No key in {records.table.name} matches a row. Are the ids the same?")
                )
        note = f"Of {counted(self.rows, 'row')}, {quote(column)} matched {listing(found)}."
        if any(records.lists_positives for records in tables):
            note += " A row with no label counts as negative."
        if left_out:
            note += f" Left out {counted(left_out, 'outcome')} that matched no row."
        notes = [note, *doubts]
        if self.unobserved:
            notes.append(
                f"Left out the positive outcome of {counted(self.unobserved, 'row')} marked as "
                "having none. The rows that were observed stand for those."
            )
        return notes


def twins(keys: pl.Series, joined: pl.DataFrame) -> list[tuple[str, str]]:
    """Return a few of `keys`, each with a row's key that is the same id written another way."""
    seen = pl.col("key").str.replace_all(r"\p{Cf}", "").str.normalize("NFC")
    bare = seen.str.replace(r"^([0-9]*\.[0-9]*[1-9])0+$", "${1}").str.strip_chars_start("0")
    bare = bare.alias("bare")
    ours, theirs = (each.to_frame("key").with_columns(bare) for each in (keys, joined[KEY]))
    pairs = ours.join(theirs, on="bare").drop("bare")
    return pairs.sort(pl.all()).head(_EXAMPLES).rows()


def twins_error(records: Records, pairs: Sequence[tuple[str, str]]) -> InputError:
    """Return the error for keys that match no row only because of how they are written."""
    shown = listing(f"{quote(key)} for {quote(own)}" for key, own in sorted(pairs)[:_EXAMPLES])
    what, cure = "leading zeros", "as text, so that they keep their zeros"
    if any(key.lstrip("0") != own.lstrip("0") for key, own in pairs):
        what, cure = "zeros, Unicode form or hidden marks", "as text, written in the same way"
    return InputError(
        f"Some keys in {records.table.name} differ from a row's only in their {what}, such as "
        f"{shown}.\nExport the ids of both tables {cure}."
    )


def _by_key(keys: pl.DataFrame) -> pl.DataFrame:
    return keys.group_by(KEY, TABLE, ROW).agg(pl.col("rows", "early").cast(pl.Int64).sum())
