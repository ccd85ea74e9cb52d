import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.pipeline.locking import lock as locking
from runstitch.pipeline.locking.claims import DEAD_AFTER_SECONDS, HOLDER_FILE, read_claims
from runstitch.pipeline.locking.lock import Lock, LockLost
from runstitch.pipeline.locking.processes import Process
from runstitch.pipeline.pipeline import open_pipeline
from runstitch.store import segments
from runstitch.store.engine import connect
from support.commands import wait_until
from support.daemons import snapshot_of, steps


def pretend(out, silent_for=0, **process):
    """Make the claim look like another process's, or like one that has not beaten for a while."""
    [claim] = read_claims(out)
    file = claim.folder / HOLDER_FILE
    holder = json.loads(file.read_text())
    holder["process"] |= process
    file.write_text(json.dumps(holder))
    os.utime(file, (time.time() - silent_for,) * 2)


def test_a_second_writer_is_told_the_first_ones_host_and_pid(project):
    daemon = project.watch()
    for command in (["scan"], ["watch"], ["watch", "--detach"]):
        [sentence] = project.run(*command, project.logs, status=2).stderr.splitlines()
        assert f"pid {daemon.pid} on {os.uname().nodename}" in sentence


def test_a_killed_daemon_is_taken_over_at_once_and_its_scratch_removed(project):
    daemon = project.watch()
    daemon.kill()
    os.waitid(os.P_PID, daemon.pid, os.WEXITED | os.WNOWAIT)  # Leaves a zombie.
    assert project.status()["daemon"]["state"] == "dead"
    assert list((project.folder / "tmp").iterdir())
    project.scan()
    assert not list((project.folder / "tmp").iterdir())
    assert not list(project.out.glob(".*"))


def test_a_reused_pid_holds_nothing(tmp_path):
    first = Lock(tmp_path, "watch")
    pretend(tmp_path, started=Process.current().started - 1)
    Lock(tmp_path, "scan").release()
    with pytest.raises(LockLost):
        first.check()


def test_a_copy_of_a_locked_folder_is_free(tmp_path):
    first = Lock(tmp_path / "out", "watch")
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    Lock(tmp_path / "copy", "scan").release()
    assert first.check()
    first.release()


@pytest.mark.parametrize("elsewhere", [{"host": "login2"}, {"pid_space": "a container of the same name"}])
def test_another_nodes_lock_lapses_with_its_heartbeat(tmp_path, elsewhere):
    first = Lock(tmp_path, "watch")
    pretend(tmp_path, pid=2**22 + 1, **elsewhere)
    with pytest.raises(UserError, match=f"pid {2**22 + 1} on "):
        Lock(tmp_path, "watch")
    pretend(tmp_path, silent_for=DEAD_AFTER_SECONDS + 1)
    second = Lock(tmp_path, "watch")
    first.release()
    assert second.check()
    second.release()


def test_of_many_takers_of_a_dead_lock_one_wins(tmp_path):
    def take(_):
        start.wait()
        with contextlib.suppress(UserError):
            return Lock(tmp_path, "watch")

    start, winner = threading.Barrier(6), Lock(tmp_path, "watch")
    with ThreadPoolExecutor(6) as pool:
        for _ in range(40):
            dead = winner
            pretend(tmp_path, started=1)
            [winner] = filter(None, pool.map(take, range(6)))
            dead.release()
            assert winner.check()
    winner.release()
    assert not list(tmp_path.iterdir())


def test_the_heartbeat_needs_nothing_of_the_working_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "HEARTBEAT_SECONDS", 0.05)
    lock = Lock(tmp_path, "watch")
    pretend(tmp_path, silent_for=1000)
    wait_until(lambda: read_claims(tmp_path)[0].beat_at > time.time() - 500)
    lock.release()


def test_a_folder_that_is_away_for_a_while_keeps_its_lock(tmp_path):
    lock = Lock(tmp_path / "out", "watch")
    (tmp_path / "out").rename(tmp_path / "away")
    with pytest.raises(FileNotFoundError):
        lock.check()
    (tmp_path / "away").rename(tmp_path / "out")
    assert lock.check()
    lock.release()


def test_a_frozen_daemon_that_was_taken_over_writes_nothing_more(project):
    daemon = project.watch()
    daemon.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.pid, os.WSTOPPED)
    pretend(project.out, host="login2", silent_for=DEAD_AFTER_SECONDS + 1)
    project.scan()
    before = snapshot_of(project.out)
    project.log("alpha", steps(6, 9))
    daemon.send_signal(signal.SIGCONT)
    assert "taken over" in daemon.communicate(timeout=60)[1]
    assert daemon.returncode == 2
    assert snapshot_of(project.out) == before


def test_a_takeover_in_the_middle_of_a_commit_voids_it(project, monkeypatch):
    def take_over_instead(path):
        if path.name == "runstitch.duckdb.new":
            pretend(project.out, started=1)
            Lock(project.out, "watch").release()

    project.scan()
    project.log("alpha", steps(6, 9))
    with pytest.raises(LockLost), open_pipeline(project.out, [str(project.logs)], Config(), True) as pipeline:
        pipeline.intake.read(pipeline.intake.changes(pipeline.intake.discover()))
        monkeypatch.setattr(segments, "sync", take_over_instead)
        pipeline.publish()
    assert project.last_step() == 5


def test_status_and_stop_reach_a_daemon_on_another_node(project):
    daemon = project.watch()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, text=True) as namesake:
        pretend(project.out, host="login2", pid=namesake.pid)
        assert project.status()["daemon"].items() >= {"state": "watching", "host": "login2"}.items()
        assert "login2" in project.run("stop").stdout
        assert daemon.wait(60) == 0
        namesake.communicate("still here\n")
    assert namesake.returncode == 0


def test_a_newer_store_is_refused_untouched(project):
    project.scan()
    (project.out / "runstitch.duckdb").chmod(0o644)
    with connect() as connection:
        connection.execute(f"attach '{project.out / 'runstitch.duckdb'}' as head")
        connection.execute("update head.meta set value = '99' where key = 'format_version'")
    before = snapshot_of(project.out)
    for command in (["scan"], ["watch", "--detach"]):
        [sentence] = project.run(*command, project.logs, status=2).stderr.splitlines()
        assert "format version 99" in sentence
    assert snapshot_of(project.out) == before
