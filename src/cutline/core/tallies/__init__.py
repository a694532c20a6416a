"""The tally, and the ways to count rows into one."""
