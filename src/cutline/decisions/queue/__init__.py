"""An investigation queue: the top of each period, as far as capacity goes."""
