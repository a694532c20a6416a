"""The files that a report can be. Each module lays out any page, whatever its kind of answer."""
