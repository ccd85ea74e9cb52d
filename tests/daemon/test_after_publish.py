import contextlib
import os
import sys

import pytest

from runstitch.config.operations import AfterPublishSettings
from runstitch.config.schema import Config
from runstitch.daemon.chores.after_publish import AfterPublish
from runstitch.daemon.chores.children import Children
from runstitch.pipeline.locking.lock import Lock
from support.commands import wait_until
from support.daemons import steps


@pytest.fixture
def children(tmp_path):
    lock = Lock(tmp_path / "out", "watch")
    with contextlib.closing(Children(tmp_path, lock)) as children:
        yield children
    lock.release()


def test_runs_are_spaced_and_never_overlap_and_the_last_publish_gets_one(tmp_path, children):
    def runs():
        return (tmp_path / "runs").read_text().split() if (tmp_path / "runs").exists() else []

    ended = []
    script = "echo start >> runs; until [ -e go ]; do sleep 0.02; done; echo end >> runs"
    hook = AfterPublish(tmp_path, children, lambda: ended.append(True))
    hook.configure(Config(after_publish=AfterPublishSettings(("sh", "-c", script), every_seconds=60)))
    hook.is_owed = True
    hook.tend(0)
    hook.is_owed = True
    hook.tend(100)
    assert hook.is_owed, "the first run has not ended"
    (tmp_path / "go").touch()
    wait_until(lambda: len(ended) == 1)
    hook.tend(101)
    wait_until(lambda: len(ended) == 2)
    hook.is_owed = True
    hook.tend(160)
    assert hook.is_owed, "it is too soon"
    hook.tend(161)
    wait_until(lambda: len(ended) == 3)
    assert runs() == ["start", "end"] * 3


def test_a_command_that_overruns_is_killed_with_its_children(tmp_path, children):
    failure = children.run(["sh", "-c", "sleep 600 & echo $! > pid; wait"], b"", timeout=1)
    assert failure == "it did not end within 1 s"
    pid = int((tmp_path / "pid").read_text())
    wait_until(lambda: not is_sleeping(pid))


def is_sleeping(pid):
    with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline") as file:
        return file.read().startswith("sleep")


def test_a_failure_quotes_the_last_complaint_without_secrets(children):
    script = "import sys; sys.exit('first\\nno route to https://me:hunter2@example.org')"
    failure = children.run([sys.executable, "-c", script], b"", timeout=60)
    assert failure == "no route to https://***@example.org (exit status 1)"
    assert "cannot be started" in children.run([os.devnull], b"", timeout=60)


def test_a_copy_of_the_site_ends_up_current_however_slow_the_rate(project):
    project.configure("[after_publish]\ncommand = ['cp', '-rT', '{site}', 'copy']\nevery_seconds = 3600")
    daemon = project.watch()
    wait_until((project.folder / "copy" / "index.html").exists)
    project.log("beta", steps(1, 3))
    wait_until(lambda: "beta" in project.page())
    assert "beta" not in (project.folder / "copy" / "index.html").read_text()
    daemon.terminate()
    assert daemon.wait(60) == 0
    assert "beta" in (project.folder / "copy" / "index.html").read_text()
    assert '"stopped"' in (project.folder / "copy" / "pulse.js").read_text()


def test_scan_runs_the_command_and_warns_if_it_fails(project):
    project.configure("[after_publish]\ncommand = ['sh', '-c', 'cp \"$0\"/index.html . && exit 3', '{site}']")
    assert "after_publish.command (sh) failed: exit status 3" in project.scan().stderr
    assert (project.folder / "index.html").read_text() == project.page()
