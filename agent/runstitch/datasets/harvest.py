"""Writes the solved rollouts of any number of runs as one Parquet file of conversations."""

import os
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from runstitch.config.harvesting import HarvestSettings
from runstitch.datasets.funnel import Drop, Funnel, TokenStatistics
from runstitch.datasets.screening import Screen
from runstitch.datasets.sources import find_rollout_files
from runstitch.datasets.tokens import load_counter
from runstitch.datasets.workspace import Workspace, enclosed, one_row, open_workspace, users_sql
from runstitch.errors import UserError
from runstitch.formats.events import Problem
from runstitch.rollouts.layout import source_of
from runstitch.rollouts.model import HalfWritten, Rollout, digest
from runstitch.rollouts.reading import read_rollouts

# Tools and arguments are JSON text: as structs, the keys of different tools would merge.
_REASONING = "reasoning_content VARCHAR,"
COLUMNS = {
    "messages": (
        f"STRUCT(role VARCHAR, content VARCHAR, {_REASONING} tool_calls"
        " STRUCT(id VARCHAR, type VARCHAR, function STRUCT(name VARCHAR, arguments VARCHAR))[],"
        " tool_call_id VARCHAR, name VARCHAR)[]"
    ),
    "tools": "VARCHAR",
    "source": "VARCHAR",
    "n_tokens": "BIGINT",
    "task": "VARCHAR",
    "step": "BIGINT",
    "reward": "DOUBLE",
    "stop_reason": "VARCHAR",
    "n_messages": "BIGINT",
}
_NOTES = {
    "fingerprint": "VARCHAR",
    "length": "BIGINT",
    "solve": "VARCHAR",
    "solve_length": "BIGINT[]",
    "task_data": "JSON",
}


class EmptyHarvestError(UserError):
    """No row was left, so nothing was written. `funnel` shows where they went."""

    def __init__(self, sentence: str, funnel: Funnel) -> None:
        super().__init__(sentence)
        self.funnel = funnel

    def __reduce__(self) -> tuple[type, tuple[str, Funnel]]:
        return type(self), (str(self), self.funnel)  # So that it can leave a child process.


def harvest_file(settings: HarvestSettings) -> Path:
    return Path(os.path.expanduser(settings.dataset), "train.parquet")


def run_harvest(settings: HarvestSettings) -> Funnel:
    """Replace the dataset's `train.parquet` in one step, or raise UserError and leave it as it was."""
    target = harvest_file(settings)
    _check_writable(target.parent)
    funnel = Funnel(has_tokenizer=bool(settings.tokenizer))
    files = find_rollout_files(settings.paths, funnel.warnings)
    counter = load_counter(settings.tokenizer) if settings.tokenizer else None
    screen = Screen(settings, counter, funnel)
    with open_workspace() as workspace:
        _define_spooled(workspace, settings)  # A mistake in the user's SQL shows now, not after an hour.
        spooled = _spool(files, screen, workspace, settings, funnel)
        _select(workspace, settings, spooled, funnel)
        if counter and counter.ignores_tools:
            funnel.warnings.append(
                f"The chat template of {settings.tokenizer} ignores tools, so n_tokens leaves them out;"
                " use the tokenizer of the model that you will train."
            )
        if not funnel.kept:
            raise EmptyHarvestError(f"Nothing was written: {_why_empty(funnel, settings)}.", funnel)
        if funnel.formats_without_roles:
            funnel.warnings.append(f"Left out: {_lost_roles(funnel)}.")
        _write(workspace, settings, target)
    return funnel


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is not a folder that you can write to; choose another dataset folder.")


def _spool(
    files: list[Path], screen: Screen, workspace: Workspace, settings: HarvestSettings, funnel: Funnel
) -> int:
    rows = 0
    tqdm.monitor_interval = 0  # No thread.
    for path in tqdm(files, unit="file", disable=None, leave=False, delay=1):
        source = source_of(path)
        for rollout in _rollouts_in(path, funnel):
            task_data = rollout.task_data if settings.task or settings.where else None
            for branches in screen.solves(rollout, path, source):
                solve = digest([branch.fingerprint for branch in branches])
                solve_length = [sum(branch.length for branch in branches)]
                if settings.rank_by == "messages":
                    solve_length.insert(0, sum(branch.row["n_messages"] for branch in branches))
                for branch in branches:
                    notes = {
                        "fingerprint": branch.fingerprint,
                        "length": branch.length,
                        "task_data": task_data,
                    }
                    workspace.add(branch.row, solve=solve, solve_length=solve_length, **notes)
                rows += len(branches)
    return rows


