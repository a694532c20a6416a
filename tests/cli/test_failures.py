"""A command that fails says why in a sentence, and changes no file."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cutline import InputError
from cutline.core.output.atomic import replacing, together

PRICED = "--label fraud --score score --fn-cost 100 --fp-cost 5"


def run(words, folder, before="", **more):
    code = f"import cutline.cli, os, signal\n{before}\ncutline.cli.main()"
    command = [sys.executable, "-c", code, *words.split()]
    return subprocess.run(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, check=False, **more
    )


@pytest.mark.parametrize("command", ["decide --save old.json", "evaluate --table old.csv"])
def test_no_file_changes_unless_all_can(cli, worked, monkeypatch, command):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    old = Path(command.split()[-1])
    shutil.copy(Path(__file__).parents[1] / "released/format-1/threshold.json", old)
    before = old.read_text("utf-8")
    monkeypatch.setattr("cutline.present.formats.webpage.render", full)
    with pytest.raises(OSError, match="No space"):
        cli(command, worked, PRICED, "--report r.html")
    assert [path.read_text("utf-8") for path in Path().iterdir()] == [before]


def test_a_file_that_cannot_be_moved_into_place_brings_back_the_others(tmp_path):
    def write_all():
        with together():
            for name in ("old", "new", "blocked"):
                with replacing(tmp_path / name) as scratch:
                    scratch.write_text("changed")
            (tmp_path / "blocked").mkdir()

    (tmp_path / "old").write_text("as it was")
    with pytest.raises(InputError, match="blocked"):
        write_all()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["blocked", "old"]
    assert (tmp_path / "old").read_text() == "as it was"


@pytest.mark.parametrize(
    "words", ["--score other", "--label=other", "--by a --by b", "--fn-cost amount"]
)
@pytest.mark.parametrize("command", ["evaluate", "decide"])
def test_two_columns_for_one_flag_are_refused(cli, worked, command, words):
    assert "Give it once" in cli(command, worked, PRICED, words, code=2).stderr
    cli(command, worked, PRICED, "--score score --fp-cost 6")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_a_message_and_saves_nothing(worked, tmp_path):
    with Path("/dev/full").open("w") as full:
        done = run(f"decide {worked} {PRICED} --save p.json", tmp_path, stdout=full)
    assert (done.returncode, "No space" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
    assert "Traceback" not in done.stderr


def test_a_panic_is_a_message_with_its_cause(worked, tmp_path):
    panic = "import polars\ndef f(*a, **k): raise polars.exceptions.PanicException('bad offset')"
    done = run(f"decide {worked} {PRICED}", tmp_path, panic + "\ncutline.decide = f")
    assert done.returncode == 2
    assert done.stderr.startswith("cutline stopped on an unexpected PanicException: bad offset")


@pytest.mark.skipif(os.name == "nt", reason="needs SIGHUP")
def test_a_hang_up_while_writing_leaves_no_file(worked, tmp_path):
    hang_up = (
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\nimport polars\n"
        "polars.DataFrame.write_csv = lambda *a, **k: signal.raise_signal(signal.SIGHUP)"
    )
    done = run(f"evaluate {worked} {PRICED} --table t.csv", tmp_path, hang_up)
    assert (done.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGHUP, [])


def test_a_glob_reaches_cutline_unexpanded_on_windows(monkeypatch):
    import cutline.cli

    given = {}
    monkeypatch.setattr(cutline.cli, "app", given.update)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    cutline.cli.main()
    assert given["windows_expand_args"] is False


def test_an_emptied_cache_of_compiled_code_is_named(worked, tmp_path):
    words, large = f"evaluate {worked} {PRICED}", "cutline.core.numeric.threads.LARGE = 0"
    more = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "stdout": subprocess.DEVNULL}
    assert run(words, tmp_path, large, **more).returncode == 0
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    done = run(words, tmp_path, large, **more)
    assert (done.returncode, "cache is damaged" in done.stderr) == (2, True)
