"""The sentences and tables of each kind of result."""
