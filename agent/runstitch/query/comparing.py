"""Chooses the arms for `compare_at` and `compare_groups`, and types their answers."""

import statistics
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from runstitch.errors import UserError
from runstitch.query.reader import Names, Reader, as_list, series_filter
from runstitch.query.records import Run

Axis = Literal["step", "tokens", "hours", "gpu_hours"]


class Arm(Struct, frozen=True, kw_only=True):
    """A row of `compare_at`."""

    run: str
    metric: str
    step: int | None
    points: int
    from_step: int | None
    to_step: int | None
    mean: float | None
    std: float | None
    difference: float | None
    amount: float | None
    reason: str | None
    doubt: str | None


class Group(Struct, frozen=True, kw_only=True):
    """A row of `compare_groups`."""

    seed_group: str
    n: int
    mean: float | None
    std: float | None
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    runs: list[str]
    reason: str | None
    doubt: str | None


class Comparison(Struct, frozen=True, kw_only=True):
    metric: str
    axis: Axis
    baseline: str
    """A seed group if there are `groups`, else a run."""
    arms: list[Arm]
    groups: list[Group]
    """Empty unless there are two groups, and one has several seeds."""
    left_out: dict[str, str]
    """Runs that nobody named and that would spoil the comparison, and why."""


def compare(
    reader: Reader,
    metric: str,
    names: Names = None,
    *,
    at: float | None = None,
    axis: Axis = "step",
    width: int = 10,
    baseline: str | None = None,
) -> Comparison:
    if at is not None and not 0 <= at < 1e18:
        raise UserError(
            f"There is nothing to compare at {at:g}; give a step or an amount that the runs reached."
        )
    names = as_list(names)
    reference = reader.runs(baseline) if baseline else []
    runs, left_out = (reader.runs(names), {}) if names else usual_runs(reader, metric, reference)
    runs = list({run.run: run for run in (*runs, *reference)}.values())
    keys = reader.resolve(metric, [run.run for run in runs])
    if not reference:
        configured = reader.config.site.baseline
        reference = [run for run in runs if configured and configured in (run.run, run.label, run.seed_group)]
    if not names and at is None:
        left_out |= _short_runs(reader, keys, spared=reference)
        runs = [run for run in runs if run.run not in left_out]

    base = (reference or [run for run in runs if run.run in keys])[0]
    groups = {run.seed_group or run.run for run in runs}
    has_seeds = 1 < len(groups) < len(runs)
    if baseline and len(reference) > 1 and not (has_seeds and baseline in groups):
        raise UserError(
            f"The baseline {baseline!r} names {len(reference)} runs; choose one, as {base.run!r}."
        )
    call = "($1, width := $2, arms := $3::varchar[], axis := $4, at_amount := $5::double, baseline := $6)"
    given = [metric, width, [run.run for run in runs], axis, at]
    base_name = (base.seed_group or base.run) if has_seeds else base.run
    arms = reader.records(Arm, f"from compare_at{call}", [*given, base.run])
    order = {run.run: position for position, run in enumerate(runs)}
    return Comparison(
        metric=metric,
        axis=axis,
        baseline=base_name,
        arms=sorted(arms, key=lambda arm: order[arm.run]),
        groups=reader.records(Group, f"from compare_groups{call}", [*given, base_name]) if has_seeds else [],
        left_out=left_out,
    )


def usual_runs(reader: Reader, metric: str, beside: Sequence[Run] = ()) -> tuple[list[Run], dict[str, str]]:
    """For someone who names no run: the listed ones that have the metric, in the project last worked on.

    Also returns those of other projects, each with the reason.
    """
    keys = reader.resolve(metric)
    able = [run for run in reader.runs() if run.run in keys]
    able = [run for run in able if run.is_listed] or able
    project = (beside[0] if beside else max(able, key=lambda run: run.active_at)).project
    chosen = [run for run in able if run.project == project]
    if len(chosen) < 2:
        return able, {}
    return chosen, {run.run: "in another project" for run in able if run.project != project}


def _short_runs(reader: Reader, keys: dict[str, str], spared: Sequence[Run]) -> dict[str, str]:
    """One run that died early would hold all the others back to its last step."""
    ends = {run.run: run.last_step or 0 for run in reader.runs(keys)}
    ends |= dict(reader.sql(f"select run, last_step from run_metrics where {series_filter(keys)}").fetchall())
    least = statistics.median_low(ends.values()) / 2
    kept = {run.run for run in spared}
    return {
        run: "under half the usual length" for run, end in ends.items() if end < least and run not in kept
    }
