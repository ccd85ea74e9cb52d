"""A run in a few words: its entry in the catalog, its warnings, and what its seams say."""

from runstitch.config.schema import Config
from runstitch.formats.events import RECORD_NUMBER
from runstitch.render import wording
from runstitch.render.colors import chosen_color
from runstitch.render.headline import metric_title
from runstitch.render.layout import Placed
from runstitch.render.names import slug
from runstitch.render.records import Caution, Course, Entry, Happening, Lead
from runstitch.render.report import RunReport


def entry_of(
    report: RunReport,
    config: Config,
    version: str,
    warnings: list[Caution],
    lead: Placed | None,
    sketch: list[int],
) -> Entry:
    facts = report.facts
    is_timed = facts["eta_seconds"] and facts["state"] == "running"
    return Entry(
        run=report.run,
        slug=slug(report.run),
        label=report.label,
        state=facts["state"],
        color=chosen_color(facts["color"]),
        group=facts["seed_group"],
        project=facts["project"] or "",
        is_training=facts["kind"] == "training",
        hidden=facts["hidden"],
        tags=facts["tags"],
        note=facts["note"],
        folders=[root for root in facts["roots"] or () if root],
        step=facts["last_step"],
        total_steps=facts["total_steps"],
        counts_records=facts["step_source"] == RECORD_NUMBER,
        time_left=wording.duration(facts["eta_seconds"]) if is_timed else None,
        activity=facts["last_activity"] or 0.0,
        jobs=facts["jobs"] or 0,
        retired_jobs=facts["retired_jobs"] or 0,
        lead=Lead(
            lead.metric,
            metric_title(config, lead.metric),
            None if lead.tally.ends_badly else lead.tally.last,
            sketch,
        )
        if lead
        else None,
        warnings=[one for one in warnings if not one.is_folded],
        folded_warnings=sum(one.is_folded for one in warnings),
        version=version,
    )


def cautions(report: RunReport) -> list[Caution]:
    doubts = [f"Job {job['name']}: {job['doubt']}" for job in report.jobs if job["doubt"]]
    # A run's doubt is usually its jobs' doubts, joined.
    of_run = report.facts["doubt"]
    if of_run and not any(job["doubt"] and job["doubt"] in of_run for job in report.jobs):
        doubts.append(of_run)
    alerts = [Caution(**alert | {"kind": alert["kind"].replace("_", " ")}) for alert in report.alerts]
    return alerts + [Caution("doubt", doubt, "") for doubt in doubts]


def seams(report: RunReport) -> list[tuple[int, str]]:
    jobs = {job["job"]: job for job in report.jobs}
    found = []
    for job in report.resumes:
        text = f"Job {job['name']} takes over from {job['parent_name']}"
        if (parent := jobs.get(job["parent"])) and parent["ending"]:
            text += f" ({wording.ending(parent['ending'])})"
            text += f"\n{parent['evidence'][:200]}" if parent["evidence"] else ""
        found.append((job["resumed_at"], text))
    return found


def course(report: RunReport) -> Course:
    tip = next(job for job in report.jobs if job["is_tip"])
    first = min((job["first_step"] for job in report.jobs if job["first_step"] is not None), default=None)
    return Course(tip["counter"] or "", tip["step_interval"] or 1, first, tip["last_step"])


def happenings(report: RunReport) -> list[Happening]:
    """Resumes, their changed settings, and crashes, each with the steps at which `around_step` names it."""
    found, changes = [], report.changes_by_job
    for job in report.jobs:
        start, end, interval = job["resumed_at"], job["last_step"], job["step_interval"] or 1
        if start is not None and end is not None and not job["retired"]:
            texts = [f"Job {job['name']} resumed from step {start:,}."] + [
                f"`{one['key']}` changed from {one['before'] or 'unset'} to {one['after'] or 'unset'}."
                for one in changes.get(job["job"], ())
            ]
            found += [Happening(start - 2 * interval, start + 10 * interval, text) for text in texts[:11]]
        if job["is_crash"] and end is not None:
            text = f"Job {job['name']} failed after step {end:,}" + (
                f": {job['evidence']}" if job["evidence"] else "."
            )
            found.append(Happening(end - 5 * interval, end + 5 * interval, text))
    return found
