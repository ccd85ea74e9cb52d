import itertools
import subprocess

import pytest

from runstitch.daemon.following.pacing import CPU_SHARE, MAX_WAIT_SECONDS, Pacer
from runstitch.daemon.following.polling import Intervals
from runstitch.ingest.ledger import FileRow
from support.commands import COMMAND, wait_until
from support.daemons import steps

NOW = 2e9
# The limit is the new user namespace's own, so nothing else on the machine notices.
WITHOUT_WATCHES = [
    "unshare",
    "-Ur",
    "sh",
    "-c",
    'echo 0 >/proc/sys/user/max_inotify_watches && exec "$@"',
    "-",
]


def quiet_for(seconds, **facts):
    return FileRow(1, "a.log", mtime_ns=int((NOW - seconds) * 1e9), **facts)


def test_quiet_files_are_looked_at_less_and_less_often_unless_capped():
    files = [quiet_for(seconds) for seconds in (0, 600, 3000, 86_400, 10**7)]

    assert [Intervals().for_file(file, NOW, 5) for file in files] == [2, 2, 8, 256, 600]
    assert [Intervals.capped_at(5).for_file(file, NOW, 5) for file in files] == [2, 2, 5, 5, 5]
    assert Intervals.capped_at(5).discovery == 5


def test_many_finished_files_share_a_budget_and_live_ones_do_not():
    assert Intervals().for_file(quiet_for(0, is_finished=True), NOW, 10_000) == 512
    assert Intervals().for_file(quiet_for(0), NOW, 10_000) == 2


def publish_times(arrivals, cost):
    pacer, times, is_waiting = Pacer(0), [], False
    for second in range(120):
        for _ in range(arrivals(second)):
            pacer.note_arrival(second)
            is_waiting = True
        if is_waiting and pacer.allows(second):
            pacer.spend(cost(second), second)
            times.append(second)
            is_waiting = False
    return times


def test_lone_lines_are_published_at_once_and_a_stream_in_batches():
    assert publish_times(lambda second: second % 4 == 0, lambda _: 0.5) == list(range(0, 120, 4))
    assert len(publish_times(lambda _: 6, lambda _: 0.5)) * 0.5 <= 120 * CPU_SHARE + 1
    assert len(publish_times(lambda _: 6, lambda _: 50)) >= 120 // (MAX_WAIT_SECONDS + 1)


def test_one_costly_update_makes_no_long_pause():
    usual = publish_times(lambda _: 6, lambda _: 0.3)
    times = publish_times(lambda _: 6, lambda second: 1.2 if second == usual[20] else 0.3)
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) <= 6


def test_a_daemon_does_not_feed_on_its_own_output(project):
    project.watch(".")
    project.log("beta", steps(1, 3))
    project.await_step(3, "beta")

    assert project.rows("select path from files where path like '%/runstitch-out/%'") == []


def test_polling_carries_on_when_inotify_watches_run_out(project):
    if subprocess.run([*WITHOUT_WATCHES, "true"], capture_output=True).returncode:
        pytest.skip("this machine gives no user namespace")
    command = [*WITHOUT_WATCHES, *COMMAND, "watch", project.logs]
    with subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.readline()
            project.log("alpha", steps(6, 7))
            project.await_step(7)
            wait_until(lambda: "polling carries on" in (project.out / "runstitch.log").read_text())
        finally:
            daemon.terminate()
