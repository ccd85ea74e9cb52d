"""What the policy did at a step, read from the files that the store has indexed."""

from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.errors import UserError
from runstitch.query.reader import Reader
from runstitch.query.reports import StepReport
from runstitch.rollouts.transcripts import Address, Transcript, label, read_transcripts
from runstitch.store.scripts import scripts

_USUAL_COUNT = 2


class Rollout(Struct):
    task: str
    reward: float | None
    solved: bool
    stop_reason: str | None
    turns: int | None
    is_eval: bool
    file: str
    line: int
    offset: int
    transcript: Transcript | None = None
    """None where the file has been deleted or overwritten."""


class StepRollouts(Struct):
    step: int | None
    """The nearest that has rollouts. None where the run's rollouts have no steps."""
    total: int
    solved: int
    rollouts: list[Rollout]


def sample_for(
    reader: Reader, name: str, report: StepReport | None, count: int | None
) -> StepRollouts | None:
    """Those that go with a step's report, or with none, those of the last step."""
    run = reader.run(name).run
    if count == 0:
        return None
    step = report.rollouts[0].step if report and report.rollouts else None
    found = rollouts_at(reader, run, step, count or _USUAL_COUNT)
    if count and not found:
        raise UserError(f"No rollouts of {run} were found; scan the folder where its trainer saves them.")
    return found


def rollouts_at(
    reader: Reader, run: str, step: int | None, count: int, characters: int = 8000
) -> StepRollouts | None:
    """The best and the worst in turn, at the last step if none is given. None if the run has no rollouts."""
    rows = reader.rows(scripts("rollouts")["nearest_step.sql"], [run, step, count])
    if not rows:
        return None
    rollouts = msgspec.convert(rows, list[Rollout])
    by_file = defaultdict(list)
    for rollout in rollouts:
        by_file[rollout.file].append(rollout)
    for file, members in by_file.items():
        addresses = [Address(member.line, member.offset, member.task) for member in members]
        found = dict(read_transcripts(Path(file), addresses, characters))
        for member in members:
            member.task, member.transcript = label(member.task), found.get(member.line)
            member.stop_reason = member.stop_reason and label(member.stop_reason)
    return StepRollouts(rows[0]["step"], rows[0]["total"], rows[0]["solves"], rollouts)
