"""Opening files on a Spark cluster."""

import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from cutline.core.errors import InputError, listing, missing_extra, option

try:
    from pyspark.errors import AnalysisException
    from pyspark.sql import DataFrame, SparkSession
except ImportError as error:
    raise InputError(missing_extra("spark")) from error

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def read_file(master: str, path: str, reading: Mapping[str, Any]) -> DataFrame:
    """Open Parquet, or plain CSV or TSV, on a cluster."""
    if given := [option(name) for name in ("sheet", "encoding") if reading.get(name)]:
        raise InputError(f"{listing(given)} cannot be used with --spark. Save the rows as Parquet.")
    suffix = PurePosixPath(path.lower().removesuffix(".gz")).suffix
    if path == "-" or suffix in (".xlsx", ".jsonl", ".ndjson", ".json"):
        raise InputError("--spark reads Parquet, CSV and TSV files. Save the rows as one of those.")
    warnings.filterwarnings(
        "ignore", "PySpark does not yet fully support pandas"
    )  # It is not used.
    if master.startswith("local"):  # Local executors must run the Python that has cutline.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        builder = SparkSession.builder.master(master).appName("cutline")
        quiet = {"spark.log.level": "ERROR", "spark.ui.showConsoleProgress": sys.stderr.isatty()}
        session = builder.config(map=quiet).getOrCreate()
    except Exception as error:  # Py4J and PySpark raise types that share no other base.
        raise InputError(
            f"Spark did not start on {master}: {str(error).splitlines()[0]}\n"
            "Check the master's address, and that Java 17 or later is installed."
        ) from error
    try:
        if suffix not in _SEPARATORS:
            return session.read.parquet(path)
        return session.read.csv(
            path, sep=_SEPARATORS[suffix], header=True, escape='"', mode="FAILFAST"
        )
    except AnalysisException as error:
        raise InputError(f"Spark cannot read {path}: {str(error).splitlines()[0]}") from error
