"""The public functions: arguments in, checked once, and an answer out."""
