"""Drives the console reader as the daemon does."""

from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Ended, Params, Plan, Progress, Record, Restarted, Resumed
from runstitch.formats.reader import ReadSettings
from runstitch.formats.trainer_clues import StepHints
from runstitch.formats.trainer_steps import resolve


def read(log, cuts=(), formats=()):
    """All events of a log that arrives in pieces, with a new reader for each."""
    data = log.encode() if isinstance(log, str) else log
    settings = ReadSettings(formats=formats)
    events, state, offset = [], None, 0
    for end in [*sorted(cuts), len(data)]:
        reader = ConsoleReader(settings, state)
        found, used = reader.feed(data[offset:end])
        events += found
        state, offset = reader.state(), offset + used
    return events + ConsoleReader(settings, state).finish(data[offset:])


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def last(values):
    return next((value for value in reversed(values) if value), None)


def logs_first_step(events):
    return any(event.values.get("logging_first_step") == "True" for event in only(Params, events))


def trainer_steps(events, **hints):
    """The (step, source) of each Trainer dict of the last attempt, with the hints that its log gives."""
    restarts = [index for index, event in enumerate(events) if isinstance(event, Restarted)]
    events = events[restarts[-1] :] if restarts else events
    from_log = {
        "resume_step": last([event.step for event in only(Resumed, events)]),
        "total_steps": last([event.total_steps for event in only(Plan, events)]),
        "logging_steps": last([event.logging_steps for event in only(Plan, events)]),
        "last_words": next((event.evidence for event in only(Ended, events)), None),
        "progress": last(only(Progress, events)),
        "logs_first_step": logs_first_step(events),
        "completed": any(event.kind == "completed" for event in only(Ended, events)),
    }
    clues = [record.clue for record in only(Record, events) if record.clue]
    return resolve(clues, StepHints(**from_log | hints))
