"""Counts the alerts of simulated healthy runs, and of the same runs with one fault planted.

    python benchmarks/false_alarms.py [--runs 100] [--seed 0] [--only WORD] [--steps N ...]

Each run is two logs, the second resuming the first, read as `scan` reads them.
"""

import argparse
import contextlib
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from runstitch.config.schema import Config
from runstitch.ingest.intake import Intake
from runstitch.ingest.ledger import Ledger
from runstitch.ingest.stitching import stitch
from runstitch.store.store import Store
from runstitch.tail.hang_guard import HangGuard

LENGTHS = (40, 100, 300, 1000)


class Run:
    """A healthy run: reward rises, loss and entropy decline, and the noise differs from run to run."""

    def __init__(self, random: np.random.Generator, length: int) -> None:
        self.random, self.length = random, length
        self.t = np.arange(length)
        self.seam = int(random.uniform(0.3, 0.7) * length)
        self.redone = int(random.integers(0, 6))
        self.fault = int(random.uniform(0.5, 0.75) * length)
        self.learned = 1 - np.exp(-self.t / (length * random.uniform(0.15, 1)))
        self.metrics = {
            "reward": 0.3 + 0.4 * self.learned + self.noise(random.uniform(0.01, 0.08)),
            "loss": (2 - self.learned) * (1 + self.noise(random.uniform(0.01, 0.08))),
            "entropy": (1 - random.uniform(0, 0.6) * self.learned) * (1 + self.noise(0.04)),
            "grad_norm": np.exp(self.noise(random.uniform(0.1, 0.5))),
            "lr": 1e-6 * np.minimum((self.t + 1) / 8, 0.55 + 0.45 * np.cos(np.pi * self.t / length)),
            "step_time": 60 * np.exp(self.noise(random.uniform(0.02, 0.15))) + 200 * (self.t % 10 == 9),
            "mismatch_kl": 7e-4 * (1 + self.learned) * np.exp(self.noise(random.uniform(0.1, 0.4))),
            "completions/clipped_ratio": random.binomial(64, random.uniform(0, 0.3), length) / 64,
            "frac_reward_zero_std": random.binomial(16, 0.2 + 0.4 * self.learned) / 16,
            "eval_reward": 0.25 + 0.35 * self.learned + self.noise(random.uniform(0.005, 0.03)),
        }

    def noise(self, size: float, memory: float = 0) -> np.ndarray:
        values = self.random.normal(0, size, self.length)
        for i in range(1, self.length if memory else 0):
            values[i] = memory * values[i - 1] + np.sqrt(1 - memory**2) * values[i]
        return values

    def after_fault(self, factor: float, steps: int = 1) -> np.ndarray:
        """1 until the fault, then moving to `factor` within `steps`."""
        return 1 + (factor - 1) * np.clip((self.t - self.fault + 1) / steps, 0, 1)

    def at_fault(self, factor: float, steps: int = 1) -> np.ndarray:
        return np.where((self.t >= self.fault) & (self.t < self.fault + steps), factor, 1)


Change = Callable[[Run], dict[str, np.ndarray]]

