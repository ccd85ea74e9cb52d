import base64
import os
import zlib

import duckdb

from runstitch.store import remasking
from runstitch.store.snapshot import open_snapshot
from support.logs import steps

SECRET = "hunter-two"
LOG = (
    f"Config:\n  lr: 0.1\n  DB_PASS: {SECRET}\n{steps(1, 20)}Traceback (most recent call last):\n"
    f"AuthenticationError: Incorrect API key provided: {SECRET}\n"
)
SHOWN = "select (select list(p) from params p), (select list(j) from jobs j), (select list(a) from alerts a)"


def files_with_the_secret(out):
    def content(path):
        if path.suffix != ".parquet":
            return path.read_bytes()
        with duckdb.connect() as connection:
            rows = connection.execute("from read_parquet(?)", [str(path)]).fetchall()
        if path.name.startswith("cursors"):
            rows = [zlib.decompress(base64.b64decode(state)) for *_, state in rows]
        return str(rows).encode()

    return {path.name.split("-")[0] for path in out.rglob("*.*") if SECRET.encode() in content(path)}


def test_secrets_that_earlier_rules_let_through_are_masked_at_once_and_erased_by_a_scan(
    workspace, sealing, monkeypatch
):
    log = workspace.write("a/logs/a_1.out", LOG)
    os.utime(log, (1e9, 1e9))
    with monkeypatch.context() as earlier:
        earlier.setitem(remasking.META, "masking", "1")
        earlier.setattr("runstitch.formats.masking._mask_in_prose", lambda found: found[0])
        earlier.setattr("runstitch.formats.masking._judge", lambda _: "plain")
        workspace.scan().restart()
    away = log.rename(workspace.logs.with_name("away"))
    assert files_with_the_secret(workspace.out) >= {"params", "cursors", "runstitch.duckdb", "latest.duckdb"}

    with open_snapshot(workspace.out) as connection:
        shown = str(connection.execute(SHOWN).fetchall())
    assert "provided: ***" in shown
    assert SECRET not in shown

    workspace.scan().restart()
    assert files_with_the_secret(workspace.out) == set()
    assert ("DB_PASS", "***") in workspace.rows("select key, value from params")

    away.rename(log)
    workspace.append("a/logs/a_1.out", "bye\n")
    assert workspace.scan().column("select count(*) from points") == [20]
