import json

import pytest

from runstitch.errors import UserError
from support.logs import steps
from support.rollout_files import chat, tool_chat, trace, write_lines

SECRET = "hf_" + "aB3x" * 9


@pytest.fixture
def show(ask, workspace):
    workspace.write("arm/logs/arm_1.out", steps(1, 9))
    workspace.write("bare/logs/bare_2.out", steps(1, 9))
    hostile = chat("[red]q[/red]", f"<think>hmm</think>one\ntwo \x1b]0;title\x07 {SECRET}")
    for step in (4, 8):
        records = trace("b", reward=0.5), trace("a", tool_chat(f"at {step}")), trace("c", hostile, reward=0.0)
        write_lines(workspace.logs / f"arm/rollouts/step_{step}/traces.jsonl", *records)
    write_lines(workspace.logs / "stepless/traces.jsonl", trace("only"))
    workspace.scan().restart().guard.close()
    return lambda *arguments: ask("show", *arguments, out=workspace.out)


def test_a_step_prints_its_best_and_worst_rollout_as_inert_text(show):
    printed = show("arm", "--step", "3")
    words = " ".join(printed.split())
    assert "Rollout 1 of 3 at step 4 task a result solved, reward 1, agent_completed, 2 turns" in words
    assert "user Add: at 4 call add a: 2 tool 5 assistant 5" in words
    assert r"user [red]q[/red] reasoning hmm assistant one two \x1b]0;title\x07" in words
    assert "\x1b" not in printed
    assert SECRET not in printed
    assert "Rollout 3" not in printed


def test_the_number_of_rollouts_can_be_chosen(show):
    assert "Rollout 1" not in show("arm", "--step", "4", "--rollouts", "0")
    sample = json.loads(show("arm", "--rollouts", "9", "--json"))["sample"]
    assert (sample["step"], [one["reward"] for one in sample["rollouts"]]) == (8, [1, 0, 0.5])
    assert "only?" in show("stepless", "--step", "1")
    with pytest.raises(UserError, match="No rollouts of bare were found"):
        show("bare", "--rollouts", "1")
