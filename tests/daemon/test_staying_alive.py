import contextlib
import logging
import os
import resource
import signal
from pathlib import Path

import duckdb
import pytest

from runstitch.config.schema import Config
from runstitch.daemon.own_log import own_log
from runstitch.errors import UserError
from runstitch.pipeline.config_source import ConfigSource
from runstitch.pipeline.locking.lock import Lock
from runstitch.pipeline.pipeline import open_pipeline
from support.commands import wait_until
from support.daemons import steps
from support.rollout_files import episode, read_parquet, trace, write_lines

NO_LIMIT = resource.RLIM_INFINITY


def test_a_detached_daemon_is_nice_survives_a_hangup_and_stops(project):
    assert "1 run from 1 job" in project.run("watch", project.logs, "--detach", umask=0o027).stdout
    process = project.holder().process
    assert os.getpriority(os.PRIO_PROCESS, process.pid) >= 10
    os.kill(process.pid, signal.SIGHUP)
    project.log("alpha", steps(6, 7))
    project.await_step(7)
    status = project.status()
    assert (status["daemon"]["state"], status["daemon"]["pid"]) == ("watching", process.pid)
    assert [(run["run"], run["last_step"]) for run in status["runs"]] == [("alpha", 7)]
    assert {path.stat().st_mode & 0o047 for path in project.out.rglob("*")} == {0o040}

    assert f"pid {process.pid}" in project.run("stop").stdout
    assert not process.is_alive()
    assert "No daemon is running" in project.run("status").stdout
    assert '"stopped"' in (project.out / "site" / "pulse.js").read_text()
    assert "Stopped on SIGTERM" in (project.out / "runstitch.log").read_text()
    assert not list((project.folder / "tmp").iterdir())


def test_status_and_stop_need_no_daemon_store_or_sound_configuration(project):
    project.configure("paths = [")
    status = project.status()
    assert status["daemon"]["state"] == "stopped"
    assert "not valid TOML" in status["notices"][-1]
    assert "No daemon" in project.run("stop").stdout
    assert not project.out.exists()


@pytest.mark.parametrize(
    ("command", "number", "status"), [("watch", signal.SIGINT, 0), ("scan", signal.SIGTERM, 130)]
)
def test_a_signal_cuts_the_first_read_short(project, command, number, status):
    text = steps(1, 50_000)
    for copy in range(20):
        project.log(f"big{copy}", text)
    process = project.start(command, project.logs)
    wait_until(lambda: any(str(project.logs) in target for target in open_files(process.pid)))
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert not (project.out / "runstitch.duckdb").exists()
    assert not project.holder()
    assert not list((project.folder / "tmp").iterdir())


def open_files(pid):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # It was closed meanwhile.
            yield os.readlink(link)


def test_the_configuration_is_reloaded_and_a_broken_edit_is_survived(project):
    project.watch()
    project.configure("[runs.alpha]\nlabel = 'First label'\n")
    wait_until(lambda: "First label" in project.page())

    for broken, cause in (("[runs.alpha]\nlable = 'x'", "lable"), ("run_pattern = '(?=a)'", "look-arounds")):
        project.configure(broken)
        wait_until(lambda: cause in project.page())  # noqa: B023
        assert cause in project.notices()
        assert cause in (project.out / "runstitch.log").read_text()
    assert "last good configuration" in project.run("status").stdout
    project.log("alpha", steps(6, 7))
    project.await_step(7)
    assert project.rows("select label from runs") == [("First label",)]

    project.configure("[runs.alpha]\nlabel = 'Second label'\n")
    wait_until(lambda: "Second label" in project.page() and "last good" not in project.page())
    assert not project.notices()


def test_a_pattern_in_paths_takes_in_new_folders(project):
    project.configure("paths = ['experiments/*a']")
    project.watch("--no-events")
    project.log("beta", steps(1, 3))
    project.await_step(3, "beta")


def test_a_colleagues_configuration_runs_no_command_unless_it_is_named(project, monkeypatch):
    project.configure("[after_publish]\ncommand = ['true']")
    if os.getuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(project.folder / "runstitch.toml", 12345, -1)
    monkeypatch.chdir(project.folder)
    with pytest.raises(UserError, match="another user"):
        ConfigSource(None, ["experiments"]).load()
    _, config = ConfigSource(Path("runstitch.toml"), ["experiments"]).load()
    assert config.after_publish.command == ("true",)


def test_a_daemon_that_cannot_commit_says_so_and_recovers(project):
    daemon = project.watch()
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (100_000, NO_LIMIT))
    project.log("alpha", steps(6, 7))
    wait_until(lambda: "free some space" in project.page())
    assert "free some space" in project.notices()
    assert project.last_step() == 5
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (NO_LIMIT, NO_LIMIT))
    project.await_step(7)
    wait_until(lambda: "free some space" not in project.page() + project.notices())


def test_a_disk_that_fills_at_any_point_of_the_first_commit_does_no_lasting_harm(project):
    with open_pipeline(project.out, [str(project.logs)], Config(), is_live=True) as pipeline:
        pipeline.intake.read(pipeline.intake.changes(pipeline.intake.discover()))
        pipeline.resolve()
        for room in (20_000, 100_000, 150_000):
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, NO_LIMIT))
                with pytest.raises(duckdb.IOException, match="File too large"):
                    pipeline.commit()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, (NO_LIMIT, NO_LIMIT))
        pipeline.publish()
    assert project.last_step() == 5


@pytest.mark.parametrize("room", [1000, 100_000])
def test_a_scan_with_no_room_gets_one_sentence(project, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    [sentence] = project.scan(status=2, preexec_fn=limit).stderr.splitlines()
    assert "free some space" in sentence
    assert not list(project.out.glob(".*"))


def test_an_out_that_is_a_file_gets_one_sentence(project):
    project.out.write_text("mine")
    for out in (project.out, project.out / "inside"):
        [sentence] = project.run("scan", project.logs, "--out", out, status=2).stderr.splitlines()
        assert f"{project.out} is not a folder" in sentence


def test_the_log_rotates(tmp_path):
    lock = Lock(tmp_path, "watch")
    with own_log(lock):
        for _ in range(500):
            logging.getLogger("runstitch.test").info("x" * 10_000)
    lock.release()
    sizes = [file.stat().st_size for file in tmp_path.iterdir()]
    assert len(sizes) == 3
    assert max(sizes) <= 1 << 20


def test_a_harvest_is_kept_fresh(project):
    rollouts = project.folder / "rollouts"
    rollouts.mkdir()
    project.configure("[[harvests]]\npaths = ['rollouts']\ndataset = 'rft'\nevery_minutes = 0.01")
    project.watch()
    wait_until(lambda: "was not refreshed" in project.notices())
    dataset = project.folder / "rft" / "train.parquet"
    for count, task in enumerate("ab", 1):
        write_lines(rollouts / f"step_{count}" / "traces.jsonl", episode(trace(task), task=task))
        wait_until(lambda: dataset.exists() and len(read_parquet(dataset)) == count)  # noqa: B023
    wait_until(lambda: not project.notices())


def test_a_head_that_is_deleted_under_an_idle_daemon_is_written_again(project):
    project.watch()
    (project.out / "runstitch.duckdb").unlink()

    wait_until((project.out / "runstitch.duckdb").exists, seconds=200)
    assert project.last_step() == 5
