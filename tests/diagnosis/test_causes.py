import re

import msgspec
import pytest

from runstitch.config.signatures import Signature
from runstitch.formats.console.endings import SIGNATURES
from runstitch.formats.events import Ended
from support.console import only, read
from support.logs import TIME_LIMIT, steps
from support.workspace import Workspace


def traceback(last_line):
    return f'Traceback (most recent call last):\n  File "fit.py", line 9, in main\n    step()\n{last_line}\n'


ECC = traceback("RuntimeError: CUDA error: uncorrectable ECC error encountered")
TIMEOUT = "[rank3]:[E NCCL.cpp:616] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)\n"
TORCHRUN = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ") + (
    "Root Cause (first observed failure):\n[0]:\n  host      : n7.cluster.example\n"
)
SRUN = "srun: error: n7: task 6: Exited with exit code 1\n"
STEP_KILLED = "slurmstepd: error: *** STEP 101.0 ON n1 CANCELLED AT 2026-03-09T00:00:00 ***\n"
RAY = traceback("ray.exceptions.RayTaskError({0}): ray::TaskRunner.run() (pid=7, ip=192.0.2.1)") + (
    '  File "worker.py", line 3, in run\n    work()\n{0}: {1}\n'
)
LSF = "TERM_RUNLIMIT: job killed after reaching LSF run time limit.\n"

