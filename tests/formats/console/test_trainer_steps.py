import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runstitch.formats.events import Plan, Progress, Record, Restarted, Resumed
from support.console import last, logs_first_step, only, read, trainer_steps
from support.trainer_log import Job


@st.composite
def jobs(draw, **fixed):
    total = draw(st.sampled_from([60, 100, 137]))
    start = draw(st.sampled_from([0, 10, 25, 40]))
    return Job(
        total=total,
        start=start,
        killed_after=draw(st.none() | st.integers(start + 1, total)),
        logging_steps=draw(st.sampled_from([1, 2, 3, 5, 10])),
        logging_first_step=draw(st.booleans()),
        steps_per_epoch=draw(st.sampled_from([total, total // 3, 5000])),
        seconds_per_step=draw(st.sampled_from([0.5, 20])),
        version=draw(st.sampled_from([4, 5])),
        is_buffered=draw(st.booleans()),
        extra_keys=draw(st.sampled_from([0, 25])),
        **fixed,
    ).run()


def steps_of(resolved):
    return [step for step, _ in resolved]


def sources_of(resolved):
    return {source for _, source in resolved}


@settings(max_examples=120)
@given(jobs())
def test_a_log_with_its_bar_gives_the_true_steps_and_the_resume(job):
    events = read(job.out)
    assert steps_of(trainer_steps(events)) == job.steps[: len(only(Record, events))]
    assert only(Resumed, events) == ([Resumed(job.start)] if job.start else [])
    assert not only(Restarted, events)


@settings(max_examples=120)
@given(jobs(has_own_stderr=True), st.booleans())
def test_a_log_without_its_bar_gives_true_steps_or_says_it_cannot(job, has_twin):
    twin = read(job.err if has_twin else b"")
    hints = (
        {"progress": last(only(Progress, twin)), "logs_first_step": logs_first_step(twin)} if has_twin else {}
    )
    if interval := last([plan.logging_steps for plan in only(Plan, twin)]):
        hints["logging_steps"] = interval
    resolved = trainer_steps(read(job.out), **hints)
    assert steps_of(resolved) == job.steps[: len(resolved)] or sources_of(resolved) == {"record number"}


@pytest.mark.parametrize("is_buffered", [False, True])
def test_the_bar_in_another_file_shows_a_dict_for_the_first_step(workspace, is_buffered):
    settings = {"logging_steps": 5, "logging_first_step": True, "steps_per_epoch": 5000, "version": 4}
    job = without_bar(total=60, is_buffered=is_buffered, **settings)
    workspace.write("a/train_7.out", job.out)
    workspace.write("a/train_7.err", job.err)
    assert workspace.scan().column("select step from curves where metric = 'loss' order by 1") == job.steps


def test_the_bar_in_another_file_places_buffered_dicts():
    job = Job(
        start=50, total=400, killed_after=370, logging_steps=5, is_buffered=True, has_own_stderr=True
    ).run()
    twin = read(job.err)
    resolved = trainer_steps(read(job.out), progress=last(only(Progress, twin)))
    assert 0 < len(resolved) < len(job.steps)
    assert resolved == [(step, "interval") for step in job.steps[: len(resolved)]]


@pytest.mark.parametrize("is_buffered", [False, True])
def test_evaluations_get_their_own_steps_between_the_logged_ones(is_buffered):
    job = Job(start=20, logging_steps=10, eval_steps=25, is_buffered=is_buffered).run()
    assert steps_of(trainer_steps(read(job.out))) == job.steps


def test_a_restart_appended_to_the_file_counts_from_one_again():
    first, second = Job(killed_after=57).run(), Job(start=50, seed=1).run()
    events = read(first.out + b"\n" + second.out)
    assert len(only(Restarted, events)) == 1
    assert [record.step for record in only(Record, events)] == [*range(1, 58), *range(1, 151)]
    assert steps_of(trainer_steps(events)) == second.steps


def test_a_second_training_after_the_summary_is_a_restart():
    first, second = Job(total=20).run(), Job(total=30, logging_steps=5).run()
    events = read(first.out + second.out)
    assert len(only(Restarted, events)) == 1
    assert steps_of(trainer_steps(events)) == second.steps


def test_a_history_with_the_same_values_gives_the_steps_and_their_continuation():
    job = Job(start=30, killed_after=100, logging_steps=3, has_own_stderr=True).run()
    other_run = Job(logging_steps=3, seed=1).run().history
    until_checkpoint = [row for row in job.history if row[0] <= 90]
    resolved = trainer_steps(read(job.out), histories=[other_run, other_run[:10] + until_checkpoint])
    assert resolved == [(step, "trainer_state" if step <= 90 else "interval") for step in job.steps]


def test_another_runs_history_is_not_used():
    job = Job(killed_after=100, logging_steps=4, has_own_stderr=True).run()
    other_run = Job(logging_steps=4, seed=1).run().history
    assert sources_of(trainer_steps(read(job.out), histories=[other_run])) == {"record number"}


def test_a_stated_interval_that_the_bar_contradicts_is_not_believed():
    job = Job(killed_after=150, logging_steps=2, is_buffered=True).run()
    resolved = trainer_steps(read(job.out), logging_steps=500)
    assert steps_of(resolved) == job.steps[: len(resolved)] != []


def test_dicts_that_every_node_prints_count_once():
    lines = Job(total=6, has_own_stderr=True).run().out.splitlines(keepends=True)
    in_turn, in_bursts = b"".join(line * 2 for line in lines), b"".join(lines[:3] * 2 + lines[3:] * 2)
    for log in (in_turn, in_bursts):
        events = read(log)
        assert [record.step for record in only(Record, events)] == [1, 2, 3, 4, 5, 6]
        assert not only(Restarted, events)


def test_other_bars_are_neither_progress_nor_a_resume():
    job = Job(total=30, killed_after=12).run()
    before = "\rMap: 0%|    | 0/900 [00:00<?, ?it/s]\rMap: 90%|### | 810/900 [00:03<00:00, 270.00it/s]\n"
    before += "".join(f"\r {n // 3}%|#   | {n}/300 [00:00<00:00, 990.00it/s]" for n in (0, 99, 201, 300))
    events = read(before.encode() + b"\n" + job.out)
    assert last(only(Progress, events)) == Progress(0, 12, 30)
    assert not only(Resumed, events)


@pytest.mark.parametrize("first", [5, 45])
@pytest.mark.parametrize("shown", [(0, None), (-1, 0), (0, 0)], ids=["before", "stale", "both"])
def test_bars_that_are_drawn_only_beside_the_dicts_give_the_steps(first, shown):
    rate = "40.00it/s" if shown[0] else " 2.00s/it"  # Only a quick bar can be stale.

    def bar(step):
        return f"\r{step:3}%|#   | {step}/100 [00:00<01:00, {rate}]"

    before, after = shown
    steps = list(range(first, 70, 5))
    log = bar(0)
    for step in steps:
        log += bar(step + before) + str({"loss": 1 / step, "epoch": step / 100}) + "\n"
        log += bar(step) if after == 0 else ""
    events = read(log)
    assert steps_of(trainer_steps(events)) == steps
    assert first > 5 or not only(Resumed, events)


def test_a_bar_for_each_epoch_is_not_the_length_of_the_training():
    epoch = "".join(f"\r{n * 25:3}%|#   | {n}/4 [0{n}:00<01:00, 60.00s/it]" for n in range(5)) + "\n"
    assert not only(Progress, read(epoch * 3))


def without_bar(**settings):
    return Job(has_own_stderr=True, **settings).run()


@pytest.mark.parametrize(
    ("opening", "settings"),
    [
        ("", {"logging_steps": 7}),
        ("", {"logging_steps": 7, "logging_first_step": True, "version": 4}),
        ("", {"logging_steps": 50, "steps_per_epoch": 50, "seconds_per_step": 0.5}),
        ("", {"total": 250, "logging_steps": 125, "steps_per_epoch": 125, "seconds_per_step": 0.5}),
        ("", {"total": 111, "logging_steps": 37, "steps_per_epoch": 37, "version": 4}),
        ("", {"start": 130, "logging_steps": 5, "version": 4}),
        ("", {"start": 100, "logging_steps": 10, "times_own_steps": True}),
        ("Resuming from out/checkpoint-20\n", {"start": 20, "logging_steps": 10}),
        ("Resuming from out/checkpoint-20\n", {"start": 20, "logging_steps": 10, "times_own_steps": True}),
        ("Total optimization steps = 200\n", {"start": 100, "logging_steps": 10, "schedule": "cosine"}),
        ("Total optimization steps = 200\n", {"killed_after": 90, "logging_steps": 3}),
        ("Total optimization steps = 200\n", {"killed_after": 100, "stops_early": True, "logging_steps": 5}),
    ],
)
def test_totals_and_epochs_give_the_steps_with_no_bar(opening, settings):
    job = without_bar(**settings)
    assert trainer_steps(read(opening.encode() + job.out)) == [(step, "interval") for step in job.steps]


@pytest.mark.parametrize("start", [0, 20])
@pytest.mark.parametrize(
    "release", [{"version": 4, "steps_per_epoch": 50}, {"times_own_steps": True, "steps_per_epoch": 70}]
)
def test_the_opening_figures_give_the_steps_of_a_killed_job(release, start):
    job = without_bar(
        start=start, killed_after=90, logging_steps=10, schedule="constant", is_verbose=True, **release
    )
    assert steps_of(trainer_steps(read(job.out, cuts=range(0, len(job.out), 97)))) == job.steps


@pytest.mark.parametrize(
    "settings",
    [
        {"start": 100, "times_own_steps": True, "schedule": "cosine"},
        {"killed_after": 100, "stops_early": True, "version": 4},
        {"killed_after": 90, "is_verbose": True, "steps_per_epoch": 70, "schedule": "constant"},
    ],
    ids=["speed may count either way", "stopped early", "epochs do not divide the total"],
)
def test_dicts_are_only_numbered_where_the_totals_leave_a_choice(settings):
    job = without_bar(logging_steps=10, **settings)
    assert sources_of(trainer_steps(read(job.out))) == {"record number"}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("unsaid", [{"start": 10}, {"logging_first_step": True}], ids=str)
def test_a_start_that_coarse_epochs_hide_gives_true_steps_or_doubt(unsaid, seed):
    job = without_bar(total=100, logging_steps=10, steps_per_epoch=5000, version=4, seed=seed, **unsaid)
    resolved = trainer_steps(read(job.out))
    assert steps_of(resolved) == job.steps or sources_of(resolved) == {"record number"}


def test_dicts_that_are_two_buffers_behind_the_bar_keep_their_interval():
    job = Job(total=375, killed_after=340, logging_steps=2, is_buffered=True, extra_keys=0, version=4).run()
    for end in range(len(job.out) // 2, len(job.out), 2500):
        resolved = trainer_steps(read(job.out[: job.out.rfind(b"\r", 0, end)]))
        assert steps_of(resolved) == job.steps[: len(resolved)]


def test_a_scan_finds_the_steps_by_the_closing_dict(workspace):
    job = without_bar(total=250, logging_steps=125, steps_per_epoch=125, seconds_per_step=0.5)
    workspace.write("a/train_7.out", job.out)
    assert workspace.scan().column("select step from curves where metric = 'loss' order by 1") == [125, 250]


def test_the_middle_of_a_cosine_is_not_taken_for_a_straight_line():
    job = without_bar(total=4000, killed_after=2150, logging_steps=4, schedule="cosine", extra_keys=0)
    assert sources_of(trainer_steps(read(job.out), total_steps=4000)) == {"record number"}


@pytest.mark.parametrize(
    ("sibling", "is_borrowed"),
    [
        ({"start": 80}, True),
        ({"start": 0}, False),
        ({"start": 80, "logging_steps": 5}, False),
        ({"start": 80, "steps_per_epoch": 100}, False),
    ],
    ids=["resumed", "neither resumed", "other interval", "other batch size"],
)
def test_steps_are_borrowed_only_from_a_like_job_of_the_chain(sibling, is_borrowed):
    job = without_bar(killed_after=90, logging_steps=10)
    history = without_bar(**{"logging_steps": 10} | sibling).history[:-1]
    resolved = trainer_steps(read(job.out), siblings=[history])
    assert steps_of(resolved) == (job.steps if is_borrowed else [*range(1, 10)])


def test_a_bar_that_was_drawn_only_once_does_not_hide_the_interval():
    job = without_bar(total=400, logging_steps=10, steps_per_epoch=400, version=4)
    events = read(b"  0%|          | 0/400 [00:00<?, ?it/s]\n" + job.out)
    assert steps_of(trainer_steps(events)) == job.steps


def test_an_evaluations_bar_before_the_training_does_not_give_its_total():
    job = without_bar(total=400, logging_steps=10, steps_per_epoch=400, version=4)
    bars = b"100%|##########| 25/25 [00:15<00:00, 1.60it/s]\n  0%|          | 0/400 [00:00<?, ?it/s]\n"
    assert steps_of(trainer_steps(read(bars + job.out))) == job.steps
