"""What each kind of result says: for an answer, a `Document`."""
