"""The files that a recipe ships beside its data."""

from fnmatch import fnmatchcase
from pathlib import Path

from runstitch.datasets.private_files import describe_left_out, is_private, shareable_files
from runstitch.datasets.recipe import Recipe
from runstitch.datasets.secret_scan import find_secret
from runstitch.datasets.sources import expand
from runstitch.datasets.staging import staged_files
from runstitch.errors import UserError

_RESERVED = ("readme.md", "data", "code")


def find_files(pattern: str, output: Path) -> list[Path]:
    """What a recipe's path or glob matches, less what building the recipe wrote."""
    own = staged_files(output)
    if matches := [path for path in expand(pattern) if path not in own]:
        return matches
    raise UserError(f"Nothing matches {pattern}; correct the path, which is relative to the recipe.")


def find_attachments(recipe: Recipe, warnings: list[str]) -> dict[str, Path]:
    """Each file by its path in the dataset."""
    output = Path(recipe.output)
    attachments: dict[str, Path] = {}
    for path in (path for pattern in recipe.files for path in find_files(pattern, output)):
        if path.is_dir():
            raise UserError(f"{path} is a folder; list its files in `files`, or name it as `code`.")
        if is_private(path):
            raise UserError(f"{path} is a hidden file or may hold credentials; take it out of `files`.")
        if path.name.lower() in _RESERVED or attachments.setdefault(path.name, path) != path:
            raise UserError(f"The dataset already has a {path.name}; rename {path}.")
    exclusions = _Exclusions(recipe.exclude, Path(recipe.code or ""))
    if recipe.code:
        attachments |= _code_files(Path(recipe.code), output, exclusions, warnings)
    warnings.extend(f"Nothing in `code` matches `{pattern}` of `exclude`." for pattern in exclusions.unused)
    return attachments


class _Exclusions:
    """As in .gitignore: a name matches at any depth, a path from the top, and `name/` only a folder."""

    def __init__(self, patterns: tuple[str, ...], top: Path) -> None:
        self._patterns, self._top = patterns, top
        self.unused = list(patterns)

    def cover(self, path: Path) -> bool:
        matching = [pattern for pattern in self._patterns if self._matches(pattern, path)]
        self.unused = [pattern for pattern in self.unused if pattern not in matching]
        return bool(matching)

    def _matches(self, pattern: str, path: Path) -> bool:
        glob = pattern.rstrip("/")
        text = f"/{path.relative_to(self._top)}" if "/" in glob else f"/{path.name}"
        glob = glob if glob.startswith(("/", "**/")) else f"/{glob.removeprefix('./')}"
        return fnmatchcase(text, glob) and (path.is_dir() or not pattern.endswith("/"))


def _code_files(folder: Path, output: Path, exclusions: _Exclusions, warnings: list[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; correct `code` in the recipe.")
    own = staged_files(output)
    left_out: list[Path] = []
    files = {}
    for path in shareable_files(folder, left_out, exclusions.cover):
        if path in own:
            continue
        if path.suffix != ".parquet" and (secret := find_secret(path)):
            warnings.append(f"Left out {path}: it holds {secret}.")
        else:
            files[f"code/{path.relative_to(folder).as_posix()}"] = path
    if left_out:
        warnings.append(describe_left_out(left_out, folder))
    return files
