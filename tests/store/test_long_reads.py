import signal
import subprocess
import sys

from runstitch.store import condition
from support.logs import resumed, steps

# It pauses after each piece of a log, and is killed just before its second commit.
SCAN_AND_DIE = """
import itertools, os, signal, sys
import runstitch, runstitch.ingest.feeding as feeding, runstitch.pipeline.pipeline as pipeline
import runstitch.store.head as head, runstitch.store.store as store

feeding.PIECE_BYTES, pipeline.READ_SLICE_SECONDS = 3000, 0
store.SEAL_AT_ROWS.update(points=10)
write, commits = head.HeadWriter.write, itertools.count()
head.HeadWriter.write = lambda *a: os.kill(os.getpid(), signal.SIGKILL) if next(commits) else write(*a)
runstitch.scan(*sys.argv[1:])
"""


def test_a_first_read_that_is_killed_keeps_what_it_has_and_goes_on_from_there(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 100))
    workspace.write("a/logs/a_2.out", resumed(100) + steps(101, 200))
    kept = [0]
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", SCAN_AND_DIE, workspace.logs, workspace.out])
        assert done.returncode == -signal.SIGKILL
        kept += workspace.column("select count(*) from points")

    assert kept[0] < kept[1] < kept[2] < 200
    assert "Still reading" in (workspace.out / "site/index.html").read_text()
    assert workspace.scan().column("select step from points order by 1") == list(range(1, 201))
    assert condition.check(workspace.out)[1:] == ([], [])
