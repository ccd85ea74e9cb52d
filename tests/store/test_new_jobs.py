"""A new job is worked into what is known. The result must be that of a first scan."""

import math
import random

import pytest

from runstitch.render.heads import head_file
from runstitch.render.payloads import read_script
from runstitch.render.records import Head
from runstitch.store import building
from runstitch.store.scripts import scripts
from support.logs import TIME_LIMIT, resumed, saved, step_line, steps
from support.sites import Dashboard

RESULTS = [
    "select run, metric, points, first_step, last_step, last_value::text, min_value from run_metrics",
    "select job, step, verdict, detail from seams",
    "select kind, step, job, resolution is null from alerts",
    "select job, step, score, is_current, is_best from checkpoints",
]


def job(number, first, last, bad_from=math.inf):
    """From `bad_from` on, its reward is gone and its gradient is not finite."""
    lines = [resumed(first - 1, "/ckpt")] if first > 1 else []
    for step in range(first, last + 1):
        noise, is_bad = random.Random(step * number).gauss(0, 0.01), step >= bad_from
        values = {"reward": (-5 if is_bad else 0.6) + noise, "grad_norm": math.nan if is_bad else 1 + noise}
        lines.append(step_line(step, **values))
        if step % 10 == 0:
            lines += [step_line(step, kind="eval", acc=step / 1e4 + noise), saved(step, "/ckpt")]
    return "".join(lines) + TIME_LIMIT


def shown(dashboard):
    head = read_script(dashboard.folder / head_file("a"), Head)
    series = {one.key: one.tally for layout in head.layouts.values() for one in layout.series}
    saves = [(save["step"], save["is_best"]) for save in head.tables.checkpoints]
    tallies = {
        key: (it.points, it.last_step, it.low, it.last, it.nans) for key, it in series.items() if it.points
    }
    return tallies, saves, head.summary.sketch


def test_each_resume_ends_as_a_first_scan_and_only_a_deep_one_rebuilds_the_run(tmp_path):
    live, histories = Dashboard(tmp_path / "live"), []
    chain = [(1, 2700, 2660), (2651, 2800, math.inf), (2801, 2950, 2900), (1001, 1100, math.inf)]
    for number, (first, last, bad_from) in enumerate(chain, 1):
        live.write(f"a/logs/a_{number}.out", job(number, first, last, bad_from))
        histories += live.publish().column("select history from run_revisions")

        whole = Dashboard(tmp_path / f"whole{number}")
        whole.logs = live.logs
        whole.publish()
        for query in RESULTS:
            assert live.rows(f"{query} order by all") == whole.rows(f"{query} order by all"), (number, query)
        assert shown(live) == shown(whole), number
        is_raised = "non_finite" in live.column("select kind from alerts")
        assert is_raised == (bad_from <= last)
        whole.restart().guard.close()
    assert histories[0] == histories[1] == histories[2] != histories[3]
    live.restart().guard.close()


@pytest.fixture
def models_run(monkeypatch):
    """The models whose whole SQL has run."""
    names, run = set(), building._Build._run

    def note(self, model, sql):
        if len(sql) > len(model.update) / 2:
            names.add(model.name)
        run(self, model, sql)

    monkeypatch.setattr(building._Build, "_run", note)
    return names


def test_a_model_is_passed_over_while_it_is_not_needed_and_keeps_no_old_rows(workspace, models_run):
    workspace.write("a/logs/a_1.out", steps(1, 20) + TIME_LIMIT)
    workspace.write("a/logs/a_2.out", steps(1, 30, tag=2))
    assert workspace.scan().retired() == ["1"]
    assert "retry_pairs" in models_run

    models_run.clear()
    workspace.write("b/logs/b_3.out", steps(1, 20) + TIME_LIMIT)
    workspace.scan()
    assert "ordered_jobs" in models_run and "retry_pairs" not in models_run
    assert workspace.store.connection.execute("from retry_pairs").fetchall() == []

    workspace.write("b/logs/b_4.out", steps(1, 30, tag=4))
    assert workspace.scan().retired() == ["1", "3"]


def test_a_small_store_is_planned_with_less_care_and_ends_as_a_large_one(tmp_path, monkeypatch):
    disabled = "select current_setting('disabled_optimizers')"
    build, reorders_joins, results = building.build, [], []

    def note_and_build(connection, **options):
        reorders_joins.append("join_order" not in connection.execute(disabled).fetchone()[0])
        build(connection, **options)

    monkeypatch.setattr(building, "build", note_and_build)
    for size in ("small", "large"):
        dashboard = Dashboard(tmp_path / size)
        dashboard.write("a/logs/a_1.out", job(1, 1, 120))
        dashboard.write("a/logs/a_2.out", job(2, 101, 200, bad_from=150))
        dashboard.publish()
        results.append([shown(dashboard), *(dashboard.rows(f"{query} order by all") for query in RESULTS)])
        # The user's own alert queries run on this connection too.
        assert "join_order" not in dashboard.sql(disabled)[0][0]
        monkeypatch.setitem(scripts("upkeep"), "is_large.sql", "select true")
    assert reorders_joins == [False, True]
    assert results[0] == results[1]


def test_the_row_of_an_earlier_job_shows_where_a_new_one_took_over(tmp_path):
    dashboard = Dashboard(tmp_path)
    page = dashboard.folder / "runs/a.html"
    dashboard.write("a/logs/a_1.out", job(1, 1, 25))
    dashboard.publish()
    assert "kept to" not in page.read_text()
    dashboard.write("a/logs/a_2.out", job(2, 21, 30))
    dashboard.publish()
    assert "<small>kept to 20</small>" in page.read_text()
