"""Finding labels under another name, in a table that would be taken for a list of positives."""

import re
from collections.abc import Collection

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.names import folded
from cutline.core.messages.wording import listing, option, quote
from cutline.core.rows.labels import LabelRule
from cutline.sources.files.cells import is_missing
from cutline.sources.outcomes.tables import OutcomeTable

#: A column with more values than this is no column of labels.
_MOST_VALUES = 6
_LABEL_NAME = r"(is|was|final|true|analyst)?(label|verdict|outcome|target|class|truth|fraud|y)"
#: What people write for a case that they have cleared.
_CLEARED = (
    r"ok|good|legit(imate)?|genuine|benign|clean|clear(ed)?|negative|false ?(positive|alarm)"
    r"|no[tn]? ?fraud(ulent)?"
)
_YES_OR_NO = LabelRule.of(["1", "yes", "y"], ["0", "no", "n"])


def check_lists_positives(
    table: OutcomeTable, read: Collection[str], label: str | None, rule: LabelRule
) -> list[str]:
    """Refuse a table with no label column if another column is plainly one. Warn of any doubt.

    `read` names the columns that have a role.
    """
    others = {folded(str(name)) for name in table.header} - set(map(folded, read))
    notes: list[str] = []
    for name, values in _few_values(table, others).items() if others else ():
        is_flag = all(map(_YES_OR_NO.names, values)) and not all(
            map(_YES_OR_NO.is_positive, values)
        )
        is_named = re.fullmatch(_LABEL_NAME, re.sub(r"[\W_]", "", folded(name))) is not None
        is_plain = (
            (is_flag and (is_named or len(others) == 1))
            or (is_named and len(values) > 1)
            or any(re.fullmatch(_CLEARED, re.sub("[-_]", " ", folded(each))) for each in values)
            or (len(values) > 1 and any(rule.names(v) and not _YES_OR_NO.names(v) for v in values))
        )
        holds = f"its column {quote(name)} holds {listing(map(quote, sorted(values)))}"
        rename = f"call it {quote(label)}" if label else f"name it with {option('labels')}"
        if is_plain:
            raise InputError(
                f"There is no label column in {table.name}, so all its rows would count as "
                f"positive. But {holds}, which look like labels.\nIf they are, {rename}, or give "
                "its name as the label. If every row is a positive, remove that column."
            )
        if is_flag:
            doubt = f"Every row of {table.name} counts as positive, though {holds}."
            notes.append(Caveat(f"{doubt} If those are labels, {rename}."))
    return notes


def _few_values(table: OutcomeTable, names: Collection[str]) -> dict[str, set[str]]:
    """Return the values of each of some columns that has only a few."""
    found: dict[str, set[str]] = {}
    for name, cells in table.columns():
        is_simple = cells.dtype in (pl.String, pl.Boolean, pl.Categorical, pl.Enum)
        if folded(name) in names and (is_simple or cells.dtype.is_numeric()):
            values = cells.unique().cast(pl.String)
            values = values.filter(~is_missing(values)).head(_MOST_VALUES + 1)
            found.setdefault(name, set()).update(values)
    return {name: values for name, values in found.items() if len(values) <= _MOST_VALUES}
