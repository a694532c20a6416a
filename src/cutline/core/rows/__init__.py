"""Validated rows, where they come from, and their labels, times and groups."""
