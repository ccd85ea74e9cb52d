import shutil

import pytest

from runstitch.attempts.warning_counts import MAX_KINDS, MAX_ROWS, WarningCounts
from runstitch.formats.events import Warned
from support.curves import during, log
from support.logs import TIME_LIMIT, resumed, stamp, steps
from support.workspace import Workspace

OUTAGE = range(60, 72)
CHATTER = "WARNING cache is nearly full\n"


def outage_log(last=120):
    faults = {
        "reward": during(OUTAGE, 0.7),
        "timing/reward": lambda step, _: (35 if step in OUTAGE else 5) + step % 3,
    }
    return "".join(
        CHATTER
        + "".join(
            f"WARNING Sandbox 503 for request {step}-{n} with token=hunter2hunter2\n"
            for n in range(5 * (step in OUTAGE))
        )
        + line
        for step, line in enumerate(log(1, last, **faults).splitlines(keepends=True), 1)
    )


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    """Its log is gone by the time that it is asked about."""
    workspace = Workspace(tmp_path_factory.mktemp("outage"))
    workspace.write("a/train.log", outage_log())
    workspace.scan()
    shutil.rmtree(workspace.logs / "a")
    return workspace.restart().scan().restart()


def test_lines_are_counted_by_kind_and_step_and_masked(outage):
    rows = outage.rows(
        "select step, count, example from log_events where example like '%Sandbox%' order by step"
    )
    assert rows == [(step, 5, "WARNING Sandbox 503 for request 60-0 with token=***") for step in OUTAGE]


def test_metrics_are_ranked_by_how_far_they_moved_against_their_noise(outage):
    first, second, *rest = outage.rows("from moved_at('a', 60)")
    assert first[:3] == ("timing/reward", 6, 36)
    assert second[:3] == ("reward", pytest.approx(0.55, abs=0.03), pytest.approx(0.39, abs=0.03))
    assert len(rest) == 3 and max(score for *_, score in rest) < 6 < second[3]


def test_nothing_is_said_of_a_quiet_step_an_unknown_one_or_an_unknown_run(outage):
    for arguments in ("'a', 30", "'a', 5000", "'a', -5", "'b', 60"):
        assert outage.rows(f"from around_step({arguments})") == []


def test_the_alert_of_a_dip_says_what_happened_at_the_same_time(outage):
    [(kind, step, message)] = outage.rows("select kind, step, message from alerts")
    assert (kind, step) == ("reward_dip", 60)
    assert message.endswith(
        " At the same time: `timing/reward` went from 6 to 36. 60 lines in steps 60 to 71, of a new kind:"
        " WARNING Sandbox 503 for request 60-0 with token=***"
    )


def test_an_alert_seen_live_keeps_its_key_and_ends_with_the_same_words(workspace, outage):
    query, keys = "select step, message, resolution from alerts", set()
    for last in (55, 66, 70, 78, 120):
        workspace.append("a/train.log", outage_log(last).removeprefix(written(workspace)))
        keys.update(workspace.scan().column("select key from alerts"))
    assert workspace.rows(query) == outage.rows(query)
    assert len(keys) == 1


def written(workspace):
    file = workspace.logs / "a/train.log"
    return file.read_text() if file.exists() else ""


def test_a_line_that_grows_frequent_a_resume_and_a_changed_setting_are_told(workspace):
    def job(rate, first, last, warnings):
        lines = (CHATTER * warnings + steps(step, step) for step in range(first, last + 1))
        return settings(rate) + resumed(first - 1) * (first > 1) + "".join(lines)

    workspace.write("a/logs/a_101.out", job("1e-06", 1, 50, 1) + TIME_LIMIT)
    workspace.write("a/logs/a_102.out", job("5e-06", 51, 70, 9))
    assert workspace.scan().column("select text from around_step('a', 52) where topic <> 'metric'") == [
        "118 lines in steps 50 to 64, against 58 in all before: WARNING cache is nearly full",
        "Job 102 resumed from step 50.",
        "`lr` changed from 1e-06 to 5e-06.",
    ]


def settings(rate):
    rows = "".join(f"  {key} {'.' * 20} {value}\n" for key, value in {"lr": rate, "seed": 1}.items())
    return f"{'-' * 24} arguments {'-' * 24}\n{rows}{'-' * 20} end of arguments {'-' * 21}\n"


def test_a_line_of_an_err_file_finds_its_step_by_its_time(workspace):
    workspace.write("a/logs/a_101.out", steps(1, 40, minute=1))
    workspace.write("a/logs/a_101.err", f"{stamp(19.5)[:19]} WARNING judge timed out\n")
    assert workspace.scan().rows("select step, count from log_events") == [(20, 1)]


def test_the_lines_of_steps_that_were_rolled_back_explain_nothing(workspace):
    workspace.write("a/logs/a_101.out", steps(1, 55) + "ERROR judge is down\n" + steps(56, 60) + TIME_LIMIT)
    workspace.write("a/logs/a_102.out", resumed(40) + steps(41, 80))
    assert workspace.scan().rows("from around_step('a', 56) where topic = 'log'") == []
    assert workspace.column("select step from log_events") == [56]


def test_a_job_has_a_bounded_number_of_rows_and_no_line_goes_uncounted():
    counts, lines = WarningCounts(), 0
    for step in range(1500):
        for number in range(step % 7, 2 * MAX_KINDS, 7):
            word = "".join(chr(ord("a") + int(digit)) for digit in str(number))
            counts.add(Warned(f"WARNING {word} failed", 0, None), step)
            lines += 1
    rows = counts.take_rows(None, is_over=True)
    assert len({row["kind"] for row in rows}) == MAX_KINDS + 1
    assert len(rows) <= MAX_ROWS + MAX_KINDS + 1
    assert sum(row["count"] for row in rows) == lines
