"""The current rows of a Delta table."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import missing_extra
from cutline.sources.files.parts import Chunk, File, Part, Request, numbered

try:
    from deltalake import DeltaTable
except ImportError as error:
    raise InputError(f"This is a Delta table. {missing_extra('delta')}") from error


class DeltaPart(Part):
    """One version of a table, whatever is written to it meanwhile."""

    unit = "row"

    def __init__(self, file: File) -> None:
        self.table = DeltaTable(file.path)
        self._scan = scan = pl.scan_delta(self.table)
        super().__init__(
            file, scan.collect_schema().names(), scan.select(pl.len()).collect().item()
        )

    def types(self, request: Request) -> pl.DataFrame:
        return self._scan.collect_schema().to_frame()

    def chunks(self, request: Request) -> Iterator[Chunk]:
        return numbered(
            self._scan.select(pl.nth(*map(self.names.index, request))).collect_batches()
        )

    def cells(self, rows: int) -> Iterator[Any]:
        return (cells.to_arrow() for cells in self._scan.collect_batches())