def _rollouts_in(path: Path, funnel: Funnel) -> Iterator[Rollout]:
    compressed = Path(f"{path}.zst")  # A live chunk may have been replaced since it was listed.
    read_before = funnel.read
    try:
        for item in read_rollouts(compressed if not path.exists() and compressed.exists() else path):
            if isinstance(item, Rollout):
                yield item
            elif isinstance(item, Problem | HalfWritten):
                funnel.malformed += 1
                funnel.point_at(
                    path, item.line, item.message if isinstance(item, Problem) else "half-written"
                )
    except OSError as error:
        funnel.warnings.append(f"Cannot read {path} ({error.strerror}); skipped.")
    funnel.files += funnel.read > read_before


def _define_spooled(workspace: Workspace, settings: HarvestSettings) -> None:
    rows = f"select * exclude (data), data.* from {workspace.scan(COLUMNS, _NOTES)}"
    task = f"coalesce({enclosed(settings.task or 'null')}::varchar, task)"
    passes = enclosed(settings.where or "true")
    with users_sql("The --task expression"):
        workspace.connection.execute(
            f"create or replace view named as select * replace ({task} as task) from ({rows})"
        )
    with users_sql("The --where filter"):
        workspace.connection.execute(
            f"create or replace view spooled as select *, {passes} as passes from named"
        )


def _select(workspace: Workspace, settings: HarvestSettings, spooled: int, funnel: Funnel) -> None:
    _define_spooled(workspace, settings)
    with users_sql("The --task expression or the --where filter" if settings.task else "The --where filter"):
        workspace.run("harvest_candidates")
    workspace.run("harvest_selection", per_task=settings.per_task)
    passed, distinct, funnel.kept, funnel.tasks, *tokens = one_row(workspace.run("harvest_totals"))
    funnel.dropped[Drop.FILTERED] = spooled - passed
    funnel.dropped[Drop.DUPLICATE] = passed - distinct
    funnel.dropped[Drop.OVER_QUOTA] = distinct - funnel.kept
    funnel.tokens = None if None in tokens else TokenStatistics(*tokens)
    funnel.rows_by_source = dict(workspace.run("harvest_sources").fetchall())
    funnel.rows_by_stop_reason = dict(workspace.run("harvest_stop_reasons").fetchall())


def _write(workspace: Workspace, settings: HarvestSettings, target: Path) -> None:
    columns: dict[str, str] = {name: COLUMNS[name] for name in settings.columns}
    if settings.drop_reasoning:
        columns["messages"] = columns["messages"].replace(_REASONING, "")
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.absolute().with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        order = workspace.run("harvest_order", seed=str(settings.seed)).fetchall()
        rows = (workspace.row_at(position) | {"task": task} for position, task in order)
        workspace.write_parquet(rows, columns, unfinished)
        with unfinished.open("rb") as file:
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def _lost_roles(funnel: Funnel) -> str:
    formats = " and ".join(sorted(funnel.formats_without_roles))
    return (
        f"the {formats} rollouts are flat text that has lost its roles, so they cannot become chat messages"
    )


def _why_empty(funnel: Funnel, settings: HarvestSettings) -> str:
    if not funnel.read:
        return "no rollout in a known format could be read; check the paths"
    if funnel.read == funnel.read_without_roles or 0 < funnel.solved == funnel.dropped[Drop.NO_ROLES]:
        return f"{_lost_roles(funnel)}; {Drop.NO_ROLES.remedy}"
    if not funnel.solved:
        reward = f"a `{settings.reward}` reward" if settings.reward else "a reward"
        names = f" (seen: {', '.join(sorted(funnel.reward_names))})" if funnel.reward_names else ""
        return (
            f"none of the {funnel.read} rollouts is solved, with {reward} of at least {settings.threshold:g};"
            f" lower --threshold or name another --reward{names}"
        )
    ((drop, count),) = funnel.dropped.most_common(1)
    return f"every solved rollout was dropped, {count} of them as '{drop.reason}'; {drop.remedy}"
