"""Plays a user who launches, resumes, forks and pins trainings in some layout, and knows what they meant."""

import json
import random
from dataclasses import dataclass, field

from support import logs

LOGS = {
    "slurm": "{name}_{relaunch}/logs/{name}_{job}{rank}.out",
    "numbered": "{name}/version_{index}/train{rank}.log",
    "dated": "runs/{name}/logs/2026-03-{day:02}_{hour:02}-00-00/out{rank}.log",
}


@dataclass(eq=False)
class Job:
    number: int
    steps: range
    minute: int
    parent: "Job | None"
    path: str = ""
    saves_in: str = ""
    curve: dict = field(default_factory=dict)
    """Each step of the training so far, with the job that logged it."""

    def __post_init__(self):
        inherited = self.parent.curve if self.parent else {}
        self.curve = {step: job for step, job in inherited.items() if step < self.steps[0]}
        self.curve |= dict.fromkeys(self.steps, self)

    def reward(self, step):
        """Its whole part tells who logged it."""
        return self.number + step / 1000

    def entropy(self, step):
        return round(random.Random(self.number * 1000 + step).random(), 6)


class History:
    def __init__(self, rng, name, first_number):
        self.name, self.layout = name, rng.choice(list(LOGS))
        self.ranks, self.has_side_files = rng.choice([1, 1, 3]), rng.random() < 0.4
        self.jobs, self.tips, self.files, self.pins, self.moves = [], [], {}, {}, set()
        for number in range(first_number, first_number + rng.randint(1, 7)):
            self._launch(rng, number)
        if len(self.tips) > 1 and not self.tips[-1].parent and rng.random() < 0.5:
            self.pins[f"pinned-{name}"] = {"jobs": [self.tips[-1].path]}

    def curves(self):
        return sorted(sorted((step, job.number) for step, job in tip.curve.items()) for tip in self.tips)

    def _launch(self, rng, number):
        minute, length = 600 * len(self.jobs), rng.randint(6, 14)
        move = rng.choice(["resume", "resume", "fork", "afresh"]) if self.jobs else "afresh"
        last = self.jobs[-1] if self.jobs else None
        if move == "fork" and ("fork" in self.moves or not last.parent):
            move = "resume"
        # Under one name, a fresh job retries the unfinished chain; which one would be unclear after a fork.
        if move == "afresh" and self.layout == "slurm" and "fork" in self.moves:
            move = "resume"
        self.moves.add(move)
        if move == "afresh":
            job = Job(number, range(1, length + 1), minute, None)
            self.tips = [job] if self.layout == "slurm" else [*self.tips, job]
        elif move == "fork":
            job = Job(number, range(last.steps[0], last.steps[0] + length), last.minute + 1, last.parent)
            self.tips.append(job)
        else:
            tip = (
                self.tips[-1]
                if self.layout == "slurm" and "fork" not in self.moves
                else rng.choice(self.tips)
            )
            step = rng.choice(tip.steps[2:])
            job = Job(number, range(step + 1, step + 1 + length), minute, tip)
            self.tips[self.tips.index(tip)] = job
        self._write(rng, job)
        self.jobs.append(job)

    def _write(self, rng, job):
        index, relaunch = len(self.jobs), rng.randint(2, 4)
        for rank in reversed(range(self.ranks)):
            marker = "" if self.ranks == 1 else f".{rank}" if self.layout == "slurm" else f"_rank{rank}"
            job.path = LOGS[self.layout].format(
                name=self.name,
                relaunch=relaunch,
                job=job.number,
                index=index,
                rank=marker,
                day=1 + index,
                hour=9,
            )
            self.files[job.path] = self._log(job, rank)
        if self.has_side_files:
            rows = (
                {"step": step, "reward": job.reward(step), "entropy": job.entropy(step)} for step in job.steps
            )
            folder = job.path.rpartition("/")[0] + (f"/tb/attempt_{index}" if self.layout == "slurm" else "")
            self.files[f"{folder}/metrics.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)

    def _log(self, job, rank):
        is_shared = self.layout == "slurm" and "fork" not in self.moves
        job.saves_in = f"/ckpt/{self.name}" if is_shared else f"/ckpt/{self.name}-{job.number}"
        opening = logs.resumed(job.steps[0] - 1, job.parent.saves_in) if job.parent else logs.FRESH
        return opening + "".join(
            logs.step_line(
                step, job.minute + index, reward=job.reward(step) - 500 * rank, entropy=job.entropy(step)
            )
            + logs.saved(step, job.saves_in)
            for index, step in enumerate(job.steps)
        )
