import json
import math
import re

import pytest
from rich.cells import cell_len

from runstitch.errors import UserError
from support.logs import resumed, step_line, steps
from support.rollout_files import episode, trace, write_lines

EVERY_COMMAND = [
    ["status"],
    ["status", "--since", "9d"],
    ["show", "crashy"],
    ["show", "live", "--step", "150"],
    ["plot", "reward"],
    ["compare", "reward"],
]


@pytest.mark.parametrize("command", EVERY_COMMAND, ids=" ".join)
def test_an_answer_fits_the_width_and_is_plain_in_a_pipe(ask, command):
    printed = ask(*command, columns=60)

    assert max(map(cell_len, printed.splitlines())) <= 60
    assert "\x1b" not in printed


def test_show_gives_the_jobs_their_cause_and_the_hours(ask):
    printed = ask("show", "crashy")

    assert re.findall(r"(?m)^  (2\d) .* out of memory$", printed) == ["20", "21", "22", "23", "24", "25"]
    assert re.search(r"gpu memory +6 jobs, last 25: torch.OutOfMemoryError", printed)
    assert re.search(r"waiting +4\.\d h", printed)
    assert "Step 200 of 500 (40%), 60 s a step, 5 h left" in ask("show", "Long run")


def test_a_step_shows_what_moved_what_the_log_said_and_its_rollouts(ask):
    printed = ask("show", "live", "--step", "150")

    assert "at step 150: job 31" in printed
    assert re.search(r"metric +`reward` went from 0\.3\d* to 0\.1", printed)
    assert "WARNING sandbox gave 503" in printed
    assert "4 training rollouts, 25% solved" in printed
    with pytest.raises(UserError, match="steps 1 to 200"):
        ask("show", "live", "--step", "201")


def test_a_run_of_rollouts_alone_can_be_shown(ask, workspace):
    write_lines(workspace.logs / "only/rollouts/step_5/train/traces.jsonl", episode(trace()))
    out = workspace.scan().out

    assert "only" in ask("status", out=out)
    assert "1 training rollout, 100% solved" in ask("show", "only", "--step", "5", out=out)


def canvas(printed):
    return [re.split("[│┤]", line)[1] for line in printed.splitlines() if line.endswith("│")]


def test_a_raw_chart_keeps_a_spike_and_draws_nothing_across_a_gap(ask, workspace):
    first = "".join(step_line(step, reward=9 if step == 500 else 1) for step in range(1, 2001))
    workspace.write("a/logs/a_1.out", first)
    workspace.write("a/logs/a_2.out", resumed(3000) + steps(3001, 4000) + step_line(4001, reward=math.nan))
    printed = ask("plot", "reward", "--smooth", "0", out=workspace.scan().out, columns=80)
    drawn = canvas(printed)

    assert 7 <= len(drawn[0]) - len(drawn[0].lstrip()) <= 11
    assert {row[40:55].strip() for row in drawn} == {""}
    assert "NaN or infinite at 1 step, first at 4,001" in printed


def test_plot_tells_curves_apart_without_colour_and_says_what_it_left_out(ask):
    printed = ask("plot", "reward", "base-seed0", "wide-seed0")
    drawn = [set(row.strip()) for row in canvas(printed) if row.strip()]

    assert drawn == [{"x"}, {"•"}]
    assert re.search(r"wide-seed0 +xx +0\.4 +at step 40", printed)
    assert "Left out (older than the 8 that fit): 12 runs." in ask("plot", "reward")


def test_compare_gives_welchs_interval_between_groups(ask):
    printed = ask("compare", "reward", "base", "wide")

    # Each group's deviation is 0.01, so the margin is t(4) * 0.01 * sqrt(2 / 3) = 0.0227.
    assert "at steps 31 to 40" in printed
    assert re.search(r"wide +3 +0\.4100 +0\.0100 +\+0\.1000 +\+0\.0773 to \+0\.1227", printed)
    assert "wide is higher than base" in printed


def test_compare_says_that_one_seed_has_no_interval(ask):
    printed = ask(
        "compare", "reward", "base-seed0", "wide-seed0", "--baseline", "wide-seed0", "--by", "hours"
    )

    assert re.search(r"base-seed0 .* -0\.1000", printed)
    assert "No interval" in printed


def test_short_runs_get_a_reason_if_named_and_are_left_out_if_not(ask, workspace):
    assert "old-0, old-1: It ends at step 5." in ask("compare", "reward", "live", "old-[01]", "--at", "40")

    for job, (run, last) in enumerate({"a": 40, "b": 30, "early": 3}.items()):
        workspace.write(f"{run}/logs/{run}_{job + 1}.out", steps(1, last))
    printed = ask("compare", "reward", out=workspace.scan().out)
    assert "at steps 21 to 30" in printed
    assert "Left out (under half the usual length): early." in printed


def test_a_few_points_are_not_smoothed_unless_that_is_asked_for(ask):
    assert "smoothed" in ask("plot", "reward", "live")
    assert "smoothed" not in ask("plot", "reward", "old-0")
    assert "smoothed" in ask("plot", "reward", "old-0", "--smooth", "0.5")


@pytest.mark.parametrize(
    ("command", "told"),
    [
        (["plot", "rewrd"], "did you mean 'reward'"),
        (["compare", "reward", "--baseline", "bsae"], "did you mean 'base'"),
        (["compare", "reward", "--baseline", "old-*"], "names 12 runs"),
        (["plot", "reward", "--smooth", "nan"], "at least 0 and less than 1"),
        (["show", "zebra"], "lists the runs"),
        (["sql", "from compare_at('rewrd')"], r"^There is no .* did you mean 'reward'\?$"),
        (["sql", "from curvs"], "did you mean 'curves'"),
        (["sql", "from zebra"], "'zebra'; `runstitch sql --help`"),
    ],
)
def test_a_mistake_is_told(ask, command, told):
    with pytest.raises(UserError, match=told):
        ask(*command)


@pytest.fixture
def odd(workspace):
    values = {"[red]\x1b[2J": lambda s: s, "huge": lambda s: (-1) ** s * 1.7e308, "void": lambda s: math.nan}
    rows = ({"step": step} | {key: value(step) for key, value in values.items()} for step in range(1, 30))
    workspace.write("[bold]损失/metrics.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    return workspace.scan().out


def test_odd_names_stay_text_and_odd_values_are_no_crash(ask, odd):
    metrics = json.loads(ask("show", "*", "--metrics", "--json", out=odd))
    commands = [["status"], ["status", "--since", "1d"], ["show", "*"], ["show", "*", "--step", "9"]]
    commands += ([command, metric] for command in ("plot", "compare") for metric in metrics)
    printed = "".join(ask(*command, out=odd) for command in commands)

    assert len(metrics) == 3
    assert "[bold]损失" in printed
    assert "[red]\\x1b[2J" in printed
    assert "\x1b" not in printed
