"""Measures runstitch beside TensorBoard and grep, in one run.

    ./dev bench [SCENARIO...]

Needs Linux, 5 GB in the temporary folder, `chromium` for `latency` and `busy`, and `strace` for `idle`.
"""

import contextlib
import functools
import itertools
import random
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import tensorboard_peer
import workload
from meters import RUNSTITCH, Cost, cost_of, running, wait_for, watching
from playwright.sync_api import sync_playwright

RUNS = 6
_NEWEST_STEP_DRAWN = """() => {
    const rows = document.querySelector('.card')?.card?.plot?.rows ?? [];
    return Math.max(0, ...rows.filter(row => row.line === 'smooth').map(row => row.x));
}"""


def report(name: str, figure: str) -> None:
    print(f"{name:<52}{figure}", flush=True)


def scan(folder: Path, source: str = "logs") -> Cost:
    return cost_of(
        "prlimit", f"--as={2 * 10**9}", *RUNSTITCH, "scan", folder / source, "--out", folder / "out"
    )


def cold_scan(folder: Path, source: str = "logs") -> Cost:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return scan(folder, source)


def megabytes(*paths: Path) -> float:
    return (
        sum(file.stat().st_size for path in paths for file in (path, *path.rglob("*")) if file.is_file())
        / 1e6
    )


def cold(folder: Path) -> None:
    workload.write_runs(folder / "logs", RUNS)
    report("Workload", f"{megabytes(folder / 'logs'):.0f} MB")
    grep = cost_of("grep", "-rcF", "WANDB_MIRROR", folder / "logs")
    tensorboard_peer.prepare(folder, RUNS)
    # In turns, since the speed of a shared machine drifts.
    turns = [
        (tensorboard_peer.load_cost(folder, RUNS), cold_scan(folder, "events"), cold_scan(folder))
        for _ in range(5)
    ]
    peer, *scans = (sorted(costs)[2] for costs in zip(*turns, strict=True))
    report("grep", f"{grep.cpu:.2f} CPU s")
    report("TensorBoard, loading", f"{peer.cpu:.2f} CPU s, {peer.mebibytes:.0f} MiB")
    for source, ours in zip(("the same event files", "the logs"), scans, strict=True):
        report(f"First scan of {source}", f"{ours.cpu:.2f} CPU s, {ours.mebibytes:.0f} MiB")
        ratios = ours.cpu / peer.cpu, ours.mebibytes / peer.mebibytes
        report("  over TensorBoard's", "{:.2f}x CPU, {:.2f}x memory".format(*ratios))
    again = sorted(scan(folder) for _ in range(3))[1]
    report("Scan with nothing new", f"{again.cpu:.2f} CPU s, {again.wall:.2f} s")
    report("Store", f"{megabytes(folder / 'out/segments', folder / 'out/runstitch.duckdb'):.1f} MB")


