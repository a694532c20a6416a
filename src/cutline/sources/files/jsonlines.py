"""JSON Lines: one object on each line."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl

from cutline.core.errors import InputError, quote
from cutline.sources.files.layout import find_columns, matches
from cutline.sources.files.parts import Chunk, File, Hint, Part, Request

Record = dict[str, Any]


class JsonLinesPart(Part):
    """A file whose columns are the keys of its objects."""

    def __init__(self, file: File, head: list[str], wanted: Collection[str]) -> None:
        super().__init__(file)
        keys = _keys(self._records(dict(enumerate(head, start=1))))
        if matches(keys, wanted) < len(wanted):
            blocks = (_keys(self._records(lines)) for lines in self._blocks())
            keys = list(dict.fromkeys(key for block in blocks for key in block))
        self.header = keys
        self.names = {name: keys[at] for name, at in find_columns(keys, wanted, file.name).items()}
        self.size = file.estimate_rows(head)

    def chunks(self, request: Request | None) -> Iterator[Chunk]:
        if request is None:
            lines = {number: line for block in self._blocks() for number, line in block.items()}
            records = self._records(lines)
            cells = {key: _typed([record.get(key) for record in records]) for key in _keys(records)}
            yield Chunk(pl.DataFrame(cells), list(lines))
            return
        for lines in self._blocks():
            frame = _by_polars(lines, request)
            yield Chunk(self._by_line(lines, request) if frame is None else frame, list(lines))

    def _blocks(self) -> Iterator[dict[int, str]]:
        """Give the lines that hold something, by their numbers."""
        first = 1
        with self.file.text() as stream:
            while text := self.file.block(stream):
                text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
                lines = text.removesuffix("\n").split("\n")
                yield {at: line for at, line in enumerate(lines, start=first) if line.strip()}
                first += len(lines)

    def _records(self, lines: Mapping[int, str]) -> list[Record]:
        return [self._record(number, line) for number, line in lines.items() if line.strip()]

    def _record(self, number: int, line: str) -> Record:
        try:
            record = json.loads(line)
            if "\\u" in line:
                _as_text(record, None).encode()  # Half of a surrogate pair is not text.
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"In {self.file.name}, line {number} is not a JSON object: {quote(line.strip())}.\n"
                'JSON Lines has one whole object on each line, such as {"score": 0.5}.'
            )
        return record

    def _by_line(self, lines: Mapping[int, str], request: Request) -> pl.DataFrame:
        """Read what Polars will not, such as the NaN that Python writes, or name the bad line."""
        records = self._records(lines)
        cells = {
            key: [
                None if (cell := row.get(key)) is None else _as_text(cell, hint) for row in records
            ]
            for key, hint in request.items()
        }
        return pl.DataFrame(cells, schema=dict.fromkeys(request, pl.String))


def _by_polars(lines: Mapping[int, str], request: Request) -> pl.DataFrame | None:
    if "," in request.values():
        return None
    data = "\n".join(["", *lines.values()]).encode()
    try:
        cells = pl.read_ndjson(data, schema=dict.fromkeys(request, pl.String))
    except pl.exceptions.PolarsError:
        return None
    return cells if cells.height == len(lines) else None


def _keys(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _as_text(value: object, hint: Hint) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", "," if hint == "," else ".")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _typed(values: list[Any]) -> pl.Series:
    """Give a key's values their type if one holds them all exactly, and otherwise their text."""
    types = {type(value) for value in values if value is not None}
    largest = max((abs(value) for value in values if type(value) is int), default=0)
    if types == {bool} or (types == {int} and largest < 2**63):
        return pl.Series(values)
    if types in ({float}, {int, float}) and largest <= 2**53:
        return pl.Series(values, dtype=pl.Float64)
    return pl.Series([None if v is None else _as_text(v, None) for v in values], dtype=pl.String)
