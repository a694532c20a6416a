"""The objects that users hold, each with everything that a presenter needs."""
