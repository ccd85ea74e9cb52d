"""Holds `curves` against each arm's final trainer_state.json. Exits with 1 if any point is wrong."""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

Points = dict[tuple[str, int], float]


def logged(state: Path) -> Points:
    rows = [row for row in json.loads(state.read_text())["log_history"] if "train_runtime" not in row]
    return {
        (key, row["step"]): value
        for row in rows
        for key, value in row.items()
        if key != "step" and value is not None
    }


def stitched(out: Path) -> dict[str, Points]:
    query = "select run, metric, step, value from curves where metric <> 'val/epoch'"
    query += " and not regexp_matches(metric, '^profiling/|train_(runtime|loss|.*_per_second)|total_flos')"
    answer = subprocess.check_output(["runstitch", "sql", query, "--out", out, "--format", "json"])
    runs: dict[str, Points] = {}
    for row in json.loads(answer):
        runs.setdefault(row["run"], {})[row["metric"], row["step"]] = float(row["value"])
    return runs


def state_name(metric: str) -> str:
    """TensorBoard and W&B get the same values under other names."""
    return metric.removeprefix("train/").replace("eval/", "eval_", 1)


def is_same(metric: str, shown: float, exact: float) -> bool:
    """Transformers 5 prints four digits; 4 prints the epoch to two decimals."""
    tolerance = 0.00501 if metric == "epoch" else 0
    return math.isclose(shown, exact, rel_tol=5.1e-4, abs_tol=tolerance) or str(shown) == str(exact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    states = sorted(args.experiments.glob("*/checkpoints/trainer_state.json"))
    if not states:
        parser.error(f"no arm in {args.experiments} has finished yet")
    runs, has_failed = stitched(args.out), False
    for state in states:
        arm = state.parent.parent.name
        truth, curve = logged(state), runs.get(arm, {})
        expected = {(metric, step): truth.get((state_name(metric), step), math.inf) for metric, step in curve}
        wrong = [key for key in curve if not is_same(key[0], curve[key], expected[key])]
        missing = sorted({step for _, step in truth.keys() - curve.keys()})
        print(f"{arm}: {len(truth.keys() & curve.keys())} of {len(truth)} points found, {len(wrong)} wrong")
        if missing:
            print("  missing steps:", *missing)
        for metric, step in wrong[:5]:
            print(f"  {metric} at {step}: {curve[metric, step]}, not {expected[metric, step]}")
        has_failed = has_failed or bool(wrong) or not curve
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
