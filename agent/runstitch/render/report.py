"""Everything that the views say about a run, gathered for its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runstitch.render.queries import Row, rows, rows_by_run, source
from runstitch.store.engine import Connection

_TABLES = ("jobs", "alerts", "seams", "param_changes", "notes")


@dataclass(frozen=True)
class RunReport:
    facts: Row
    """The run's row of `runs`."""
    roles: Mapping[str, str]
    jobs: list[Row]
    alerts: list[Row]
    seams: list[Row]
    param_changes: list[Row]
    notes: list[Row]
    problems: list[Row]
    digests: Mapping[str, str]

    @property
    def run(self) -> str:
        return str(self.facts["run"])

    @property
    def label(self) -> str:
        return str(self.facts["label"] or self.run)

    @property
    def changes_by_job(self) -> dict[str, list[Row]]:
        grouped: dict[str, list[Row]] = {}
        for change in self.param_changes:
            grouped.setdefault(change["job"], []).append(change)
        return grouped

    @property
    def seams_by_job(self) -> dict[str, Row]:
        return {seam["job"]: seam for seam in self.seams}

    @property
    def resumed_at_by_parent(self) -> dict[str, int]:
        """Of a parent's several children, the first counts."""
        return {job["parent"]: job["resumed_at"] for job in reversed(self.resumes)}

    @property
    def resumes(self) -> list[Row]:
        """The jobs that carry the current series on from a parent."""
        return [
            job
            for job in self.jobs
            if job["parent"] is not None and job["resumed_at"] is not None
            if job["last_step"] is not None and not job["retired"]
        ]


def read_reports(
    connection: Connection, runs: Sequence[str], problems: Sequence[Row]
) -> dict[str, RunReport]:
    """Each run gets those of `problems` that are about its files."""
    by_file: dict[str, list[Row]] = {}
    for problem in problems:
        by_file.setdefault(problem["file"], []).append(problem)

    def problems_of(jobs: Sequence[Row]) -> list[Row]:
        files = sorted({file for job in jobs for file in job["files"] or ()})
        return [problem for file in files for problem in by_file.get(file, ())]

    tables = {name: rows_by_run(connection, source(f"run_{name}"), runs=runs) for name in (*_TABLES, "roles")}
    digests = rows_by_run(connection, source("digests"), runs=runs)
    return {
        facts["run"]: RunReport(
            facts=facts,
            problems=problems_of(tables["jobs"][facts["run"]]),
            digests={row["topic"]: row["digest"] for row in digests[facts["run"]]},
            roles={row["role"]: row["metric"] for row in tables["roles"][facts["run"]]},
            **{name: tables[name][facts["run"]] for name in _TABLES},
        )
        for facts in rows(connection, source("runs"), runs=runs)
    }
