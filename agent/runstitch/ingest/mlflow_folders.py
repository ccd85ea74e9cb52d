"""Reads one run of MLflow's `mlruns/`: a folder with a file for each metric and each setting."""

import heapq
import itertools
import os
import re
from collections.abc import Iterator

from runstitch.formats.decoding import file_to_text, to_text
from runstitch.formats.events import Problem
from runstitch.formats.files.base import quoted
from runstitch.formats.trackers.mlflow import SYSTEM_METRICS, Metric, RunInfo
from runstitch.formats.trackers.paths import MLFLOW_META
from runstitch.tail.stat import Stat

_STATUSES = {"3": "FINISHED", "4": "FAILED", "5": "KILLED"}
_BLOCK_BYTES = 16 << 10


def folder_stat(folder: str) -> Stat:
    """One that changes when any file of the run does."""
    meta = Stat.of(f"{folder}/{MLFLOW_META}")
    paths = [*filter(os.path.isdir, [f"{folder}/params"]), *_files(f"{folder}/metrics").values()]
    stats = [meta, *map(Stat.of, paths)]
    newest = max(stats, key=lambda stat: stat.mtime_ns)
    return Stat(sum(stat.size for stat in stats), newest.mtime_ns, meta.inode, newest.mtime)


def run_info(folder: str) -> RunInfo | None:
    """None for a run that was deleted."""
    meta = dict(re.findall(r"^(\w+): (.*?)\r?$", _text(f"{folder}/{MLFLOW_META}"), re.MULTILINE))
    if meta.get("lifecycle_stage") == "deleted":
        return None
    name = f"{folder}/tags/mlflow.runName"
    return RunInfo(
        os.path.basename(folder),
        _text(name) if os.path.isfile(name) else None,
        _STATUSES.get(meta.get("status", ""), "RUNNING"),
        # A setting's file is there a moment before its value.
        {key: text for key, path in _files(f"{folder}/params").items() if (text := _text(path))},
    )


class MetricFiles:
    """The lines of all metrics after `offsets`, in the order in which they were logged."""

    def __init__(self, folder: str, offsets: dict[str, int]) -> None:
        self._offsets = offsets
        files = _files(f"{folder}/metrics").items()
        self._merged = heapq.merge(
            *(self._lines(key, path) for key, path in files if not key.startswith(SYSTEM_METRICS))
        )

    def take(self, count: int) -> tuple[list[Metric], list[Problem]]:
        """Moves the offsets past what it returns."""
        lines = list(itertools.islice(self._merged, count))
        self._offsets |= {metric[2]: end for metric, end, _ in lines}
        problems = [
            Problem(None, f"{quoted(text)} in {quoted(metric[2])} is left out: it is no value")
            for metric, _, text in lines
            if text
        ]
        return [metric for metric, _, text in lines if not text], problems

    def _lines(self, key: str, path: str) -> Iterator[tuple[Metric, int, str]]:
        """Each value, where its line ends, and the line if it is unreadable.

        The file is opened for each block: a run can have more metrics than a process may have open files.
        """
        offset = self._offsets.get(key, 0)
        while True:
            with open(path, "rb") as file:
                file.seek(offset)
                lines = [line for line in file.readlines(_BLOCK_BYTES) if line.endswith(b"\n")]
            if not lines:
                return
            for line in lines:
                offset += len(line)
                try:
                    time, value, *rest = line.split()
                    yield (int(time), int(rest[0]) if rest else 0, key, float(value)), offset, ""
                except ValueError:
                    if text := to_text(line).strip():
                        yield (0, 0, key, 0), offset, text


def _files(folder: str) -> dict[str, str]:
    """By key. A key with a slash lies in a subfolder."""
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name[0] != ".")
    return {to_text(os.fsencode(path[len(folder) + 1 :])): path for path in sorted(paths)}


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return file_to_text(file.read(_BLOCK_BYTES))
