"""Reading what each action costs from a small table, as people keep one."""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option, quote
from cutline.core.money.costs import TWO_CLASSES, cost_name
from cutline.core.rows.labels import same_label
from cutline.sources.columns import is_from
from cutline.sources.fields import Field, ReadOptions

MOST_ACTIONS = MOST_CLASSES = 20
_MOST_ROWS = 10_000
_LAYOUT = "Give each action a row, under a header such as: action,positive,negative"
#: Patterns for a cell that is one amount, and for a number with a separator in a longer cell.
_AMOUNT = r"[-−(]?[^\w*+/-]*\d(?:[^a-zA-Z_*+/–—~.-]|\.(?!\.))*|[A-Z]{3} [\d.,]+|[\d.,]+ [A-Z]{3}"
_ZERO_OR_POWER = r"[-+]?[\d.,]+[eE][-+]?\d+|[^\w\s*+/-] *-|- *[^\w\s*+/-]"
_MARKED = r"(?<![\w,])(?<!\d\.)\d+(?:[.,]\d+)+(?![\w,])"
_EITHER_WAY = r"[^\w*.,]*[1-9]\d{0,2}[.,]\d{3}[^\w*]*"
#: What a spreadsheet may make of a cost that was typed into it.
_NO_COSTS = (bool, datetime.date, datetime.time, datetime.timedelta)

#: Each action with its cells by column.
Rows = list[tuple[str, dict[str, Any]]]


def from_file(path: str, decimal: Any, scored: Collection[Any] | None) -> Rows:
    """Read a file's actions. `scored` holds the classes that have scores, if they have names."""
    from cutline.sources.files.table import TableFiles

    reading = ReadOptions(decimal=decimal)
    with _without_row_options(path):
        files = TableFiles(path, ["action"], reading)
        if not files.has_column("action"):
            raise InputError(f"{path} has no column {quote('action')}. {_LAYOUT}")
        table = files.open({"action": Field("action", "text")})
        _check_length(path, table.size)
        actions, (part, *others) = table.read()["action"].fill_null("").to_list(), table.parts
        if others:
            raise InputError(f"{path} is several files. Give one table of actions.")
        if any("totals row" in note for note in table.notes):
            raise InputError(f"{path} has a row of totals, which is no action. Remove it.")
        columns = part.values(len(actions))
    named = zip(part.header, columns, strict=True)
    cells = [(name.strip(), own) for name, own in named if name and not same_label(name, "action")]
    return _rows(path, actions, cells, scored, reading, table.point_is_usual)


def from_frame(frame: Any, scored: Collection[Any] | None) -> Rows:
    """Read the actions of a pandas or Polars frame."""
    table = option("actions")
    _check_length(table, len(frame))
    if is_from("pandas", frame, "DataFrame"):
        blanked = frame.astype(object).where(frame.notna(), None)
        cells = [(str(name), column.tolist()) for name, column in blanked.items()]
    else:
        cells = [(column.name, column.to_list()) for column in frame]
    at = next((at for at, (name, _) in enumerate(cells) if same_label(name, "action")), None)
    if at is None:
        raise InputError(f"{table} has no column {quote('action')}. {_LAYOUT}")
    actions = ["" if name is None else str(name).strip() for name in cells.pop(at)[1]]
    return _rows(table, actions, cells, scored, ReadOptions(), point_is_usual=True)


@contextmanager
def _without_row_options(path: str) -> Iterator[None]:
    """Keep errors from advising an option that does not apply to a table of actions."""
    try:
        yield
    except InputError as error:
        if not any(option(name) in str(error) for name in ("encoding", "sheet")):
            raise
        raise InputError(
            f"{path} must be UTF-8 text, or a workbook with one sheet of actions. Save it so: "
            f"{option('encoding')} and {option('sheet')} apply only to the rows."
        ) from None


def _check_length(table: str, rows: int) -> None:
    if rows > _MOST_ROWS:
        raise InputError(f"{table} is too long for a table of at most {MOST_ACTIONS} actions.")


