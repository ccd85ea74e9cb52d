import gzip
import shutil
import tarfile
from pathlib import Path

import pytest

from runstitch.pipeline.locking.output_folder import locked
from runstitch.store import condition
from runstitch.store.snapshot import open_snapshot
from support.commands import query, runstitch
from support.logs import DONE, steps

ALL_POINTS = "select job, step, value from points order by all"


@pytest.fixture
def purged(workspace, sealing):
    """A store that holds the only copy of 30 steps, in a segment."""
    log = workspace.write("a.log", steps(1, 30))
    workspace.scan().restart()
    log.unlink()
    return workspace


def delete(path):
    path.unlink()


def truncate(path):
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4] ^= 1
    path.write_bytes(content)


def segments(workspace, table):
    return sorted(workspace.out.glob(f"segments/{table}-*"))


@pytest.mark.parametrize("harm", [delete, truncate])
def test_a_lost_head_is_recovered_with_a_notice(purged, harm):
    harm(purged.out / "runstitch.duckdb")
    assert "check --repair" in runstitch("status", "--out", purged.out).stdout
    first, second = (runstitch("scan", purged.logs, "--out", purged.out) for _ in range(2))

    assert "recovered" in first.stderr
    assert "recovered" not in second.stderr
    assert purged.column("select count(*) from curves") == [30]


def test_a_head_that_is_deleted_after_a_kill_costs_not_even_the_last_commit(workspace):
    workspace.write("a.log", steps(1, 3))
    workspace.scan()
    log = workspace.append("a.log", steps(4, 5))
    workspace.scan().store.connection.close()
    workspace.store = None
    for path in (log, workspace.out / "runstitch.duckdb"):
        path.unlink()

    assert workspace.scan().curves() == {"a": [(0, 1, 5)]}


def test_segments_outlast_the_loss_of_every_head(purged):
    held = set(purged.out.glob("segments/*.parquet"))
    (purged.out / "runstitch.duckdb").unlink()
    shutil.rmtree(purged.out / "spare")
    purged.scan().restart().scan()

    assert held
    assert all(path.exists() for path in held)
    assert "are not in the store" in condition.check(purged.out).remarks[0]


@pytest.mark.parametrize("harm", [delete, truncate, flip_a_bit])
def test_what_a_damaged_segment_held_is_read_again_or_named_as_lost(purged, harm):
    purged.write("b.log", steps(1, 40))
    purged.scan().restart()
    for segment in segments(purged, "points"):
        harm(segment)

    assert purged.scan().curves() == {"b": [(0, 1, 40)]}
    [lost] = purged.column("select message from store_faults")
    assert f"30 points of {purged.logs}/a.log, steps 1 to 30" in lost
    assert purged.column("select count(*) from points") == [40]


def test_before_any_scan_commands_do_without_a_missing_segment_and_say_so(purged):
    [lost] = segments(purged, "points")
    purged.write("b.log", steps(1, 40))
    purged.scan().restart()
    lost.unlink()

    assert query(purged.out, "select run, count(*) as n from curves group by run") == [{"run": "b", "n": 40}]
    assert "lost 30 points" in runstitch("status", "--out", purged.out).stdout


@pytest.mark.parametrize("what", ["segment", "log"])
def test_lost_rows_return_with_their_segment_or_their_log(purged, what):
    [segment] = segments(purged, "points")
    content = segment.read_bytes()
    segment.unlink()
    assert purged.scan().curves() == {}

    segment.write_bytes(content) if what == "segment" else purged.write("a.log", steps(1, 30))

    assert purged.scan().curves() == {"a": [(0, 1, 30)]}
    assert purged.column("select points from run_metrics") == [30]
    assert not condition.check(purged.out).faults


def test_compressed_logs_are_read_again_too(workspace, sealing, tmp_path):
    workspace.write("a.log.gz", gzip.compress(steps(1, 20).encode()))
    (tmp_path / "b_7.out").write_text(steps(1, 20))
    with tarfile.open(workspace.logs / "b.tgz", "w:gz") as archive:
        archive.add(tmp_path / "b_7.out", "b/logs/b_7.out")
    before = workspace.scan().rows(ALL_POINTS)
    for segment in segments(workspace, "points"):
        segment.unlink()

    assert len(before) == 40
    assert workspace.scan().rows(ALL_POINTS) == before


def test_a_log_whose_cursor_is_lost_neither_doubles_nor_loses_an_attempt(workspace, sealing):
    for name in ("grown_1.out", "requeued_2.out"):
        workspace.write(name, steps(1, 10))
    workspace.scan()
    older = segments(workspace, "cursors")
    for name in ("grown_1.out", "requeued_2.out"):
        workspace.append(name, steps(11, 20))
    workspace.scan().restart()
    [newest] = set(segments(workspace, "cursors")) - set(older)
    newest.unlink()
    workspace.append("grown_1.out", steps(21, 30))
    workspace.write("requeued_2.out", steps(1, 25, tag=1))

    counts = workspace.scan().rows("select parse_filename(file), count(*) from points group by 1 order by 1")
    assert counts == [("grown_1.out", 30), ("requeued_2.out", 45)]
    assert not condition.check(workspace.out).faults


def test_a_segment_that_goes_between_two_updates_costs_neither(workspace, sealing):
    workspace.write("a.log", steps(1, 30))
    workspace.scan()
    workspace.append("a.log", steps(31, 32) + DONE)
    workspace.read()
    segments(workspace, "points")[0].unlink()

    with locked(workspace.out, "scan") as workspace.pipeline.lock:
        workspace.pipeline.publish()
    assert workspace.curves() == {"a": [(0, 1, 32)]}


def test_check_finds_a_flipped_bit_and_repairs_what_the_logs_hold(workspace, sealing):
    log = workspace.write("a.log", steps(1, 30))
    before = workspace.scan().restart().rows(ALL_POINTS)
    assert "whole" in runstitch("check", "--out", workspace.out).stdout
    [segment] = segments(workspace, "points")
    flip_a_bit(segment)
    hidden = log.rename(workspace.logs.with_name("away"))

    assert f"{segment.name} fails its checksum" in runstitch("check", "--out", workspace.out, status=1).stdout
    assert "lost 30 points" in runstitch("check", "--repair", "--out", workspace.out, status=1).stdout
    hidden.rename(log)
    assert "Repaired" in runstitch("check", "--repair", "--out", workspace.out).stdout
    assert workspace.rows(ALL_POINTS) == before


def test_a_damaged_segment_is_never_merged_into_a_whole_one(workspace, sealing, monkeypatch):
    monkeypatch.setattr("runstitch.store.compaction.MERGE_AT_SEGMENTS", 2)
    log = workspace.write("a.log", steps(1, 30))
    workspace.scan()
    log.unlink()
    workspace.write("b.log", steps(1, 30))
    workspace.read()
    flip_a_bit(segments(workspace, "points")[0])
    workspace.pipeline.resolve()
    for _ in ("cursors", "points"):
        workspace.store.commit()

    with open_snapshot(workspace.out) as connection:
        assert connection.execute("select distinct run from curves").fetchall() == [("b",)]


@pytest.mark.parametrize(
    ("folder", "is_scratch"),
    [
        ("/scratch/me/out", True),
        ("/pscratch/sd/m/me/out", True),
        ("/lustre/scratch2/out", True),
        ("/home/me/from_scratch/out", False),
        ("/project/out", False),
    ],
)
def test_a_store_on_scratch_is_warned_of(folder, is_scratch):
    assert bool(condition.scratch_warning(Path(folder))) == is_scratch
