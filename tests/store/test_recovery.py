import shutil

import pytest

from support.commands import query, runstitch
from support.logs import steps


@pytest.fixture
def purged(workspace, monkeypatch):
    """A store that holds the only copy of 30 steps, in a segment."""
    monkeypatch.setattr("runstitch.store.store.SEAL_AT_ROWS", {"points": 10, "cursors": 1})
    log = workspace.write("a.log", steps(1, 30))
    workspace.scan().restart()
    log.unlink()
    return workspace


def truncate(path):
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), truncate], ids=["deleted", "truncated"])
def test_a_lost_head_is_recovered_with_a_notice(purged, harm):
    harm(purged.out / "runstitch.duckdb")
    first, second = (runstitch("scan", purged.logs, "--out", purged.out) for _ in range(2))

    assert "recovered" in first.stderr
    assert "recovered" not in second.stderr
    assert query(purged.out, "select count(*) as n from curves") == [{"n": 30}]


def test_segments_outlast_the_loss_of_every_head(purged):
    held = set(purged.out.glob("segments/*.parquet"))
    (purged.out / "runstitch.duckdb").unlink()
    shutil.rmtree(purged.out / "spare")
    for _ in range(2):
        runstitch("scan", purged.logs, "--out", purged.out)

    assert held
    assert all(path.exists() for path in held)
