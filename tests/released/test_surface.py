"""What a release's manual showed is still there. Additions are welcome, if they are optional."""

import pytest
from released import surface

RELEASES = surface.records("surface")
POSITIONAL = ("positional-only", "positional or keyword")
NAMED = ("positional or keyword", "keyword-only")


def recorded(section):
    """Run a test on each entry of a section, in each release."""
    entries = [
        pytest.param(name, then, id=f"{version}-{name}")
        for version, release in RELEASES.items()
        for name, then in release[section].items()
    ]
    assert entries, f"No release has recorded its {section}."
    return pytest.mark.parametrize(("name", "then"), entries)


def absent(wanted, found):
    return [item for item in wanted if item not in found]


def parameters(signature, kinds):
    """List the parameters of some kinds, in order, with their defaults, or with "" if required."""
    parts = [text.partition("=") for kind in kinds for text in signature.get(kind, [])]
    return [(name, default) for name, _, default in parts]


def typed_paths(keys):
    return [
        (f"{path}.{key}", kind)
        for path, kinds in keys.items()
        for kind, names in kinds.items()
        for key in names.split()
    ]


@pytest.fixture(scope="module")
def examples():
    return surface.examples()


@pytest.fixture(scope="module")
def frames(examples):
    return surface.frames(examples)


@pytest.fixture(scope="module")
def commands():
    return surface.commands()


@recorded("names")
def test_public_names_remain(name, then):
    lost = absent(then, surface.names()[name])
    assert not lost, f"{name} lost {lost}"


@recorded("attributes")
def test_attributes_remain(name, then, examples):
    lost = [attribute for attribute in then if not hasattr(examples[name], attribute)]
    assert not lost, f"{name} lost {lost}"


@recorded("signatures")
def test_old_calls_mean_the_same(name, then, examples):
    function = surface.callable_named(name, examples)
    assert callable(function), f"{name} is gone"
    now = surface.parameters(function)
    in_order, now_in_order = parameters(then, POSITIONAL), parameters(now, POSITIONAL)
    assert len(now_in_order) >= len(in_order), f"{name} takes fewer arguments by position"
    old = dict(parameters(then, ["keyword-only"]))
    for (key, default), (now_key, _) in zip(in_order, now_in_order, strict=False):
        assert key in (now_key, surface.UNNAMED), f"{name} has {now_key} in place of {key}"
        old[now_key] = default

    named = [key for key, _ in parameters(then, NAMED) if key != surface.UNNAMED]
    lost = absent(named, dict(parameters(now, NAMED)))
    assert not lost, f"{name} no longer takes {lost}"

    new = dict(parameters(now, POSITIONAL + NAMED))
    demanded = [key for key, default in new.items() if not default and old.get(key) != ""]
    assert not demanded, f"{name} now requires {demanded}"
    changed = {
        key: f"{default} became {new[key]}"
        for key, default in old.items()
        if default not in ("", "...", new[key])
    }
    assert not changed, f"{name} has other defaults: {changed}"


@recorded("frames")
def test_columns_remain(name, then, frames):
    lost = absent(then, frames[name])
    assert not lost, f"{name} lost {lost}"


@recorded("commands")
def test_old_command_lines_still_parse(name, then, commands):
    now = commands.get(name)
    assert now, f"{name} is gone"
    for kind in ("values", "switches", "repeatable"):
        lost = absent(then[kind], now[kind])
        assert not lost, f"{name} lost {lost} from its flags ({kind})"
    demanded = absent(now["required"], then["required"])
    assert not demanded, f"{name} now requires {demanded}"


@recorded("scenarios")
def test_commands_keep_their_exit_codes_and_json_keys(name, then):
    results, found = surface.run(*then["exit codes"])
    for line, code in then["exit codes"].items():
        assert results[line].exit_code == code, f"cutline {line}\n{results[line].output}"
    now = set(typed_paths(found))
    # A key that was null must remain, and may come to hold something.
    now |= {(path, "null") for path, _ in now}
    lost = absent(typed_paths(then["--json"]), now)
    assert not lost, f"{name}: the JSON lost {lost}"
