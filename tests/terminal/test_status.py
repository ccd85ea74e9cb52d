import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from runstitch.errors import UserError
from runstitch.query.changes import parse_moment
from support.logs import steps
from support.workspace import Workspace


def rows(printed):
    table = printed.split("\n\n")[1].splitlines()[1:]
    return {line.split()[0]: line for line in table if not line.startswith("Not shown")}


def test_trouble_comes_first_then_what_runs_and_old_runs_are_a_count(ask):
    printed = ask("status")

    assert list(rows(printed))[:2] == ["crashy", "live"]
    assert len(rows(printed)) == 10
    assert "Not shown: 10 completed" in printed
    assert len(rows(ask("status", "--all"))) == 20
    assert sorted(rows(ask("status", "wide"))) == ["wide-seed0", "wide-seed1", "wide-seed2"]


def test_a_row_has_progress_headline_trend_pace_and_time_left(ask):
    listed = rows(ask("status", columns=80))

    assert re.match(r"live +running +200/500 +0\.50\d+ ↑ +▁[▁-█]{6}█ +60s +5h +[\d.]+[sm]$", listed["live"])
    assert " → " in listed["crashy"]


def test_six_equal_crashes_are_one_dated_line(ask):
    [line] = [line for line in ask("status").splitlines() if "CUDA out of memory" in line]

    assert re.match(r" +\w{3} \d\d:\d\d +crashy: 6 times since ", line)


def test_json_keeps_its_keys_and_has_whole_rows(ask):
    found = json.loads(ask("status", "--json"))

    assert set(found) == {"daemon", "notices", "site", "runs", "alerts", "problems"}
    assert len(found["runs"]) == 20
    for view in ("runs", "alerts"):
        columns = [
            row["column_name"] for row in json.loads(ask("sql", f"describe {view}", "--format", "json"))
        ]
        assert list(found[view][0]) == columns


def test_since_tells_what_was_gained_what_died_and_what_needs_a_hand(ask):
    printed = ask("status", "--since", "20h")

    assert "2 runs gained 160 steps" in printed
    assert re.search(r"Needs a hand\n(  .*\n)*  crashy: failed at step 60", printed)
    assert "6 jobs died (out of memory x6), resumed 5 times" in printed
    assert re.search(r"\+100 steps, reward 0\.23\d+ → 0\.48\d+\n +resumed once", printed)
    assert "base-seed0" not in printed
    assert re.search(r"Finished\n  (base|wide)-seed\d: completed at step 40", ask("status", "--since", "5d"))


def test_since_splits_a_job_at_the_moment_and_still_names_a_run_that_is_down(ask):
    [live] = json.loads(ask("status", "live", "--json"))["runs"]
    moment = datetime.fromisoformat(live["last_activity"]) - timedelta(minutes=30)
    changes = json.loads(ask("status", "--since", moment.isoformat(), "--json"))["changes"]["runs"]
    found = {one["run"]["run"]: one for one in changes}

    assert 30 <= found["live"]["steps_gained"] <= 31
    assert (found["crashy"]["steps_gained"], found["crashy"]["needs_a_hand"]) == (0, True)


@pytest.fixture(scope="module")
def careless(tmp_path_factory):
    """A log with no times, and a configuration with wrong names."""
    space = Workspace(tmp_path_factory.mktemp("careless"))
    space.write("control/logs/control_1.out", steps(1, 30))
    space.scan(site={"headline": ["nope", "rewrd"], "baseline": "contrl"}).restart().guard.close()
    return space.out


def test_steps_without_times_are_not_passed_off_as_new(ask, careless):
    printed = ask("status", "--since", "1h", out=careless)

    assert "up to +30 steps" in printed
    assert "the log has no times" in printed


def test_a_headline_or_baseline_that_matches_nothing_is_told(ask, careless):
    printed = ask("status", out=careless)

    assert "'nope'; no run has logged it" in printed
    assert "'rewrd'; did you mean 'reward'?" in printed
    assert "'contrl'; did you mean 'control'?" in printed


MONDAY_NOON = datetime(2026, 3, 9, 12).astimezone(UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3d", MONDAY_NOON - timedelta(days=3)),
        ("90m", MONDAY_NOON - timedelta(minutes=90)),
        ("2 weeks ago", MONDAY_NOON - timedelta(days=14)),
        ("Friday", datetime(2026, 3, 6)),
        ("mon", datetime(2026, 3, 2)),
        ("yesterday", datetime(2026, 3, 8)),
        ("2026-03-06 18:00", datetime(2026, 3, 6, 18)),
    ],
)
def test_a_moment_is_written_as_people_say_it(text, expected):
    assert parse_moment(text, MONDAY_NOON) == expected.astimezone(UTC)


@pytest.mark.parametrize("text", ["", "3", "soon", "3 months", "2027-01-01", "9" * 30 + "d"])
def test_any_other_moment_is_refused(text):
    with pytest.raises(UserError, match="3d"):
        parse_moment(text, MONDAY_NOON)
