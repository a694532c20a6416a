"""The version, apart from everything that it takes time to import."""

__version__ = "0.4.0"
