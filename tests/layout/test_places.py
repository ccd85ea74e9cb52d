"""Names that would merge two runs, or part one, if they were misread."""

import msgspec
import pytest

from runstitch.config.layout import LayoutSettings
from runstitch.layout.places import place_of


def place(path, **patterns):
    return place_of(f"/p/{path}", msgspec.convert(patterns, LayoutSettings))


@pytest.mark.parametrize(
    ("path", "root", "name", "slurm_id"),
    [
        ("dapo-d0_8/logs/dapo-d0_5003.out", "/p/dapo-d0_8", "dapo-d0", "5003"),
        ("dapo_8/logs/dapo_8_5003.err", "/p/dapo_8", "dapo_8", "5003"),
        ("slurm-12.out", "/p", None, "12"),
        ("slurm-12_3.out", "/p", None, "12_3"),
        ("12345.out", "/p", None, "12345"),
        ("sweep_5003_12.out", "/p", "sweep", "5003_12"),
        ("5003-ppo.out", "/p", "ppo", "5003"),
        ("ppo.o5003", "/p", "ppo", "5003"),
        ("5003-1-logs/ray-driver.log", "/p", None, "5003"),
        ("ppo_seed_1234.out", "/p", "ppo_seed_1234", None),
        ("slurm-20260301.out", "/p", None, "20260301"),
        ("ppo/logs/ppo_20260301.out", "/p/ppo", "ppo", "20260301"),
        ("ppo/logs/ppo_101.log", "/p/ppo", "ppo", "101"),
        ("run_2.log", "/p", "run_2", None),
        ("ppo_20260301_100000.log", "/p", "ppo", None),
        ("arm/logs/arm-700-2.out", "/p/arm", "arm", "700_2"),
        ("arm_500_2/logs/arm_500_102.out", "/p/arm_500_2", "arm_500", "102"),
        ("arm_2/logs/slurm-arm-102.out", "/p/arm_2", "arm", "102"),
        ("slurm.node1.102.out", "/p", None, "102"),
        ("slurm-102.node1.out", "/p", None, "102"),
        ("output_102.out", "/p", None, "102"),
        ("arm_20260301_2/logs/arm_20260301_1102.out", "/p/arm_20260301_2", "arm_20260301", "1102"),
        ("77310_2_log.err", "/p", None, "77310"),
        ("slurm-778.1.out", "/p", None, "778"),
        ("20260301_020518/20260301_020518.log", "/p/20260301_020518", "log", None),
        ("77310_4/77310_4_0_log.out", "/p/77310_4", None, "77310_4"),
        ("slurm-77310_4294967294.out", "/p", None, "77310"),
        ("slurm-773101-ppo.out", "/p", "ppo", "773101"),
        ("ppo_773101_long.out", "/p", "ppo-long", "773101"),
        ("ppo_100000_steps.out", "/p", "ppo_100000_steps", None),
        ("logs/ppo_job77310.out", "/p", "ppo", "77310"),
        ("slurm77310.out", "/p", None, "77310"),
        ("logs/train_5000.log", "/p", "train_5000", None),
        ("lightning_logs/version_77310/metrics.csv", "/p/lightning_logs/version_77310", "metrics", "77310"),
    ],
)
def test_a_name_is_read_as_the_scheduler_wrote_it(path, root, name, slurm_id):
    found = place(path)

    assert (found.root, found.job_name, found.slurm_id) == (root, name, slurm_id)


def test_only_a_date_before_the_job_id_is_a_launchs():
    assert place("arm/logs/arm_20260301_5003.out").date == "20260301"
    assert place("arm/logs/arm_5003_20260301.out").date == ""


