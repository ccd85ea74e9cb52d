from datetime import UTC

import msgspec
import pytest

import runstitch
from runstitch.config.remembered import REMEMBERED_KEYS, recall, remember
from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.query import Reader
from support.logs import resumed, step_line, steps
from support.workspace import Workspace


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("reader"))
    for name in ("base-seed1", "base-seed2", "wide-10", "wide-9"):
        space.write(f"{name}/logs/{name}_1.out", steps(1, 5, minute=0))
    space.write("wide-9/logs/wide-9_2.out", resumed(4) + steps(5, 8, minute=9))
    space.write("it's/logs/it's_3.out", "".join(step_line(n, **{"critic/score/mean": n}) for n in (1, 2, 3)))
    yield space.scan(runs={"wide-9": {"label": "Nine"}})
    space.restart().guard.close()


@pytest.fixture
def store(scanned):
    with runstitch.open(scanned.out) as opened:
        yield opened


@pytest.mark.parametrize(
    ("names", "runs"),
    [
        ("Nine", ["wide-9"]),
        ("base", ["base-seed1", "base-seed2"]),
        ("wide-*", ["wide-9", "wide-10"]),
        (["wide-10", "w*", "it's"], ["wide-10", "wide-9", "it's"]),
    ],
)
def test_runs_are_named_by_label_group_or_glob(store, names, runs):
    assert [run.run for run in store.runs(names)] == runs


def test_records_are_typed_and_their_times_are_in_utc(store):
    first, second = store.jobs("Nine")

    assert (second.parent, second.resumed_at, second.last_step) == (first.job, 4, 8)
    assert store.run("Nine").last_activity.tzinfo == UTC


def test_a_role_is_each_runs_own_metric(store):
    rows = store.curves("reward", ["it's", "wide-10"]).aggregate("run, metric, count(*)").order("run")

    assert rows.fetchall() == [("it's", "critic/score/mean", 3), ("wide-10", "reward", 5)]


@pytest.mark.parametrize(
    ("ask", "told"),
    [
        (lambda store: store.curves("rewrd"), "did you mean 'reward'"),
        (lambda store: store.curves("zebra"), "lists a run's metrics"),
        (lambda store: store.curves("critic/score/mean", "Nine"), "None of these runs"),
        (lambda store: store.runs("bsae-seed1"), "did you mean 'base-seed1'"),
        (lambda store: store.runs("zebra"), "lists the runs"),
        (lambda store: store.run("base"), "names 2 runs"),
    ],
)
def test_a_wrong_name_is_told_with_a_suggestion_only_if_one_is_close(store, ask, told):
    with pytest.raises(UserError, match=told):
        ask(store)


def test_the_writers_own_connection_gives_the_same_records(scanned, store):
    scanned.store.define_views()

    assert Reader(scanned.store.connection).runs() == store.runs()


def test_the_store_is_found_from_a_subfolder_or_by_the_environment(scanned, tmp_path, monkeypatch):
    (tmp_path / "runstitch-out").symlink_to(scanned.out)
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b")
    with runstitch.open() as store:
        assert store.out == scanned.out

    monkeypatch.setenv("RUNSTITCH_OUT", str(tmp_path / "a"))
    with pytest.raises(UserError, match=f"no store in {tmp_path / 'a'}"):
        runstitch.open()


def test_commands_and_addresses_are_neither_remembered_nor_recalled():
    keys = {
        "site": {"title": "Mine"},
        "notify": {"urls": ["slack://secret"], "command": ["mail"]},
        "after_publish": {"command": ["rsync"]},
    }
    only_the_title = msgspec.convert({"site": keys["site"]}, Config)

    assert remember(msgspec.convert(keys, Config)) == remember(only_the_title)
    assert recall(msgspec.json.encode(keys | {"smoothing": {"newer": 1}}).decode()) == only_the_title


def test_each_key_of_the_configuration_is_remembered_or_left_out_on_purpose():
    left_out = {"notify", "after_publish", "harvests", "alerts", "alerting", "signatures", "slurm"}

    assert set(Config.__struct_fields__) - REMEMBERED_KEYS == left_out
