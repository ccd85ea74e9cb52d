"""What a long chain of jobs costs, against a short one: `python benchmarks/chains.py`."""

import statistics
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from meters import RUNSTITCH, cost_of, wait_for, watching

STEPS_PER_JOB = 20
NEW_JOBS = 9


def write_job(logs: Path, number: int) -> None:
    """Each job saves a checkpoint, logs five more steps and hits its time limit."""
    first, began = number * STEPS_PER_JOB, datetime(2026, 3, 1) + timedelta(hours=number)
    lines = [f"Loading checkpoint from: /ckpt/arm/global_step_{first}"] if number else []
    for minute, step in enumerate(range(first + 1, first + STEPS_PER_JOB + 6)):
        lines.append(f"{began + timedelta(minutes=minute)} step {step} loss {9 / step**0.3:.4f}")
        if step == first + STEPS_PER_JOB:
            lines.append(f"Saved checkpoint to /ckpt/arm/global_step_{step}")
    lines.append(
        f"slurmstepd: error: *** JOB {1000 + number} ON n1 CANCELLED AT {began:%FT%T} DUE TO TIME LIMIT ***"
    )
    (logs / f"arm_{1000 + number}.out").write_text("\n".join(lines) + "\n")


def measure(jobs: int) -> tuple[float, float]:
    """CPU seconds for the first scan, and the median for a new job under `watch`. Both include the site."""
    with tempfile.TemporaryDirectory() as folder:
        logs, out = Path(folder, "arm/logs"), Path(folder, "out")
        logs.mkdir(parents=True)
        for number in range(jobs):
            write_job(logs, number)
        first_scan = cost_of(*RUNSTITCH, "scan", logs, "--out", out).cpu
        with watching(logs, out) as daemon:
            costs = []
            for number in range(jobs, jobs + NEW_JOBS):
                daemon.wait_until_idle()
                before, page = daemon.cpu(), out / "runstitch.duckdb"
                published = page.stat().st_mtime_ns
                write_job(logs, number)
                wait_for(lambda page=page, published=published: page.stat().st_mtime_ns != published)
                daemon.wait_until_idle()
                costs.append(daemon.cpu() - before)
        return first_scan, statistics.median(costs)


if __name__ == "__main__":
    short, long = measure(30), measure(300)
    print(f"First scan: {short[0]:.2f} CPU s for 30 jobs, {long[0]:.2f} for 300 ({long[0] / short[0]:.1f}x)")
    print(f"One more job: {short[1]:.2f} CPU s after 30, {long[1]:.2f} after 300")
