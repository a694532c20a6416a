"""Handing regular delimited text to Polars.

Asked for some of the columns, Polars passes over ragged rows and stray quotes silently, and
may lose or shift cells. So its answer is used only for text that is shown to have neither.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from cutline.sources.files.dialect import Dialect
from cutline.sources.files.lines import are_regular_lines
from cutline.sources.files.numbers import shows_point
from cutline.sources.files.parts import BLOCK, Hint
from cutline.sources.files.totals import starts_with_total

_TYPES: Mapping[Hint, pl.DataType] = {".": pl.Float64(), "label": pl.Int8()}
_FITS_IN_CACHE = 1 << 18


class RegularReader:
    """Parses text in which every line is one full row. Other text gives None."""

    def __init__(self, dialect: Dialect, hints: Mapping[int, Hint]) -> None:
        self._dialect = dialect
        self._columns = [str(at) for at in hints]
        self._types = {str(at): _TYPES[hint] for at, hint in hints.items() if hint in _TYPES}
        self._able = not dialect.padded and max(hints, default=0) < dialect.width
        self._empty = rf'(?m)^[\s"\x{ord(dialect.separator):02x}]*$'

    def block(self, text: str) -> pl.DataFrame | None:
        """Parse some whole lines."""
        data = text.encode(errors="replace")
        # Put a line first, or Polars may take a cell's bytes for a compressed file's header.
        cells = self._parse(b"\n" + data, skipped=1) if self._is_regular(data) else None
        if cells is None or (_may_be_empty(cells) and self._has_empty_row(text)):
            return None
        return cells

    def file(self, path: Path) -> pl.DataFrame | None:
        """Parse a whole UTF-8 file, while another thread checks its rows."""
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            head = b"".join(stream.readline(BLOCK) for _ in range(self._dialect.skipped))
            slices = iter(lambda: stream.read(_FITS_IN_CACHE) + stream.readline(BLOCK), b"")
            checks = (len(data) < BLOCK and self._is_regular(data) for data in slices)
            if head.count(b"\r") != head.count(b"\r\n") or not next(checks, False):
                return None
            check = pool.submit(all, checks)
            cells = self._parse(path, self._dialect.skipped)
            return cells if check.result() and not (cells is None or _may_be_empty(cells)) else None

    def _is_regular(self, data: bytes) -> bool:
        """Say whether every line is one full row, and the last is no row of totals."""
        last = data[data.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace").replace('"', "")
        separator = self._dialect.separator
        if not (data and self._able) or starts_with_total(last.split(separator)):
            return False
        return are_regular_lines(data, separator, self._dialect.width)

    def _has_empty_row(self, text: str) -> bool:
        return bool(pl.Series([text.removesuffix("\n")]).str.contains(self._empty).item())

    def _parse(self, source: bytes | Path, skipped: int) -> pl.DataFrame | None:
        """Parse straight into numbers where that works. A column that fails once stays text."""
        cells = self._scan(source, skipped, self._types)
        if cells is None or any(self._may_be_thousands(cells[at]) for at in self._types):
            cells = self._scan(source, skipped, {}) if self._types else None
            if cells is not None:
                self._types = {
                    at: to for at, to in self._types.items() if self._fits(cells[at], to)
                }
        return cells

    def _fits(self, text: pl.Series, dtype: pl.DataType) -> bool:
        typed = text.cast(dtype, strict=False)
        return typed.null_count() == text.null_count() and not self._may_be_thousands(typed)

    def _may_be_thousands(self, typed: pl.Series) -> bool:
        """Whether a parsed 1.2 may have been written as 1.200, so that the text is needed."""
        return self._dialect.separator != "," and typed.dtype.is_float() and not shows_point(typed)

    def _scan(
        self, source: bytes | Path, skipped: int, types: Mapping[str, pl.DataType]
    ) -> pl.DataFrame | None:
        schema = {str(at): types.get(str(at), pl.String()) for at in range(self._dialect.width)}
        scan = pl.scan_csv(
            source,
            has_header=False,
            separator=self._dialect.separator,
            skip_lines=skipped,
            schema=schema,
            glob=False,
        )
        try:
            return scan.select(self._columns).collect()
        except (pl.exceptions.PolarsError, OSError):
            return None


def _may_be_empty(cells: pl.DataFrame) -> bool:
    """Say whether a row might hold nothing. One column that is full throughout rules that out."""
    columns = sorted(cells, key=lambda column: column.dtype == pl.String)
    return all(
        column.has_nulls() or (column.dtype == pl.String and (column.str.strip_chars() == "").any())
        for column in columns
    )
