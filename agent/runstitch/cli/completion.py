"""Shell completion of names from the store."""

import shlex
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from runstitch.errors import UserError

if TYPE_CHECKING:
    from runstitch.library import Store


def _completing(
    names: Callable[["Store"], Iterable[str]],
) -> Callable[[click.Context, object, str], list[str]]:
    def complete(context: click.Context, parameter: object, begun: str) -> list[str]:
        from runstitch.library import Store

        try:
            with Store(context.params.get("out")) as store:
                found = sorted(set(names(store)))
        except (UserError, OSError):
            return []
        # The shell takes a completion as it is, and a name comes from a log.
        return [shlex.quote(name) for name in found if name.startswith(begun) and name.isprintable()]

    return complete


complete_runs = _completing(
    lambda store: (name for run in store.runs() for name in (run.run, run.seed_group, *run.tags) if name)
)
complete_metrics = _completing(lambda store: [*store.metrics(), *store.roles()])
