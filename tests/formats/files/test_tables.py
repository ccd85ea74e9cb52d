import math
from datetime import datetime

import pytest

from runstitch.formats.events import Declared, Fresh
from support.file_readers import points, problems, read_file, records

EXPECTED = [(1000, "loss", 1234.5), (2000, "loss", -0.25)]
EXPORT_HEADER = "run,job,root,slurm_id,position,resumes,resumed_at,counter,step,metric,value,time\n"


@pytest.mark.parametrize(
    "content",
    [
        "step,loss\n1000,1234.5\n2000,-0.25",
        "STEP;loss\n1000;1234,5\n2000;-0,25\n",
        "sep=;\nStep;loss\n1.000;1.234,5\n2.000;\u22120,25\n",
        'step,loss\n"1,000","1,234.5"\n"2,000",-0.25\n',
        'step,loss\n1000,"1234,5"\n2000,"-0,25"\n',
        "Loss by step, run 3\n\nstep,loss,\n\n1000,1234.5,\n,,\n2000,-0.25,\n",
        ",step,loss\n0,1000.0,1234.5\n1,2e3,-0.25\n",
        "step\tloss\n1k\t1 234.5ms\n2k\t-0.25ms\n",
        "step,loss\n1000/9000,np.float64(1234.5)\n2000/9000,\"tensor(-0.25, device='cuda:0')\"\n",
        'step,note,loss\n1000,"two\nlines, ""quoted""",1234.5\n2000,7 up,-0.25\n',
        "step,loss\n1000,1234.5\nloss,step\n-0.25,2000\n",
        "step,metric,value\n1000,loss,1234.5\n2000,loss,-0.25\n",
        "step,note,loss\n1000,caf\xe9,1234.5\n2000,,-0.25\n".encode("latin-1"),
    ],
)
def test_tables_as_people_save_them_give_the_same_points(content):
    assert (points("m.csv", content), problems("m.csv", content)) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("step;loss\n1;1,234\n2;2\n", 2, "'1,234' in 'loss' is left out: the file does not show"),
        ("step,loss\n1,0,5\n2,2\n", 2, "3 cells, and the header has 2"),
        ('step,loss\n1,"0.5\n2,2\n', 2, "a quote is not closed"),
        ("step,loss\n,0.5\n2,2\n", 2, "it has no 'step'"),
        ("step,loss\n1.5,0.5\n2,2\n", 2, "1.5 in 'step' is not a whole number"),
        ("loss,step\n#DIV/0!,1\n2,2\n", 2, "'#DIV/0!' in 'loss'"),
        ("step,loss\n1,0.\0\0\x0075\n\0\x002,2\n", 2, "'0.???75' in 'loss'"),
        ("step,loss\n2,2s\n3,900ms\n", 3, "earlier values are in s"),
        ("step,loss,loss\n2,2,3\n", 1, "two columns are named 'loss'"),
        ("step,loss,date\n2,2,01/02/2026\n", 2, "day and month"),
    ],
)
def test_what_cannot_be_read_is_named_and_the_rest_is_kept(content, line, words):
    [(found_line, message)] = problems("m.csv", content)
    assert found_line == line and words in message
    assert points("m.csv", content) == [(2, "loss", 2)]


def test_nan_is_a_value_and_none_is_not():
    [(step, _, value)] = points("m.csv", "step,loss\n1,None\n2,NaN\n3,N/A\n")
    assert step == 2 and math.isnan(value)


def test_a_metric_that_starts_as_text_is_read_once_it_has_values():
    content = "step,val_loss\n" + "".join(f"{step},pending\n" for step in range(50)) + "50,0.5\n"
    assert points("m.csv", content) == [(50, "val_loss", 0.5)]


def test_a_last_row_cut_in_its_step_is_not_read():
    assert points("m.csv", "loss,step,lr\n0.5,110,1\n0.25,12") == [(110, "loss", 0.5), (110, "lr", 1)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("epoch,step,global_step,loss\n0,1,1,9\n0,2,2,8\n1,1,3,7\n", [("", 1), ("", 2), ("", 3)]),
        ("epoch,batch,loss\n0,0,9\n0,10,8\n1,0,7\n1,10,6\n", [("", 0), ("", 10), ("", 20), ("", 30)]),
        ("epoch,step,loss\n1,1,9\n1,2,8\n2,1,7\n2,2,6\n", [("", 1), ("", 2), ("", 3), ("", 4)]),
        ("epoch,step,loss\n0,1,9\n0,2,8\n1,3,7\n0,1,6\n", [("", 1), ("", 2), ("", 3), ("", 1)]),
        ("episode,steps,reward\n1,30,0\n2,12,0\n3,19,1\n", [("episode", 1), ("episode", 2), ("episode", 3)]),
        ("epoch,batch,loss\n1,32,9\n2,32,8\n", [("epoch", 1), ("epoch", 2)]),
        ("epoch,loss\n0.5,9\n1.0,8\n", [("record", 1), ("record", 2)]),
    ],
    ids=["global", "batches", "steps in epochs", "restart", "episode length", "batch size", "fractions"],
)
def test_the_step_is_the_column_that_counts(content, expected):
    assert [(record.counter, record.step) for record in records("m.csv", content)] == expected