def tenfold(folder: Path) -> None:
    costs = []
    for runs in (RUNS, 10 * RUNS):
        place = folder / str(runs)
        [log, *_] = workload.write_runs(place / "logs", runs)
        cost = sorted(cold_scan(place) for _ in range(3))[1]
        cpu, written = _step_cost(place, functools.partial(workload.append_step, log), workload.STEPS)
        report(f"{runs} runs: cold scan", f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB")
        report(f"{runs} runs: one new step", f"{cpu:.2f} CPU s, {written / 1e6:.2f} MB written")
        costs.append((cost.cpu, cpu, written))
        shutil.rmtree(place)
    ratios = (large / small for small, large in zip(*costs, strict=True))
    report("  ten times the runs", "{:.1f}x scan CPU; {:.2f}x CPU and {:.2f}x bytes a step".format(*ratios))


def long(folder: Path) -> None:
    costs = []
    for steps in (2000, 1_000_000):
        place = folder / str(steps)
        log = workload.write_long_run(place / "logs", steps, metrics=10)
        cost = cold_scan(place)
        cpu, written = _step_cost(
            place, functools.partial(workload.append_rows, log, count=1, metrics=10), steps
        )
        report(f"{steps:,} steps x 10 metrics: first scan", f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB")
        report("  one new step", f"{cpu:.2f} CPU s, {written / 1e6:.2f} MB written")
        costs.append((cpu, written))
    ratios = (large / small for small, large in zip(*costs, strict=True))
    report("  500 times the steps", "{:.2f}x CPU and {:.2f}x bytes a step".format(*ratios))


def wide(folder: Path) -> None:
    workload.write_long_run(folder / "logs", 200_000, metrics=300)
    cost = cold_scan(folder)
    report("200,000 steps x 300 metrics: first scan", f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB")
    report("  store", f"{megabytes(folder / 'out/segments'):.0f} MB")
    cost = cost_of(*RUNSTITCH, "check", "--out", folder / "out")
    report("  check", f"{cost.cpu:.1f} CPU s")


def sweep(folder: Path) -> None:
    workload.write_short_runs(folder / "logs", 2000)
    cost = cold_scan(folder)
    report("2,000 runs: first scan", f"{cost.cpu:.1f} CPU s, {cost.mebibytes:.0f} MiB")
    log = workload.write_long_run(folder / "logs", 2000, metrics=10)
    cpu, written = _step_cost(folder, functools.partial(workload.append_rows, log, count=1, metrics=10), 2000)
    report("  one new step", f"{cpu:.2f} CPU s, {written / 1e6:.2f} MB written")


def _step_cost(folder: Path, append: Callable[[int], None], last_step: int) -> tuple[float, float]:
    """The daemon's median CPU seconds and bytes written, from a line's arrival until it is idle again."""
    costs = []
    with watching(folder / "logs", folder / "out") as daemon:
        for step in range(last_step + 1, last_step + 10):
            cpu, written = daemon.cpu(), daemon.bytes_written()
            append(step)
            wait_for(lambda written=written: daemon.bytes_written() > written + 10_000)
            daemon.wait_until_idle()
            costs.append((daemon.cpu() - cpu, daemon.bytes_written() - written))
    return tuple(map(statistics.median, zip(*costs, strict=True)))


@contextlib.contextmanager
def open_page(out: Path) -> Iterator[Callable[[], int]]:
    """Yields a function that gives the newest step in the overview's first chart."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((out / "site/index.html").as_uri())
        wait_for(lambda: page.evaluate(_NEWEST_STEP_DRAWN))
        yield lambda: page.evaluate(_NEWEST_STEP_DRAWN)


def latency(folder: Path) -> None:
    [log, *_] = workload.write_runs(folder / "logs", RUNS, has_noise=False)
    steps, pauses = itertools.count(workload.STEPS + 1), random.Random(0)
    for name, flags in (("with file events", []), ("polling every 2 s", ["--no-events"])):
        delays = []
        with watching(folder / "logs", folder / "out", *flags), open_page(folder / "out") as newest_step:
            for step in itertools.islice(steps, 11):
                time.sleep(pauses.uniform(3, 5))
                started = time.monotonic()
                workload.append_step(log, step)
                wait_for(lambda step=step: newest_step() >= step, pause=0.05)
                delays.append(time.monotonic() - started)
        report(f"A lone line to the page, {name}", f"median {statistics.median(delays):.2f} s")


def busy(folder: Path) -> None:
    logs = workload.write_runs(folder / "logs", RUNS, has_noise=False)
    with watching(folder / "logs", folder / "out") as daemon, open_page(folder / "out") as newest_step:
        cpu, started, behind = daemon.cpu(), time.monotonic(), 0
        for second in range(1, 301):
            for log in logs:
                workload.append_step(log, workload.STEPS + second)
            time.sleep(max(0, started + second - time.monotonic()))
            behind = max(behind, workload.STEPS + second - newest_step())
        share = (daemon.cpu() - cpu) / (time.monotonic() - started)
    report(
        "Six jobs logging once a second, for 5 minutes", f"{share:.1%} of a core, at most {behind} s behind"
    )


def growth(folder: Path) -> None:
    """10,000 updates, faster than any job would log them."""
    logs, memory = workload.write_runs(folder / "logs", RUNS, has_noise=False), []
    with watching(folder / "logs", folder / "out") as daemon:
        for update in range(10_000):
            workload.append_step(logs[update % RUNS], workload.STEPS + 1 + update // RUNS)
            time.sleep(0.03)
            memory.append(daemon.mebibytes())
    fifths = (statistics.median(memory[start : start + 2000]) for start in range(0, 10_000, 2000))
    report("Memory in each fifth of 10,000 updates", ", ".join(f"{size:.0f}" for size in fifths) + " MiB")


def idle(folder: Path) -> None:
    workload.write_finished(folder / "logs", roots=200, logs_per_root=50)
    workload.write_runs(folder / "logs", RUNS, has_noise=False)
    with watching(folder / "logs", folder / "out") as daemon:
        time.sleep(35)
        cpu = daemon.cpu()
        time.sleep(120)
        share = (daemon.cpu() - cpu) / 120
        report(
            "Idle, 10,000 finished logs and 6 live", f"{share:.2%} of a core, {daemon.mebibytes():.0f} MiB"
        )
        trace = ["strace", "-fq", "-e", "trace=%file,%stat,getdents64,pread64", "-o", folder / "calls"]
        with running(*trace, "-p", daemon.pid) as tracer:
            time.sleep(60)
            tracer.send_signal(signal.SIGINT)
        calls = len((folder / "calls").read_text().splitlines())
        report("  file-system calls a second", f"{calls / 60:.0f}; {daemon.threads()} threads")


def kills(folder: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.kills import rows_after_kills

    killed, clean, commits = rows_after_kills(folder, kills=200)
    verdict = "equal" if killed == clean else "DIFFER FROM"
    report(
        "kill -9, 200 times",
        f"{killed[0]['points'][0]:,} rows {verdict} a clean read's; {commits} lives committed",
    )


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (cold, tenfold, long, wide, sweep, latency, busy, growth, idle, kills)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SCENARIOS):
        sys.exit(f"No scenario {', '.join(unknown)}; choose from {', '.join(SCENARIOS)}.")
    for chosen in sys.argv[1:] or SCENARIOS:
        with tempfile.TemporaryDirectory() as scratch:
            SCENARIOS[chosen](Path(scratch))
