"""Finds the scheduler's job id in the name of a log."""

import re
from collections.abc import Collection

_PBS = re.compile(r"(.+)\.[oe](\d{3,})$")
_TRAILING_ID = re.compile(r"(?:(?P<name>.*?)[-_.])??(?P<id>\d{1,10})(?:_(?P<task>\d{1,7}))?")
_LEADING_ID = re.compile(r"(?P<id>\d{4,10})(?:_(?P<task>\d{1,7}))?[-_.](?P<name>\D.*)")
_INNER_ID = re.compile(r"(?P<before>.*\D)[-_.](?P<id>\d{6,10})[-_.](?P<after>[a-zA-Z].*)")
_NO_TASK = "_4294967294"
"""What Slurm writes for `_%a` in a job that is no array."""
_AFTER_NAME = re.compile(r"[-_.]\d{1,7}(_\d+)?")
_DASHED_TASK = re.compile(r"(?<=[-_.])(\d{3,10})-(\d{1,2})$")
_GLUED_ID = re.compile(r"(?:[-_.]j(?:ob)?|^(job|slurm))(\d{4,10}(?:_\d+)?)$")
_WITH_HOST = re.compile(
    r"slurm\.[a-z][\w-]*\.(\d+)|slurm-(\d+(?:_\d+)?)\.[a-z][\w-]*|std(?:out|err)\.(\d{4,})\.[a-z][\w.-]*"
)
_TAKES_A_NUMBER = re.compile(
    r"(^|[^a-z])(seed|fold|trial|rank|lr|bs|batch|steps?|epochs?|len|dim|size)$", re.I
)


def own_names(folder: str) -> tuple[str, ...]:
    """The names that a job has if it is called after its folder, with or without a relaunch counter."""
    return tuple(name for name in (folder, folder.rpartition("_")[0]) if re.search(r"[^\d_.-]", name))


def is_no_date(stem: str, expected: Collection[str], is_slurms: bool) -> bool:
    """On a busy cluster a job id can look like a date. A date that the folder has too is a name's."""
    return bool(
        re.fullmatch(r"slurm[-_]\d{8}(_\d{1,3})?", stem)
        or (is_slurms and re.fullmatch(r".*\D_\d{8}", stem))
        or any(stem.startswith(name) and _AFTER_NAME.fullmatch(stem, len(name)) for name in expected)
    )


def split_job_id(
    stem: str, expected: Collection[str], has_slurm_suffix: bool, in_logs: bool
) -> tuple[str, str | None]:
    """The job's name and id. The fewer signs there are of a Slurm log, the longer an id must be."""
    if pbs := _PBS.fullmatch(stem):
        return pbs[1], pbs[2]
    if with_host := _WITH_HOST.fullmatch(stem):
        return "slurm", "".join(with_host.groups(""))
    if has_slurm_suffix or in_logs:
        stem = _GLUED_ID.sub(r"\1_\2", stem)
    if has_slurm_suffix:
        stem = _DASHED_TASK.sub(r"\1_\2", stem.removesuffix(_NO_TASK))
    match = _TRAILING_ID.fullmatch(stem) or _LEADING_ID.fullmatch(stem)
    inner = _INNER_ID.fullmatch(stem) if has_slurm_suffix and not (match and len(match["id"]) > 2) else None
    if inner and not _is_round(inner["id"]) and not _TAKES_A_NUMBER.search(inner["before"]):
        return f"{inner['before']}-{inner['after']}".removeprefix("slurm-"), inner["id"]
    if not match:
        return stem, None
    name, number, task = match["name"] or "", match["id"], match["task"]
    known = {"slurm", *expected}
    if name.removeprefix("slurm-") in known:
        name = name.removeprefix("slurm-")
    if task is not None:
        with_number = stem[: match.end("id")]
        is_array = name in known or (int(number) >= 100 and int(number) > int(task))
        if is_array and with_number not in known and not (int(task) >= 1000 and int(task) > int(number)):
            return name, f"{int(number)}_{int(task)}"
        name, number = with_number, task
    if has_slurm_suffix:
        is_id = len(number) >= 3 or in_logs or name in known
    else:
        is_id = len(number) + in_logs + (name in known and stem not in known) >= 5 or name == "slurm"
        is_id = is_id and (name in known or not _is_round(number))
    if _TAKES_A_NUMBER.search(name) and name not in known:
        is_id = is_id and len(number) >= 4 and not name.lower().endswith("seed")
    return (name, str(int(number))) if is_id else (stem, None)


def _is_round(number: str) -> bool:
    """People count steps and samples in thousands."""
    return number.endswith("000")