def test_steps_counted_across_epochs_say_so():
    found = records("m.csv", "epoch,step,loss\n1,1,9\n1,2,8\n2,1,7\n")
    assert [record.step_source for record in found] == ["logged", "logged", "counted across epochs"]


def test_a_split_column_marks_validation_rows():
    found = records("m.csv", "step,split,loss\n1,train,2\n1,val,3\n")
    assert [record.is_validation for record in found] == [False, True]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,label,score", "{0},1,0.5"),
        ("step,type,amount", "1,CASH,{0}"),
        ("episode,title,viewers", "{0},Pilot,9"),
    ],
)
def test_datasets_are_passed_over(header, row):
    reader, events = read_file("table.csv", "\n".join([header, *map(row.format, range(60))]))
    assert reader.passed_over and events == []


def test_archive_columns_are_renamed_by_the_settings():
    content = "Arm,Root,Job,mtime,Step,pass_at_8,kl,note\nd0,d0_2,5001.0,2026-03-01T00:00Z,7,0.5,2,ok\n"
    assert points("a.csv", content, columns={"pass_at_8": "r/p8"}) == [(7, "r/p8", 0.5), (7, "kl", 2)]
    assert read_file("a.csv", content)[1][0] == Declared("d0_2/5001", "d0_2", "d0", "5001", 1772323200)
    assert problems("a.csv", content) == []


@pytest.mark.parametrize(
    ("arm", "root", "name"),
    [
        ("d1", "dapo-d1_10", "dapo-d1"),
        ("d1", "dapo-d1", "dapo-d1"),
        ("s_2", "a-s_2", "a-s_2"),
        ("b", "fold_3", "fold_3"),
    ],
)
def test_an_archive_root_loses_only_a_relaunch_counter(arm, root, name):
    assert read_file("a.csv", f"arm,root,job,mtime,step,kl\n{arm},{root},1,,1,0\n")[1][0].name == name


def test_an_exported_job_that_comes_up_again_starts_only_once():
    rows = "".join(f"'=r,{job},r,,1,,,,{step},none,1,\n" for step in (1, 2) for job in "ab")
    events = read_file("e.csv", EXPORT_HEADER + rows)[1]
    assert [event.job for event in events if isinstance(event, Declared)] == ["=r/a", "=r/b"] * 2
    assert events.count(Fresh()) == 2
    assert [key for _, key, _ in points("e.csv", EXPORT_HEADER + rows)] == ["none"] * 4


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,5\n1,25\n0,75\n", [(0, 0.5), (1, 1.25), (2, 0.75)]),
        ("4,5\n5,25\n6,75\n", [(4, 5), (5, 25), (6, 75)]),
        ("4\t\n5\t0.5\n6", [(5, 0.5)]),
        ("easy\t0.5\nhard\tNone\neasy\t1\n", [(0, 0.5), (2, 1)]),
        ("1.0e+01 0.5\n2.0e+01 0.25\n3.0e+01 1\n", [(10, 0.5), (20, 0.25), (30, 1)]),
        ("1,000\t0.5\n2,000\t0.25\n3,000\t1\n", [(1000, 0.5), (2000, 0.25), (3000, 1)]),
        ("1.0 0.5\n0.0 0.25\n1.0 1\n", [(0, 0.5), (1, 0.25), (2, 1)]),
    ],
    ids=["decimal commas", "episodes", "no reward", "labels", "savetxt", "grouped", "another measure"],
)
def test_reward_history_keeps_each_reward_at_its_episode(content, expected):
    assert [(step, value) for step, _, value in points("Reward_History.TXT", content)] == expected


def test_methods_that_share_a_table_are_runs_of_their_own():
    content = "step,method,loss\n" + "".join(f"{n},{name},1\n" for n in (1, 2) for name in ("adam", "sgd"))
    events = read_file("results.csv", content)[1]
    assert {event.name for event in events if isinstance(event, Declared)} == {"adam", "sgd"}


def test_a_downloaded_chart_may_have_its_columns_in_any_order():
    table = "a - loss__MIN,a - loss,note,Step,\n0.5,0.5,x,10,\n0.25,0.25,y,20,\n"
    assert points("wandb_export.csv", table) == [(10, "loss", 0.5), (20, "loss", 0.25)]


def test_a_counter_of_any_name_is_found_below_a_row_of_units():
    table = "t,loss\n(count),(nats)\n10,0.5\n20,0.25\n30,0.125\n"
    assert [event.step for event in read_file("a.csv", table)[1] if hasattr(event, "step")] == [10, 20, 30]


def test_a_spreadsheets_count_of_days_is_a_date():
    first, second = records("metrics.csv", b"step,loss,timestamp\n1,0.5,46095.25\n2,0.25,46095.5\n")
    assert (first.keys, first.time) == (("loss",), datetime(2026, 3, 14, 6).timestamp())
    assert second.time - first.time == 6 * 3600