# What follows twenty steps; then the job's ending, cause and node, and words of its evidence.
CASES = {
    "ecc": (ECC + TIMEOUT + TORCHRUN + SRUN, "traceback", "gpu", "n7", "ECC"),
    "ecc_printed_late": (TIMEOUT + ECC + TORCHRUN, "traceback", "gpu", "n7", "ECC"),
    "timeout_alone": (TIMEOUT + TORCHRUN, "nccl", "hang", None, "Watchdog"),
    "bug": (traceback("KeyError: 'prompt'") + TIMEOUT + TORCHRUN, "traceback", "code", "n7", "KeyError"),
    "bug_in_a_ray_worker": (RAY.format("KeyError", "'prompt'"), "traceback", "code", None, "'prompt'"),
    "ray_worker_lost": (
        RAY.format("ActorUnavailableError", "closed"),
        "traceback",
        None,
        None,
        "Unavailable",
    ),
    "peer_exits": (
        SRUN + STEP_KILLED + "srun: error: n1: tasks 0-3: Killed\n",
        "traceback",
        "code",
        "n7",
        "code 1",
    ),
    "bus_error": (
        "run.sh: line 23: 4188 Bus error    (core dumped) python fit.py\n",
        "traceback",
        "signal",
        None,
        "Bus",
    ),
    "killed_for_memory": (
        "run.sh: line 4: 4188 Killed    python fit.py\n"
        "slurmstepd: error: Detected 1 oom_kill event in StepId=101.0.\n",
        "oom",
        "host_memory",
        None,
        "oom_kill",
    ),
    "killed_at_the_limit": (
        TIME_LIMIT + "srun: error: n7: task 0: Killed\n",
        "time_limit",
        None,
        None,
        "TIME LIMIT",
    ),
    "server_killed": ("run.sh: line 9: 4100 Killed    vllm serve m\n", None, None, None, None),
    "advice": ("If you see CUDA out of memory, lower the batch size\n", None, None, None, None),
    "survived": (ECC + steps(21, 40), None, None, None, None),
    "straggler": (
        "STRAGGLER DETECTION WARNING: Some GPUs have worse relative performance.\n",
        None,
        None,
        None,
        None,
    ),
    "launcher_exits": (
        "[INFO] [launch.py:347:main] Process 902 exits successfully.\n",
        "completed",
        None,
        None,
        "902",
    ),
    "one_rank_exits_well": (
        ECC + "[INFO] Process 902 exits successfully.\n",
        "traceback",
        "gpu",
        None,
        "ECC",
    ),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cases"))
    for tag, (name, (text, *_)) in enumerate(CASES.items()):
        workspace.write(f"{name}/train.log", steps(1, 20, tag) + text)
    workspace.write("lsf_report_first/train.log", f"{LSF}The output (if any) follows:\n{steps(1, 20, 90)}")
    workspace.write("in_err_file/logs/a_101.out", steps(1, 20, 91) + TIMEOUT)
    workspace.write("in_err_file/logs/a_101.err", ECC)
    workspace.write(
        "exits_early/train.log",
        f"Total training steps: 90\n{steps(1, 20, 92)}Process 9 exits successfully.\n",
    )
    return workspace.scan().restart()


def verdict(workspace, run):
    [row] = workspace.rows("select ending, cause, node, evidence from jobs where base_name(root) = ?", run)
    return row


@pytest.mark.parametrize("name", CASES)
def test_the_first_cause_is_quoted(cases, name):
    *found, evidence = verdict(cases, name)
    *expected, words = CASES[name][1:]
    assert found == expected
    assert words in evidence if words else evidence is None


def test_every_crash_raises_an_alert_that_quotes_it(cases):
    crashed = "select run from jobs where ending in ('traceback', 'nccl', 'oom') order by run"
    quoted = (
        "select run from alerts join jobs using (run, job) where contains(message, evidence) order by run"
    )
    assert cases.column(quoted) == cases.column(crashed) != []


def test_the_cause_may_stand_before_the_output_or_in_another_file(cases):
    assert verdict(cases, "lsf_report_first")[0] == "time_limit"
    assert verdict(cases, "in_err_file")[:2] == ("traceback", "gpu")


def test_a_process_that_exits_well_with_steps_left_has_not_completed(cases):
    assert verdict(cases, "exits_early")[0] is None


@pytest.mark.parametrize("signature", SIGNATURES, ids=lambda signature: signature.literals[0].strip())
def test_no_signature_takes_the_samples_of_another(signature):
    expected = [] if signature.ending == "none" else [(signature.ending, signature.cause, signature.rank)]
    for line in signature.sample.strip("\n").split("\n"):
        signs = only(Ended, read(f"{line}\n"))
        assert [(sign.kind, sign.cause, sign.rank) for sign in signs] == expected, line


def test_a_log_read_in_pieces_gives_the_same_signs():
    text = "".join(text for text, *_ in CASES.values())
    assert only(Ended, read(text, range(0, len(text), 37))) == only(Ended, read(text))


def test_every_line_of_the_reference_list_is_quoted_unless_it_only_warns(workspace, shared):
    rows = re.findall(r"^\| ([^|]+) \| `(.+?)` \|", (shared / "failures.md").read_text(), re.MULTILINE)[:30]
    for tag, (_, line) in enumerate(rows):
        workspace.write(f"r{tag:02}x/train.log", f"{steps(1, 9, tag)}{line}\n")
    quoted = workspace.scan().column("select evidence from jobs order by root")
    for (name, line), evidence in zip(rows, quoted, strict=True):
        assert evidence is None if "(a warning" in name else evidence[:40] in line, name


def test_the_users_signatures_come_before_those_built_in(workspace):
    signatures = [
        {
            "contains": "fabric check failed",
            "pattern": r"failed on (?P<node>\S+)",
            "cause": "network",
            "sample": "fabric check failed on n1",
        },
        {"contains": "Stale file handle", "ending": "none", "sample": "OSError: Stale file handle"},
    ]
    workspace.write("a/train.log", steps(1, 9) + "fabric check failed on n42\n" + TIMEOUT)
    workspace.write("b/train.log", steps(1, 9, 1) + "OSError: [Errno 116] Stale file handle\n")
    workspace.scan(signatures=signatures)
    assert verdict(workspace, "a") == ("traceback", "network", "n42", "fabric check failed on n42")
    assert verdict(workspace, "b") == (None,) * 4


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"contains": "ab", "sample": "ab"}, "4 or more characters"),
        ({"contains": [], "sample": "ab"}, "4 or more characters"),
        ({"contains": "lost", "pattern": "(", "sample": "lost"}, "not a regular expression"),
        ({"contains": "lost", "sample": "found"}, "`sample` 'found' lacks"),
        ({"contains": "lost", "sample": "lost", "cause": "gremlins"}, "gremlins"),
    ],
)
def test_a_signature_that_cannot_work_is_refused(entry, words):
    with pytest.raises(msgspec.ValidationError, match=words):
        msgspec.convert(entry, Signature)
