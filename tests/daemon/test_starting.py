"""`watch` starts anew with larger caches in glibc's allocator. Nobody else should notice."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import wait_until

OWN = "glibc.malloc.tcache_count=9"


@pytest.mark.parametrize("own", [None, OWN])
def test_the_daemon_is_tuned_unless_its_user_did_that_and_its_children_are_not(project, own):
    project.env = {key: value for key, value in project.env.items() if key != "GLIBC_TUNABLES"}
    project.env |= {"GLIBC_TUNABLES": own} if own else {}
    project.configure("[after_publish]\ncommand = ['sh', '-c', 'env > part && mv part env']")
    daemon = project.watch()
    wait_until((project.folder / "env").exists)

    at_start = Path(f"/proc/{daemon.pid}/environ").read_text().split("\0")
    assert any(line.startswith(f"GLIBC_TUNABLES={own or 'glibc.malloc.tcache_count'}") for line in at_start)
    inherited = (project.folder / "env").read_text().splitlines()
    marks = [line for line in inherited if line.startswith(("GLIBC_TUNABLES", "DUCKDB_JE", "_RUNSTITCH"))]
    assert marks == ([f"GLIBC_TUNABLES={own}"] if own else [])


def test_a_program_that_runs_the_module_is_not_started_twice():
    program = "import runpy; print('started', flush=True); runpy.run_module('runstitch', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", program, "watch", "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("started\n")) == (0, 1)
