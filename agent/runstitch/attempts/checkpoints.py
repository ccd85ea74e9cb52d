"""Takes a checkpoint's path apart."""

import posixpath
import re

from runstitch.formats.checkpoint_names import step_named

_WEIGHTS = re.compile(r"\.(?:pt|pth|ckpt|bin|safetensors|pkl|tar|npz|json)$", re.I)
_SAYS_NOTHING = re.compile(
    r"last|latest|best|final|model|meta|optim|rank|global|checkpoint|ch?kpt|epoch|iter|step|state|loss|val"
    r"|[\d\W_]",
    re.I,
)


def split_checkpoint(path: str) -> tuple[str, int | None]:
    """Return where one training keeps its checkpoints, and the step if the path names one.

    `ckpts/global_step_20/actor` gives `ckpts/` and 20. Trainings can share a folder, so a file's name counts
    for what it says beyond its number: `ckpts/gpt_100.pt` gives `ckpts/gpt/`.
    """
    names = posixpath.normpath(path).split("/")
    for depth in reversed(range(max(0, len(names) - 3), len(names))):
        if (step := step_named(names[depth])) is not None:
            return _folder(names[:depth]), step
    if padded := re.fullmatch(r"[A-Za-z]{1,8}_(0\d{7})", names[-1]):  # `g_00125000`
        return _folder(names[:-1]), int(padded[1])
    if _WEIGHTS.search(names[-1]) or names[-1] in ("last", "latest"):
        own_name = _SAYS_NOTHING.sub("", _WEIGHTS.sub("", names[-1]))
        return _folder([*names[:-1], own_name] if own_name else names[:-1]), None
    return _folder(names), None


def _folder(names: list[str]) -> str:
    return "/".join(names or ["."]) + "/"
