"""`runstitch mcp`, through the SDK's own client."""

import contextlib
import json

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from pytest import approx

from runstitch.mcp.bounds import MOST_CHARACTERS
from runstitch.mcp.server import server_for
from support.commands import COMMAND
from support.daemons import snapshot_of
from support.logs import steps
from support.studies import write_study
from support.workspace import Workspace


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def _call(self, tool, arguments, fails):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert bool(result.is_error) == fails, content.text
        assert len(content.text) <= MOST_CHARACTERS
        return content.text

    def ask(self, tool, **arguments):
        return json.loads(self._call(tool, arguments, fails=False))

    def refusal(self, tool, **arguments):
        return self._call(tool, arguments, fails=True)


@contextlib.contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    space = write_study(Workspace(tmp_path_factory.mktemp("mcp")))
    space.write("long/logs/long_70.out", steps(1, 60_000))
    yield space.scan()
    space.restart().guard.close()


@pytest.fixture(scope="module")
def agent(study):
    arguments = [*COMMAND[1:], "mcp", "--out", str(study.out)]
    with connected(StdioServerParameters(command=COMMAND[0], args=arguments)) as agent:
        yield agent


def test_the_tools_are_few_described_and_marked_read_only(agent):
    tools = agent.portal.call(agent.client.list_tools).tools

    assert [tool.name for tool in tools] == ["status", "show_run", "curve", "compare", "list_views", "sql"]
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
    assert not any("store" in tool.input_schema["properties"] for tool in tools)


def test_what_happened_is_b_better_and_how_is_this_run_doing(agent):
    status = agent.ask("status")
    assert (status["runs"][0]["run"], status["runs"][0]["state"]) == ("crashy", "failed")
    assert [alert["times"] for alert in status["alerts"] if alert["run"] == "crashy"] == [6]
    [changed] = agent.ask("status", since="20h", runs=["crashy"])["runs"]
    assert (changed["run"], changed["steps_gained"], len(changed["ended"])) == ("crashy", 60, 6)

    wide = agent.ask("compare", metric="reward", runs=["base", "wide"])["groups"][1]
    assert (wide["difference_low"], wide["difference_high"]) == approx((0.0773, 0.1227), abs=1e-4)

    assert agent.ask("show_run", run="crashy")["jobs"][0]["cause"] == "gpu_memory"
    assert "sandbox" in agent.ask("show_run", run="live", step=150)["log"][0]["example"]
    assert "gpu_memory" in agent.ask("list_views", view="jobs")["cause"]
    assert "did you mean 'reward'" in agent.refusal("curve", metric="rewrd")


def test_sealed_segments_are_read(agent, study):
    [curve] = agent.ask("curve", metric="reward", runs=["long"], slices=4)["curves"]

    assert list((study.out / "segments").glob("*.parquet"))
    assert [part["points"] for part in curve["slices"]] == [15_000] * 4
    assert curve["latest"] == 60


def test_answers_are_bounded_and_say_so(agent):
    many = agent.ask("sql", query="select *, repeat('x', 200) from curves")
    odd = agent.ask("sql", query="select repeat('x', 100000) as text, 'nan'::double as text")

    assert many["has_more"]
    assert many["rows"][-1].endswith("more not shown]")
    assert odd["rows"] == [{"text": "x" * 1000 + "[99000 more characters]", "text_1": "nan"}]
    assert not odd["has_more"]


@pytest.mark.parametrize(
    "query",
    [
        "from read_text('{private}')",
        "from '{private}'",
        "from query('from read_csv(''{private}'')')",
        "select (select count(*) from glob('{folder}/*'))",
        "describe from '{private}'",
        "copy (select 1) to '{folder}/made.csv'",
        "attach '{folder}/made.duckdb'",
        "from enable_logging(storage := 'file', storage_path := '{folder}/made')",
        "set enable_external_access = true",
        "select 1; create temp table made as select 1",
        "delete from files",
        "",
    ],
)
def test_a_query_reads_no_other_file_and_writes_none(agent, study, tmp_path, query):
    private = tmp_path / "private.csv"
    private.write_text("hunter2,b\n1,2\n")
    before = snapshot_of(tmp_path), snapshot_of(study.out)

    assert "hunter2" not in agent.refusal("sql", query=query.format(private=private, folder=tmp_path))
    assert (snapshot_of(tmp_path), snapshot_of(study.out)) == before


def test_each_call_sees_the_newest_commit_and_a_slow_one_is_stopped(workspace):
    last_step = "select last_step from runs"
    with connected(server_for(workspace.out, timeout_seconds=1)) as agent:
        assert "There is no store" in agent.refusal("status")
        workspace.write("a/logs/a_1.out", steps(1, 5))
        workspace.scan()

        assert "took over 1 s" in agent.refusal("sql", query="select sum(range % 7) from range(1e13::bigint)")
        assert agent.ask("sql", query=last_step)["rows"] == [{"last_step": 5}]
