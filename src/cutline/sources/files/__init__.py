"""Reading the files that people have, and writing tables.

A path names files (`paths`), each of which is a part in some format (`formats`) that gives chunks
of cells. Columns are surveyed whole and only then converted (`columns`). `table` ties these up.
"""

from cutline.sources.fields import Kind, ReadOptions
from cutline.sources.files.columns import parse_column
from cutline.sources.files.table import open_table
from cutline.sources.files.writing import check_writable, write_table

__all__ = ["Kind", "ReadOptions", "check_writable", "open_table", "parse_column", "write_table"]
