"""Labels that come late, or never.

`completion` gives each known positive a weight for the unknown ones like it, from `late` and
`blocked`. `censoring` looks for signs of either where the user has named neither.
"""
