import statistics

import pytest

from runstitch.config.harvesting import HarvestSettings
from runstitch.datasets.harvest import run_harvest
from runstitch.errors import UserError
from runstitch.rollouts.reading import read_rollouts
from support.rollout_files import chat, read_parquet, write_lines, write_parquet

RIGHT, TIDY, GOLD, LENGTH = [1.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0], [42.5] * 4, [9.0, 3.0, 7.0, 2.0]
BOTH = [1.5, 0.5, 0.0, 0.0]


def write_group(folder, totals, **columns):
    """One group of four, with the advantages that GRPO makes of `totals`."""
    mean, spread = statistics.mean(totals), statistics.stdev(totals) + 1e-4
    rows = [
        {"step": 1, "prompt": chat()[:1], "completion": chat(answer=f"try {index}")[1:]}
        | {name: values[index] for name, values in columns.items()}
        | {"advantage": (total - mean) / spread}
        for index, total in enumerate(totals)
    ]
    return write_parquet(folder / "completions/completions_00001.parquet", *rows)


@pytest.mark.parametrize(
    ("totals", "columns", "doubted"),
    [
        (BOTH, {"right": RIGHT, "tidy": TIDY}, None),
        (BOTH, {"right": RIGHT, "tidy": TIDY, "length": LENGTH, "zz": GOLD}, None),
        (RIGHT, {"right": RIGHT, "tidy": [0.0] * 4, "calls": [1, 2, 3, 4], "note": list("abcd")}, None),
        (RIGHT, {"accuracy_reward": RIGHT, "golden_answer": GOLD}, None),
        ([2.0, 1.0, 1.0, 1.0], {"right": RIGHT, "format_reward": [1.0] * 4}, None),
        (RIGHT, {"right": RIGHT, "golden_answer": GOLD}, "`golden_answer`"),
    ],
)
def test_only_reward_functions_count(tmp_path, totals, columns, doubted):
    rollouts = list(read_rollouts(write_group(tmp_path, totals, **columns)))
    assert [rollout.traces[0].total for rollout in rollouts] == totals
    assert doubted in rollouts[0].doubt if doubted else rollouts[0].doubt is None


def test_the_trainers_state_settles_which_columns_are_rewards(tmp_path):
    logged = {"step": 1, "rewards/right/mean": 0.25, "rewards/tidy/mean": 1}
    write_lines(tmp_path / "checkpoint-5/trainer_state.json", {"log_history": [logged]})
    first, *_ = read_rollouts(write_group(tmp_path, RIGHT, right=RIGHT, tidy=[1.0] * 4, gold_reward=GOLD))
    assert (first.traces[0].total, first.doubt) == (2, None)


def test_a_harvest_asks_where_that_cannot_be_told(tmp_path):
    def harvest(**options):
        run_harvest(HarvestSettings((str(tmp_path),), str(tmp_path / "rft"), **options))
        return sorted(row["reward"] for row in read_parquet(tmp_path / "rft/train.parquet"))

    write_group(tmp_path, [1.05, 0.05, 0, 0], right=RIGHT, tidy=TIDY, golden_answer=GOLD)
    with pytest.raises(UserError, match=r"`tidy`, `golden_answer` came from .* --reward"):
        harvest()
    assert harvest(reward="right") == [1]
    assert harvest(reward="right + tidy", threshold=0.5) == [0.5, 1.5]


def test_the_store_counts_what_is_sure_and_shows_the_doubt(workspace):
    write_group(workspace.logs / "arm", RIGHT, right=RIGHT, golden_answer=GOLD)
    assert workspace.scan().column("select solved from rollouts order by line") == [True, False, False, False]
    [problem] = workspace.column("select message from problems")
    assert "`golden_answer`" in problem
