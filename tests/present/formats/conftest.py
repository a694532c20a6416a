import pytest
from reports import without_drawing


@pytest.fixture
def undrawn(monkeypatch):
    """The charts that a report would have drawn, which takes most of its time."""
    return without_drawing(monkeypatch)
