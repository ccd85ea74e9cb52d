import hashlib
import stat

import duckdb
import pytest

from runstitch.errors import UserError
from runstitch.ingest.intake import StoreFailure
from runstitch.store import segments
from support.commands import query, runstitch
from support.logs import steps


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_an_open_client_keeps_its_snapshot_and_holds_nothing_up(workspace, sealing):
    workspace.write("a.log", steps(1, 20))
    workspace.scan()
    head = workspace.out / "runstitch.duckdb"
    with duckdb.connect(head, read_only=True) as client:
        workspace.append("a.log", steps(21, 40))
        workspace.scan(refresh=True).scan().restart().scan()

        assert client.execute("select count(*) from curves").fetchall() == [(20,)]
        assert query(workspace.out, "select count(*) as n from curves") == [{"n": 40}]
    assert not head.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)


def test_rows_and_offsets_commit_together(workspace, sealing):
    workspace.write("a.log", steps(1, 20))
    workspace.scan()
    committed = set(workspace.out.glob("segments/*"))
    workspace.append("a.log", steps(21, 40))
    workspace.read()
    workspace.ledger.flush()
    workspace.store.seal()
    left_by_the_crash = set(workspace.out.glob("segments/*")) - committed

    assert workspace.restart().scan().column("select step from points order by 1") == list(range(1, 41))
    assert left_by_the_crash
    assert not any(path.exists() for path in left_by_the_crash)


def test_a_segment_that_cannot_be_written_during_a_read_loses_and_doubles_nothing(workspace, sealing):
    workspace.write("a/logs/a_1.out", steps(1, 30))
    workspace.write("a/logs/a_2.out", steps(31, 60))
    (workspace.out / "segments").touch()
    with pytest.raises(StoreFailure):
        workspace.scan()

    (workspace.out / "segments").unlink()
    assert workspace.scan().column("select step from points order by step") == list(range(1, 61))


def test_segments_that_a_refresh_replaced_go_after_a_while(workspace, sealing, monkeypatch):
    workspace.write("a.log", steps(1, 20))
    workspace.scan()
    [replaced] = workspace.out.glob("segments/points-*")
    monkeypatch.setattr(segments, "KEEP_DROPPED_SECONDS", -1)
    workspace.scan(refresh=True).scan().restart().scan()

    assert not replaced.exists()
    assert workspace.column("select count(*) from points") == [20]


def test_small_segments_are_merged_and_an_open_client_notices_nothing(workspace, sealing):
    head, totals = workspace.out / "runstitch.duckdb", "select count(*), sum(step) from curves"
    for first in (1, 11):
        workspace.append("a.log", steps(first, first + 9))
        workspace.scan()
    with duckdb.connect(head, read_only=True) as client:
        for first in range(21, 100, 10):
            workspace.append("a.log", steps(first, first + 9))
            workspace.scan()

        assert client.execute(totals).fetchall() == [(20, 210)]
    assert workspace.rows(totals) == [(100, 5050)]
    assert workspace.column("select count(*) from segments where dropped_at is null")[0] < 6


def test_a_moved_folder_is_queried_at_once_and_mended_by_a_scan(workspace, sealing):
    workspace.write("a.log", steps(1, 20))
    workspace.scan().restart()
    workspace.out = workspace.out.rename(workspace.out.with_name("it's [moved] a=b"))

    assert query(workspace.out, "select count(*) as n from smoothed") == [{"n": 20}]
    runstitch("scan", workspace.logs, "--out", workspace.out)
    assert workspace.column("select count(*) from smoothed") == [20]


@pytest.mark.parametrize("command", [["scan", "."], ["watch", "."], ["sql", "from runs"]])
def test_a_newer_format_is_refused_untouched(workspace, sealing, command):
    workspace.write("a.log", steps(1, 20))
    workspace.scan().restart()
    head = workspace.out / "runstitch.duckdb"
    head.chmod(0o644)
    with duckdb.connect(head) as editor:
        editor.execute("update meta set value = '99' where key = 'format_version'; delete from segments")
    before = contents(workspace.out)

    refusal = runstitch(*command, "--out", workspace.out, cwd=workspace.logs, status=2)

    assert "format version 99" in refusal.stderr
    assert contents(workspace.out) == before


def test_a_damaged_head_is_refused_untouched(workspace):
    (workspace.out / "runstitch.duckdb").write_text("not a database")

    with pytest.raises(UserError, match="restore it"):
        workspace.scan()
    assert (workspace.out / "runstitch.duckdb").read_text() == "not a database"
