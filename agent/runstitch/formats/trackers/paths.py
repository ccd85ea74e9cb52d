"""Which files in a tracker's folders hold its runs. The others are its own logs, or copies."""

import re
from collections.abc import Container

MLFLOW_META = "meta.yaml"
MLFLOW_OWN = frozenset({MLFLOW_META, "metrics", "params", "tags", "artifacts", "inputs", "outputs"})
_MLFLOW_RUN = re.compile(r"/[0-9a-f]{32}$")
_WANDB_RUN = r"/(?:offline-|dry)?run-\d{8}_\d{6}-[^/]+"
WANDB_CONFIG = re.compile(r"(?P<folder>^.*/(?:offline-)?run-\d{8}_\d{6}-(?P<id>[^/]+))/files/config\.yaml$")

CLUTTER = "|".join(
    (
        rf"{_WANDB_RUN}/(?:logs|tmp|files/(?:code|media)|[^/]*\.sync[^/]*)\Z",
        rf"{_WANDB_RUN}/(?:files/)?(?:wandb-(?!history\.jsonl)|diff|upstream_diff)[^/]*\Z",
        r"/\.?wandb/(?:latest-run|logs|artifacts|cache|settings|debug[^/]*\.log|wandb-resume\.json)\Z",
        r"/mlruns/(?:models|\w+/(?:models|traces|datasets|tags|[0-9a-f]{32}/artifacts))\Z|/mlartifacts\Z",
    )
)
"""A pattern for the ends of paths."""


def is_wandb_file(path: str) -> bool:
    return path.endswith(".wandb")


def is_wandb_console(path: str) -> bool:
    """W&B keeps it as a terminal would: a bar that is redrawn rewrites the last lines in place."""
    return re.search(rf"{_WANDB_RUN}/files/output\.log$", path) is not None


def is_wandb_config(path: str) -> bool:
    return path.endswith("/config.yaml") and WANDB_CONFIG.search(path) is not None


def is_mlflow_database(path: str) -> bool:
    return re.search(r"/(?:[^/]*[-_.])?ml(?:flow|runs)[^/]*\.(?:db|sqlite3?)$", path) is not None


def is_mlflow_folder(folder: str, names: Container[str]) -> bool:
    return MLFLOW_META in names and "metrics" in names and _MLFLOW_RUN.search(folder) is not None


def mlflow_folder_of(path: str) -> str | None:
    """A run's `meta.yaml` stands for all the files in its folder."""
    folder, _, name = path.rpartition("/")
    return folder if name == MLFLOW_META and _MLFLOW_RUN.search(folder) else None
