from datetime import datetime

import pytest

from runstitch.attempts.filing import Filed
from runstitch.attempts.tracker import Tracker
from support.console import read
from support.trainer_log import Job

START = datetime(2026, 3, 1, 23, 59).timestamp()
DATED = "2026-03-01 23:59:00 starting\n"


def estimates(log, modified_at=None):
    filed = Filed()
    Tracker().accept(read(log), filed, is_console=True, modified_at=modified_at)
    return [row.record.estimated_time and row.record.estimated_time - START for row in filed.rows]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("step:1 - timing_s/step:40\nstep:2 - timing_s/step:50\nstep:4 - timing_s/step:10\n", [0, 50, 70]),
        ("step 1 loss 0.5 dt 500ms\nstep 2 loss 0.4 dt 1.5s\n", [0, 1.5]),
        ("step 1 loss 0.5 dt 500\nstep 2 loss 0.4 dt 600\n", [0, None]),
        ("23:59:30 INFO step 1 loss 0.5\n00:00:10 INFO step 2 loss 0.4\n", [30, 70]),
        (
            "step:1 - a/b:1\n[2026-03-02 00:01:00] engine ready\nstep:2 - a/b:2\nstep:3 - a/b:3\n",
            [0, 120, None],
        ),
    ],
    ids=["step times", "units", "no unit", "past midnight", "neighbours"],
)
def test_records_with_no_date_get_an_estimate(log, expected):
    assert estimates(DATED + log) == expected


def test_in_a_log_with_no_date_the_last_record_is_as_old_as_the_file():
    log = "step:1 - timing_s/step:40\nstep:2 - timing_s/step:50\n"
    assert estimates(log, modified_at=START) == [-50, 0]
    assert estimates(log) == [None, None]


def test_trainer_dicts_that_come_on_time_are_dated_by_the_bar():
    times = estimates(DATED.encode() + Job(total=40, is_buffered=False).run().out)
    assert times == sorted(set(times)) and 0 < times[0] < times[-1] < 3600
