"""Every answer's figures go into a real experiment tracker as they are."""

import pytest
from exported import FIXED, ROWS

import cutline
from cutline import Costs

GIVEN = {"data": ROWS, "costs": Costs("amount", 9)}
ODD = {"it's 50%!": "p", "모델/../x": "raw"}
ANSWERS = {
    "evaluate": lambda: cutline.evaluate("y", "p", thresholds=[2], top_k=9, by="region", **GIVEN),
    "decide": lambda: cutline.decide("y", "p", per_segment="region", **GIVEN),
    "compare": lambda: cutline.compare("y", ODD, **GIVEN),
    "queue": lambda: cutline.queue("y", "p", time="at", capacity=9, **GIVEN),
    "triage": lambda: cutline.triage("y", "p", data=ROWS, actions=FIXED),
    "review": lambda: cutline.review(cutline.decide("y", "p", **GIVEN).policy, data=ROWS),
    "backtest": lambda: cutline.backtest("y", "p", time="at", every="week", **GIVEN),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_mlflow_logs_every_figure(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tmp_path.joinpath("runs").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")  # It reads this as it is imported.
    import mlflow

    figures = ANSWERS[name]().metrics()
    with mlflow.start_run() as run:
        mlflow.log_metrics(figures)
    assert len(figures) > 5
    assert mlflow.get_run(run.info.run_id).data.metrics == figures
