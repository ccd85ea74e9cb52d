"""A folder with something for every question: seeds, crashes, a run under way and an old one."""

import math
import os
import time
from datetime import datetime

from support.logs import DONE, FRESH, TIME_LIMIT, resumed, step_line
from support.rollout_files import episode, trace, write_lines

HOUR = 3600
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {}.00 GiB\n"


def write_job(space, run, job, steps, reward, *, hours_ago, before="", after="", said=None):
    """A step takes a minute, and the last was `hours_ago`."""
    end = time.time() - hours_ago * HOUR
    last_minute = (datetime.fromtimestamp(end) - datetime(2026, 3, 1)).total_seconds() // 60
    lines = (
        (said or {}).get(step, "")
        + step_line(step, last_minute + step - steps[-1], reward=reward(step), loss=1 / step)
        for step in steps
    )
    file = space.write(f"{run}/logs/{run}_{job}.out", before + "".join(lines) + after)
    os.utime(file, (end, end))


def wobble(step):
    return 0.002 * math.sin(step * 2.4)


def write_study(space):
    """At steps 31 to 40, `base` has means of 0.30, 0.31 and 0.32, and `wide` 0.1 more."""
    for number, (group, level) in enumerate([("base", 0.3), ("wide", 0.4)]):
        for seed in range(3):
            run, value = f"{group}-seed{seed}", level + seed / 100
            write_job(
                space,
                run,
                10 + 3 * number + seed,
                range(1, 41),
                lambda _, v=value: v,
                hours_ago=100,
                after=DONE,
            )
    for n in range(6):
        start = resumed(10 * n) if n else FRESH
        steps = range(10 * n + 1, 10 * n + 11)
        write_job(
            space,
            "crashy",
            20 + n,
            steps,
            lambda s: 0.2 + wobble(s),
            hours_ago=12 - n,
            before=start,
            after=OOM.format(n + 1),
        )

    cut_at = datetime.fromtimestamp(time.time() - 30 * HOUR)

    def rising(step):
        return step / 400 + wobble(step) - (0.2 if 150 <= step < 160 else 0)

    total, outage = (
        "Total training steps: 500\n",
        dict.fromkeys(range(150, 160), "WARNING sandbox gave 503\n"),
    )
    write_job(
        space,
        "live",
        30,
        range(1, 101),
        rising,
        hours_ago=30,
        before=total,
        after=TIME_LIMIT.replace("JOB 1", "JOB 30").replace("2026-03-09T00:00:00", f"{cut_at:%FT%T}"),
    )
    write_job(
        space, "live", 31, range(101, 201), rising, hours_ago=0, before=total + resumed(100), said=outage
    )
    tries = (episode(trace(f"t{n}", reward=float(n == 0)), task=f"t{n}") for n in range(4))
    write_lines(space.logs / "live/rollouts/step_150/train/traces.jsonl", *tries)
    for n in range(12):
        write_job(space, f"old-{n}", 40 + n, range(1, 6), lambda _: 0.1, hours_ago=2000 + n, after=DONE)
    return space
