"""What a path alone says about the rollouts in a file. No I/O."""

import re
from pathlib import Path

from msgspec import Struct

from runstitch.rollouts.model import as_step

_BY_PRODUCT = re.compile(
    r"""(?: [./]index\.jsonl(?:\.zst)?
        | /aggregated_results\.jsonl
        | /(?:traces|traces/stream|monitors/file)/(?:annotations|live)/.+ )$""",
    re.VERBOSE,
)
_USUAL_NAME = re.compile(
    r"""(?: /(?:\d+ | stream | (?:train|val)_data_step\d+
             | [^/]*(?:trace|rollout|episode|result|trajector|generation)[^/]*)
        | /dumped_evals/[^/]+/[^/]+ )\.jsonl(?:\.zst)?$""",
    re.VERBOSE,
)
_WHOLE_FILE = re.compile(r"/(?:result\.json|completions_\d+\.parquet)$")
_EFFECTIVE = re.compile(r"/effective(/[^/]+)$")
_ALL = re.compile(r"/all(/[^/]+)$")
_STEP = re.compile(
    r"""/(?: step_(\d+)/(?:(?:train|eval)/)?(?:(?:all|effective)/)?[^/]+
        | global_step_(\d+)_evals/[^/]+
        | (?:train|val)_data_step(\d+)\.[^/]+
        | completions_(\d+)\.parquet )$""",
    re.VERBOSE,
)
_EVAL = re.compile(
    r"""/(?: eval/(?:(?:all|effective)/)?[^/]+
        | outputs/evals/[^/]+/[^/]+/[^/]+
        | (?:eval_rollouts|val_data_step)[^/]* )$""",
    re.VERBOSE,
)
# The folders that trainers put between a run's folder and its rollouts.
_INNER_FOLDER = re.compile(
    r"all|effective|train|eval|step_\d+|rollouts|run_default|stream|traces|file|monitors"
    r"|logs|completions|exp_\d+|dumped_evals|global_step_\d+_evals|eval_only"
)


class Place(Struct, frozen=True):
    path: Path
    step: int | None
    is_eval: bool


def place_of(path: Path) -> Place:
    text = path.absolute().as_posix()
    step = _STEP.search(text)
    return Place(path, as_step(int(step[step.lastindex or 0])) if step else None, bool(_EVAL.search(text)))


def may_hold_rollouts(path: str) -> bool:
    """Whether a file is named as trainers name their rollouts."""
    if not path.endswith((".jsonl", ".zst", ".json", ".parquet")):
        return False
    path = f"/{path}"
    is_named = _USUAL_NAME.search(path) or _WHOLE_FILE.search(path)
    return bool(is_named) and not _BY_PRODUCT.search(path)


def is_worth_opening(path: str) -> bool:
    """The wider net for a folder that the user says holds rollouts: JSON Lines under any name."""
    is_readable = path.endswith((".jsonl", ".jsonl.zst")) or _WHOLE_FILE.search(path)
    return bool(is_readable) and not _BY_PRODUCT.search(path)


def is_by_product(path: str) -> bool:
    """Whether a trainer wrote this file beside its rollouts for its own use."""
    return path.endswith(".tmp") or bool(_BY_PRODUCT.search(path))


def stream_identity(path: str) -> str:
    """Equal for a live chunk and the `.zst` that replaces it."""
    return path.removesuffix(".zst")


def superset_of(path: str) -> str | None:
    """For an `effective` file, the `all` file that it repeats a part of."""
    return _EFFECTIVE.sub(r"/all\1", path) if _EFFECTIVE.search(path) else None


def subset_of(path: str) -> str | None:
    """For an `all` file, the `effective` file that repeats a part of it."""
    return _ALL.sub(r"/effective\1", path) if _ALL.search(path) else None


def source_of(path: Path) -> str:
    """The name of the run, or Harbor job, that wrote a file."""
    folders = path.absolute().parent.parts[1:]
    if path.name == "result.json":
        folders = folders[:-1]
    source = next((name for name in reversed(folders) if not _INNER_FOLDER.fullmatch(name)), path.stem)
    return source.encode(errors="replace").decode()  # A folder's name need not be UTF-8.
