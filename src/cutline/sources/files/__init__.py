"""Reading the files that people have, and writing tables.

A path names files (`paths`), each of which is a part in some format (`formats`) that gives chunks
of cells. Columns are surveyed whole and only then converted (`columns`). `table` ties these up.
"""

from cutline.sources.fields import ReadOptions
from cutline.sources.files.table import open_table
from cutline.sources.files.writing import check_writable, write_table

__all__ = ["ReadOptions", "check_writable", "open_table", "write_table"]
