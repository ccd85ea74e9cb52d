"""TensorBoard's Rust loader on the same points, from an environment of its own, on loopback."""

import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import workload
from meters import Cost, Meter, running, wait_for

_WRITE_EVENTS = """
import json, sys, numpy
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter

names, writer = json.loads(sys.argv[2]), EventFileWriter(sys.argv[1], max_queue_size=10000)
for step, row in enumerate(numpy.load(sys.argv[1] + ".npy"), 1):
    for name, value in zip(names, row):
        event = Event(step=step, wall_time=1.7e9 + step)
        event.summary.value.add(tag=name, simple_value=value)
        writer.add_event(event)
writer.close()
"""


def prepare(folder: Path, runs: int) -> None:
    environment, events = folder / "environment", folder / "events"
    subprocess.run(["uv", "venv", "--quiet", environment], check=True)
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", environment]
    subprocess.run([*install, "tensorboard==2.22.*"], check=True)
    events.mkdir()
    for run in range(runs):
        np.save(events / f"arm{run}.npy", workload.values(run))
        arguments = [events / f"arm{run}", json.dumps(workload.METRICS)]
        subprocess.run([environment / "bin/python", "-c", _WRITE_EVENTS, *arguments], check=True)
        (events / f"arm{run}.npy").unlink()


def load_cost(folder: Path, runs: int) -> Cost:
    """Until every run's last point can be served. No other series is fetched."""
    environment, events = folder / "environment", folder / "events"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--load_fast=true", "--host=127.0.0.1", f"--port={port}", "--samples_per_plugin=scalars=100000"]
    started = time.monotonic()
    with running(
        environment / "bin/tensorboard", "--logdir", events, *flags, stderr=subprocess.DEVNULL
    ) as server:
        for run in range(runs):
            wait_for(lambda run=run: _points_served(port, run) == workload.STEPS, pause=0.5)
        meter = Meter(server.pid)
        return Cost(meter.cpu(), time.monotonic() - started, meter.mebibytes("VmHWM"))


def _points_served(port: int, run: int) -> int:
    query = urllib.parse.urlencode({"run": f"arm{run}", "tag": workload.METRICS[-1]})
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/data/plugin/scalars/scalars?{query}") as reply:
            return len(json.load(reply))
    except OSError:
        return 0
