"""The published views must work in the DuckDB that a user already has."""

import json
import shutil
import subprocess

import pytest

from support.logs import resumed, steps

COUNT_ROWS = """
import duckdb, json, sys
client = duckdb.connect()
client.execute(f"attach '{sys.argv[1]}' as attached (read_only)")
listed = client.execute("select view_name from duckdb_views() where not internal").fetchall()
counts = {view: len(client.execute(f"from attached.{view}").fetchall()) for (view,) in listed}
client.execute("use attached")
counts |= {macro: len(client.execute(f"from {macro}").fetchall()) for macro in ("ema(0.9)", "rolling(3)")}
print(json.dumps(counts))
"""


@pytest.mark.network
@pytest.mark.skipif(not shutil.which("uv"), reason="uv is needed to install DuckDB 1.4")
def test_every_view_answers_in_duckdb_1_4(workspace, monkeypatch):
    monkeypatch.setattr("runstitch.store.store.SEAL_AT_ROWS", {"points": 10})
    workspace.write("a/logs/a_1.out", steps(1, 20))
    workspace.write("a/logs/a_2.out", resumed(10) + steps(11, 30))
    workspace.scan()
    old_python = ["uv", "run", "--no-project", "--isolated", "--with", "duckdb==1.4.*", "python"]

    answer = subprocess.run(
        [*old_python, "-c", COUNT_ROWS, workspace.out / "runstitch.duckdb"], capture_output=True, text=True
    )

    assert answer.returncode == 0, answer.stderr
    counts = json.loads(answer.stdout)
    assert counts == {view: len(workspace.rows(f"from {view}")) for view in counts}
    assert counts["smoothed"] == 30
