"""Every example in the manual runs, and prints what the page says."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from cutline.cli import app

pytestmark = pytest.mark.filterwarnings("error::cutline.CutlineWarning")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(language, text, names):
    if "pyspark" in text:  # A process has one JVM, and Spark's own tests need to set that up.
        subprocess.run([sys.executable, "-c", text], check=True)
        return
    if language == "python":
        exec(text, names)
        return
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
    code = 0
    for (command, shown), following in zip(steps, [*steps[1:], ("", "")], strict=True):
        # A command must succeed, unless the page goes on to show its exit code.
        wanted = int(following[1]) if following[0] == "echo $?" else 0
        shell = ["bash", "-c", f"(exit {code}); {command}"]
        done = subprocess.run(shell, env=environment, capture_output=True, text=True)
        code, printed = done.returncode, done.stdout + done.stderr
        assert code == wanted, f"{command}\n{printed}"
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    (tmp_path / "src").symlink_to(ROOT / "src")
    run(*examples(ROOT / "docs/tutorial.md")[0], {})
    names = {}
    for example in examples(page):
        run(*example, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [title.lower().replace(",", "").replace(" ", "-") for title in titles]


def test_the_reference_lists_every_flag():
    commands = typer.main.get_command(app).commands.values()
    flags = {name for c in commands for p in c.params for name in p.opts if name.startswith("--")}
    assert flags <= set(
        re.findall(r"--[a-z-]+", (ROOT / "docs/command-line.md").read_text("utf-8"))
    )
