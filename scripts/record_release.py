"""Record what the importable cutline promises, so that the tests hold later releases to it.

Usage: python scripts/record_release.py VERSION

It writes tests/released/VERSION/, and leaves out whatever the manual does not show, or an earlier
release recorded alike. First add the release's new features to release_scenarios.py and
release_policies.py, and to `examples` in tests/released/surface.py.
"""

import inspect
import json
import sys
import tempfile
from pathlib import Path

import cutline
from cutline import Policy

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from release_manual import BAD_INPUT, Manual, shown  # noqa: E402
from release_policies import policies  # noqa: E402
from release_scenarios import SCENARIOS  # noqa: E402
from released import stored, surface  # noqa: E402
from released.surface import RELEASED  # noqa: E402

WIDTH = 200


def attributes(examples):
    return {
        owner: [name for name in dir(example) if name[0] != "_" and hasattr(example, name)]
        for owner, example in examples.items()
    }


def signatures(examples):
    names = [name for module in surface.names().values() for name in module]
    names += [f"{owner}.{name}" for owner, each in attributes(examples).items() for name in each]
    found = {name: surface.callable_named(name, examples) for name in sorted(names)}
    return {
        name: surface.parameters(value)
        for name, value in found.items()
        if inspect.isfunction(getattr(value, "__func__", value))
        or (inspect.isclass(value) and not issubclass(value, Exception))
    }


def scenario(group, lines):
    """Return the exit codes of a group of command lines, and the keys of their JSON."""
    results, keys = surface.run(*lines)
    for line, result in results.items():
        if result.exit_code == BAD_INPUT and not group.startswith("usage"):
            sys.exit(f"This line was refused, so it fills no keys: {line}\n{result.output}")
    codes = {line: result.exit_code for line, result in results.items()}
    return {"exit codes": codes, "--json": keys}


def offered():
    examples = surface.examples()
    return {
        "names": surface.names(),
        "signatures": signatures(examples),
        "attributes": attributes(examples),
        "frames": surface.frames(examples),
        "commands": surface.commands(),
        "scenarios": {group: scenario(group, lines) for group, lines in SCENARIOS.items()},
    }


def new_entries(section, entries):
    earlier = [release[section] for release in surface.records("surface").values()]
    return {
        name: entry
        for name, entry in entries.items()
        if all(entry != release.get(name) for release in earlier)
    }


def shape(path):
    """Return a policy file's name, its format and its keys."""
    document = json.loads(path.read_bytes())
    return path.name, document["format"], surface.json_keys([document])


def new_policies():
    """Map a file's name to its bytes, for the policies that no release has stored in that shape."""
    earlier = [shape(RELEASED / name) for name in stored.names()]
    with tempfile.TemporaryDirectory() as folder:
        for name, policy in policies().items():
            policy.save(Path(folder, f"{name}.json"))
        paths = sorted(Path(folder).iterdir())
        return {path.name: path.read_bytes() for path in paths if shape(path) not in earlier}


def unrecorded(file):
    """Yield each stored policy that no release has in this file, with its name and its JSON."""
    done = {name for release in surface.records(file).values() for name in release}
    for name in stored.names():
        if name not in done:
            yield name, Policy.load(RELEASED / name), stored.document(name)


def behaviour():
    """Return what the stored policies do to the rows, what they log, and what they do live."""
    flagged = {
        name: stored.to_masks(stored.applied(policy, name))
        for name, policy, _ in unrecorded("flagged")
    }
    logs = {
        name: stored.logged(policy)
        for name, policy, document in unrecorded("logs")
        if document.get("log")
    }
    live = {}
    for name, policy, document in unrecorded("live"):
        if document.get("live"):
            live[name] = {"flagged": stored.to_masks(stored.applied(policy.live(), name))}
            if document.get("log"):
                live[name]["log"] = stored.logged(policy.live())
    return {"flagged": flagged, "logs": logs, "live": live}


def layout(value, indent=""):
    """Write JSON with each list, and each object that is short enough, on one line."""
    line = json.dumps(value)
    if not isinstance(value, dict) or len(line) <= WIDTH:
        return line
    inner = indent + "  "
    items = [f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


def main(version):
    folder = RELEASED / version
    if folder.exists():
        sys.exit(f"{version} is already recorded, in {folder}.")
    promised = shown(offered(), Manual.read(ROOT))
    described = {section: new_entries(section, entries) for section, entries in promised.items()}
    written = new_policies()
    (folder / "policies").mkdir(parents=True)
    for name, content in written.items():
        (folder / "policies" / name).write_bytes(content)
    for name, content in {"surface": described, **behaviour()}.items():
        (folder / f"{name}.json").write_text(layout(content) + "\n", encoding="utf-8")
    print(f"Recorded {Path(cutline.__file__).parent} in {folder}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
