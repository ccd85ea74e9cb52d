"""Another output folder as a source. `far` is a second cluster, and `copy` what rsync brings from there."""

import shutil
import tarfile
from pathlib import Path

import pytest

from runstitch.ingest.stitching import stitch
from runstitch.store import store
from support import logs
from support.workspace import Workspace

POINTS = "select metric, step, value from points order by all"
SUMMARY = "select metric, points, last_step, last_value from run_metrics order by all"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


@pytest.fixture
def far(tmp_path):
    space = Workspace(tmp_path / "far")
    yield space
    space.restart().guard.close()


@pytest.fixture
def sync(far, tmp_path):
    def sync():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        return shutil.copytree(far.scan().out, tmp_path / "copy")

    return sync


def test_a_chain_joins_across_two_clusters_with_endings_and_settings(workspace, far, sync):
    far.write("arm/logs/arm_900.out", "Config: lr=0.001 seed=3\n" + logs.steps(1, 8, 1, minute=0) + OOM)
    workspace.write("arm/logs/arm_101.out", logs.resumed(5) + logs.steps(6, 12, 2, minute=60))
    copy = sync()
    shutil.rmtree(far.logs)
    files = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}

    workspace.scan(workspace.logs, copy / "runstitch.duckdb")

    assert workspace.curves() == {"arm": [(1, 1, 5), (2, 6, 12)]}
    assert workspace.column("select ending from jobs where slurm_id = '900'") == ["oom"]
    assert workspace.rows("select key, value from params order by 1") == [("lr", "0.001"), ("seed", "3")]
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == files


def test_it_is_followed_by_adding_to_what_was_copied(workspace, far, sync, monkeypatch):
    monkeypatch.setitem(store.SEAL_AT_ROWS, "points", 8)
    text = "Config: lr=0.001 seed=3\n" + logs.steps(1, 20, 1)
    stepless = "{'loss': 0.5, 'learning_rate': 0.001, 'epoch': %s}\n"
    lots = set()
    for turn, piece in enumerate((text[:500], text[500:900], text[900:] + logs.DONE)):
        far.append("sft/logs/sft_901.out", "".join(stepless % (turn + n / 4) for n in (1, 2, 3, 4)))
        far.append("arm/logs/arm_900.out", piece)
        workspace.scan(sync())

        for query in (
            POINTS,
            "select key, value from stored_params order by 1",
            "select ending from jobs order by 1",
        ):
            assert workspace.rows(query) == far.rows(query)
        assert workspace.rows(SUMMARY) == far.rows(SUMMARY)
        lots |= set(workspace.column("select lot from lots where not is_provisional"))
    assert len(lots) == 2


def test_what_is_read_again_or_moved_there_is_not_doubled_here(workspace, far, sync):
    far.write("arm/logs/arm_900.out", logs.steps(1, 5, 1))
    workspace.scan(sync())

    far.scan(refresh=True)
    assert workspace.scan(sync()).rows(POINTS) == far.rows(POINTS)
    (far.logs / "arm").rename(far.logs / "leg")
    copy = sync()
    assert workspace.scan(copy).rows(POINTS) == far.rows(POINTS)
    assert workspace.scan(copy, refresh=True).rows(POINTS) == far.rows(POINTS)

    workspace.scan(renamed := copy.rename(copy.with_name("renamed")))
    far.append("leg/logs/arm_900.out", logs.steps(6, 7, 1))
    shutil.rmtree(renamed)
    assert workspace.scan(sync().rename(renamed)).rows(POINTS) == far.rows(POINTS)


def test_history_outlives_an_older_copy_and_a_store_that_was_begun_anew(workspace, far, sync, tmp_path):
    far.write("old/logs/old_1.out", logs.steps(1, 3, 1))
    older = shutil.copy(sync() / "runstitch.duckdb", tmp_path / "older")
    far.append("old/logs/old_1.out", logs.steps(4, 6, 1))
    workspace.scan(copy := sync())

    Path(older).replace(copy / "runstitch.duckdb")
    assert workspace.scan(copy).curves() == {"old": [(1, 1, 6)]}
    assert "older than what was read" in workspace.column("select message from problems")[0]

    far.restart()
    for folder in (far.out, far.logs):
        shutil.rmtree(folder)
        folder.mkdir()
    far.write("new/logs/new_2.out", logs.steps(1, 2, 2))
    assert workspace.scan(sync()).curves() == {"old": [(1, 1, 6)], "new": [(2, 1, 2)]}


def test_a_copy_under_way_is_waited_for(workspace, far, sync, monkeypatch):
    monkeypatch.setitem(store.SEAL_AT_ROWS, "points", 3)
    far.write("arm/logs/arm_900.out", logs.steps(1, 9, 1))
    copy = sync()
    whole = {path: path.read_bytes() for path in (copy / "runstitch.duckdb", *copy.glob("segments/points-*"))}
    for path, content in whole.items():
        path.unlink()
        path.write_bytes(bytes(len(content)))

    for path, content in whole.items():
        assert workspace.scan(copy).curves() == {}
        assert len(workspace.rows("from problems")) == 1
        path.write_bytes(content)
    assert workspace.scan(copy).curves() == {"arm": [(1, 1, 9)]}
    assert workspace.rows("from problems") == []


def test_two_folders_may_follow_each_other_and_their_own(workspace, far):
    far.write("a/logs/a_900.out", logs.steps(1, 3, 1))
    workspace.write("b/logs/b_101.out", logs.steps(1, 4, 2))
    far.scan()
    for space, other in ((workspace, far), (far, workspace), (workspace, far)):
        space.scan(space.logs, other.out, space.out / "runstitch.duckdb")
        assert len(space.rows(POINTS)) == 7


def test_logs_that_both_have_read_give_one_curve(workspace, far, sync):
    far.write("arm/logs/arm_900.out", logs.steps(1, 5, 1))
    far.write("table/metrics.csv", "step,reward\n1,2.1\n2,2.2\n3,2.3\n")

    workspace.scan(far.logs, sync())

    assert workspace.curves() == far.curves()
    assert workspace.column("select count(*) from jobs") == [2]


def test_what_was_forgotten_here_does_not_come_back(workspace, far, sync):
    far.write("arm/logs/arm_900.out", logs.steps(1, 5, 1))
    workspace.scan(sync())
    workspace.ledger.forget_parts(list(workspace.ledger.parts))
    stitch(workspace.ledger)
    far.append("arm/logs/arm_900.out", logs.steps(6, 7, 1))

    assert workspace.scan(sync()).rows(POINTS) == []


def test_the_store_of_the_first_release_gives_the_curves_that_it_gives_itself(workspace, far, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "store/released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    shutil.copytree(tmp_path / "released/out", far.out, dirs_exist_ok=True)

    workspace.scan(tmp_path / "released/out")
    far.scan()

    for query in (
        "select run, metric, step, value::varchar from curves order by all",
        "select run, slurm_id, ending from jobs order by all",
        "select run, count(*) from rollouts group by run order by all",
    ):
        assert workspace.rows(query) == far.rows(query) != []
