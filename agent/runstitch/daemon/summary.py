"""Says what a pass over the logs found."""

from collections import Counter
from collections.abc import Sequence

from runstitch.pipeline.pipeline import Pipeline
from runstitch.query import Reader
from runstitch.query.standing import config_mistakes


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_store(pipeline: Pipeline) -> str:
    [(runs, jobs, retired)] = pipeline.store.connection.execute(
        "select count(distinct run), count(*), count(*) filter (retired) from stitched_jobs"
    ).fetchall()
    found = f"{count(runs, 'run')} from {count(jobs, 'job')}" + (f" ({retired:,} retired)" if retired else "")
    pipeline.store.define_views()
    [(rollouts, files, has_metrics)] = pipeline.store.connection.execute(
        "select count(*), count(distinct file), exists (from tracks) from rollouts"
    ).fetchall()
    if not rollouts:
        return found
    read = f"{count(rollouts, 'rollout')} from {count(files, 'file')}"
    return f"{found}, and {read}" if has_metrics else f"{read} in {count(runs, 'run')}, and no training log"


def where_to_look(pipeline: Pipeline) -> str:
    return f"{describe_store(pipeline)}. Open {pipeline.store.out / 'site' / 'index.html'}"


def warnings(pipeline: Pipeline, paths: Sequence[str]) -> list[str]:
    pipeline.store.define_views()
    [(tracks, rollouts, problems, first_problem)] = pipeline.store.connection.execute(
        "select (select count(*) from tracks), exists (from rollouts), count(*),"
        " min(file || coalesce(':' || line, '') || ': ' || message) from problems"
    ).fetchall()
    found = [] if tracks or rollouts else [_no_metrics(pipeline, paths)]
    if problems:
        found.append(
            f'{count(problems, "problem")}, listed by `runstitch sql "from problems"`. {first_problem}'
        )
    return found + config_mistakes(Reader(pipeline.store.connection, pipeline.config))


def _no_metrics(pipeline: Pipeline, paths: Sequence[str]) -> str:
    findings = pipeline.intake.findings
    files = [file for path in findings.files if (file := pipeline.intake.file(path))]
    reasons = Counter(file.passed_over for file in files if file.passed_over)
    details = [f"{number:,} passed over: {reason}" for reason, number in reasons.most_common(3)]
    if findings.passed_over:
        details.append(f"{findings.passed_over:,} more skipped by name")
    aside = f" ({'; '.join(details)})" if details else ""
    return (
        f"No metrics yet in {', '.join(paths[:3])}: looked at {count(len(files), 'file')} in"
        f" {count(len(findings.folders), 'folder')}{aside}."
        " Try `runstitch explain FILE` on a log that should have some, or describe its lines under"
        " [[formats]] (`runstitch init` has an example)."
    )
