"""Where the logs stood that a store, a tar file or an archive's rows are a copy of."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from runstitch.config.layout import LayoutSettings
from runstitch.layout.job_ids import own_names
from runstitch.layout.places import Place, place_of

_IN_TAR = re.compile(r"(.*\.(?:tar\.gz|tgz))/(.*)", re.S)
_COUNTER = re.compile(r"_\d+$")


class Declared(NamedTuple):
    """What an archive's rows say of their job. Only an export names the `run`."""

    job: str
    root: str
    name: str | None
    slurm_id: str | None
    mtime: float | None
    run: str | None


def original_path(path: str, origin: str | None) -> str:
    """`origin` is the other output folder that the file was copied from."""
    if origin:
        path = path.removeprefix(f"{origin}/runstitch.duckdb")
    in_tar = _IN_TAR.fullmatch(path)
    return (unpacked_path(in_tar[1], in_tar[2]) if in_tar else path).removesuffix(".gz")


def unpacked_path(archive: str, member: str) -> str:
    """Where the member stood before packing: `arm.tgz` may hold `arm/logs/x.out`, or just `logs/x.out`."""
    folder, name = posixpath.split(archive)
    stem = name.removesuffix(".tgz").removesuffix(".tar.gz")
    is_bare = "/" not in member and posixpath.basename(folder) != "logs"
    is_own_folder = is_bare or (member.startswith("logs/") and "logs" not in stem)
    return posixpath.join(folder, stem, member) if is_own_folder else posixpath.join(folder, member)


def place_of_copy(
    path: str, declared: Declared | None, roots: Sequence[str], settings: LayoutSettings
) -> Place:
    """An archive does not say where a root stood: beside the known `roots` of that name, if there are any."""
    found = place_of(path, settings)
    if declared is None:
        if found.job_name not in own_names(posixpath.basename(found.root)):
            return found
        return place_of(_beside(found.root, path, roots) + path.removeprefix(found.root), settings)
    root = declared.root
    if declared.run is None and not root.startswith("/"):
        root = _beside(posixpath.join(found.root, root), path, roots)
    name = declared.name or found.job_name
    return replace(
        place_of(f"{root}/log", settings),
        root=root,
        job_name=name,
        kin_name=name,
        is_generic=False,
        slurm_id=declared.slurm_id,
        twin_key=f"{path}:{declared.job}",
        purpose="training",
    )


def _beside(root: str, archive: str, roots: Sequence[str]) -> str:
    folder, name = posixpath.split(root)
    stem = _COUNTER.sub("", name)
    folders = [posixpath.dirname(r) for r in roots if _COUNTER.sub("", posixpath.basename(r)) == stem]
    nearest = min(folders, key=lambda f: (f != folder, not archive.startswith(f"{f}/")), default=folder)
    return posixpath.join(nearest, name)
