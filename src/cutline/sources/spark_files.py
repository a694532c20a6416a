"""Opening files on a Spark cluster."""

import glob
import os
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, missing_extra, option
from cutline.sources.fields import ReadOptions
from cutline.sources.files.delimited import DelimitedPart
from cutline.sources.files.paths import LAKES, lakehouse_error, suffix_of
from cutline.sources.files.table import TableFiles, reading

try:
    from pyspark.errors import AnalysisException
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.functions import lit
except ImportError as error:
    raise InputError(missing_extra("spark")) from error

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
#: Spark cannot split a file whose cells may span lines, and does not split a smaller one anyway.
_SPLIT_BYTES = 128 << 20
_SETTINGS: dict[str, Any] = {
    "spark.log.level": "OFF",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.mergeSchema": "true",
    "spark.sql.csv.parser.columnPruning.enabled": "false",  # Pruning hides ragged rows.
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # This keeps 007 as text.
}
_STRICT: dict[str, Any] = {"header": True, "escape": '"', "mode": "FAILFAST"}
_CURE = "Save the rows as Parquet, or leave out --spark."


def read_file(master: str, path: str, given: Mapping[str, Any]) -> tuple[DataFrame, list[str]]:
    """Open Parquet, Delta, or plain CSV or TSV, on a cluster. Return notes on what is left out."""
    if unusable := [option(name) for name in ("sheet", "encoding") if given.get(name)]:
        raise InputError(f"{listing(unusable)} cannot be used with --spark. {_CURE}")
    if path == "-":
        raise InputError(f"--spark cannot read standard input. {_CURE}")
    with reading(path):
        if not (Path(path).exists() or glob.glob(path, recursive=True)):  # noqa: PTH207 - any root
            return _read_remote(_session(master), path), []
        table = TableFiles(path, (), ReadOptions()).open({})
        if not table.size:
            raise InputError(f"{table.name} has no rows. Check the export that made it.")
        alike = defaultdict(list)
        for part in table.parts:
            alike[_first_line(part) if isinstance(part, DelimitedPart) else None].append(part)
        return _union(
            _read_uniform_parts(_session(master), parts) for parts in alike.values()
        ), table.notes


def _read_delta(session: SparkSession, root: Path, table: Any) -> DataFrame:
    """Read a Delta table's current files. Only its newer features need Spark's own connector."""
    protocol = table.protocol()
    if protocol.min_reader_version > 1 and protocol.reader_features != ["timestampNtz"]:
        return session.read.format("delta").load(str(root))
    keys, partitions = table.metadata().partition_columns, defaultdict(list)
    for file in pl.DataFrame(table.get_add_actions(flatten=True)).to_dicts():
        partitions[tuple(file[f"partition.{k}"] for k in keys)].append(root / unquote(file["path"]))
    return _union(
        session.read.parquet(*map(_literal, paths)).withColumns(
            dict(zip(keys, map(lit, values), strict=True))
        )
        for values, paths in partitions.items()
    )


def _read_uniform_parts(session: SparkSession, parts: list[Any]) -> DataFrame:
    """Read on Spark some files that have one format and one header."""
    first, paths = parts[0], [_literal(part.file.path) for part in parts]
    if first.file.path.is_dir():
        return _read_delta(session, first.file.path, first.table)
    reader = session.read.option("basePath", str(first.file.path).removesuffix(first.file.name))
    if first.types({}) is not None:
        return reader.parquet(*paths)
    if (
        not isinstance(first, DelimitedPart)
        or first.dialect.separator not in ",\t"
        or first.dialect.has_row_names
    ):
        raise InputError(f"{first.file.name} is not Parquet, Delta, or plain CSV or TSV. {_CURE}")
    is_small = all(part.file.path.stat().st_size < _SPLIT_BYTES for part in parts)
    return reader.csv(paths, sep=first.dialect.separator, multiLine=is_small, **_STRICT)


def _read_remote(session: SparkSession, path: str) -> DataFrame:
    """Read a path that only Spark can see."""
    for lake, mark in LAKES.items():
        if _files(session, f"{path}/{mark}"):
            if lake == "Delta":
                return session.read.format("delta").load(path)
            raise lakehouse_error(lake, path)
    files = _files(session, path)
    if separator := _SEPARATORS.get(suffix_of(Path(min(files, default=path)))):
        return session.read.csv(path, sep=separator, enforceSchema=len(files) == 1, **_STRICT)
    return session.read.parquet(path)


def _first_line(part: DelimitedPart) -> str:
    with part.file.text() as stream:
        return next(line for line in stream if line.strip())


def _union(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), frames)


def _literal(path: Path) -> str:
    return re.sub(r"[][{}*?]", r"\\\g<0>", str(path))


def _files(session: SparkSession, pattern: str) -> list[str]:
    with suppress(AnalysisException):
        return session.read.format("binaryFile").load(pattern).inputFiles()
    return []


def _session(master: str) -> SparkSession:
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    if master.startswith("local"):  # Local executors must run the Python that has cutline.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        builder = SparkSession.builder.master(master).appName("cutline").config(map=_SETTINGS)
        return builder.config("spark.ui.showConsoleProgress", sys.stderr.isatty()).getOrCreate()
    except Exception as error:  # Py4J and PySpark raise types that share no other base.
        raise InputError(
            f"Spark did not start on {master}: {str(error).splitlines()[0]}\n"
            "Check the master's address, and that Java 17 or later is installed."
        ) from error
