"""Errors, notes and numbers in the words that users read."""
