"""The configuration overrules the evidence, and `explain` says how."""

import re
import tomllib

from runstitch.explain.report import explain_runs
from support.logs import FRESH, resumed, steps


def suggestion(workspace, run, purpose):
    text = "\n".join(text for heading, text in explain_runs(run, workspace.out) if not heading)
    [entry] = re.findall(rf"# {purpose}.*\n.*\n.*", text)
    return tomllib.loads(entry)


def test_explain_gives_the_entry_that_brings_a_retired_chain_back(workspace):
    workspace.write("arm/logs/arm_101.out", steps(1, 9, 1))
    workspace.write("arm/logs/arm_102.out", resumed(8) + steps(9, 12, 2))
    workspace.write("arm/logs/arm_103.out", steps(1, 3, 3))
    assert workspace.scan().curves() == {"arm": [(3, 1, 3)]}

    workspace.scan(**suggestion(workspace, "arm", "To make it a run of its own"))

    assert workspace.curves() == {"arm": [(3, 1, 3)], "arm-2": [(1, 1, 8), (2, 9, 12)]}


def test_explain_gives_the_entry_that_joins_runs_which_stay_apart(workspace):
    workspace.write('p/the "first".log', steps(1, 9, 1))
    workspace.write("p/second.log", steps(20, 29, 2))
    assert len(workspace.scan().curves()) == 2

    workspace.scan(**suggestion(workspace, "second", "To join them"))

    assert workspace.curves() == {"second": [(1, 1, 9), (2, 20, 29)]}


def test_explain_offers_a_folder_of_another_name_whose_steps_meet(workspace):
    workspace.write("p/easy/train.log", steps(1, 9, 1))
    workspace.write("p/hard/train.log", steps(10, 19, 2))
    assert len(workspace.scan().curves()) == 2

    workspace.scan(**suggestion(workspace, "hard", "To join them"))

    assert workspace.curves() == {"hard": [(1, 1, 9), (2, 10, 19)]}


def test_two_parents_that_fit_alike_are_a_doubt(workspace):
    workspace.write("arm/version_0/train.log", steps(1, 20, 1))
    workspace.write("arm/version_1/train.log", steps(1, 20, 2))
    workspace.write("arm/version_2/train.log", steps(21, 30, 3))

    [doubt] = workspace.scan().column("select doubt from jobs where doubt is not null")
    assert doubt == "arm/version_0/train fits as its parent nearly as well."


def test_an_entry_that_matches_nothing_is_listed_with_the_nearest_name(workspace):
    workspace.write("dapo-d0/logs/dapo-d0_101.out", steps(1, 3))
    workspace.write("grpo/logs/grpo_102.out", steps(1, 3))
    workspace.scan(runs={"dapo_d0": {"label": "Control"}, "gr*": {"note": "used"}})

    assert workspace.column("select message from problems") == [
        "[runs.dapo_d0] matches no run. The nearest name is `dapo-d0`."
    ]


def test_an_entry_for_a_former_name_keeps_applying(workspace):
    runs = {"arm@102": {"label": "Mine"}, "version_1": {"label": "By folder"}}
    workspace.write("arm/slurm-100.out", steps(1, 3, 1))
    workspace.write("arm/slurm-102.out", resumed(8, "/c") + steps(9, 12, 2))
    workspace.write("other/version_1/train.log", steps(1, 3))
    assert workspace.scan(runs=runs).column("select run from runs where label = 'Mine'") == ["arm@102"]

    workspace.write("arm/slurm-101.out", steps(1, 8, 3))
    workspace.restart().scan(runs=runs)

    assert dict(workspace.rows("select run, label from runs where label <> run")) == {
        "arm@101": "Mine",
        "other": "By folder",
    }
    assert workspace.rows("from problems") == []


def test_stages_in_one_log_can_be_shown_end_to_end(workspace):
    workspace.write(
        "arm/train.log", "".join(FRESH + steps(1, last, tag) for tag, last in enumerate([5, 7, 4]))
    )
    assert workspace.scan().curves() == {"arm": [(2, 1, 4)]}

    workspace.scan(runs={"arm": {"stages": True}})
    workspace.append("arm/train.log", steps(5, 6, 2))

    assert workspace.scan(runs={"arm": {"stages": True}}).curves() == {
        "arm": [(0, 1, 5), (1, 6, 12), (2, 13, 18)]
    }
    assert workspace.rows("select last_step, retired_jobs, doubt from runs") == [(18, 0, None)]
    assert workspace.rows("select max(last_step) from run_metrics") == [(18,)]


def test_a_mistyped_root_is_listed_with_the_nearest(workspace):
    for root in ("gpt", "llama"):
        workspace.write(f"{root}/logs/{root}_101.out", steps(1, 3, 1))

    workspace.scan(runs={"mine": {"roots": ["gtp"]}})

    assert workspace.rows("select message from problems") == [
        ("`gtp` under [runs.mine] matches no root or job. The nearest is `gpt`.",)
    ]
