"""Operating points, curves, areas and the top k: short queries on a tally."""
