"""What every other package rests on, in seven rooms that import one another in no circle."""
