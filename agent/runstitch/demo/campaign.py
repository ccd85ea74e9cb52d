"""A made-up ablation with a past, that goes on living."""

import contextlib
import itertools
import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from runstitch.config.alerting import SlurmSettings
from runstitch.config.display import SiteSettings
from runstitch.config.schema import Config, MetricSettings, RunSettings
from runstitch.demo.arm import Arm, Chain, Job
from runstitch.errors import UserError
from runstitch.store import head, segments

NOTICE = "Simulated data: `runstitch demo` made these runs up."
LOG_FOLDER = "simulated-logs"
_SECONDS_PER_STEP = 6
_PAST_STEPS = 190

ARMS = (
    Arm(
        "sim-control",
        "Control: GRPO",
        0.48,
        [Job(64, "time_limit"), Job(77, "time_limit"), Job(58, "preempted")],
    ),
    Arm(
        "sim-clip-higher",
        "Clip-higher",
        0.58,
        [Job(46, "cancelled"), Job(88, "time_limit", starts_afresh=True)],
        outage=range(100, 112),
    ),
    Arm(
        "sim-dynamic",
        "Dynamic sampling",
        0.64,
        [Job(28, "oom"), Job(75, "time_limit"), Job(97, "nccl")],
        outage=range(158, 230),
    ),
    Arm("sim-no-kl", "No KL penalty", 0.6, [Job(83, "time_limit")], collapses_at=135),
)
CONFIG = Config(
    runs={arm.name: RunSettings(label=arm.label) for arm in ARMS},
    metrics={
        "reward/avg_pass_at_8": MetricSettings(
            name="pass@8", note="Measured after the filter under dynamic sampling: high by construction."
        )
    },
    slurm=SlurmSettings(enabled=False),
    site=SiteSettings(title="Simulated ablation", baseline="sim-control"),
)


def is_demo(out: Path) -> bool:
    return (out / LOG_FOLDER).is_dir()


def check_is_demo_folder(out: Path) -> None:
    has_store = any((out / name).exists() for name in (head.FILE_NAME, segments.FOLDER))
    if has_store and not is_demo(out):
        raise UserError(f"{out} holds real runs, which the demo would join; give it another --out.")


def clear(out: Path) -> None:
    """Remove an earlier demo."""
    (out / head.FILE_NAME).unlink(missing_ok=True)
    for folder in (LOG_FOLDER, segments.FOLDER):
        shutil.rmtree(out / folder, ignore_errors=True)


@contextlib.contextmanager
def living_campaign(out: Path) -> Iterator[Path]:
    """Yield a folder of logs that keep growing."""
    job_ids, now = itertools.count(9001), time.time()
    chains = [Chain(arm, out / LOG_FOLDER, job_ids) for arm in ARMS]
    for steps_ago in range(_PAST_STEPS, 0, -1):
        for chain in chains:
            chain.advance(now - steps_ago * _SECONDS_PER_STEP)
    stopping = threading.Event()

    def live() -> None:
        for chain in itertools.cycle(chains):
            if stopping.wait(_SECONDS_PER_STEP / len(chains)):
                return
            chain.advance(time.time())

    threading.Thread(target=live, name="simulation", daemon=True).start()
    try:
        yield out / LOG_FOLDER
    finally:
        stopping.set()
