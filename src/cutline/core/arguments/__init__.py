"""The types of the public functions' arguments, and the checks on them."""
