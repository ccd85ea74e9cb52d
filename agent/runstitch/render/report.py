"""Everything that the views say about a run, gathered for its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runstitch.render.queries import Row, rows, rows_by_run, source
from runstitch.store.engine import Connection

_TABLES = ("jobs", "alerts", "seams", "param_changes", "notes", "problems")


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
    def resumes(self) -> list[Row]:
        """The jobs that carry the current series on from a parent."""
        return [
            job
            for job in self.jobs
            if job["parent"] is not None and job["resumed_at"] is not None
            if job["last_step"] is not None and not job["retired"]
        ]


def read_reports(connection: Connection, runs: Sequence[str]) -> dict[str, RunReport]:
    tables = {name: rows_by_run(connection, source(f"run_{name}"), runs=runs) for name in (*_TABLES, "roles")}
    digests = rows_by_run(connection, source("digests"), runs=runs)
    return {
        facts["run"]: RunReport(
            facts=facts,
            digests={row["topic"]: row["digest"] for row in digests[facts["run"]]},
            roles={row["role"]: row["metric"] for row in tables["roles"][facts["run"]]},
            **{name: tables[name][facts["run"]] for name in _TABLES},
        )
        for facts in rows(connection, source("runs"), runs=runs)
    }
