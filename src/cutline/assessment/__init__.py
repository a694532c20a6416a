"""A rule on labelled rows: its counts, their intervals, its optimism and what has changed."""
