"""Reading the files that people have, and writing tables.

A path names one or more parts (`paths`). Each part finds its header and gives chunks of cells
(`delimited`, `jsonlines`, `parquet`, `workbook`). A column is surveyed from top to bottom and only
then converted (`columns`, `numbers`, `times`). `table` ties these together.
"""

from cutline.sources.files.columns import parse_column
from cutline.sources.files.options import Kind, ReadOptions, Wanted
from cutline.sources.files.table import FileTable, TableFiles, open_table
from cutline.sources.files.writing import check_writable, write_table

__all__ = [
    "FileTable",
    "Kind",
    "ReadOptions",
    "TableFiles",
    "Wanted",
    "check_writable",
    "open_table",
    "parse_column",
    "write_table",
]
