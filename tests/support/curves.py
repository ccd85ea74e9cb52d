"""Writes the log of a noisy RL run, with faults planted in it."""

import random

from support.logs import step_line


def log(first, last, seed=0, **changes):
    """Healthy and noisy, but for `changes`: each takes the step and the healthy value."""
    noise, lines = random.Random(seed), []
    for step in range(first, last + 1):
        values = {
            "reward": 0.5 + step / 1000 + noise.gauss(0, 0.03),
            "loss": 2 - step / 500 + noise.gauss(0, 0.05),
            "entropy": 0.8 - step / 1000 + noise.gauss(0, 0.02),
            "grad_norm": noise.lognormvariate(0, 0.3),
        }
        values |= {name: change(step, values.get(name, 1)) for name, change in changes.items()}
        lines.append(step_line(step, **values))
    return "".join(lines)


def at(steps, value):
    return lambda step, healthy: value if step in steps else healthy


def since(first, factor):
    return lambda step, healthy: healthy * factor if step >= first else healthy


def during(steps, factor):
    return lambda step, healthy: healthy * factor if step in steps else healthy
