import json

import duckdb
import pytest

from runstitch.errors import UserError
from runstitch.pipeline.upkeep import forget
from runstitch.store import condition
from support.commands import runstitch
from support.logs import resumed, saved, step_line, steps

PRIVATE = "".join(step_line(step, private_metric=step) for step in range(1, 31))


@pytest.fixture
def two_runs(workspace, sealing):
    workspace.write("gone/logs/gone_1.out", PRIVATE)
    workspace.write("gone/logs/gone_2.out", "Traceback (most recent call last):\nValueError: at startup\n")
    workspace.write("kept/logs/kept_3.out", steps(1, 30))
    return workspace.scan().restart()


def holds(path, text):
    if path.suffix == ".parquet":
        with duckdb.connect() as connection:
            return text in str(connection.execute("from read_parquet(?)", [str(path)]).fetchall())
    return path.is_file() and text.encode() in path.read_bytes()


def test_a_forgotten_run_leaves_the_disk_and_an_open_client_keeps_the_others(two_runs):
    runstitch("scan", two_runs.logs, "--out", two_runs.out)
    assert "--yes" in runstitch("forget", "gone", "--out", two_runs.out, status=2).stderr
    assert any(holds(path, "private_metric") for path in two_runs.out.glob("segments/*"))

    with duckdb.connect(two_runs.out / "runstitch.duckdb", read_only=True) as client:
        runstitch("forget", "gone", "--yes", "--out", two_runs.out)
        assert client.execute("select run, count(*) from curves group by run").fetchall() == [("kept", 30)]

    assert two_runs.column("select run from runs") == ["kept"]
    assert not [path for path in two_runs.out.rglob("*") if holds(path, "private_metric")]
    assert not list(two_runs.out.glob("site/runs/gone*"))
    assert condition.check(two_runs.out)[1:] == ([], [])


def test_it_lasts_when_the_log_grows_is_read_again_or_moves_but_a_new_job_shows(two_runs):
    forget(two_runs.out, None, ["gone"])
    two_runs.append("gone/logs/gone_1.out", step_line(31, private_metric=31))
    two_runs.scan().scan(refresh=True).restart()
    (two_runs.logs / "gone").rename(two_runs.logs / "moved")

    assert two_runs.scan().column("select distinct run from jobs") == ["kept"]
    assert two_runs.column("select count(*) from stored_points where metric = 'private_metric'") == [0]
    two_runs.write("moved/logs/gone_4.out", steps(1, 5, tag=4))
    assert [(4, 1, 5)] in two_runs.scan().curves().values()


def test_the_checkpoints_of_a_forgotten_run_do_not_bring_it_back(workspace):
    def save(last):
        history = [{"step": step, "loss": 1 / step} for step in range(1, last + 1)]
        state = json.dumps({"global_step": last, "log_history": history})
        workspace.write(f"sft/checkpoint-{last}/trainer_state.json", state)

    save(5)
    save(10)
    forget(workspace.scan().restart().out, None, ["sft"])
    assert workspace.scan(refresh=True).column("select run from runs") == []
    save(15)
    assert workspace.scan().column("select run from runs") == []


def test_a_run_that_holds_the_start_of_another_is_kept(workspace):
    workspace.write("a/logs/a_6.out", steps(1, 10) + saved(10, "/ckpt/a"))
    for task in (1, 2):
        workspace.write(f"a/logs/a_7_{task}.out", resumed(10, "/ckpt/a") + steps(11, 15, tag=task))
    before = workspace.scan().restart().curves()
    [owner] = workspace.column("select run from jobs where slurm_id = '6'")
    [fork] = set(before) - {owner}

    with pytest.raises(UserError, match="would lose steps"):
        forget(workspace.out, None, [owner])
    assert workspace.curves() == before
    forget(workspace.out, None, [fork])
    assert list(workspace.curves().values()) == [before[owner]]
