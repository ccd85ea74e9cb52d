"""What the rollout browser adds to a scan and to the site, beside the same scan without it.

    python benchmarks/rollout_browser.py [--gigabytes 2] [--turns 12] [--transcripts 4]

The traces are those of the harvest benchmark. The last step is held back, and then scanned as an update.
"""

import argparse
import tempfile
from pathlib import Path

from harvest import write_traces
from meters import RUNSTITCH, cost_of


def stats_of(folder: Path) -> dict[Path, tuple[int, int]]:
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--turns", type=int, default=12, help="tool calls in each trace")
    parser.add_argument("--transcripts", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, run = Path(name), Path(name, "run")
        print(f"{write_traces(run, int(options.gigabytes * 1e9), options.turns)} traces", flush=True)
        last = max(run.glob("rollouts/step_*"), key=lambda step: int(step.name.removeprefix("step_")))
        for transcripts in (0, options.transcripts):
            config, out = folder / "runstitch.toml", folder / f"out-{transcripts}"
            config.write_text(f"site.transcripts = {transcripts}")
            scan = [*RUNSTITCH, "scan", run, "--out", out, "--config", config]
            held_back = last.rename(folder / "held back")
            first, before = cost_of(*scan), stats_of(out / "site/data")
            held_back.rename(last)
            update, after = cost_of(*scan), stats_of(out / "site/data")
            rewritten = sum(size for _, (size, _) in after.items() - before.items())
            print(
                f"transcripts = {transcripts}: first scan {first.cpu:.1f} s CPU, {first.mebibytes:.0f} MiB;"
                f" one more step {update.cpu:.1f} s CPU, {rewritten / 1e6:.1f} MB rewritten;"
                f" {sum(size for size, _ in after.values()) / 1e6:.1f} MB in {len(after)} files",
                flush=True,
            )


if __name__ == "__main__":
    main()
