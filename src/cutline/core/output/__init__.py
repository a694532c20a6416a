"""Immutable records with their JSON, and writing files whole."""
