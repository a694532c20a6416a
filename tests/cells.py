"""Reading a whole table back."""

import pyarrow as pa


def whole(table):
    """Every cell of an opened table."""
    return pa.concat_tables(table.cells())
