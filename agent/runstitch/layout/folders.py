"""Splits a file's folders into project, experiment, launch, plumbing and process."""

import re
from typing import NamedTuple

from runstitch.layout.patterns import Words, blank, tidy

_ROOT = re.compile(
    r"/(logs(/attempt_\d+|/(std)?(out|err)|/output|/error)?|\d+(-\d+)?-logs|checkpoint-\d+|training_logs)$"
)
_COUNTER = re.compile(
    r"(?:(?<=train)|(?<=training)|(?<=run)|(?<=exp)|(?<=log)|(?<=nohup)|(?<=out)|(?<=output)|(?<=[-_]try))"
    r"(?<!dropout)(?:[-_.]?\d{1,3}(?!\d))+$"
    r"|(?<!seed)(?<!fold)(?<!trial)(?<![^a-z]lr)(?<![^a-z]bs)(?<!^lr)(?<!^bs)(?<!\de)[-_]\d{1,3}$",
    re.I,
)
_JOB_ID = re.compile(
    r"(?<!seed|step|teps|iter|ckpt|size)[-_][1-9]\d{4,8}(?<!000)$|^[1-9]\d{4,8}(?<!000)[-_](?=[a-z])"
    r"|[-_](?=\d*[a-f])(?=[a-f]*\d)(?!\d+e\d+$)[0-9a-f]{7,40}$",
    re.I,
)
"""As in the folders `gpt_4810233`, `4810233_gpt` and `gpt_9f3a61c2`. People count steps in thousands."""


class Folders(NamedTuple):
    experiment: str
    """The nearest folder that tells something."""
    project: str
    place: str
    """The experiment's path less its plumbing, so that `logs/a` and `tensorboard/a` are one place."""
    kin: str
    """The place less its dates, job ids and counters, which its relaunches share."""
    wider_kin: str
    """The kin less words such as `v2` and `longer`."""
    launch: str
    """The launch folders from the experiment down, each followed by a slash."""
    launch_series: str | None
    """The path up to the launch, which other launches of the same kind share."""
    launch_numbers: list[int]
    job_id: str | None
    split: str | None
    shared: str
    """The folder less its processes."""
    process: str


def root_of(folder: str) -> str:
    """What `jobs.root` shows: the parent of `logs/`, or else the folder itself."""
    return _ROOT.sub("", folder) or "/"


def uncounted(name: str, words: dict[str, Words]) -> str:
    """`ppo_2`, `ppo_part2` and `ppo_resume_from_50` give `ppo`. `seed_2` stays."""
    return words["resume"].remove(_COUNTER.sub("", words["resume"].remove(name)))


def split_folders(path: str, words: dict[str, Words]) -> Folders:
    end = path.rfind("/") + 1
    launches, processes, splits = (
        [match for match in words[kind].find(path) if match.end() < end]
        for kind in ("launch", "process", "split")
    )
    names = path.split("/")[:-1]
    # `gpt_node2` is an experiment on two nodes.
    bare = [tidy(name) for name in blank(path, processes).split("/")]
    processes = [
        match for match in processes if not (rest := bare[_depth(match)]) or words["plumbing"].is_all_of(rest)
    ]
    rests = [tidy(name) for name in blank(path, launches + processes).split("/")[:-1]]
    rests = ["" if words["plumbing"].is_all_of(rest) else rest for rest in rests]
    split_depths = [_depth(match) for match in splits if match[0] == names[_depth(match)]]
    telling = [d for d, rest in enumerate(rests) if rest and d not in split_depths] or [len(names) - 1]
    depth = telling[-1]
    start = len("/".join(names[:depth]))
    own = [match for match in launches if match.start() > start]
    job_ids = [found for match in own for group in ("id", "job") if (found := match.groupdict().get(group))]
    # A folder that holds only the job's id is that job's, not a launch of its own.
    own = [match for match in own if re.findall(r"\d+", match[0]) != [match.groupdict().get("id")]]
    kin_name = uncounted(_JOB_ID.sub("", rests[depth]), words)
    wider_name = uncounted(words["sequel"].remove(kin_name), words)
    above = [rests[d] for d in telling[:-1]]
    kept = [name for name in names[: depth + 1] if not words["plumbing"].is_all_of(name)]
    return Folders(
        experiment="/".join(names[: depth + 1]) or "/",
        project=names[telling[-2]] if len(telling) > 1 else "",
        place="/".join(kept),
        kin="/".join(filter(None, [*above, kin_name])),
        wider_kin="/".join(
            filter(None, [*above, "" if words["plumbing"].is_all_of(wider_name) else wider_name])
        ),
        launch="".join(f"{match[0]}/" for match in own),
        launch_series=path[: own[0].start()] if own else None,
        launch_numbers=numbers(*(match[0] for match in launches), rests[depth].removeprefix(kin_name)),
        job_id=job_ids[-1] if job_ids else None,
        split=next((names[d].lower() for d in split_depths if d > depth), None),
        shared="/".join(filter(None, map(tidy, blank(path, processes).split("/")[:-1]))),
        process="/".join(match[0] for match in processes if match.start() > start),
    )


def _depth(match: re.Match[str]) -> int:
    return match.string.count("/", 0, match.start())


def numbers(*texts: str) -> list[int]:
    return [int(digits) for text in texts for digits in re.findall(r"\d{1,18}", text)]
