"""Makes the heads of some runs, and the files of points that go with them."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from runstitch import charts
from runstitch.config.schema import Config
from runstitch.render.conversations import LIMITS, Sampler
from runstitch.render.draft import Draft
from runstitch.render.entries import cautions, course, entry_of, happenings, seams
from runstitch.render.headline import headline_keys, headline_metrics
from runstitch.render.layout import Packer
from runstitch.render.names import slug
from runstitch.render.pages import render
from runstitch.render.payloads import as_script, fingerprint, read_script
from runstitch.render.queries import Row, rows_by_run, source
from runstitch.render.records import Head
from runstitch.render.report import read_reports
from runstitch.render.series import AFTER_ALL, Origin, Points
from runstitch.render.smoothing import fitted
from runstitch.render.summaries import add_summaries
from runstitch.store.engine import Connection


def page_file(name: str) -> str:
    return f"runs/{name}.html"


def head_file(name: str) -> str:
    return f"data/{name}.js"


class _AnyHead(msgspec.Struct):
    """What can be read of the head of any edition."""

    tables: dict[str, Any]


class HeadMaker:
    """`write` takes the name and content of each file of points. A name is never given another content.

    Conversations are included only where they go into the folder of a `site`.
    """

    def __init__(
        self,
        connection: Connection,
        config: Config,
        write: Callable[[str, bytes], None],
        site: Path | None = None,
        is_live: bool = False,
    ) -> None:
        self._connection, self._config, self._write, self._site = connection, config, write, site
        self._is_live = is_live

    def make(
        self, versions: Mapping[str, str], earlier: Mapping[str, Head], problems: Sequence[Row] = ()
    ) -> Iterator[Head]:
        """What is unchanged since a run's `earlier` head is not read again."""
        reports = read_reports(self._connection, list(versions), problems)
        drafts = [Draft(report, earlier.get(run), self._config) for run, report in reports.items()]
        self._add_points(drafts)
        self._add_tables(drafts)
        add_summaries(self._connection, drafts, self._is_live)
        return (self._head(draft, versions[draft.run]) for draft in drafts)

    def _add_points(self, drafts: Sequence[Draft]) -> None:
        grown = {draft: draft.earlier for draft in drafts if draft.earlier}
        starts = {draft.run: head.layouts["curves"].start_of_tail for draft, head in grown.items()}
        by_run = {draft.run: draft for draft in grown}
        for run, tail in Points(self._connection, "curves").read_tails(starts):
            draft = by_run[run]
            before, packer = grown[draft], self._packer(draft, "curves")
            draft.layouts["curves"] = packer.update(before.layouts["curves"], before.settled_before, tail)
        for origin in ("curves", "aside", "rollouts"):
            lacking = {draft.run: draft for draft in drafts if origin not in draft.layouts}
            for run, reading in Points(self._connection, origin).read_whole(list(lacking)):
                lacking[run].layouts[origin] = self._packer(lacking[run], origin).lay_out(reading)

    def _add_tables(self, drafts: Sequence[Draft]) -> None:
        def read(topic: str, query: str) -> Iterator[tuple[Draft, list[Row]]]:
            if lacking := {draft.run: draft for draft in drafts if draft.must_read(topic)}:
                found = rows_by_run(self._connection, query, runs=lacking)
                yield from ((draft, found[run]) for run, draft in lacking.items())

        for draft, kinds in read("events", source("run_events")):
            draft.tables.events = self._save(draft.run, kinds)
        for draft, saves in read("checkpoints", source("run_checkpoints")):
            draft.tables.checkpoints = saves
        for draft, reasons in read("rollouts", source("run_stop_reasons")):
            draft.tables.stop_reasons = reasons
            self._add_sample(draft)
        for draft, outcomes in read("rollouts", source("run_task_outcomes")):
            draft.tables.task_outcomes = outcomes
        for draft, cells in read("rollouts", charts.query("tasks")):
            draft.tables.task_chart = self._save(draft.run, cells) if cells else None

    def _add_sample(self, draft: Draft) -> None:
        if self._site and (groups := self._config.site.transcripts):
            before = read_script(self._site / head_file(slug(draft.run)), _AnyHead)
            sampler = Sampler(
                self._connection, draft.run, self._site, before.tables.get("sample") if before else None
            )
            index = sampler.sample(groups, self._write)
            draft.tables.sample = self._save(draft.run, index) if index.rollouts else None
            draft.tables.packs = list(filter(None, index.packs))

    def _packer(self, draft: Draft, origin: Origin) -> Packer:
        save = functools.partial(self._save, draft.run)
        headline = {draft.report.roles.get(key, key) for key in headline_keys(self._config)}
        read = functools.partial(Points(self._connection, origin).read, draft.run)
        return Packer(read, save, headline, draft.settled_before if origin == "curves" else AFTER_ALL)

    def _save(self, run: str, payload: object) -> str:
        content = as_script(payload)
        name = f"data/{slug(run)}~{hashlib.sha1(content).hexdigest()[:12]}.js"
        self._write(name, content)
        return name

    def _head(self, draft: Draft, version: str) -> Head:
        report, curves, summary, tables = draft.report, draft.curves, draft.summary, draft.tables
        warnings = cautions(report)
        entry = entry_of(report, self._config, version, warnings, draft.lead, summary.sketch)
        values = {metric: (one.tally.last, one.tally.low, one.tally.high) for metric, one in curves.items()}
        context = {"report": report, "run": report.facts, "warnings": warnings, "summary": summary}
        context |= {"entry": entry, "tables": tables}
        context |= {"groups": self._config.site.transcripts, "limits": LIMITS}
        sections = {
            "facts": True,
            "distribution": summary.histogram,
            "jobs": True,
            "checkpoints": tables.checkpoints,
            "rollouts": tables.task_outcomes,
            "conversations": self._site and tables.task_outcomes,
        }
        files = {name for layout in draft.layouts.values() for name in layout.files}
        return Head(
            entry=entry,
            shape=fingerprint(
                [entry.label, entry.state, entry.color, entry.group, entry.project, entry.is_training],
                [entry.retired_jobs, entry.warnings, entry.folded_warnings],
                [(job["job"], job["last_step"] is not None) for job in report.jobs],
            ),
            files=sorted(
                filter(None, (*files, tables.events, tables.task_chart, tables.sample, *tables.packs))
            ),
            values=msgspec.Raw(msgspec.json.encode({"roles": draft.roles, "metrics": values})),
            history=report.facts["history"],
            settled_before=draft.settled_before,
            layouts=draft.layouts,
            digests=draft.digests,
            smoothers={
                one.metric: fitted(one) for one in (*draft.layouts["rollouts"].series, *curves.values())
            },
            roles=draft.roles,
            headline=headline_metrics(self._config, draft.roles, curves),
            deviation=draft.deviation,
            summary=summary,
            tables=tables,
            job_names={job["job"]: job["name"] for job in report.jobs},
            seams=seams(report),
            notes=report.notes,
            course=course(report),
            happenings=happenings(report),
            sections={
                name: render(f"parts/{name}", **context) if has_any else ""
                for name, has_any in sections.items()
            },
        )


def read_heads(connection: Connection, config: Config, runs: Sequence[str]) -> dict[str, Head]:
    """For a reader that wants what the heads say, and none of the points."""
    heads = HeadMaker(connection, config, lambda *_: None).make(dict.fromkeys(runs, ""), {})
    found = {head.entry.run: head for head in heads}
    return {run: found[run] for run in runs}
