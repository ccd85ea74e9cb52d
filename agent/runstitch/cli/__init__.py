"""The `runstitch` command. Commands parse arguments and call the library."""

import gc
import importlib
import io
import os
import pkgutil
import sys

import click

from runstitch import __version__
from runstitch.errors import UserError

# Every other module here holds the command of its name, and is imported only when that is used.
_NOT_COMMANDS = {"completion", "options"}
_LISTED_FIRST = ("scan", "watch", "status", "show", "plot", "compare", "stop", "sql", "explain", "export")
_MODULES = {module.name for module in pkgutil.iter_modules(__path__)} - _NOT_COMMANDS
COMMANDS = (*(name for name in _LISTED_FIRST if name in _MODULES), *sorted(_MODULES - {*_LISTED_FIRST}))


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="runstitch")
def cli() -> None:
    """Turn the logs that training jobs already write into one live curve per run."""


def main() -> None:
    # numpy's BLAS would start a thread per core of the login node, for no use here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Reading makes many objects and few cycles.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names from logs may not fit the locale of an old cluster.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        sys.exit(cli(prog_name="runstitch", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "runstitch"
        _refuse(f"{error.format_message().rstrip('.?')}; see `{command} --help`.")
    except UserError as error:
        _refuse(str(error))
    except OSError as error:
        place = f" {error.filename}" if error.filename else " a file"
        _refuse(
            f"Cannot use{place} ({error.strerror or error}); check the path, its permissions and the quota."
        )
    except click.Abort:
        sys.exit(130)
    finally:
        # Spares the interpreter a last walk over every object.
        gc.freeze()


def _refuse(sentence: str) -> None:
    click.echo(f"runstitch: {sentence}", err=True)
    sys.exit(2)
