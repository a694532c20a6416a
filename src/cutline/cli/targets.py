"""Checks on the files that a command is to write, before it does any work."""

import fnmatch
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cutline.core.messages.errors import InputError

#: The suffixes of reports and policies that may lie among the files of rows.
_NEVER_ROWS = (".html", ".htm", ".md", ".docx", ".json")


def check_targets(flags: Mapping[str, Any]) -> None:
    """Check the files that a command's flags name. Only --save may replace the policy."""
    sources = [flags[name] for name in ("file", "actions", "settings") if flags.get(name)]
    sources += flags.get("outcomes") or []
    named = (flags.get(name) for name in ("table", "output", "test_rows", "report"))
    targets = [path for path in named if isinstance(path, Path)]
    _check(sources, flags.get("save"), *targets)
    if "policy" in flags:
        _check([flags["policy"]], *targets)


def _check(sources: Sequence[str | Path], *targets: Path | None) -> None:
    """Refuse, before any work, to write over an input, twice to one file, or into no folder."""
    inputs = [Path(source).expanduser().resolve() for source in sources]
    taken = dict.fromkeys(inputs, "an input")
    for target in filter(None, targets):
        path = target.expanduser().resolve()
        if path.is_file() and any(map(path.samefile, filter(Path.is_file, inputs))):
            taken[path] = "an input"
        if path in taken:
            raise InputError(f"{target} is {taken[path]} too. Give the output a name of its own.")
        for source, given in zip(sources, inputs, strict=True):
            if path.suffix.lower() not in _NEVER_ROWS and _covers(given, path):
                raise InputError(
                    f"{target} would be an input too: a later run on {source} would read it with "
                    "the other rows. Write it somewhere else."
                )
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {target}: it is not an ordinary file. Name a file.")
        if not os.access(path.parent, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {target}. Choose a folder that you may write to.")
        taken[path] = "another output"


def _covers(source: Path, path: Path) -> bool:
    """Whether a path lies in the folder or the glob that `source` is."""
    if source.exists():
        return path.is_relative_to(source)
    if "**" in source.parts:
        pattern = str(source).replace(f"**{os.sep}", "*")
        return any(fnmatch.fnmatch(str(place), pattern) for place in (path, *path.parents))
    return any(place.match(str(source)) for place in (path, *path.parents))
