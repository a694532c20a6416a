"""Imports, threads, forks and the kernel cache."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from joblib import Parallel, delayed
from oracles import draw

import cutline
from cutline.core.numeric import threads
from cutline.core.output.atomic import replacing

LARGE = "import numpy as np, cutline; y = np.arange(600_000) % 100 == 0; s = np.arange(600_000.0)\n"


def python(code, **environment):
    run = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_small_input_loads_no_heavy_library():
    code = """import sys, cutline
ev = cutline.evaluate([1, 0, 1], [0.9, 0.5, 0.2], costs=cutline.Costs(5, 1), top_k=2)
heavy = {"numba", "plotly", "polars", "pydantic", "scipy", "pandas"}
for answer in (ev._reported, ev):  # The whole of the JSON has intervals, which take SciPy.
    answer.to_dict(), ev.roc_auc, ev.ks
    print(sorted(heavy & set(sys.modules)))"""
    assert python(code).splitlines() == ["[]", "['scipy']"]


def test_the_kernel_works_where_its_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = (
        LARGE
        + """print(cutline.evaluate(y, s).at(300_000).tp)
from cutline.core.numeric import kernels
print(kernels.locate.stats.cache_path)"""
    )
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file/cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert python(code, **nowhere).split() == ["3000", "None"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_count_after_its_parent_has():
    code = (
        LARGE
        + """import multiprocessing
def hits(k): return cutline.evaluate(y, s).top_k(k).tp
hits(1)
with multiprocessing.get_context("fork").Pool(2) as pool: print(pool.map(hits, [1000, 2000]))"""
    )
    assert python(code) == "[10, 20]"


def test_threads_and_joblib_give_the_same_answers(monkeypatch):
    labels, scores = draw(0, 600_000, 0.01)

    def auc(_):
        return cutline.evaluate(labels, scores).roc_auc

    with ThreadPoolExecutor(4) as pool:
        answers = {*pool.map(auc, range(8)), *Parallel(2)(delayed(auc)(i) for i in range(2))}
    for count in ("1", "5"):
        monkeypatch.setenv("CUTLINE_THREADS", count)
        assert threads.thread_count() == int(count)
        answers.add(auc(0))
    assert len(answers) == 1


def test_a_bad_thread_limit_is_refused(monkeypatch):
    monkeypatch.setenv("CUTLINE_THREADS", "many")
    with pytest.raises(cutline.InputError, match="CUTLINE_THREADS"):
        threads.thread_count()


def test_small_input_may_be_overwritten_and_large_input_is_caught():
    labels, scores = draw(0, 1000)
    ev = cutline.evaluate(labels, scores)
    before = ev.at(0.1)
    scores[:] = 0
    assert ev.at(0.1) == before
    labels, scores = draw(0, 600_000)
    ev = cutline.evaluate(labels, scores)
    scores *= 0.5
    with pytest.raises(cutline.InputError, match="rows changed"):
        ev.at(0.1)


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    def interrupted():
        with replacing(tmp_path / "out.txt") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.txt": "old"}
