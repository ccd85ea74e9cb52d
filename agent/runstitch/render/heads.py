"""Makes the heads of some runs, and the files of points that go with them."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec

from runstitch.config.schema import Config
from runstitch.render.entries import cautions, entry_of, seams
from runstitch.render.headline import headline_keys, headline_metrics
from runstitch.render.layout import Block, Layout, Packer, Placed
from runstitch.render.names import slug
from runstitch.render.pages import render
from runstitch.render.payloads import as_script, fingerprint
from runstitch.render.records import Head, Summary
from runstitch.render.report import RunReport, read_reports
from runstitch.render.series import AFTER_ALL, BEFORE_ALL, Origin, Points
from runstitch.render.smoothing import fitted
from runstitch.render.summaries import read_summaries
from runstitch.render.transcript import Quoter
from runstitch.store.engine import Connection

_SECTIONS = ("facts", "distribution", "jobs", "rollouts")


def page_file(name: str) -> str:
    return f"runs/{name}.html"


def head_file(name: str) -> str:
    return f"data/{name}.js"


class HeadMaker:
    """`write` takes the name and content of each file of points. A name is never given another content."""

    def __init__(
        self,
        connection: Connection,
        config: Config,
        write: Callable[[str, bytes], None],
        quote: Quoter | None = None,
    ) -> None:
        self._connection, self._config, self._write, self._quote = connection, config, write, quote

    def make(self, versions: Mapping[str, str], earlier: Mapping[str, Head]) -> Iterator[Head]:
        """What is unchanged since a run's `earlier` head is not read again."""
        reports = read_reports(self._connection, list(versions))
        grown = {
            run: head
            for run, head in earlier.items()
            if head.history and run in reports and head.history == reports[run].facts["history"]
        }
        layouts: dict[str, dict[str, Layout]] = {run: {} for run in reports}
        for run, head in grown.items():
            packer = self._packer(reports[run], "curves")
            layouts[run]["curves"] = packer.update(head.layouts["curves"], head.settled_before)
            if head.aside_of == _aside_of(reports[run]):
                layouts[run]["aside"] = head.layouts["aside"]
        for origin in ("curves", "aside", "rollouts"):
            lacking = [run for run in reports if origin not in layouts[run]]
            for run, reading in Points(self._connection, origin).read_whole(lacking):
                layouts[run][origin] = self._packer(reports[run], origin).lay_out(reading)

        curves = {
            run: {one.metric: one for one in layouts[run]["curves"].series if one.tally.points}
            for run in reports
        }
        roles = {
            run: {role: metric for role, metric in report.roles.items() if metric in curves[run]}
            for run, report in reports.items()
        }
        leads = {run: self._lead(roles[run], curves[run]) for run in reports}
        summaries = {
            run: head.summary
            for run, head in grown.items()
            if _is_much_alike(head.summary, layouts[run]["curves"])
        }
        outdated = {run: list(curves[run].values()) for run in reports if run not in summaries}
        summaries |= read_summaries(self._connection, outdated, roles, leads)
        for run, report in reports.items():
            lead = curves[run].get(leads[run] or "")
            yield self._head(
                report, versions[run], layouts[run], curves[run], roles[run], lead, summaries[run]
            )

    def _packer(self, report: RunReport, origin: Origin) -> Packer:
        def save(block: Block) -> str:
            content = as_script(block)
            name = f"data/{slug(report.run)}~{hashlib.sha1(content).hexdigest()[:12]}.js"
            self._write(name, content)
            return name

        headline = {report.roles.get(key, key) for key in headline_keys(self._config)}
        read = functools.partial(Points(self._connection, origin).read, report.run)
        return Packer(read, save, headline, _settled_before(report) if origin == "curves" else AFTER_ALL)

    def _lead(self, roles: Mapping[str, str], curves: Mapping[str, Placed]) -> str | None:
        losses = [metric for metric in curves if "loss" in metric.lower()]
        return next(iter(headline_metrics(self._config, roles, curves).values() or losses or curves), None)

    def _head(
        self,
        report: RunReport,
        version: str,
        layouts: dict[str, Layout],
        curves: Mapping[str, Placed],
        roles: dict[str, str],
        lead: Placed | None,
        summary: Summary,
    ) -> Head:
        warnings = cautions(report)
        entry = entry_of(report, self._config, version, warnings, lead, summary.sketch)
        values = {metric: (one.tally.last, one.tally.low, one.tally.high) for metric, one in curves.items()}
        context = {"report": report, "run": report.facts, "warnings": warnings, "summary": summary}
        context["transcripts"] = self._quote(report.run) if self._quote else ()
        return Head(
            entry=entry,
            shape=fingerprint(
                [entry.label, entry.state, entry.color, entry.group, entry.project, entry.is_training],
                [entry.retired_jobs, entry.warnings, entry.folded_warnings],
                [(job["job"], job["last_step"] is not None) for job in report.jobs],
            ),
            files=sorted(name for layout in layouts.values() for name in layout.files),
            values=msgspec.Raw(msgspec.json.encode({"roles": roles, "metrics": values})),
            history=report.facts["history"],
            settled_before=_settled_before(report),
            layouts=layouts,
            aside_of=_aside_of(report),
            smoothers={one.metric: fitted(one) for one in (*layouts["rollouts"].series, *curves.values())},
            roles=roles,
            headline=headline_metrics(self._config, roles, curves),
            deviation=_deviation(roles, curves),
            summary=summary,
            job_names={job["job"]: job["name"] for job in report.jobs},
            seams=seams(report),
            notes=report.notes,
            timeline=[],
            sections={name: render(f"parts/{name}", **context) for name in _SECTIONS},
        )


def read_heads(connection: Connection, config: Config, runs: Sequence[str]) -> dict[str, Head]:
    """For a reader that wants what the heads say, and none of the points."""
    heads = HeadMaker(connection, config, lambda *_: None).make(dict.fromkeys(runs, ""), {})
    found = {head.entry.run: head for head in heads}
    return {run: found[run] for run in runs}


def _settled_before(report: RunReport) -> int:
    step = report.facts["settled_before"]
    return BEFORE_ALL if step is None else int(step)


def _aside_of(report: RunReport) -> str:
    current = [job for job in report.jobs if not job["retired"]]
    return fingerprint([(job["job"], job["last_step"]) for job in report.jobs if job not in current[-1:]])


def _is_much_alike(earlier: Summary, curves: Layout) -> bool:
    """A long run's summary costs seconds and hardly moves with a step, so it waits for a hundredth more."""
    points = sum(one.tally.points for one in curves.series)
    return curves.is_long and abs(points - earlier.points) < earlier.points / 100


def _deviation(roles: Mapping[str, str], curves: Mapping[str, Placed]) -> str | None:
    reward, logged = (curves.get(roles.get(role, "")) for role in ("reward", "reward_std"))
    is_usable = reward and logged and logged.counter == reward.counter and logged.tally.last is not None
    return roles["reward_std"] if is_usable else None
