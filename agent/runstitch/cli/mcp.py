import importlib.util
from pathlib import Path

import click

from runstitch.cli.options import found_out_option
from runstitch.errors import UserError


@click.command()
@found_out_option
def mcp(out: Path) -> None:
    """Give a coding agent read-only tools over stdio, by the Model Context Protocol.

    \b
    Example:
      runstitch mcp --out /scratch/me/runstitch-out
    """
    if not importlib.util.find_spec("mcp"):
        raise UserError("`runstitch mcp` needs the MCP SDK; in a clone, run `pip install '.[mcp]'`.")
    from runstitch.mcp.server import server_for

    server_for(out).run("stdio")
