"""Short ways into the reader of files."""

import pyarrow as pa

from cutline.sources.fields import Field
from cutline.sources.files.columns import Converter, at_position


def whole(table):
    """Every cell of an opened table."""
    return pa.concat_tables(table.cells())


def parse_column(cells, kind, options):
    """Convert a column as it would be read from a file."""
    converter = Converter(Field(cells.name, kind), f'Column "{cells.name}"', options)
    return converter.convert_alone(cells, at_position).alias(cells.name)
