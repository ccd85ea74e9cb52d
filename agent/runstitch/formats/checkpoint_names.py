"""The step in a checkpoint's name: `global_step_20`, `checkpoint-500`, `chkpt_30`, `model_iter_9.pt`."""

import re

_NUMBERED = re.compile(
    r"(?:(?<![a-z])(?:checkpoint|ckpt|chkpt|iter(?:ation)?)|(?:global_?|training_)?step)s?[-_=]?(\d{1,15})"
    r"(?![\da-z]|\.\d|[-_]\d)(?:\.\w+)*",
    re.IGNORECASE,
)


def step_named(name: str) -> int | None:
    """The step, if a file's or folder's name says nothing else."""
    numbered = _NUMBERED.fullmatch(name)
    return int(numbered[1]) if numbered else None


def step_in_path(path: str) -> int | None:
    """The step anywhere in a checkpoint's name, or in that of a folder just above it."""
    steps = _NUMBERED.findall("/".join(path.rstrip("/").split("/")[-3:]))
    return int(steps[-1]) if steps else None
