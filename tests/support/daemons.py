"""A folder of logs, and real daemons that watch it."""

import contextlib
import json
import os
import signal
import subprocess
import time

from runstitch.pipeline.locking.claims import read_claims
from runstitch.store.snapshot import open_snapshot
from support.commands import COMMAND, runstitch, wait_until


def steps(first, last, loss=None):
    return "".join(
        f"WANDB_MIRROR kind=train step={step} metrics={{'loss': {loss or 1 / step}}}\n"
        for step in range(first, last + 1)
    )


def stamped(text, ago=0):
    """As a logger prints it, at a line a second until `ago` seconds ago."""
    lines = text.splitlines(keepends=True)
    times = (time.gmtime(time.time() - ago - later) for later in reversed(range(len(lines))))
    return "".join(f"{time.strftime('%Y-%m-%d %H:%M:%S', next(times))} | INFO | {line}" for line in lines)


class Project:
    """Commands run in `folder`, with the default --out and --config."""

    def __init__(self, folder):
        self.folder, self.logs, self.out = folder, folder / "experiments", folder / "runstitch-out"
        for name in ("bin", "tmp"):
            (folder / name).mkdir()
        self.env = os.environ | {
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
            "TMPDIR": str(folder / "tmp"),
        }
        # Keeps the tests away from any real Slurm.
        for name in ("squeue", "sacct", "scancel"):
            self.program(name, "exit 1")
        self._processes = []
        self.log("alpha", steps(1, 5))

    def program(self, name, script):
        file = self.folder / "bin" / name
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def log(self, run, text, under=None):
        file = (under or self.logs) / run / "logs" / f"{run}_{1000 + sum(run.encode())}.out"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.write(text)
        return file

    def configure(self, text):
        (self.folder / "runstitch.toml").write_text(text)

    def run(self, *args, **options):
        return runstitch(*args, cwd=self.folder, env=self.env, **options)

    def scan(self, **options):
        return self.run("scan", self.logs, **options)

    def start(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen([*COMMAND, *map(str, args)], cwd=self.folder, env=self.env, **pipes)
        self._processes.append(process)
        return process

    def watch(self, *args):
        """Returns after the first publish."""
        daemon = self.start("watch", "--poll", 0.2, *(args or [self.logs]))
        assert "Open " in daemon.stdout.readline(), daemon.stderr.read()
        return daemon

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def holder(self):
        return next((claim.holder for claim in read_claims(self.out)), None)

    def notices(self):
        return " ".join(holder.notices) if (holder := self.holder()) else ""

    def page(self):
        return (self.out / "site" / "index.html").read_text()

    def rows(self, query):
        with open_snapshot(self.out) as connection:
            return connection.execute(query).fetchall()

    def last_step(self, run="alpha"):
        return dict(self.rows("select run, last_step from runs")).get(run)

    def await_step(self, step, run="alpha"):
        wait_until(lambda: self.last_step(run) == step)

    def close(self):
        holder = self.holder()
        if holder and holder.process.is_alive() and holder.process.pid != os.getpid():
            with contextlib.suppress(ProcessLookupError):
                os.kill(holder.process.pid, signal.SIGKILL)
        for process in self._processes:
            process.kill()
            process.communicate()


def snapshot_of(folder):
    """Changes when anything in the folder is written, made or removed."""
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (folder, *folder.rglob("*"))}
