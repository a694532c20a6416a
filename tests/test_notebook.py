"""The example notebook runs in a real kernel, and leaves what it says that it does."""

from pathlib import Path

import docx
import joblib
import nbclient
import nbformat

import cutline

NOTEBOOK = Path(__file__).parents[1] / "examples/from_scores_to_a_decision.ipynb"


def test_the_notebook_goes_from_scores_to_a_word_file_and_a_shipped_model(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", ())]
    assert [each.text for each in outputs if each.get("name") == "stderr"] == []
    assert sum("image/png" in each.get("data", {}) for each in outputs) == 3
    policy = cutline.Policy.load(tmp_path / "policy.json")
    assert joblib.load(tmp_path / "model.joblib").best_threshold_ == policy.threshold
    document = docx.Document(tmp_path / "decision.docx")
    text = " ".join(each.text for each in document.element.iter("{*}t"))
    assert policy.id in text
    assert "a month" in text
