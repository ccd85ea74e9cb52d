"""All that lineage needs to know of a path."""

import functools
import posixpath
import re

from msgspec import Struct

from runstitch.config.layout import LayoutSettings
from runstitch.layout.folders import numbers, root_of, split_folders, uncounted
from runstitch.layout.job_ids import is_no_date, own_names, split_job_id
from runstitch.layout.patterns import Words, blank, patterns, tidy

_TABLE_SUFFIX = re.compile(r"\.(jsonl?|ndjson|[ct]sv|wandb|yaml|parquet)$", re.I)
_SUFFIXES = re.compile(
    r"([-_.](std)?(out|err))?(\.(out|err|log|txt|stdout|stderr|jsonl?|ndjson|[ct]sv|wandb))*$", re.I
)
_EVENT_FILE = re.compile(r"tfevents(?:\.(\d{1,12}))?")
_EVALUATION = re.compile(
    r"(?<![a-z])(eval(s|uate|uation)?|infer(ence)?|test[-_](results?|metrics|summary|scores|actions))(?![a-z])",
    re.I,
)
_RESULTS = re.compile(
    r"(?<![a-z])(eval(uation)?|test|inference)[-_](results?|summary|scores|actions|predictions)(?![a-z])",
    re.I,
)
_STREAM_NAMES = ("", "slurm", "err", "error", "log", "out", "output", "stderr", "stdout", "ray-driver")


class Place(Struct, frozen=True):
    """The first eight fields are described in `Folders`."""

    experiment: str
    project: str
    place: str
    kin: str
    wider_kin: str
    launch: str
    launch_series: str | None
    launch_numbers: list[int]
    root: str
    date: str
    """In the file's name."""
    opened_at: int | None
    """In an event file's name."""
    job_name: str | None
    """None where the name tells nothing, as in slurm-123.out."""
    unsplit_name: str
    """The name less `train` or `eval`, and less its everyday words."""
    kin_name: str | None
    """The name less its counters and words such as `resumed`. Empty likewise."""
    is_generic: bool
    """The name is one that any project uses, so the experiment names the run."""
    slurm_id: str | None
    process: str
    rank: int | None
    split: str | None
    twin_key: str
    """What a log has in common with its other streams and ranks."""
    is_log: bool
    says_resume: bool
    purpose: str | None
    """`training` or `other`, if the name tells. `results` for a file of what a test found."""
    chart_line: str | None = None
    """The name of the one line of a chart that an event file holds."""


@functools.lru_cache(maxsize=16)
def place_of(path: str, settings: LayoutSettings, is_tracked: bool = False) -> Place:
    """A tracker's file `is_tracked`: its name tells nothing, and it is no log."""
    words = patterns(settings)
    folders = split_folders(path, words)
    folder, file_name = posixpath.split(path)
    root, event_file = root_of(folder), _EVENT_FILE.search(file_name)
    processes = [match for match in words["process"].find(path) if match.start() > len(folder)]
    shared_name = posixpath.basename(blank(path, processes))
    stem = tidy(_SUFFIXES.sub("", re.sub(r"\.\0+$", "", shared_name), count=1))
    is_log = not (event_file or is_tracked or _TABLE_SUFFIX.search(file_name))
    if event_file or is_tracked:
        stem, processes = "events" if event_file else "metrics", []

    expected = {*own_names(posixpath.basename(root)), *own_names(posixpath.basename(folders.experiment))}
    has_slurm_suffix, in_logs = file_name.endswith((".out", ".err")), "/logs" in folder[len(root) :]
    is_dateless = is_log and is_no_date(stem, expected, in_logs and has_slurm_suffix)
    dates = [] if is_dateless else words["launch"].find(f"/{stem}")
    undated = tidy(blank(f"/{stem}", dates)[1:])
    name, slurm_id = split_job_id(undated, expected, has_slurm_suffix, in_logs) if is_log else (undated, None)
    # A date after the id is no part of the job's name.
    date = "" if slurm_id and stem.startswith(undated) else "_".join(match[0] for match in dates)
    slurm_id = slurm_id or folders.job_id
    is_nameless = bool(slurm_id) and name.lower() in _STREAM_NAMES
    is_generic = _is_everyday(name, words)
    unsplit, split = _without_split(name, words)
    process = "/".join(filter(None, [folders.process, *(match[0] for match in processes)]))
    kin_name = uncounted(name, words)
    named = f"{folders.split or ''} {posixpath.basename(folders.experiment) if is_generic else name}"
    return Place(
        root=root,
        experiment=folders.experiment,
        project=folders.project,
        place=folders.place,
        kin=folders.kin,
        wider_kin=folders.wider_kin,
        launch=folders.launch,
        launch_series=folders.launch_series or (f"{folder}/{file_name.replace(date, '')}" if date else None),
        date=date,
        launch_numbers=folders.launch_numbers
        + numbers(date, name.removeprefix(kin_name), process, folder[len(root) :]),
        opened_at=opened_at(path),
        job_name=None if is_nameless else (name if is_log else stem) or "log",
        unsplit_name=words["everyday"].remove(unsplit).strip("-_. "),
        kin_name=None if is_nameless else "" if _is_everyday(kin_name, words) else kin_name,
        is_generic=is_generic,
        slurm_id=slurm_id,
        process=process,
        rank=(numbers(process) or [0])[-1] if process else None,
        split=None if slurm_id else split or folders.split,
        twin_key=(
            f"{folders.place}/{folders.launch}{name}#{slurm_id}"
            if is_log and slurm_id
            else f"{folders.shared}/{stem if is_log else tidy(shared_name)}"
        ),
        is_log=is_log,
        says_resume=bool(words["resume"].find(f"{name} {named}")),
        purpose=(
            "results"
            if _RESULTS.search(name) and "train" not in name.lower()
            else _purpose(f"{named} {name}" if is_generic else named, words)
        ),
    )


def opened_at(path: str) -> int | None:
    event_file = _EVENT_FILE.search(posixpath.basename(path))
    return int(event_file[1]) if event_file and event_file[1] else None


def _is_everyday(name: str, words: dict[str, Words]) -> bool:
    return not words["everyday"].remove(name).strip("-_. ")


def _without_split(name: str, words: dict[str, Words]) -> tuple[str, str | None]:
    at_ends = [match for match in words["split"].find(name) if match.start() == 0 or match.end() == len(name)]
    return (tidy(blank(name, at_ends[-1:])), at_ends[-1][0].lower()) if at_ends else (name, None)


def _purpose(name: str, words: dict[str, Words]) -> str | None:
    """`sft_eval` evaluates. Otherwise the first word decides: `test_sft` tests, and `sft_test` trains."""
    if _EVALUATION.search(name) and "train" not in name.lower():
        return "other"
    found = [(match.start(), kind) for kind in ("training", "other") for match in words[kind].find(name)]
    return min(found)[1] if found else None
