"""Labels that come in tables of their own, and are joined to the rows by key."""