HEALTHY: dict[str, Change] = {
    "plain": lambda run: {},
    "gradient norm log-normal, sigma 1": lambda run: {"grad_norm": np.exp(run.noise(1))},
    "gradient norm Pareto, index 3": lambda run: {"grad_norm": 1 + run.random.pareto(3, run.length)},
    "gradient norm Student's t, 3 degrees": lambda run: {
        "grad_norm": 1 + 0.3 * abs(run.random.standard_t(3, run.length))
    },
    "gradient norm 0 on half the steps": lambda run: {
        "grad_norm": run.metrics["grad_norm"] * (run.random.random(run.length) < 0.5)
    },
    "entropy declines to 15%": lambda run: {
        "entropy": (0.15 + 0.85 * np.exp(-4 * run.t / run.length)) * (1 + run.noise(0.08))
    },
    "reward noise as large as the reward": lambda run: {"reward": 0.3 + 0.2 * run.learned + run.noise(0.35)},
    "reward noise with memory 0.9": lambda run: {"reward": 0.3 + 0.3 * run.learned + run.noise(0.08, 0.9)},
    "reward noise Student's t, 3 degrees": lambda run: {
        "reward": 0.3 + 0.3 * run.learned + 0.04 * run.random.standard_t(3, run.length)
    },
    "reward of single episodes, skewed and growing": lambda run: {
        "reward": (20 + 2000 * run.learned**3) * np.exp(run.noise(0.6))
    },
    "reward negative": lambda run: {"reward": -200 + 180 * run.learned + run.noise(15)},
    "reward and loss around 0": lambda run: {"reward": run.noise(0.2, 0.5), "loss": run.noise(0.02)},
    "reward 0 or 1": lambda run: {
        "reward": 1.0 * (run.random.random(run.length) < run.random.uniform(0.03, 0.95))
    },
    "warm-up": lambda run: {
        "grad_norm": np.where(run.t < 3, np.inf, run.metrics["grad_norm"] * (1 + 30 * np.exp(-run.t / 4))),
        "loss": run.metrics["loss"] + 9 * np.exp(-run.t / 10),
        "entropy": run.metrics["entropy"] * (1 + 3 * np.exp(-run.t / 5)),
    },
    "steps take twice as long by the end": lambda run: {
        "step_time": run.metrics["step_time"] * (1 + run.t / run.length)
    },
    "two groups a step, each with no spread half the time": lambda run: {
        "frac_reward_zero_std": run.random.binomial(2, 0.5, run.length) / 2
    },
    "sampler mismatch with a heavy tail": lambda run: {"mismatch_kl": 1e-3 * np.exp(run.noise(1))},
    "evaluation flat, on 30 problems": lambda run: {
        "eval_reward": run.random.binomial(30, 0.3, run.length) / 30
    },
    "a metric always NaN, one often": lambda run: {
        "unused": np.full(run.length, np.nan),
        "aborted_length": np.where(run.random.random(run.length) < 0.3, np.nan, 100),
    },
}


def times(metric: str, factor: Callable[[Run], np.ndarray]) -> Change:
    return lambda run: {metric: run.metrics[metric] * factor(run)}


def after_seam(factor: float) -> Callable[[Run], np.ndarray]:
    return lambda run: np.where(run.t >= run.seam, factor, 1)


