"""Writes the logs that the daemon is measured on: runs of 2,000 steps x 100 metrics, ten jobs each."""

import os
import time
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
import numpy as np

STEPS, JOBS_PER_RUN = 2000, 10
HEADLINE = ["reward/avg_raw_reward", "policy/policy_entropy", "policy/raw_grad_norm", "policy/final_loss"]
METRICS = [*HEADLINE, *(f"group{index % 8}/metric_number_{index}" for index in range(96))]

_NOISE = "".join(
    f"\x1b[36m(InferenceEngine pid={900 + n}, ip=10.0.0.{n % 8})\x1b[0m INFO Avg generation throughput:"
    f" {1800 + 7.5 * n} tokens/s, Running: {n} reqs, Waiting: 0 reqs, GPU KV cache usage: {n % 97}.1%\n"
    for n in range(122)
)
_TIME_LIMIT = (
    "slurmstepd: error: *** JOB 1 ON node7 CANCELLED AT {:%Y-%m-%dT%H:%M:%S} DUE TO TIME LIMIT ***\n"
)


def values(run: int) -> np.ndarray:
    """One row a step. Full-precision noise, so that nothing compresses by luck."""
    trend = 1 - np.exp(-np.arange(1, STEPS + 1) / 500)
    return 0.5 + 0.2 * trend[:, None] + np.random.default_rng(run).normal(0, 0.02, (STEPS, len(METRICS)))


def message(when: datetime, text: str) -> str:
    prefix = f"\x1b[36m(skyrl_entrypoint pid=4242)\x1b[0m {when:%Y-%m-%d %H:%M:%S}.000 | INFO     "
    return f"{prefix}| trainer:train:210 - {text}\n"


def step_line(step: int, row: np.ndarray, when: datetime) -> str:
    metrics = msgspec.json.encode(dict(zip(METRICS, row.tolist(), strict=False))).decode()
    spaced = metrics.replace(",", ", ").replace('":', '": ').replace('"', "'")
    return message(when, f"WANDB_MIRROR kind=train step={step} metrics={spaced}")


def write_runs(folder: Path, runs: int, *, has_noise: bool = True) -> list[Path]:
    """Return the newest log of each run. It has no ending, and is written up to now."""
    newest, began, per_job = [], datetime.now() - timedelta(minutes=STEPS), STEPS // JOBS_PER_RUN
    for run in range(runs):
        rows = values(run)
        for job in range(JOBS_PER_RUN):
            log = _log_path(folder, f"arm{run}", 10_000 + run * JOBS_PER_RUN + job)
            with log.open("w") as file:
                file.write(message(began + timedelta(minutes=job * per_job), _opening(run, job * per_job)))
                for step in range(job * per_job + 1, (job + 1) * per_job + 1):
                    when = began + timedelta(minutes=step)
                    file.write(_NOISE * has_noise + step_line(step, rows[step - 1], when))
                file.write(_TIME_LIMIT.format(when) if job < JOBS_PER_RUN - 1 else "")
        newest.append(log)
    return newest


def write_finished(folder: Path, roots: int, logs_per_root: int) -> None:
    """Short chains that ended a week ago."""
    week_ago = time.time() - 7 * 86400
    for root in range(roots):
        for job in range(logs_per_root):
            when = datetime.fromtimestamp(week_ago - 3600 * (logs_per_root - job))
            lines = (
                message(when, f"WANDB_MIRROR kind=train step={step} metrics={{'{METRICS[0]}': {step / 999}}}")
                for step in range(job * 5 + 1, job * 5 + 6)
            )
            log = _log_path(folder, f"old{root}", 100_000 + root * logs_per_root + job)
            log.write_text(
                message(when, _opening(-root, job * 5)) + "".join(lines) + _TIME_LIMIT.format(when)
            )
            os.utime(log, (week_ago, week_ago))


def write_long_run(folder: Path, steps: int, metrics: int) -> Path:
    """One job's JSON lines, as a loop that logs every step writes them."""
    log = folder / "long" / "metrics.jsonl"
    log.parent.mkdir(parents=True)
    for first in range(1, steps + 1, 2000):
        append_rows(log, first, min(2000, steps + 1 - first), metrics)
    return log


def append_rows(log: Path, first_step: int, count: int, metrics: int) -> None:
    names = ["step", *HEADLINE, *(f"metric_{index}" for index in range(metrics - len(HEADLINE)))]
    noise = np.random.default_rng(first_step).normal(0.7, 0.02, (count, metrics)).round(6).tolist()
    rows = [dict(zip(names, [step, *row], strict=True)) for step, row in enumerate(noise, first_step)]
    with log.open("ab") as file:
        file.write(msgspec.json.Encoder().encode_lines(rows))


def write_short_runs(folder: Path, runs: int) -> None:
    """A sweep: one finished job a run, of 100 steps x 10 metrics."""
    began = datetime.now() - timedelta(days=2)
    for run in range(runs):
        rows = np.random.default_rng(run).normal(0.7, 0.02, (100, 10))
        lines = (step_line(step, row, began + timedelta(minutes=step)) for step, row in enumerate(rows, 1))
        _log_path(folder, f"trial{run:04}x", 200_000 + run).write_text("".join(lines) + "Training done!\n")


def append_step(log: Path, step: int) -> None:
    with log.open("a") as file:
        file.write(
            step_line(step, np.random.default_rng(step).normal(0.7, 0.02, len(METRICS)), datetime.now())
        )


def _log_path(folder: Path, name: str, job_id: int) -> Path:
    (folder / name / "logs").mkdir(parents=True, exist_ok=True)
    return folder / name / "logs" / f"{name}_{job_id}.out"


def _opening(run: int, step: int) -> str:
    if step == 0:
        return "No checkpoint found, starting training from scratch"
    return f"Loading checkpoint from: /scratch/{run}/checkpoints/global_step_{step}"
