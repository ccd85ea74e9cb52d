import pytest


@pytest.fixture
def sealing(monkeypatch):
    """Even a short log fills a segment."""
    monkeypatch.setattr("runstitch.store.store.SEAL_AT_ROWS", {"points": 10, "cursors": 1, "params": 1})
