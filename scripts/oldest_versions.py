"""Print each dependency pinned to its lower bound, as a pip constraints file."""

import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in chain(project["dependencies"], *map(extras.get, ("delta", "sklearn", "spark"))):
    print(requirement.partition(",")[0].replace(">=", "=="))
