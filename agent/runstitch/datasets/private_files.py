"""The files that never go into a dataset: credentials, caches and environments."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

_CREDENTIALS = (
    *(".env*", "*.env", ".netrc", ".pypirc", ".npmrc", ".git-credentials", "token", "*_token", "*.token"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.ppk", "*.keytab"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "service[-_]account*.json"),
    *("credentials", "credentials*.json", "secrets.json", "secrets.toml", "secrets.y*ml"),
)
_CREDENTIAL_NAME = re.compile("|".join(map(fnmatch.translate, _CREDENTIALS)), re.IGNORECASE)
_CACHE_FOLDERS = {"__pycache__", "node_modules", "site-packages", "venv", "wandb", "runstitch-out"}
_CACHE_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_HARMLESS_DOTFILES = {".gitattributes", ".gitignore", ".python-version"}


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.match(name))


def is_private(path: Path) -> bool:
    name = path.name
    if is_credential(name) or (name.startswith(".") and name not in _HARMLESS_DOTFILES):
        return True
    if path.is_dir():
        is_marked = any(os.path.lexists(path / marker) for marker in _CACHE_MARKERS)
        return is_marked or name in _CACHE_FOLDERS or name.endswith(".egg-info")
    return name.endswith((".pyc", ".pyo", ".tmp"))


def shareable_files(
    folder: Path, left_out: list[Path], is_excluded: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path]:
    """The files below `folder`, in order. Links are left out too: they may lead anywhere."""
    for path in sorted(folder.iterdir()):
        if is_excluded(path):
            continue
        if path.is_symlink() or is_private(path) or not (path.is_dir() or path.is_file()):
            left_out.append(path)
        elif path.is_dir():
            yield from shareable_files(path, left_out, is_excluded)
        else:
            yield path


def describe_left_out(paths: list[Path], folder: Path) -> str:
    names = [str(path.relative_to(folder)) for path in paths]
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return f"Left out of {folder}, as private files, caches or links: {', '.join(names[:10])}{more}."
