"""From the names that people type to runs."""

import difflib
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from runstitch.errors import UserError
from runstitch.query.records import Run

_CLOSE_ENOUGH = 0.75


def natural_order(name: str) -> list[str]:
    """Sorts `run-2` before `run-10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name]


def closest(wanted: str, known: Iterable[str]) -> str | None:
    """The name that was probably meant, if any is near. `rewrd` is near `train/reward` too."""
    names = sorted(known, key=len, reverse=True)
    spellings = {name.lower().rpartition("/")[2]: name for name in names}
    spellings |= {name.lower(): name for name in names}
    near = difflib.get_close_matches(wanted.lower(), spellings, n=1, cutoff=_CLOSE_ENOUGH)
    return spellings[near[0]] if near else None


def no_such(noun: str, wanted: str, known: Iterable[str], otherwise: str) -> str:
    """A sentence that suggests a close name, or else gives the advice in `otherwise`."""
    near = closest(wanted, known)
    return f"There is no {noun} called {wanted!r}; " + (
        f"did you mean {near!r}?" if near else f"{otherwise}."
    )


def choose_runs(runs: Sequence[Run], names: Iterable[str]) -> list[Run]:
    """The runs that the names stand for, in the order given, and each once."""
    return list({run.run: run for name in names for run in _named(runs, name)}.values())


def _named(runs: Sequence[Run], name: str) -> list[Run]:
    """A run's name, else a label, a seed group, a project, a tag or a glob."""
    if exact := [run for run in runs if run.run == name] or [run for run in runs if run.label == name]:
        return exact
    pattern = name.replace("\N{HORIZONTAL ELLIPSIS}", "*")  # As a table has shortened it.
    several = (
        [run for run in runs if run.seed_group == name]
        or [run for run in runs if name == run.project or name in run.tags]
        or [run for run in runs if fnmatchcase(run.run, pattern) or fnmatchcase(run.label, pattern)]
    )
    if not several:
        known = {word for run in runs for word in (run.run, run.label, run.seed_group, *run.tags) if word}
        raise UserError(no_such("run", name, known, "`runstitch status --all` lists the runs"))
    return [run for run in several if run.is_listed] or several
