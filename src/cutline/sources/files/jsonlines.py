"""JSON Lines: one object on each line."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.sources.files.cells import as_text, typed
from cutline.sources.files.layout import matches
from cutline.sources.files.parts import Chunk, File, Part, Request

Record = dict[str, Any]


class JsonLinesPart(Part):
    """A file whose columns are the keys of its objects."""

    def __init__(self, file: File, head: list[str], wanted: Collection[str]) -> None:
        self.file = file
        keys = _keys(self._records(dict(enumerate(head, start=1))))
        if matches(keys, wanted) < len(wanted):
            blocks = (_keys(self._records(lines)) for lines in self._blocks())
            keys = list(dict.fromkeys(key for block in blocks for key in block))
        super().__init__(file, keys, file.estimate_rows(head))

    def chunks(self, request: Request) -> Iterator[Chunk]:
        for lines in self._blocks():
            if (frame := _by_polars(lines, request)) is None:
                # This reads the NaN that Python writes, or else names the bad line.
                records = self._records(lines, request)
                cells = {
                    k: [as_text(r.get(k), hint) for r in records] for k, hint in request.items()
                }
                frame = pl.DataFrame(cells, dict.fromkeys(request, pl.String))
            yield Chunk(frame, list(lines))

    def cells(self, rows: int) -> Iterator[Any]:
        for lines in self._blocks():
            records = self._records(lines, None)
            columns = {
                key: typed([*examples, *(record.get(key) for record in records)])[len(examples) :]
                for key, examples in self._examples.items()
            }
            yield pl.DataFrame(columns).to_arrow()

    @cached_property
    def _examples(self) -> dict[str, list[Any]]:
        """For each key, a few values that need the same type as all of its values do."""
        found: dict[str, list[Any]] = {}
        for lines in self._blocks():
            records = self._records(lines, None)
            for key in _keys(records):
                values = [*found.get(key, ()), *(record.get(key) for record in records)]
                largest = sorted((value for value in values if type(value) is int), key=abs)[-1:]
                found[key] = [*{type(value): value for value in values}.values(), *largest]
        return found

    def _blocks(self) -> Iterator[dict[int, str]]:
        """Yield blocks of the lines that are not blank, with their line numbers."""
        first = 1
        with self.file.text() as stream:
            while text := self.file.block(stream):
                text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
                lines = text.removesuffix("\n").split("\n")
                yield {at: line for at, line in enumerate(lines, start=first) if line.strip()}
                first += len(lines)

    def _records(self, lines: Mapping[int, str], used: Collection[str] | None = ()) -> list[Record]:
        """Parse lines, in which no key that is `used` may repeat. None stands for every key."""

        def to_record(pairs: list[tuple[str, Any]]) -> Record:
            record = dict(pairs)
            if len(record) == len(pairs):
                return record
            for key, times in Counter(k for k, _ in pairs).items():
                if times > 1 and (used is None or key in used):
                    raise KeyError(key)
            return record

        decoder = json.JSONDecoder(object_pairs_hook=to_record)
        return [self._record(decoder, at, line) for at, line in lines.items() if line.strip()]

    def _record(self, decoder: json.JSONDecoder, number: int, line: str) -> Record:
        try:
            record = decoder.decode(line)
            if "\\u" in line:
                str(as_text(record)).encode()  # Half of a surrogate pair is not text.
        except KeyError as repeat:
            raise InputError(
                f"In {self.file.name}, line {number} has the key {quote(repeat.args[0])} twice. "
                "Keep the one that is right."
            ) from None
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"In {self.file.name}, line {number} is not a JSON object: {quote(line.strip())}.\n"
                'JSON Lines has one whole object on each line, such as {"score": 0.5}.'
            )
        return record


def _by_polars(lines: Mapping[int, str], request: Request) -> pl.DataFrame | None:
    data = "\n".join(["", *lines.values()])
    try:
        cells = pl.read_ndjson(data.encode(), schema=dict.fromkeys(request, pl.String))
    except pl.exceptions.PolarsError:
        return None
    # Of a repeated key, Polars takes the first value silently.
    keys = {json.dumps(key, ensure_ascii=escaped) for key in request for escaped in (True, False)}
    twice = "|".join(f"{key}.*{key}" for key in map(pl.escape_regex, keys))
    is_sound = cells.height == len(lines) and not pl.Series([data]).str.contains(twice).item()
    return cells if is_sound and "," not in request.values() else None


def _keys(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))
