"""How fast a whole scan reads console logs, beside the line loop that a user would write for each.

python benchmarks/reading.py [--steps 200000]
"""

import argparse
import ast
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import runstitch

PATTERN = r"T(?P<step>\d+) fit (?P<fit>\S+) size (?P<size>\S+) drift (?P<drift>\S+) mass (?P<mass>\S+)"
CONFIG = f"[[formats]]\nname = 'mine'\npattern = '{PATTERN}'\nsample = 'T1 fit 1 size 2 drift 3 mass 4'\n"


def home_made(steps: int) -> Iterator[str]:
    for step in range(1, steps + 1):
        loss, lr, norm, acc = (random.random() for _ in range(4))
        yield f"step {step} | loss {loss:.4f} | lr {lr / 1e3:.2e} | grad_norm {norm:.3f} | acc {acc:.3f}\n"


def among_other_lines(steps: int) -> Iterator[str]:
    for line in home_made(steps):
        yield f"fetched a batch from the queue in {random.random():.3f} s\n{line}"


def own_pattern(steps: int) -> Iterator[str]:
    for step in range(1, steps + 1):
        yield "T{} fit {:.4f} size {:.3f} drift {:.3f} mass {:.3f}\n".format(
            step, *(random.random() for _ in range(4))
        )


def trainer_with_bars(steps: int) -> Iterator[str]:
    for step in range(steps + 1):
        filled = "█" * (10 * step // steps)
        clock = f"{step // 3600}:{step // 60 % 60:02}:{step % 60:02}"
        bar = f"\r{100 * step // steps:3}%|{filled:10}| {step}/{steps} [{clock}<1:00:00,  1.00s/it]"
        yield bar
        if step and step % 10 == 0:
            logged = {"loss": round(random.random(), 4), "grad_norm": random.random(), "learning_rate": 1e-05}
            yield f"\r{' ' * 60}\r{logged | {'epoch': round(step / steps, 4)}}\n{bar}"


def pairs_of(line: str) -> int:
    return len([float(value) for value in re.findall(r"[a-z] ([-\d.e]+)(?!\S)", line)])


def dict_of(line: str) -> int:
    return len(ast.literal_eval(line)) if line.startswith("{") else 0


class Workload(NamedTuple):
    lines: Callable[[int], Iterator[str]]
    peer: Callable[[str], int]
    config: str = ""


WORKLOADS = {
    "Home-made lines": Workload(home_made, pairs_of),
    "Home-made lines among others": Workload(among_other_lines, pairs_of),
    "A user's pattern": Workload(own_pattern, pairs_of, CONFIG),
    "Trainer dicts among bars": Workload(trainer_with_bars, dict_of),
}


def measure(workload: Workload, steps: int) -> tuple[int, int, float, float]:
    """Points, bytes, and the CPU seconds of the scan and of the peer, which only parses."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, config = Path(scratch, "logs"), Path(scratch, "runstitch.toml")
        folder.mkdir()
        config.write_text(workload.config)
        log = folder / "train_1.out"
        log.write_bytes("".join(workload.lines(steps)).encode())
        began = time.process_time()
        runstitch.scan([folder], out=Path(scratch, "out"), config=config)
        scanned = time.process_time()
        with log.open(encoding="utf-8") as lines:
            sum(map(workload.peer, lines))
        peer = time.process_time() - scanned
        with runstitch.open(Path(scratch, "out")) as store:
            [(points,)] = store.sql("select count(*) from curves").fetchall()
        return points, log.stat().st_size, scanned - began, peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    steps = parser.parse_args().steps
    measure(WORKLOADS["Home-made lines"], 100)  # imports
    fixed = measure(WORKLOADS["Home-made lines"], 100)[2]
    print(f"A scan of 100 lines takes {fixed:.1f} CPU s. The rates are of the time beyond that.\n")
    print(
        "| Log | Points | CPU s | Points a second | MB/s | Against the line loop |\n|---|---|---|---|---|---|"
    )
    for name, workload in WORKLOADS.items():
        points, size, seconds, peer = measure(workload, steps * (3 if workload.peer is dict_of else 1))
        net = max(seconds - fixed, 0.001)
        rates = f"{points / net:,.0f} | {size / net / 1e6:.1f} | {seconds / peer:.1f}x"
        print(f"| {name} | {points:,} | {seconds:.1f} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
