"""On what W&B and MLflow themselves write. They run offline, in another process."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from runstitch.ingest import cursor, log_files, mlflow_runs
from support.file_readers import points, problems, read_file

WRITER = Path(__file__).parents[1] / "support" / "write_with_trackers.py"
EVERY_POINT = "select file, metric, step, value::varchar from points order by all"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trackers")
    subprocess.run([sys.executable, WRITER, folder], check=True, cwd=folder)
    return folder


def copy(written, workspace, name):
    """As `cp -rL` would: `latest-run` becomes a second copy of a run."""
    return shutil.copytree(written / name, workspace.logs / name, ignore_dangling_symlinks=True)


def wandb_file(written, experiment):
    return min((written / "wandb-runs" / experiment).glob("wandb/offline-run-*/*.wandb"))


def test_wandb_runs_are_read_once_and_a_resumed_one_is_one_curve(written, workspace):
    copy(written, workspace, "wandb-runs")
    workspace.scan()

    assert workspace.curves() == {"brisk-fox": [(1, 10, 50), (2, 60, 120)]}
    assert workspace.column("select ending from jobs where run = 'brisk-fox' order by first_step") == [
        "oom",
        "completed",
    ]
    assert workspace.rows(
        "select run, metric, counter, count(*), max(step) from curves group by all order by all"
    ) == [
        ("axes", "loss", "", 30, 30),
        ("axes", "queue", "wandb step", 30, 61),
        ("axes", "val/loss", "epoch", 3, 3),
        ("brisk-fox", "eval/accuracy", "", 3, 120),
        ("brisk-fox", "reward", "", 12, 120),
        ("plain", "loss", "", 5, 40),
        ("plain", "time/data", "", 5, 40),
    ]
    settings = dict(workspace.rows("select key, value from params where run = 'brisk-fox'"))
    expected = {"lr": "0.001", "optim.betas": "0.9, 0.95", "hf_token": "***", "tracker.run_id": "abc123"}
    assert settings.items() >= expected.items()
    assert workspace.column("select count(*) from points where metric = 'reward'") == [8 + 7]
    assert workspace.rows("from problems") == []


def test_a_wandb_file_gives_the_same_however_it_arrives(written):
    for experiment, stride in (("plain", 997), ("resumed", 13), ("axes", 101)):
        path = wandb_file(written, experiment)
        content = path.read_bytes()
        whole, cut = (read_file(path.name, content, cuts)[1] for cuts in ((), range(0, len(content), stride)))
        assert repr(cut) == repr(whole)


def test_a_wandb_file_that_is_cut_short_or_ends_in_zeros_gives_a_beginning(written):
    path = wandb_file(written, "plain")
    content = path.read_bytes()
    whole = repr(points(path.name, content))
    for length in range(len(content) - 3000, len(content), 61):
        assert whole.startswith(repr(points(path.name, content[:length]))[:-1])
        assert problems(path.name, content[:length]) == []
    assert problems(path.name, content + bytes(500)) == []


def test_damage_costs_one_block_of_a_wandb_file_and_is_reported(written):
    path = wandb_file(written, "plain")
    content = bytearray(path.read_bytes())
    content[40_000] ^= 1

    assert repr(points(path.name, bytes(content))) == repr(points(path.name, path.read_bytes()))
    [(_, message)] = problems(path.name, bytes(content))
    assert "damaged" in message


@pytest.mark.parametrize("stores", [["mlflow-database"], ["mlflow-files", "mlflow-files-copy"]], ids="+".join)
def test_mlflow_runs_are_read_once_and_a_resumed_one_is_one_curve(written, workspace, stores, monkeypatch):
    for name in stores:
        shutil.copytree(written / name.removesuffix("-copy"), workspace.logs / name)
    files = {path: path.read_bytes() for path in workspace.logs.rglob("*") if path.is_file()}
    before = workspace.scan().rows(EVERY_POINT)

    assert workspace.curves() == {"resumed": [(1, 1, 5), (2, 6, 12)]}
    assert len(before) == 2 * (8 + 7) + 4
    assert workspace.rows(
        "select counter, step, value::varchar from curves where run = 'stepless' order by 2"
    ) == [("record", step, value) for step, value in enumerate(["3.0", "2.0", "nan", "inf"], 1)]
    assert dict(workspace.rows("select run, arg_max(ending, first_step) from jobs group by run")) == {
        "resumed": "completed",
        "stepless": "traceback",
    }
    settings = dict(workspace.rows("select key, value from params where run = 'resumed'"))
    assert settings.items() >= {"lr": "0.001", "optim/beta": "0.9", "hf_token": "***"}.items()
    assert workspace.column(
        "select count(distinct job) from params where run = 'resumed' and key = 'lr'"
    ) == [2]
    assert workspace.scan(refresh=True).rows(EVERY_POINT) == before
    for module in (log_files, mlflow_runs):
        monkeypatch.setattr(module, "PARSER_VERSION", cursor.PARSER_VERSION + 1)
    assert workspace.restart().scan().rows(EVERY_POINT) == before
    assert {path: path.read_bytes() for path in workspace.logs.rglob("*") if path.is_file()} == files


def test_an_mlflow_folder_is_followed_and_half_a_line_waits(written, workspace):
    [reward] = copy(written, workspace, "mlflow-files").rglob("metrics/reward")
    [lot] = workspace.scan().column("select max(lot) from lots where not is_provisional")

    workspace.append(reward, "3900000000000 2.13 13\nnonsense\n3900000000001 2.14 1")
    assert workspace.scan().curves() == {"resumed": [(1, 1, 5), (2, 6, 13)]}
    workspace.append(reward, "4\n")
    assert workspace.restart().scan().curves() == {"resumed": [(1, 1, 5), (2, 6, 14)]}

    assert lot in workspace.column("select lot from lots")
    assert workspace.column("select count(*) from points where metric = 'reward'") == [17]
    assert workspace.column("select message from problems") == [
        "'nonsense' in 'reward' is left out: it is no value"
    ]


def log_reward(database, step):
    database.execute(
        "insert into metrics (key, value, timestamp, run_uuid, step, is_nan)"
        " select 'reward', 2.5, 3900000000000, run_uuid, ?, 0 from runs where name = 'resumed'",
        [step],
    )


def test_an_mlflow_database_is_followed_and_what_it_deletes_is_kept(written, workspace):
    [path] = copy(written, workspace, "mlflow-database").rglob("mlflow.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("pragma journal_mode = wal")
        workspace.scan()
        log_reward(database, 13)
        assert workspace.scan().curves() == {"resumed": [(1, 1, 5), (2, 6, 13)]}

        # As `mlflow gc` does. The next row then takes a number that was read before.
        database.execute("delete from metrics where key = 'loss' or step = 13")
        database.execute("delete from runs where name = 'stepless'")
        log_reward(database, 13)
        log_reward(database, 14)
    workspace.scan()

    assert workspace.curves() == {"resumed": [(1, 1, 5), (2, 6, 14)]}
    assert workspace.rows("select metric, count(*) from points group by all order by all") == [
        ("loss", 4),
        ("reward", 17),
        ("train/kl", 15),
    ]
    assert not list(path.parent.glob("mlflow.db-*"))


def test_a_run_is_not_doubled_by_a_migration_nor_cut_by_a_backup(written, workspace):
    [path] = (written / "mlflow-database").rglob("mlflow.db")
    with closing(sqlite3.connect(path)) as database:
        [(run_id,)] = database.execute("select run_uuid from runs where name = 'resumed'")
    [reward] = (written / "mlflow-files").rglob("metrics/reward")
    shutil.copytree(reward.parents[1], workspace.logs / "mlruns/1" / run_id)
    workspace.scan()
    shutil.copy(path, workspace.logs / "mlflow-backup.db")
    with closing(sqlite3.connect(shutil.copy(path, workspace.logs), isolation_level=None)) as database:
        log_reward(database, 13)

    for refresh in (False, True):
        workspace.scan(refresh=refresh)
        assert workspace.column("select count(*) from points where metric = 'reward'") == [16]


def test_a_database_that_is_not_mlflows_or_is_broken_says_so(workspace):
    with closing(sqlite3.connect(workspace.logs / "mlflow.db")) as database:
        database.execute("create table notes (text)")
    workspace.write("b/mlflow.db", "this is no database, whatever its name says")

    assert workspace.scan().rows("select passed_over, problem from files order by path") == [
        (None, "Cannot be read (file is not a database); it will be tried again."),
        ("a database that is not MLflow's", None),
    ]
