"""The options that commands share."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import click
import msgspec

from runstitch.config.loading import DEFAULT_CONFIG_FILE, load_config
from runstitch.config.schema import Config

if TYPE_CHECKING:
    from runstitch.library import Store

P = ParamSpec("P")


@dataclass(frozen=True)
class Invocation:
    out: Path
    config: Config
    config_file: Path | None
    """As given with `--config`."""


class _Step(click.ParamType):  # type: ignore[type-arg]
    """Unlike a range, it keeps its huge upper limit out of the help."""

    name = "step"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(click.IntRange(0, 2**62).convert(value, param, ctx))


STEP = _Step()


def _find_out(context: click.Context, option: click.Parameter, given: Path | None) -> Path:
    from runstitch.query.finding import out_to_read

    return out_to_read(given)


out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="runstitch-out",
    envvar="RUNSTITCH_OUT",
    metavar="DIR",
    help="The folder for the database and the site.  [default: $RUNSTITCH_OUT, else runstitch-out]",
)
found_out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    callback=_find_out,
    metavar="DIR",
    help="The folder of the store.  [default: $RUNSTITCH_OUT, else runstitch-out here or in a parent]",
)
config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The configuration.  [default: runstitch.toml, if present]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def echo_json(value: object) -> None:
    from runstitch.query.plain import plain

    click.echo(msgspec.json.format(msgspec.json.encode(plain(value))))


def real_path(path: Path) -> Path:
    """Unlike pathlib, this does not raise on an unknown `~user` or a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def config_at_hand(config_file: Path | None) -> Config | None:
    """The file that was named or that lies here. It goes before what a store remembers."""
    return load_config(config_file) if config_file or DEFAULT_CONFIG_FILE.exists() else None


def with_invocation(command: Callable[Concatenate[Invocation, P], None]) -> Callable[..., None]:
    """Add `--out` and `--config`, and pass them to the command as its first argument."""

    @out_option
    @config_option
    @functools.wraps(command)
    def run(*args: Any, out: Path, config_file: Path | None, **kwargs: Any) -> None:
        invocation = Invocation(real_path(out), load_config(config_file), config_file)
        command(invocation, *args, **kwargs)

    return run


def with_found_invocation(command: Callable[Concatenate[Invocation, P], None]) -> Callable[..., None]:
    """For a command that reads a store if there is one: it is looked for, and gives the configuration."""

    @found_out_option
    @config_option
    @functools.wraps(command)
    def run(*args: Any, out: Path, config_file: Path | None, **kwargs: Any) -> None:
        from runstitch.query.finding import remembered_config

        config = config_at_hand(config_file) or remembered_config(out)
        command(Invocation(out, config, config_file), *args, **kwargs)

    return run


def with_store(command: Callable[Concatenate["Store", P], None]) -> Callable[..., None]:
    """Add `--out` and `--config`, and pass the open store to the command as its first argument."""

    @found_out_option
    @config_option
    @functools.wraps(command)
    def run(*args: Any, out: Path, config_file: Path | None, **kwargs: Any) -> None:
        from runstitch.library import Store

        with Store(out, config_at_hand(config_file)) as store:
            command(store, *args, **kwargs)

    return run
