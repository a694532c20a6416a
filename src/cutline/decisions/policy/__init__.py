"""A decision kept as a file, and run on new rows."""
