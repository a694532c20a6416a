import os
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from cutline.cli import app

pytest.register_assert_rewrite("oracles")

# No test's JVM lives long enough to repay the optimising compiler.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("CUTLINE_EXAMPLES", 60)),
    # No test is timed, so a busy machine must not fail one.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data, which is not part of the project."""
    folder = os.environ.get("CUTLINE_REFERENCE")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CUTLINE_REFERENCE does not name the reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def worked():
    """The path of the worked example's rows."""
    return str(resources.files("cutline") / "data" / "worked_example.csv")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, stdin=None):
        words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
        result = CliRunner().invoke(app, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
