"""Holds the SQL against a plain reading of the rules for namesakes, over histories that make no sense too."""

import random
from dataclasses import dataclass, field

import pytest

from support import logs


@dataclass
class Job:
    number: int
    steps: list
    resume: int | None
    says: str
    saves: list
    parent: "Job | None" = None
    curve: dict = field(default_factory=dict)


def random_history(rng, first_number):
    every, jobs = rng.choice([1, 1, 5]), []
    for number in range(first_number, first_number + rng.randint(1, 9)):
        reached = max((step for job in jobs[-rng.randint(1, 3) :] for step in job.steps), default=0) // every
        start = (
            rng.choice([0, reached, reached, rng.randint(0, reached), reached + rng.randint(1, 9)]) * every
        )
        steps = [start + every * (index + 1) for index in range(rng.choice([0, 2, 3, 6, 12]))]
        says = rng.choice(["nothing", "fresh"] if start == 0 else ["nothing", "step", "path"])
        resume = start if says in ("step", "path") else None
        jobs.append(Job(number, steps, resume, says, [step for step in steps if rng.random() < 0.3]))
    return every, jobs


def model(every, jobs):
    """Return the current series as {step: job number}, and the retired jobs."""
    trained = []
    for job in (job for job in jobs if job.steps):
        before = job.steps[0] - every
        if earlier := [other for other in trained if other.steps[0] <= before]:
            writers = [other for other in earlier if job.resume in other.saves]
            reaching = [other for other in earlier if before in other.steps]
            job.parent = (writers or reaching or earlier)[-1]
            job.curve = {step: owner for step, owner in job.parent.curve.items() if step <= before}
        job.curve |= dict.fromkeys(job.steps, job)
        trained.append(job)
    ancestry, job = set(), trained[-1] if trained else None
    while job:
        ancestry.add(job.number)
        job = job.parent
    curve = {step: owner.number for step, owner in trained[-1].curve.items()} if trained else {}
    return curve, {job.number for job in trained} - ancestry


def log_text(job, folder):
    opening = {
        "nothing": "",
        "fresh": logs.FRESH,
        "step": logs.resumed(job.resume),
        "path": logs.resumed(job.resume, folder),
    }[job.says]
    return opening + "".join(
        logs.step_line(step, reward=job.number) + (logs.saved(step, folder) if step in job.saves else "")
        for step in job.steps
    )


@pytest.mark.parametrize("seed", range(2))
def test_lineage_equals_the_model(workspace, seed):
    rng = random.Random(seed)
    histories = {f"arm{index}": random_history(rng, 1000 + 10 * index) for index in range(150)}
    files = [
        (f"{run}_{rng.randint(2, 4)}/logs/{run}_{job.number}.out", log_text(job, f"/ckpt/{run}"))
        for run, (_, jobs) in histories.items()
        for job in jobs
    ]
    rng.shuffle(files)
    for half in (files[::2], files[1::2]):
        for name, text in half:
            workspace.write(name, text)
        workspace.scan()

    curves = dict(workspace.rows("select run, map(list(step), list(value::int)) from curves group by run"))
    parents = dict(
        workspace.rows(
            "select child.slurm_id::int, parent.slurm_id::int"
            " from jobs as child left join jobs as parent on parent.job = child.parent"
        )
    )
    retired = set(map(int, workspace.retired()))
    for run, (every, jobs) in histories.items():
        curve, model_retired = model(every, jobs)
        assert curves.get(run, {}) == curve, run
        assert retired & {job.number for job in jobs} == model_retired, run
        for job in (job for job in jobs if job.steps):
            assert parents[job.number] == (job.parent and job.parent.number), run
    assert len(retired) > 50
