"""Folders in which launches of one name follow each other, and the jobs that lie beside them."""

import json

import pytest

from support.logs import TIME_LIMIT
from support.workspace import Workspace

OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
FAILED_EVALUATION = 'Traceback (most recent call last):\n  File "eval.py", line 1\nKeyError: 1\n'


def loop(first, last, every=1, level=2.0, done=0):
    return "".join(
        f"step {step} loss {level + 9 / (done + step + 9):.4f}\n" for step in range(first, last + 1, every)
    )


def epochs(last, level=2.0):
    return "".join(f"epoch {n} loss {level + 1 / n:.4f}\n" for n in range(1, last + 1))


def steps_in_epochs(last):
    return "step,epoch,loss\n" + "".join(f"{n},{n // 5 + 1},{3 + 1 / (n + 1):.4f}\n" for n in range(5 * last))


def json_lines(keys, numbers):
    return "".join(json.dumps({"step": n} | dict.fromkeys(keys, 1 / n)) + "\n" for n in numbers)


def attempt(batch_size, last):
    settings = f"Namespace(batch_size={batch_size}, lr=0.1, depth=2, width=8, heads=2)\n"
    return settings + loop(1, last, level=2 + batch_size / 100)


def banner(run_id):
    return f"wandb: Run data is saved locally in /w/wandb/run-20260301_100000-{run_id}\n"


def rewards(key, numbers, gain=0):
    return f"{key},reward\n" + "".join(f"{n},{n * 7 % 5 + gain * n}\n" for n in numbers)


def in_wandb(day, run_id, prefix="run"):
    return f"wandb/{prefix}-2026030{day}_100000-{run_id}/files/output.log"


