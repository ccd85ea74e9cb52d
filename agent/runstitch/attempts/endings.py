"""Picks the first cause among a job's signs of ending."""

import re

from msgspec import Struct
from msgspec.structs import replace

from runstitch.formats.console.times import find_time
from runstitch.formats.events import Ended

BY_SCHEDULER = ("time_limit", "preempted", "requeued", "cancelled", "node_failure")
CRASHES = ("traceback", "nccl", "oom")
MAY_REQUEUE = ("requeued", "preempted", "node_failure")

_BANNER_MINUTE = re.compile(r"CANCELLED AT (\S{16})")
_FROM_SIGNAL = re.compile(r"SignalException|KeyboardInterrupt|SIGTERM|got signal")


class CutOff(Struct):
    """A kill that no crash brings about. Training that lasted until then survived any traceback."""

    kind: str
    evidence: str
    time: float


def cut_off(ending: Ended) -> CutOff | None:
    time = find_time(ending.evidence) if ending.kind in ("time_limit", "preempted") else None
    return None if time is None else CutOff(ending.kind, ending.evidence, time)


def ends_next_attempt(earlier: Ended | None, later: Ended) -> bool:
    """Whether this is the banner of a later attempt. One kill prints several, for the job and its steps."""
    if earlier is None or earlier.kind not in MAY_REQUEUE:
        return False
    first, second = (_BANNER_MINUTE.search(ending.evidence) for ending in (earlier, later))
    if not (first and second and later.evidence.startswith("*** JOB")):
        return False
    return first[1] != second[1] or later.kind == "time_limit"


def first_cause(earlier: Ended | None, later: Ended, fell_short: bool) -> Ended | None:
    """Keep the earlier sign, unless the later one explains it.

    `fell_short` says that training stopped before its last step: scripts announce success after a crash too.
    """
    if later.kind == "completed":
        if later.rank == "symptom":
            return earlier or (None if fell_short else later)
        return later if earlier is None or (earlier.kind == "traceback" and not fell_short) else earlier
    if earlier is None:
        return later
    first, other = (later, earlier) if _explains(later, earlier) else (earlier, later)
    # Launchers name the node of the process that failed. After a timeout, that is only who gave up first.
    if first.kind in CRASHES and first.node is None and first.cause != "hang":
        return replace(first, node=other.node)
    return first


def _explains(later: Ended, earlier: Ended) -> bool:
    if earlier.kind == "cancelled":
        # Slurm cancels a job that its cgroup killed or that it will requeue, and gives the reason after.
        return later.kind in ("oom", *BY_SCHEDULER) and later.kind != "cancelled"
    if earlier.kind not in CRASHES or earlier.rank == "cause":
        return False
    if later.rank == "cause" or later.kind == "node_failure":
        return True
    is_bare = earlier.rank == "symptom" and earlier.cause is None
    if later.kind in BY_SCHEDULER:
        return (is_bare and later.kind != "cancelled") or bool(_FROM_SIGNAL.search(earlier.evidence))
    return later.rank == "error" and earlier.rank == "symptom" and (is_bare or earlier.cause == "code")
