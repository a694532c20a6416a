"""Labels that come late, or never.

`completion` gives each known positive a weight for the unknown ones like it: from `late`, and from
`propensities`. Where no log gives the propensities, `blocked` estimates them.
"""
