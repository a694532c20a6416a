"""The registry of metrics, and curves, areas and intervals: short queries on a tally."""
