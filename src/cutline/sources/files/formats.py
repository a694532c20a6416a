"""Telling a file's format from its first bytes, or its suffix."""

import re
from collections.abc import Collection

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.sources.files.delimited import DelimitedPart
from cutline.sources.files.jsonlines import JsonLinesPart
from cutline.sources.files.layout import HEAD_ROWS
from cutline.sources.files.parts import BLOCK, File, Part
from cutline.sources.files.paths import suffix_of

_OF_R = "one of R's data files. In R, load it and write the table with write.csv"
_ARFF = "an ARFF file, as Weka and OpenML write. Export it as CSV, or give cutline the frame"
#: The formats that only their suffix shows, as they may be compressed in any way.
_UNREAD_SUFFIXES = {".rda": _OF_R, ".rdata": _OF_R, ".rds": _OF_R, ".arff": _ARFF}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password. Save it as plain .xlsx",
    rb"PK.{28}mimetype": "an OpenDocument file. Save it as .xlsx",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x04\x22M\x18|7z\xbc\xaf|Rar!\x1a": (
        "compressed with something other than gzip. Unpack it first"
    ),
    rb"ARROW1|\xff{4}|ORC[^\t -~]|Obj\x01": "an Arrow, ORC or Avro file. Export it as Parquet",
    rb"SQLite format|.{8}DUCK\W": "a database. Export the table as Parquet or CSV",
    rb"RD[XAB][23]\n|[XAB]\n\0\0\0[\x02\x03]": _OF_R,
    rb"\x80[\x02-\x05].*pandas|\x80[\x04\x05]\x95": "a Python pickle. Export it as Parquet or CSV",
    rb"\x93NUMPY": "a NumPy file. Load it in Python, and give cutline the arrays",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file. Export the table as Parquet or CSV",
    rb"\0{12}\xc2\xea|<stata_dta>|\$FL[23]@": "a SAS, Stata or SPSS file. Export it as CSV",
}


def open_part(file: File, wanted: Collection[str]) -> Part | None:
    """Open a file as the format that it is. An empty one gives None."""
    if file.path.is_dir():
        from cutline.sources.files.delta import DeltaPart

        return DeltaPart(file)
    if what := _UNREAD_SUFFIXES.get(suffix_of(file.path)):
        raise InputError(f"{file.name} is {what}.")
    with file.path.open("rb") as stream:
        start = stream.read(64)
    for mark, what in _UNREAD.items():
        if re.match(mark, start, re.DOTALL):
            raise InputError(f"{file.name} is {what}.")
    if start.startswith(b"PK\x03\x04"):
        from cutline.sources.files.workbook import SheetPart

        return SheetPart(file, wanted)
    if file.options.sheet is not None:
        raise InputError(f"{file.name} is not a workbook. Leave out {option('sheet')}.")
    if start.startswith(b"PAR1\x15") or (start and file.path.suffix.lower() in (".parquet", ".pq")):
        from cutline.sources.files.parquet import ParquetPart

        return ParquetPart(file)
    head = _head(file)
    first = next((line.strip() for line in head if line.strip()), None)
    if first is None:
        return None
    if any(re.match(r"\s*@relation\s", line, re.IGNORECASE) for line in head):
        raise InputError(f"{file.name} is {_ARFF}.")
    if re.match(r'\[?\s*\{\s*"', first) or suffix_of(file.path) in (".jsonl", ".ndjson", ".json"):
        return JsonLinesPart(file, head, wanted)
    return DelimitedPart(file, head, wanted)


def _head(file: File) -> list[str]:
    lines: list[str] = []
    with file.text() as stream:
        while (
            len(lines) < HEAD_ROWS and sum(map(len, lines)) < BLOCK and (line := file.line(stream))
        ):
            lines.append(line if lines else line.removeprefix("\ufeff"))
    return lines
