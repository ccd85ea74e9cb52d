"""`runstitch harvest`"""

from typing import TYPE_CHECKING, Any

import click

from runstitch.cli.options import Invocation, with_invocation
from runstitch.config.harvesting import DEFAULT_COLUMNS, DEFAULT_MAX_TOKENS, DEFAULT_PER_TASK, HarvestSettings
from runstitch.errors import UserError

if TYPE_CHECKING:
    from runstitch.datasets.funnel import Funnel

COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N", "show_default": True}


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--dataset", required=True, metavar="DIR", help="Where to write train.parquet.")
@click.option("--tokenizer", metavar="NAME_OR_FOLDER", help="Count tokens with its chat template.")
@click.option("--max-tokens", default=DEFAULT_MAX_TOKENS, **COUNT, help="Drop longer rows, if counted.")
@click.option("--per-task", default=DEFAULT_PER_TASK, **COUNT, help="Keep this many shortest solves.")
@click.option(
    "--rank-by",
    type=click.Choice(["tokens", "messages"]),
    default="tokens",
    show_default=True,
    help="What makes a solve short.",
)
@click.option("--task", metavar="SQL", help="What tells tasks apart, such as \"task_data ->> 'repo'\".")
@click.option("--reward", metavar="NAME", help="The reward that decides.  [default: solved, else the total]")
@click.option("--threshold", default=1.0, show_default=True, help="The least reward that counts as solved.")
@click.option("--include-eval", is_flag=True, help="Take eval rollouts too.")
@click.option("--min-messages", default=1, **COUNT, help="Drop rows with fewer messages.")
@click.option("--max-messages", **COUNT, help="Drop rows with more messages.")
@click.option("--require-system", is_flag=True, help="Drop rows without a system prompt.")
@click.option("--require-tool-call", is_flag=True, help="Drop rows without a tool call.")
@click.option("--tools", metavar="FILE", help="A JSON list of tools, for rollouts that carry none.")
@click.option("--where", metavar="SQL", help="Keep rows for which this holds, such as 'step >= 100'.")
@click.option("--drop-reasoning", is_flag=True, help="Leave out the assistant's reasoning.")
@click.option(
    "--columns",
    metavar="A,B,...",
    default=", ".join(DEFAULT_COLUMNS),
    show_default=True,
    callback=lambda _context, _option, names: tuple(names.replace(",", " ").split()),
    help="The columns to write.",
)
@click.option("--seed", default=0, show_default=True, help="For the shuffle.")
@with_invocation
def harvest(invocation: Invocation, /, **options: Any) -> None:
    """Turn solved rollouts into a fine-tuning dataset.

    Each PATH is a folder, a file or a glob. Writes DIR/train.parquet and reports what was dropped and why.

    \b
    Example:
      runstitch harvest 'runs/rl_v*' --dataset rft --tokenizer Qwen/Qwen3-8B
    """
    from runstitch.datasets.harvest import EmptyHarvestError, harvest_file, run_harvest

    try:
        settings = HarvestSettings(**options)
    except ValueError as error:
        raise UserError(f"{error}.") from error
    try:
        _report(run_harvest(settings))
    except EmptyHarvestError as error:
        _report(error.funnel)
        raise
    click.echo(f"Wrote {harvest_file(settings)}")


def _report(funnel: "Funnel") -> None:
    for warning in funnel.warnings:
        click.echo(f"warning: {warning}", err=True)
    click.echo(funnel.report())
