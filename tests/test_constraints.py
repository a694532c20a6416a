"""The constraints files pin every dependency, at a version that the project allows."""

import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = SETTINGS["project"]["optional-dependencies"]
BOUNDED = [
    *SETTINGS["project"]["dependencies"],
    *EXTRAS["delta"],
    *EXTRAS["sklearn"],
    *EXTRAS["spark"],
]


def pins(name):
    lines = (ROOT / "constraints" / name).read_text("utf-8").splitlines()
    pinned = [Requirement(line) for line in lines if not line.startswith("#")]
    return {each.name: str(each.specifier).removeprefix("==") for each in pinned}


@pytest.mark.parametrize("name", ["tested.txt", "oldest.txt"])
def test_every_dependency_is_pinned_within_its_bounds(name):
    pinned = pins(name)
    wanted = map(Requirement, chain(BOUNDED, EXTRAS["dev"], SETTINGS["build-system"]["requires"]))
    for each in wanted:
        if each.name != "cutline" and not each.marker:
            assert pinned[canonicalize_name(each.name)] in each.specifier


def test_the_oldest_versions_are_the_lower_bounds():
    pinned = pins("oldest.txt")
    for each in map(Requirement, BOUNDED):
        assert f">={pinned[each.name]}" in map(str, each.specifier)
