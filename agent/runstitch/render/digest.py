"""Puts what has happened since a moment into words, for `status --since` and for a message."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from runstitch.query.changes import Changes, RunChanges
from runstitch.query.standing import group_alerts, pressing
from runstitch.render.plain_text import local_time, plain_number
from runstitch.render.wording import counted, duration, ending

_HEADINGS = ("Needs a hand", "Finished", "Under way", "Stopped")
_MOST_ALERTS = 3
_MOST_RUNS_IN_A_MESSAGE = 20


def opening(changes: Changes) -> str:
    since = f"Since {changes.since.astimezone():%a %Y-%m-%d %H:%M}"
    if not changes.runs:
        return f"{since}, nothing has happened in {counted(changes.quiet_runs, 'run')}."
    gained = [run.steps_gained for run in changes.runs if run.steps_gained]
    counts = {
        "{} finished": sum(run.run.state == "completed" for run in changes.runs),
        "{} in need of a hand": sum(run.needs_a_hand for run in changes.runs),
        "{} unchanged": changes.quiet_runs,
    }
    rest = ", ".join(words.format(f"{count:,}") for words, count in counts.items() if count)
    return f"{since}, {counted(len(gained), 'run')} gained {counted(sum(gained), 'step')}" + (
        f"; {rest}." if rest else "."
    )


def caveats(changes: Changes) -> list[str]:
    timings = {run.movement.timing for run in changes.runs if run.steps_gained and run.movement}
    sentences = {
        "estimated": '"About": the log has no times, so its steps are placed by its pace.',
        "unknown": '"Up to": the log has no times or pace, so all steps of a recent job count.',
    }
    return [sentence for timing, sentence in sentences.items() if timing in timings]


def sections(changes: Changes) -> dict[str, list[RunChanges]]:
    def heading(run: RunChanges) -> str:
        place = 0 if run.needs_a_hand else 1 if run.run.state == "completed" else 2 if run.run.is_live else 3
        return _HEADINGS[place]

    return {name: runs for name in _HEADINGS if (runs := [r for r in changes.runs if heading(r) == name])}


def standing(changed: RunChanges, now: datetime) -> str:
    """Where the run is, to follow its state."""
    run = changed.run
    if run.last_step is None:
        return "before its first step"
    words = f"at step {run.last_step:,}"
    if run.total_steps and run.total_steps != run.last_step:
        words += f" of {run.total_steps:,}"
    if run.eta_seconds:
        return f"{words}, {duration(run.eta_seconds)} left"
    return words if run.state == "running" else f"{words}, {local_time(run.active_at, now)}"


def details(changed: RunChanges) -> Iterator[str]:
    """Its gain, and what became of its jobs."""
    if changed.steps_gained and (moved := changed.movement):
        hedge = {"logged": "", "estimated": "about ", "unknown": "up to "}[moved.timing]
        words = f"{hedge}+{counted(changed.steps_gained, 'step')}"
        if moved.after is not None:
            start = "" if moved.before is None else f"{plain_number(moved.before)} \N{RIGHTWARDS ARROW} "
            words += f", {moved.metric} {start}{plain_number(moved.after)}"
        yield words
    deaths = Counter(
        ending(job.ending) for job in changed.ended if job.ending not in (None, "completed", "unknown")
    )
    events = []
    if deaths:
        causes = ", ".join(
            cause if count == 1 else f"{cause} x{count}" for cause, count in deaths.most_common()
        )
        events.append(f"{counted(deaths.total(), 'job')} died ({causes})")
    if changed.resumed:
        events.append(
            "resumed once" if len(changed.resumed) == 1 else f"resumed {len(changed.resumed)} times"
        )
    if events:
        yield ", ".join(events)


def warnings(changed: RunChanges) -> Iterator[str]:
    groups = pressing(group_alerts(changed.alerts), [changed.run])
    for newest, *earlier in groups[:_MOST_ALERTS]:
        yield (f"{len(earlier) + 1} times. Last: " if earlier else "") + newest.message
    if len(groups) > _MOST_ALERTS:
        yield f"And {counted(len(groups) - _MOST_ALERTS, 'more alert')}."


def as_message(changes: Changes, now: datetime) -> str:
    lines = [opening(changes)]
    for heading, runs in sections(changes).items():
        lines += ["", f"{heading}:"]
        for run in runs[:_MOST_RUNS_IN_A_MESSAGE]:
            lines.append(f"- {run.run.label}: {run.run.state} {standing(run, now)}")
            lines += (f"  {line}" for line in (*details(run), *warnings(run)))
        if len(runs) > _MOST_RUNS_IN_A_MESSAGE:
            lines.append(f"- and {len(runs) - _MOST_RUNS_IN_A_MESSAGE:,} more")
    lines += caveats(changes)
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
