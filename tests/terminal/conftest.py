import pytest
from click.testing import CliRunner

from runstitch.cli import cli
from support.studies import write_study
from support.workspace import Workspace


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    space = write_study(Workspace(tmp_path_factory.mktemp("study")))
    space.scan(runs={"live": {"label": "Long run"}}).restart().guard.close()
    return space.out


@pytest.fixture
def ask(study):
    """What a command prints into a pipe."""

    def ask(*arguments, out=study, columns=None):
        environment = {"RUNSTITCH_OUT": str(out), "COLUMNS": columns and str(columns)}
        return CliRunner().invoke(cli, arguments, env=environment, catch_exceptions=False).output

    return ask