FILES = {
    "silent/cpu_101.out": loop(1, 150),
    "silent/cpu_102.out": loop(1, 130, level=2.1),
    "silent/cpu_103.out": loop(1, 190, level=2.2),
    "done/cpu_101.out": loop(1, 150),
    "done/cpu_103.out": loop(1, 190, level=2.2) + "Training complete.\n",
    "brief/cpu_101.out": loop(1, 50),
    "brief/cpu_102.out": loop(1, 30, level=2.1),
    "brief/cpu_103.out": loop(1, 90, level=2.2),
    "twice/cpu_101.out": loop(1, 50),
    "twice/cpu_102.out": loop(1, 50, level=2.1),
    "pair/cpu_101.out": loop(1, 150),
    "pair/cpu_102.out": loop(1, 130, level=2.1),
    "epochs/cpu_101.out": epochs(14),
    "epochs/cpu_102.out": epochs(19, level=2.1),
    "tracked/cpu_101.out": banner("qq") + loop(1, 20),
    "tracked/cpu_102.out": banner("rr") + loop(1, 30, level=2.1) + TIME_LIMIT,
    "tracked/cpu_103.out": banner("ss") + loop(1, 40, level=2.2),
    "tries/vit/try1/train.log": loop(1, 30),
    "tries/vit/try2/train.log": loop(26, 60),
    "hashes/gpt_9f3a61c2/train.log": loop(1, 30),
    "hashes/gpt_07be44d1/train.log": loop(26, 60),
    "finer/one/pretrain-l2.out": epochs(6),
    "finer/one/jepa_r0.csv": steps_in_epochs(6),
    "finer/two/deep.out": epochs(7),
    "finer/two/deep.csv": steps_in_epochs(7),
    "finer/two/wide.out": epochs(8, level=1.5),
    "finer/two/third.csv": steps_in_epochs(9).replace(",3.", ",4."),
    "dreamer/metrics.jsonl": json_lines(
        ["loss", "lr", "kl", "score"], [*range(10, 400, 10), *range(300, 600, 10)]
    ),
    "dreamer/scores.jsonl": json_lines(["score"], [*range(13, 400, 10), *range(303, 600, 10)]),
    "validated/sft_101.out": loop(1, 30) + "Training complete.\n",
    "validated/sft_102.out": "".join(f"{{'eval_loss': 2.{n}, 'epoch': {n}.0}}\n" for n in (1, 2, 3))
    + "{'train_runtime': 99.5, 'train_loss': 2.1, 'epoch': 3.0}\n",
    "kinds/f/eval_101.out": "Resuming from checkpoint best.pt\n" + loop(1, 30, done=9000),
    "kinds/g/eval_linear_101.out": "Resuming from checkpoint best.pt\n" + loop(1, 30),
    "tuned/train.log": attempt(64, 20) + OUT_OF_MEMORY + attempt(8, 300),
    "retuned/train.log": attempt(64, 200) + OUT_OF_MEMORY + attempt(8, 300),
    "rerun/train.log": attempt(8, 300) + FAILED_EVALUATION + attempt(8, 298) + FAILED_EVALUATION,
    "appended/nohup.out": loop(1, 40) + loop(1, 40, level=2.1),
    "pbs/output_dir/stdout.94427.venus01": loop(1, 30),
    "pbs/output_dir/stderr.94427.venus01": OUT_OF_MEMORY,
    "sequels/gpt/train.log": loop(1, 30),
    "sequels/gpt_longer/train.log": loop(26, 60),
    "sequels/vit_300ep/train.log": loop(1, 300),
    "sequels/vit_600ep/train.log": loop(101, 600),
    "versions/base/train.log": loop(1, 30),
    "versions/base_v2/train.log": loop(31, 50),
    "versions/base_v3/train.log": loop(31, 70, level=2.001),
    f"reopened/{in_wandb(1, 'ff')}": loop(1, 30),
    f"reopened/{in_wandb(2, 'ff')}": loop(26, 35) + "Training complete.\n",
    f"reopened/{in_wandb(3, 'ff')}": loop(26, 60, level=2.001),
    "orphan/train_1.log": loop(1, 100),
    "orphan/train_2.log": "Resuming from checkpoint /c/other/last.pt\n" + loop(61, 200),
    "killed/gpu_101.out": loop(1, 50) + TIME_LIMIT,
    "killed/gpu_102.out": loop(1, 30, level=2.1),
    "killed/gpu_103.out": loop(1, 90, level=2.2),
    "seam/det_101.out": loop(50, 900, 50) + TIME_LIMIT,
    "seam/det_102.out": loop(50, 500, 50, level=2.1) + TIME_LIMIT,
    "seam/det_103.out": loop(554, 954, 50, level=2.1),
    "ids/gpt_4810233/train.log": loop(1, 30),
    "ids/gpt_4810270/train.log": loop(26, 60),
    f"console/{in_wandb(1, 'aa')}": loop(1, 30),
    f"console/{in_wandb(2, 'bb')}": loop(1, 25, level=2.1),
    f"console/{in_wandb(3, 'aa')}": loop(26, 60),
    f"offline/{in_wandb(1, 'cc', 'offline-run')}": loop(1, 30, done=30),
    f"offline/{in_wandb(2, 'dd', 'offline-run')}": loop(1, 20, done=60),
    f"offline/{in_wandb(3, 'cc', 'offline-run')}": loop(1, 10, done=60),
    f"anew/{in_wandb(1, 'ee', 'offline-run')}": loop(1, 30),
    f"anew/{in_wandb(2, 'ee', 'offline-run')}": loop(1, 20),
    "kinds/a/ppo_test_actions.csv": rewards("step", range(40)),
    "kinds/b/eval_curve.csv": rewards("step", range(0, 4000, 100)),
    "kinds/c/test_agent.csv": rewards("step", range(40), gain=1),
    "kinds/e/eval_results.csv": rewards("step", range(50, 250, 50), gain=1),
    "kinds/d/books.log": "".join(f"step {n}000 tokens={n * 911} disk={n}.5\n" for n in range(1, 9)),
}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("launches"))
    for name, text in FILES.items():
        workspace.write(name, text)
    return workspace.scan().restart()