FAULTS: dict[str, tuple[str, Change]] = {
    "one NaN loss": ("non_finite", times("loss", lambda run: run.at_fault(np.nan))),
    "gradient norm x100 once": ("grad_spike", times("grad_norm", lambda run: run.at_fault(100))),
    "gradient norm x20 once": ("grad_spike", times("grad_norm", lambda run: run.at_fault(20))),
    "entropy to 5% at once": ("entropy_collapse", times("entropy", lambda run: run.after_fault(0.05))),
    "entropy to 3% over a fifth of the run": (
        "entropy_collapse",
        times("entropy", lambda run: run.after_fault(0.03, run.length // 5)),
    ),
    "reward to 0 at once": ("reward_collapse", times("reward", lambda run: run.after_fault(0))),
    "reward to 30% at once": ("reward_collapse", times("reward", lambda run: run.after_fault(0.3))),
    "reward to 10% over a fifth of the run": (
        "reward_collapse",
        times("reward", lambda run: run.after_fault(0.1, run.length // 5)),
    ),
    "loss doubles at the resume": ("resume_mismatch", times("loss", after_seam(2))),
    "reward to 40% at the resume": ("resume_mismatch", times("reward", after_seam(0.4))),
    "learning rate warms up again at the resume": (
        "resume_mismatch",
        lambda run: {
            "lr": np.where(run.t >= run.seam, np.roll(run.metrics["lr"], run.seam), run.metrics["lr"])
        },
    ),
    "reward to 70% for 12 steps": ("reward_dip", times("reward", lambda run: run.at_fault(0.7, 12))),
    "the same, where its noise is 0.03": (
        "reward_dip",
        lambda run: {"reward": (0.3 + 0.4 * run.learned + run.noise(0.03)) * run.at_fault(0.7, 12)},
    ),
    "reward to 55% for 6 steps": ("reward_dip", times("reward", lambda run: run.at_fault(0.55, 6))),
    "steps take twice as long at once": ("slowdown", times("step_time", lambda run: run.after_fault(2))),
    "no group has any spread": (
        "no_learning_signal",
        lambda run: {
            "frac_reward_zero_std": np.where(run.t < run.fault, run.metrics["frac_reward_zero_std"], 1)
        },
    ),
    "gradient norm to 0": ("no_learning_signal", times("grad_norm", lambda run: run.after_fault(0))),
    "sampler mismatch x30 over a fifth of the run": (
        "sampler_mismatch",
        times("mismatch_kl", lambda run: run.after_fault(30, run.length // 5)),
    ),
    "truncation up by 0.5 over a fifth of the run": (
        "truncation",
        lambda run: {
            "completions/clipped_ratio": run.metrics["completions/clipped_ratio"]
            + run.after_fault(1.5, run.length // 5)
            - 1
        },
    ),
    "evaluation to 60% while reward rises": (
        "eval_divergence",
        lambda run: {
            "eval_reward": run.metrics["eval_reward"] * run.after_fault(0.6, run.length // 5),
            "reward": run.metrics["reward"] * run.after_fault(1.2, run.length // 5),
        },
    ),
}


def write_logs(folder: Path, run: Run, change: Change, is_fault: bool) -> None:
    """The parent runs a few steps past its checkpoint, with noise of its own and without the fault."""
    child = run.metrics | change(run)
    source = run.metrics if is_fault else child
    past_seam = {name: np.roll(values, 1) for name, values in source.items()} | {"lr": source["lr"]}
    every = max(run.length // 25, 3)

    def lines(metrics: dict[str, np.ndarray], start: int, stop: int) -> str:
        rows = (
            {
                name: float(values[i])
                for name, values in metrics.items()
                if "eval" not in name or i % every == 0
            }
            for i in range(start, stop)
        )
        return "".join(
            f"WANDB_MIRROR kind=train step={step} metrics={json.dumps(row)}\n"
            for step, row in enumerate(rows, start + 1)
        )

    (folder / "logs").mkdir(parents=True)
    (folder / "logs" / f"{folder.name}_1001.out").write_text(
        lines(child, 0, run.seam)
        + lines(past_seam, run.seam, run.seam + run.redone)
        + "*** JOB 1001 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***\n"
    )
    (folder / "logs" / f"{folder.name}_1002.out").write_text(
        f"Resuming from global_step: {run.seam}\n{lines(child, run.seam, run.length)}Training done!\n"
    )


def alerted_runs(
    change: Change, is_fault: bool, lengths: list[int], random: np.random.Generator
) -> dict[str, int]:
    """For each kind, how many runs raise it."""
    with tempfile.TemporaryDirectory() as scratch:
        logs, out = Path(scratch, "experiments"), Path(scratch, "out")
        out.mkdir()
        for number, length in enumerate(lengths):
            write_logs(logs / f"arm{number}x", Run(random, length), change, is_fault)
        with (
            contextlib.closing(Store(out, Path(scratch))) as store,
            contextlib.closing(HangGuard()) as guard,
        ):
            store.configure(Config())
            ledger = Ledger(store)
            intake = Intake(ledger, [str(logs)], Config(), guard, is_live=False)
            intake.read(intake.changes(intake.discover()))
            stitch(ledger)
            assert store.connection.execute("select count(*) from seams").fetchall() == [(len(lengths),)]
            counts = store.connection.execute("select kind, count(distinct run) from alerts group by kind")
            return defaultdict(int, counts.fetchall())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="runs of each sort")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="only the sorts whose name matches this pattern")
    parser.add_argument("--steps", type=int, nargs="+", default=LENGTHS, help="lengths of runs, in turn")
    options = parser.parse_args()
    lengths = [options.steps[number % len(options.steps)] for number in range(options.runs)]

    def random(name: str) -> np.random.Generator:
        return np.random.default_rng([options.seed, *name.encode()])

    print(f"| Healthy runs | False alarms in {options.runs} |\n|---|---|")
    for name, change in HEALTHY.items():
        if not re.search(options.only, name):
            continue
        counts = alerted_runs(change, False, lengths, random(name))
        print(f"| {name} | {', '.join(f'{n} `{kind}`' for kind, n in counts.items()) or 0} |", flush=True)
    print(f"\n| Planted fault | Kind | Found in {options.runs} |\n|---|---|---|")
    for name, (kind, change) in FAULTS.items():
        if not re.search(options.only, name):
            continue
        counts = alerted_runs(change, True, lengths, random(name))
        print(f"| {name} | `{kind}` | {counts[kind]} |", flush=True)


if __name__ == "__main__":
    main()
