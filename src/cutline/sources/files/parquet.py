"""Parquet files, alone or as the parts of a partitioned folder."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from urllib.parse import unquote

import polars as pl

from cutline.sources.files.layout import find_columns
from cutline.sources.files.parts import Chunk, File, Part, Request

_CHUNK_ROWS = 1_000_000


class ParquetPart(Part):
    """A file that declares its columns and their types."""

    unit = "row"

    def __init__(self, file: File, wanted: Collection[str]) -> None:
        super().__init__(file)
        with self._reading():
            scan = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
            self.size = scan.select(pl.len()).collect().item()
            self._scan = scan.with_columns(_partitions(file.name, scan.collect_schema().names()))
            self._schema = self._scan.collect_schema()
        self.header = header = self._schema.names()
        positions = find_columns(header, wanted, file.name)
        self.names = {name: header[at] for name, at in positions.items()}

    def types(self) -> pl.DataFrame:
        return self._schema.to_frame()

    def at_once(self, request: Request) -> Iterator[Chunk]:
        return self._slices(request, max(self.size, 1))

    def chunks(self, request: Request | None) -> Iterator[Chunk]:
        return self._slices(request, _CHUNK_ROWS)

    def _slices(self, request: Request | None, rows: int) -> Iterator[Chunk]:
        self.header = header = self._schema.names()
        # By position, since Polars takes a name such as "*" or "^a$" for a pattern.
        scan = self._scan.select(
            pl.all() if request is None else pl.nth(*map(header.index, request))
        )
        for start in range(0, self.size, rows):
            with self._reading():
                cells = scan.slice(start, rows).collect()
            if cells.height != min(rows, self.size - start):
                raise self.file.damaged("Parquet")
            yield Chunk(cells, range(start + 1, start + 1 + cells.height))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise self.file.damaged("Parquet") from error


def _partitions(name: str, stored: Collection[str]) -> list[pl.Expr]:
    """Return the columns that folders such as day=2024-03-05 stand for."""
    folders = dict(part.split("=", 1) for part in PurePath(name).parent.parts if "=" in part)
    return [
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String).alias(
            key
        )
        for key, value in folders.items()
        if key not in stored
    ]