def _rows(
    table: str,
    actions: list[str],
    columns: list[tuple[str, list[Any]]],
    scored: Collection[Any] | None,
    reading: ReadOptions,
    point_is_usual: bool,
) -> Rows:
    from cutline.sources.files.totals import starts_with_total

    if any(starts_with_total([name]) for name in actions):
        raise InputError(f"{table} has a row of totals, which is no action. Remove it.")
    if all(any(same_label(name, label) for label in TWO_CLASSES) for name in actions):
        raise InputError(f"The rows of {table} are classes. {_LAYOUT}")
    columns = [(name, list(map(_stripped, own))) for name, own in columns if name.strip()]
    columns = [(name, own) for name, own in columns if _is_class(name, own, scored)]
    if twice := [name for name, n in Counter(name for name, _ in columns).items() if n > 1]:
        raise InputError(f"{quote(twice[0])} is given twice as a column. Give each once.")
    cells = {
        cost_name(a, name): c for name, own in columns for a, c in zip(actions, own, strict=True)
    }
    read = _read(cells, table, reading, point_is_usual)
    return [
        (action, {name: read[cost_name(action, name)] for name, _ in columns}) for action in actions
    ]


def _stripped(cell: Any) -> Any:
    from cutline.sources.files.cells import MISSING

    if not isinstance(cell, str):
        return cell
    return None if re.match(MISSING, cell) else " ".join(cell.split())


def _is_amount(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(re.fullmatch(f"{_AMOUNT}|{_ZERO_OR_POWER}", cell))
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _is_class(name: str, cells: list[Any], scored: Collection[Any] | None) -> bool:
    """Whether a column is a class and not notes. A column of amounts is, even with no score."""
    if any(same_label(name, label) for label in (*TWO_CLASSES, *(scored or ()))):
        return True
    return (any if scored is None else all)(map(_is_amount, cells))


def _read(
    cells: Mapping[str, Any], table: str, reading: ReadOptions, point_is_usual: bool
) -> dict[str, Any]:
    """Read the numbers that are written in the cells, such as "$1,200", as one column of them."""
    import polars as pl

    from cutline.sources.files.columns import Converter

    written: dict[str, str] = {}
    for name, cell in cells.items():
        if isinstance(cell, _NO_COSTS):
            raise InputError(
                f"The {name} is {cell}, which is no cost. If a spreadsheet made that of what "
                "you typed, set the cell's format to text, and type it again."
            )
        if isinstance(cell, str) and "%" in cell:
            raise InputError(f"The {name} is {quote(cell)}. Say of what, as in amount*0.1.")
        if isinstance(cell, str):
            numbers = [cell] if _is_amount(cell) else re.findall(_MARKED, cell)
            written |= dict.fromkeys(numbers, name)
    has_comma = reading.decimal == "," or not point_is_usual or any("," in n for n in written)
    plain = (
        n for n, name in written.items() if n == cells[name] and not re.fullmatch(_EITHER_WAY, n)
    )
    shows_mark = any(re.search(r"\d[.,]\d\d?(?!\d)", number) for number in plain)
    for number, name in list(written.items()):
        is_whole_cell, either = number == cells[name], re.fullmatch(_EITHER_WAY, number)
        if either and not reading.decimal and (not shows_mark if is_whole_cell else has_comma):
            raise InputError(
                f"The {name} holds {quote(number)}, which can be read two ways. Write thousands "
                f"with no mark, or give {option('decimal')}."
            )
        if not (is_whole_cell or either) and re.fullmatch(r"\d+\.\d+", number):
            del written[number]  # A sum may have a decimal point, whatever the table's mark.
    texts, names = pl.Series(list(written), dtype=pl.String), list(written.values())
    converter = Converter(Field(table, "number"), table, reading)
    found = converter.convert_alone(texts, lambda row, cell: f"the {names[row]} ({quote(cell)})")
    values = {text: value for text, value in zip(texts, found, strict=True) if value is not None}

    def read(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        if cell in values:
            return values[cell]
        return re.sub(_MARKED, lambda number: str(values.get(number[0], number[0])), cell)

    return {name: read(cell) for name, cell in cells.items()}
