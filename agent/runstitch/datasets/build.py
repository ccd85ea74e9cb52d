"""Builds a folder that is ready for the Hugging Face Hub from a recipe."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from runstitch.datasets.attachments import find_attachments, find_files
from runstitch.datasets.card import render_card
from runstitch.datasets.chat_rows import read_chat_rows
from runstitch.datasets.harvest import COLUMNS
from runstitch.datasets.recipe import Recipe
from runstitch.datasets.schema import Shape
from runstitch.datasets.splitting import assign_splits, positions_of
from runstitch.datasets.staging import staging
from runstitch.datasets.workspace import Columns, Workspace, open_workspace
from runstitch.errors import UserError
from runstitch.rollouts.model import Json, digest


@dataclass
class Build:
    counts: dict[str, int] = field(default_factory=dict)
    """Rows by split, subsets included."""
    sha256: str = ""
    warnings: list[str] = field(default_factory=list)


class _Tally:
    """Counts and hashes the rows that pass through it."""

    def __init__(self) -> None:
        self.rows = 0
        self.hash = hashlib.sha256()

    def over(self, rows: Iterable[Json]) -> Iterator[Json]:
        for row in rows:
            self.rows += 1
            self.hash.update(msgspec.json.encode(row, order="sorted") + b"\n")
            yield row


def build_dataset(recipe: Recipe) -> Build:
    """Stage the dataset in `recipe.output`, or raise UserError and leave that folder as it was."""
    build = Build()
    with open_workspace() as workspace:
        attachments = find_attachments(recipe, build.warnings)
        columns = _load_rows(workspace, recipe, build.warnings)
        assign_splits(workspace, recipe, columns, build.warnings)
        with staging(Path(recipe.output)) as draft:
            hashes = _write_splits(workspace, recipe, columns, draft, build) | _copy(attachments, draft)
            listing = "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes))
            build.sha256 = hashlib.sha256(listing.encode()).hexdigest()
            card = render_card(recipe, build.counts, columns, attachments, build.sha256, build.warnings)
            (draft / "README.md").write_text(card, encoding="utf-8")
    return build


def _input_files(recipe: Recipe) -> dict[Path, str | None]:
    """Each file, with the split that it is given for. A glob in `inputs` never draws in a given file."""
    output = Path(recipe.output)
    patterns: list[tuple[str, str | None]] = [(pattern, None) for pattern in recipe.inputs]
    patterns += [(split.file, name) for name, split in recipe.splits.items() if split.file]
    files: dict[Path, str | None] = {}
    for pattern, name in patterns:
        for path in find_files(pattern, output):
            file = (path / "train.parquet" if path.is_dir() else path).resolve()
            if files.get(file) not in (None, name):
                raise UserError(f"{path} is the `file` of both `{files[file]}` and `{name}`; change one.")
            files[file] = name
    return files


def _load_rows(workspace: Workspace, recipe: Recipe, warnings: list[str]) -> Columns:
    shape = Shape()
    defaults = msgspec.to_builtins(recipe.defaults)  # TOML dates become text.
    for path, given in _input_files(recipe).items():
        for row in read_chat_rows(path, defaults):
            shape.observe(row)
            question = next((message for message in row["messages"] if message["role"] == "user"), row)
            workspace.add(row, fingerprint=digest(row), given=given, opening=digest(question))
    if not shape.fields:
        raise UserError("The input files have no rows, so every split would be empty; check `inputs`.")
    if not shape.is_record:
        raise UserError(
            "The rows have over 200 columns, a nameless one, or two that differ only in case; rename them."
        )
    return shape.columns(COLUMNS, warnings)


def _write_splits(
    workspace: Workspace, recipe: Recipe, columns: Columns, draft: Path, build: Build
) -> dict[str, str]:
    """Returns hashes of the rows, not of the files, whose bytes change with the version of DuckDB."""
    (draft / "data").mkdir()
    write = workspace.write_parquet if recipe.format == "parquet" else workspace.write_json_lines
    hashes = {}
    for name in (*recipe.splits, *recipe.subsets):
        tally, file = _Tally(), f"data/{name}.{recipe.format}"
        write(tally.over(map(workspace.row_at, positions_of(workspace, recipe, name))), columns, draft / file)
        build.counts[name], hashes[file] = tally.rows, tally.hash.hexdigest()
    return hashes


def _copy(attachments: dict[str, Path], draft: Path) -> dict[str, str]:
    hashes = {}
    for name, source in attachments.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        with shutil.copyfile(source, draft / name).open("rb") as file:
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes
