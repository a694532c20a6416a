"""Keep of a release's surface only what its manual shows, in code spans or in code blocks."""

import re
from itertools import pairwise

from released.surface import UNNAMED

BAD_INPUT = 2
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`([^`]+)`")
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
#: A command in a console block, with the lines that continue it. The rest is what it printed.
TYPED = re.compile(r"^\$ (?:.*\\\n)*.*", re.MULTILINE)
COMMENT = re.compile(r"(^| )# .*", re.MULTILINE)


def code_in(text):
    blocks = [
        "\n".join(TYPED.findall(block)) if language == "console" else COMMENT.sub("", block)
        for language, block in BLOCK.findall(text)
    ]
    return "\n".join([*blocks, *SPAN.findall(BLOCK.sub("", text))])


class Text:
    """The words and the flags in the code of some Markdown."""

    def __init__(self, text):
        self.text, self.code = text, code_in(text)
        self.flags = set(FLAG.findall(self.code))
        self.words = set(re.findall(r"\w+", FLAG.sub("", self.code)))

    def shows(self, path):
        """Whether a name is shown, or each step of a path such as `$.bands[].low`."""
        return self.words.issuperset(re.findall(r"\w+", path))

    def shows_argument(self, name):
        return name in self.words or "--" + name.replace("_", "-") in self.flags

    def shows_a_call(self, name):
        return re.search(rf"\b{name}\(", self.code) is not None

    def shows_command(self, line):
        """Whether the first word of a command line is shown, and each of its flags."""
        command = re.match(r"\w*", line)[0]
        return self.shows(command) and self.flags.issuperset(FLAG.findall(line))

    def states_default(self, name, default):
        """Whether one line speaks of a default, shows the argument, and gives this value."""
        bare = re.escape(default.strip("'"))
        value = re.compile(rf"(?<![\w.]){bare}(?!\.?\w)")
        lines = [line for line in self.text.splitlines() if re.search(r"\bdefault\b", line)]
        return any(value.search(line) and Text(line).shows_argument(name) for line in lines)


class Manual(Text):
    """The pages for users, given as each file's name and its text."""

    def __init__(self, pages):
        super().__init__("\n".join(pages.values()))
        self.pages = {name: Text(text) for name, text in pages.items()}

    @classmethod
    def read(cls, root):
        paths = [root / "README.md", *sorted(root.glob("docs/*.md"))]
        paths.remove(root / "docs/architecture.md")
        return cls({path.name: path.read_text(encoding="utf-8") for path in paths})

    def shows_attribute(self, path):
        """Whether each step of a path such as `Triage.bands[].low` is shown as an attribute.

        It is if the page on Python shows it, or another page shows it and the step before it.
        """
        steps = re.findall(r"\w+", path)
        return all(
            self.pages["python.md"].shows(name)
            or any(page.shows(f"{owner}.{name}") for page in self.pages.values())
            for owner, name in pairwise(steps)
        )


def shown(offered, manual):
    """Return the part of each section of a surface that the manual shows."""
    return {
        "names": {
            module: [name for name in names if manual.shows(name)]
            for module, names in offered["names"].items()
        },
        "signatures": {
            name: _signature(kinds, manual)
            for name, kinds in offered["signatures"].items()
            if _is_callable_shown(name, manual)
        },
        "attributes": _attributes(offered["attributes"], manual),
        "frames": {
            frame: [column for column in columns if manual.shows(column)]
            for frame, columns in offered["frames"].items()
            # A remark may follow the way to the frame.
            if manual.shows_attribute(frame.partition(" ")[0])
        },
        "commands": {
            name: _usage(usage, manual)
            for name, usage in offered["commands"].items()
            if manual.shows(name)
        },
        "scenarios": {name: _scenario(each, manual) for name, each in offered["scenarios"].items()},
    }


def _is_callable_shown(name, manual):
    """Whether a function or a method is shown, or a call that makes an instance of a class."""
    if "." in name:
        return manual.shows_attribute(name)
    return manual.shows_a_call(name) if name[0].isupper() else manual.shows(name)


def _attributes(owners, manual):
    kept = {
        owner: [name for name in names if manual.shows_attribute(f"{owner}.{name}")]
        for owner, names in owners.items()
    }
    return {owner: names for owner, names in kept.items() if names}


def _signature(kinds, manual):
    """Keep the arguments that are shown, and the places of those that a call cannot leave out."""
    kept = {}
    for kind, parameters in kinds.items():
        found = [_parameter(text, manual) for text in parameters]
        if kind == "keyword-only":
            found = [text for text in found if text != f"{UNNAMED}=..."]
        while found and found[-1] == f"{UNNAMED}=...":
            found.pop()
        if found:
            kept[kind] = found
    return kept


def _parameter(text, manual):
    name, _, default = text.partition("=")
    if not manual.shows_argument(name):
        name = UNNAMED
    if not default:
        return name
    return f"{name}={default if manual.states_default(name, default) else '...'}"


def _usage(usage, manual):
    """Keep the flags that are shown. The required ones all stay: they bind no later release."""
    return {
        kind: [flag for flag in flags if kind == "required" or flag in manual.flags]
        for kind, flags in usage.items()
    }


def _scenario(scenario, manual):
    """Keep the lines that are shown or are bad input, and the keys that are shown."""
    keys = {
        path: {
            kind: " ".join(kept)
            for kind, names in kinds.items()
            if (kept := [name for name in names.split() if manual.shows(name)])
        }
        for path, kinds in scenario["--json"].items()
        if manual.shows(path)
    }
    return {
        "exit codes": {
            line: code
            for line, code in scenario["exit codes"].items()
            if code == BAD_INPUT or manual.shows_command(line)
        },
        "--json": {path: kinds for path, kinds in keys.items() if kinds},
    }
