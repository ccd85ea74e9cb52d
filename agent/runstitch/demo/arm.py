"""One arm of a made-up ablation: a chain of Slurm jobs that writes logs as SkyRL does."""

import json
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

TOTAL_STEPS = 2000
_SAVE_EVERY = 10

_LAST_WORDS = {
    "time_limit": "slurmstepd: error: *** JOB {job} ON sim01 CANCELLED AT {at} DUE TO TIME LIMIT ***",
    "preempted": "slurmstepd: error: *** JOB {job} ON sim01 CANCELLED AT {at} DUE TO PREEMPTION ***",
    "cancelled": "slurmstepd: error: *** JOB {job} ON sim01 CANCELLED AT {at} ***",
    "oom": "Traceback (most recent call last):\n"
    '  File "worker.py", line 212, in training_step\n'
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB.",
    "nccl": "[rank5]:[E ProcessGroupNCCL.cpp:632] [Rank 5] Watchdog caught collective operation timeout:"
    " WorkNCCL(SeqNum=412, OpType=ALLREDUCE) ran for 600031 milliseconds before timing out.",
}


@dataclass(frozen=True)
class Job:
    steps: int
    ending: str
    starts_afresh: bool = False


@dataclass(frozen=True)
class Arm:
    name: str
    label: str
    final_reward: float
    opening: Sequence[Job]
    """The jobs that give the arm its story. After them it runs into one time limit after another."""
    collapses_at: float = math.inf
    outage: range = range(0)
    """The steps at which the sandbox that scores its answers is down."""


class Chain:
    def __init__(self, arm: Arm, folder: Path, job_ids: Iterator[int]) -> None:
        self._arm, self._folder, self._job_ids = arm, folder, job_ids
        self._random = random.Random(arm.name)
        self._jobs = iter(arm.opening)
        self._job: Job | None = None
        self._log, self._job_id = Path(), 0
        self._launches = self._step = self._last_step = 0

    def advance(self, now: float) -> None:
        """Start a job, log a step or die: whichever is next."""
        if self._step >= TOTAL_STEPS:
            return
        if self._job is None:
            self._start(now)
        elif self._step < self._last_step:
            self._train(now)
        else:
            at = datetime.fromtimestamp(now).isoformat(timespec="seconds")
            self._write(_LAST_WORDS[self._job.ending].format(job=self._job_id, at=at))
            self._job = None

    def _start(self, now: float) -> None:
        self._job = job = next(self._jobs, Job(self._random.randint(65, 95), "time_limit"))
        self._job_id, self._launches = next(self._job_ids), self._launches + 1
        root = self._arm.name + (f"_{self._launches}" if self._launches > 1 else "")
        self._log = self._folder / root / "logs" / f"{self._arm.name}_{self._job_id}.out"
        self._log.parent.mkdir(parents=True)
        self._step = 0 if job.starts_afresh else self._step - self._step % _SAVE_EVERY
        self._last_step = self._step + job.steps
        self._say(now, "This log is simulated by `runstitch demo`.")
        self._say(now, f"Total training steps: {TOTAL_STEPS}")
        if self._step:
            self._say(now, f"Loading checkpoint from: {self._checkpoint()}")
            self._say(now, f"Resuming from global_step: {self._step}")
        else:
            self._say(now, "No checkpoint found, starting training from scratch")

    def _train(self, now: float) -> None:
        self._step += 1
        for _ in range(5 if self._step in self._arm.outage else 0):
            request = self._random.getrandbits(24)
            self._say(now, f"Sandbox 503 for request {request:#08x}; it scores 0", "WARNING")
        self._say(now, f"WANDB_MIRROR kind=train step={self._step} metrics={json.dumps(self._metrics())}")
        if self._step % _SAVE_EVERY == 0:
            self._say(
                now, f"Successfully saved checkpoint for global_step_{self._step} to: {self._checkpoint()}"
            )
        if self._step == TOTAL_STEPS:
            self._say(now, "Training done!")

    def _metrics(self) -> dict[str, float]:
        noise, learned = self._random.gauss, 1 - math.exp(-self._step / 90)
        health = math.exp(-max(0, self._step - self._arm.collapses_at) / 10)
        reward = 0.2 + (self._arm.final_reward - 0.2) * learned * (0.6 + 0.4 * health)
        is_down = self._step in self._arm.outage
        length, reward = 4200 + 5200 * (reward - 0.2), reward * (0.7 if is_down else 1)
        metrics = {
            "reward/avg_raw_reward": reward + noise(0, 0.022),
            "reward/avg_pass_at_8": min(1, 1 - (1 - reward) ** 2.6 + noise(0, 0.025)),
            "policy/policy_entropy": (0.62 - 0.25 * learned) * (0.02 + 0.98 * health) * (1 + noise(0, 0.02)),
            "policy/raw_grad_norm": 0.15 * math.exp(noise(0, 0.2)),
            "policy/final_loss": 0.03 * (1 - learned) + noise(0, 0.006),
            "policy/policy_lr": 1e-6 * min(1, self._step / 20),
            "generate/avg_num_tokens": length + noise(0, 120),
            "timing/compute_reward": (3.5 if is_down else 0.5) * math.exp(noise(0, 0.1)),
        }
        if self._step % 20 == 0:
            metrics["eval/all/avg_score"] = reward - 0.05 + noise(0, 0.012)
        return metrics

    def _checkpoint(self) -> str:
        return f"/simulated/{self._arm.name}/checkpoints/global_step_{self._step}"

    def _say(self, now: float, message: str, level: str = "INFO") -> None:
        time = datetime.fromtimestamp(now).isoformat(" ", "milliseconds")
        self._write(
            f"\x1b[36m(skyrl_entrypoint pid=7001)\x1b[0m {time} | {level:8} | trainer:train:1 - {message}"
        )

    def _write(self, line: str) -> None:
        with self._log.open("a", encoding="utf-8") as log:
            log.write(line + "\n")
