"""Validated columns, costs, the tally and the kernels that count it."""
