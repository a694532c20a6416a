"""Checking a policy against newly labelled rows."""