def last_steps(scanned, folder):
    """Of each run, those of the jobs that are not retired."""
    return scanned.column(
        "select list(last_step order by last_step) from jobs where contains(file, ?) and not retired"
        " group by run order by 1",
        f"/{folder}/",
    )


def test_jobs_that_all_end_in_silence_retire_nothing(scanned):
    assert last_steps(scanned, "silent") == [[130], [150], [190]]
    assert last_steps(scanned, "pair") == [[130], [150]]
    assert last_steps(scanned, "epochs") == [[14], [19]]
    assert last_steps(scanned, "rerun") == [[298], [300]]
    assert last_steps(scanned, "appended") == [[40], [40]]
    assert last_steps(scanned, "twice") == [[50], [50]]
    assert last_steps(scanned, "killed") == last_steps(scanned, "brief") == [[90]]
    assert last_steps(scanned, "done") == [[190]]


def test_a_job_with_a_tracker_id_of_its_own_is_retired_only_if_it_died(scanned):
    assert last_steps(scanned, "tracked") == [[20], [40]]


def test_a_table_of_steps_goes_with_the_one_log_of_epochs_that_it_could_belong_to(scanned):
    query = "select run, len(files), last_step from jobs where contains(file, '/finer/') order by run"

    assert scanned.rows(query) == [("deep", 2, 7), ("pretrain-l2", 2, 6), ("third", 1, 44), ("wide", 1, 8)]
    assert (
        scanned.column("select max(step) from curves where run = 'deep' group by metric order by 1")[0] == 7
    )


def test_a_table_of_a_few_keys_goes_with_the_table_of_all(scanned):
    assert scanned.rows(
        "select len(files), first_step from jobs where run = 'dreamer' order by position"
    ) == [
        (2, 10),
        (2, 300),
    ]


def test_a_completed_job_that_logged_only_validation_is_a_run_of_its_own(scanned):
    assert scanned.column("select count(distinct run) from jobs where contains(file, '/validated/')") == [2]


def test_a_false_start_in_the_same_file_is_retired_whatever_its_settings(scanned):
    assert last_steps(scanned, "tuned") == [[300]]
    assert last_steps(scanned, "retuned") == [[200], [300]]


def test_a_folder_named_after_another_carries_it_on_only_from_near_its_end(scanned):
    assert last_steps(scanned, "sequels") == [[30, 60], [300], [600]]
    assert last_steps(scanned, "versions") == [[30, 50], [70]]


def test_streams_that_are_named_by_id_and_server_are_one_job(scanned):
    assert scanned.rows("select run, ending from jobs where slurm_id = '94427'") == [("pbs", "oom")]


def test_a_job_whose_parent_is_gone_does_not_take_over_a_longer_arm(scanned):
    assert last_steps(scanned, "orphan") == [[100], [200]]


def test_a_seam_between_two_records_is_no_gap(scanned):
    assert scanned.rows("select parent, doubt from jobs where job = 'seam/det_103'") == [
        ("seam/det_102", None)
    ]


def test_folders_that_are_named_with_ids_or_tries_carry_each_other_on(scanned):
    assert (
        last_steps(scanned, "ids")
        == last_steps(scanned, "hashes")
        == last_steps(scanned, "tries")
        == [[30, 60]]
    )


def test_a_wandb_folders_name_tells_its_run_id(scanned):
    assert last_steps(scanned, "console") == [[25], [30, 60]]
    assert last_steps(scanned, "reopened") == [[30, 60]]


def test_an_offline_run_goes_on_if_its_loss_does(scanned):
    assert last_steps(scanned, "offline") == [[20], [30, 40]]
    assert last_steps(scanned, "anew") == [[20], [30]]


def test_episodes_of_a_test_and_counts_of_tokens_are_no_training(scanned):
    query = "select run, kind from runs semi join (from jobs where contains(file, '/kinds/')) using (run)"

    assert dict(scanned.rows(query)) == {
        "ppo_test_actions": "other",
        "eval_curve": "training",
        "test_agent": "training",
        "eval_results": "other",
        "eval": "other",
        "eval_linear": "training",
        "books": "other",
    }
