"""The checks on evidence. Each is one decorated function, with a row in docs/checks.md."""