@pytest.mark.parametrize(
    ("path", "launch", "rank"),
    [
        ("runs/large/tb/20260501-0146/events.out.tfevents.1777600000.node7.2507.0", "20260501-0146/", None),
        ("large/lightning_logs/version_3/metrics.csv", "version_3/", None),
        ("large/work_dirs/20251128_050200/vis_data/scalars.json", "20251128_050200/", None),
        ("large/runs/May01_01-46-40_node7/events.out.tfevents.1.n", "May01_01-46-40_node7/", None),
        ("large/wandb/run-20240214_191836-mw8ngzqq/files/output.log", "run-20240214_191836-mw8ngzqq/", None),
        ("large/outputs/2026-03-01/09-30-00/train.log", "2026-03-01/09-30-00/", None),
        ("large/none_x1/attempt_0/2/stdout.log", "none_x1/attempt_0/", 2),
        ("large/logs/attempt_2/trainer/node_1.log", "attempt_2/", 1),
        ("large/checkpoint-500/trainer_state.json", "", None),
        ("large/log_rank3.txt", "", 3),
        ("large/wandb/run-20240214_191836-my run/files/output.log", "run-20240214_191836-my run/", None),
        ("large/lightning_logs/version_77310/metrics.csv", "version_77310/", None),
        ("large/sacred/3/cout.txt", "3/", None),
        ("large/tb_logger/01-03-2026_12-00/train.log", "01-03-2026_12-00/", None),
        ("large/26-3-1_9-04-05/train.log", "26-3-1_9-04-05/", None),
        ("large/Sun_Mar__1_09:04:05_2026/train.log", "Sun_Mar__1_09:04:05_2026/", None),
        ("large/Mar01_1122/train.log", "Mar01_1122/", None),
        ("large/s4810233/stdout", "s4810233/", None),
        ("large/9f2504e0-4f89-11d3-9a0c-0305e82c3301/log.txt", "9f2504e0-4f89-11d3-9a0c-0305e82c3301/", None),
        ("large/last-checkpoint/trainer_state.json", "", None),
    ],
)
def test_the_experiment_is_the_nearest_folder_that_tells_something(path, launch, rank):
    found = place(path)

    assert (found.experiment.rpartition("/")[2], found.project) == ("large", "p")
    assert (found.launch, found.rank, found.is_generic) == (launch, rank, True)


@pytest.mark.parametrize(
    ("one", "other", "are_kin"),
    [
        ("abl-d0_7", "abl-d0_8", True),
        ("abl-d0_7", "abl-d1_2", False),
        ("exp", "exp2", True),
        ("gpt_node1", "gpt_node2", False),
        ("ppo", "ppo_resumed", True),
        ("ppo_20260301_1200", "ppo_20260302_0900", True),
        ("ppo", "ppo_resume2", True),
        ("ppo", "ppo_resume_from_step_500", True),
        ("ppo", "ppo/resume", True),
        ("gpt_4810233", "gpt_4810270", True),
        ("4810233_gpt", "4810270_gpt", True),
        ("gpt_20260301_1200_4810233", "gpt_20260302_0900_4810270", True),
        ("gpt_50000", "gpt_100000", False),
        ("gpt_seed_12345", "gpt_seed_54321", False),
        ("run.1", "run.2", True),
        ("dropout0.1", "dropout0.2", False),
        ("pretraining_logs", "finetuning_logs", False),
        ("resnet18", "resnet50", False),
        ("ppo_seed_1", "ppo_seed_2", False),
        ("lr_1e-3", "lr_1e-4", False),
    ],
)
def test_a_relaunchs_folder_differs_only_by_a_counter_or_a_date(one, other, are_kin):
    assert (place(f"{one}/a.log").kin == place(f"{other}/a.log").kin) == are_kin


@pytest.mark.parametrize(
    ("name", "purpose"),
    [("eval_sft", "other"), ("sft-eval", "other"), ("sft_test", "training"), ("train_eval", "training")],
)
def test_a_name_tells_an_evaluation_from_a_training(name, purpose):
    assert place(f"logs/{name}_101.out").purpose == purpose


def test_the_user_can_add_patterns():
    found = place("large/take7/dump/gpu3.log", launch=[r"take\d+"], plumbing=["dump"], process=[r"gpu\d+"])

    assert (found.experiment, found.launch, found.rank) == ("/p/large", "take7/", 3)


def test_a_pattern_that_is_none_is_refused():
    with pytest.raises(msgspec.ValidationError, match="`launch` has '\\(', which is no regular expression"):
        place("a.log", launch=["("])
