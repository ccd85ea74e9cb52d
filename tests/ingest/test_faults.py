"""What real file systems and real schedulers do to a log while it is read."""

import errno
import gzip
import io
import json
import os
import re
import shutil
import tarfile
import threading

import pytest

from runstitch.tail.hang_guard import HangGuard
from support.logs import resumed, step_line, steps

LOG = "a/logs/a_7.out"
BANNER = "module load cuda; the same start-up chatter as ever\n" * 100


def logged_steps(workspace):
    return workspace.column("select step from points order by step")


def problems(workspace):
    return " ".join(workspace.column("select message from problems"))


@pytest.mark.parametrize("banner", ["", BANNER], ids=["bare", "banner"])
@pytest.mark.parametrize("last", [43, 120], ids=["shorter", "longer"])
def test_a_log_rewritten_in_place_is_a_second_attempt(workspace, banner, last):
    workspace.write(LOG, banner + steps(1, 50, 1))
    workspace.scan()
    workspace.write(LOG, banner + steps(41, last, 2))

    assert workspace.restart().scan().curves() == {"a": [(1, 1, 40), (2, 41, last)]}
    assert workspace.rows("select attempt, slurm_id from jobs order by 1") == [(1, "7"), (2, "7")]


def test_logs_with_one_beginning_are_each_read_in_full(workspace):
    first = workspace.write("a.log", BANNER + steps(1, 20, 1))
    workspace.write("b.log", BANNER + steps(1, 20, 2))
    workspace.scan()
    # The same inode under a new name, as when a deleted log's is reused.
    first.rename(workspace.logs / "c.log")
    workspace.write("c.log", BANNER + steps(1, 30, 3))

    assert workspace.scan().curves() == {"a": [(1, 1, 20)], "b": [(2, 1, 20)], "c": [(3, 1, 30)]}


def test_copies_renames_and_aliases_double_nothing(workspace):
    log = workspace.write(LOG, steps(1, 20))
    workspace.scan()
    workspace.write(".rsync", steps(1, 30)).replace(log)
    workspace.scan()
    (workspace.logs / "a").rename(workspace.logs / "a_2")
    workspace.append("a_2/logs/a_7.out", steps(31, 35))
    (workspace.logs / "0-latest").symlink_to("a_2")
    (workspace.logs / "0-latest.log").symlink_to("a_2/logs/a_7.out")
    workspace.restart().scan()

    assert logged_steps(workspace) == list(range(1, 36))
    assert workspace.column("select root[-3:] from jobs") == ["a_2"]


def test_nul_bytes_that_become_data_are_read_once(workspace):
    whole = steps(1, 40).encode()
    workspace.write(LOG, whole[:1000] + b"\0" * 500)
    workspace.scan()
    workspace.write(LOG, whole[:1000] + b"\0" * 500 + whole[1500:])
    assert logged_steps(workspace.scan())[-1] == 40
    workspace.write(LOG, whole)

    assert logged_steps(workspace.scan()) == list(range(1, 41))
    assert workspace.column("select count(*) from jobs") == [1]


def test_a_permanent_hole_is_passed_and_named(workspace):
    log = workspace.write(LOG, steps(1, 20) + "step:21 - reward:0.1" + "\0" * 5_000_000 + steps(30, 40))
    os.utime(log, (0, 1e9))
    workspace.scan()
    workspace.append(LOG, steps(41, 42))

    assert logged_steps(workspace.scan()) == [*range(1, 21), *range(30, 43)]
    assert "NUL" in problems(workspace)


def test_a_size_that_briefly_looks_smaller_is_no_new_attempt(workspace):
    for content in (steps(1, 30), steps(1, 30)[:700], "", steps(1, 35)):
        workspace.write(LOG, content)
        assert len(logged_steps(workspace.scan())) >= 30

    assert logged_steps(workspace) == list(range(1, 36))
    assert workspace.rows("select count(*), (select count(*) from problems) from jobs") == [(1, 0)]


@pytest.mark.parametrize("code", [errno.ESTALE, errno.EIO])
@pytest.mark.parametrize("refresh", [False, True])
def test_an_error_part_way_is_retried_and_loses_nothing(workspace, monkeypatch, code, refresh):
    monkeypatch.setattr("runstitch.ingest.feeding.PIECE_BYTES", 1000)
    workspace.write(LOG, steps(1, 20))
    workspace.scan()
    workspace.append(LOG, steps(21, 100))
    real_pread = os.pread

    def failing_pread(descriptor, size, offset):
        if offset > 3000:
            raise OSError(code, os.strerror(code))
        return real_pread(descriptor, size, offset)

    with monkeypatch.context() as patch:
        patch.setattr(os, "pread", failing_pread)
        assert logged_steps(workspace.scan(refresh=refresh))[:20] == list(range(1, 21))
        assert os.strerror(code) in problems(workspace)

    assert logged_steps(workspace.restart().scan()) == list(range(1, 101))
    assert workspace.rows("select count(*), (select count(*) from problems) from jobs") == [(1, 0)]


def test_rows_outlive_a_mount_that_goes_and_comes_back(workspace):
    workspace.write(LOG, steps(1, 20))
    workspace.scan()
    away = workspace.logs.rename(workspace.logs.with_name("away"))
    assert len(logged_steps(workspace.scan())) == 20
    assert "Cannot be read" in problems(workspace)
    away.rename(workspace.logs)
    workspace.append(LOG, steps(21, 22))

    assert logged_steps(workspace.scan()) == list(range(1, 23))
    assert problems(workspace) == ""


def test_a_path_that_hangs_holds_up_no_other(workspace, monkeypatch):
    workspace.guard, answer, real_open = HangGuard(seconds=1), threading.Event(), os.open
    workspace.write("a.log", steps(1, 3, 1))
    workspace.write("b.log", steps(1, 3, 2))
    os.mkfifo(workspace.logs / "pipe.log")

    def hanging_open(path, *args, **options):
        if str(path).endswith("a.log"):
            answer.wait()
        return real_open(path, *args, **options)

    monkeypatch.setattr(os, "open", hanging_open)
    assert workspace.scan().curves() == {"b": [(2, 1, 3)]}
    assert "does not answer" in problems(workspace)
    answer.set()
    workspace.scan()

    assert set(workspace.scan().curves()) == {"a", "b"}


def test_a_cut_number_is_never_final_and_a_daemon_never_shows_it(workspace):
    workspace.write(LOG, "step:1 - reward:0.5\nstep:2 - reward:0.1")
    assert workspace.scan(is_live=True).column("select value from points") == [0.5]
    assert workspace.scan().rows("select value, provisional from points where step = 2") == [(0.1, True)]
    workspace.append(LOG, "9\n")

    assert workspace.restart().scan().column("select value from points order by step") == [0.5, 0.19]


def test_refresh_doubles_nothing_and_keeps_what_is_purged_or_rewritten(workspace):
    workspace.write(LOG, steps(1, 20, 1))
    purged = workspace.write("b.log", steps(1, 20, 3))
    workspace.scan()
    workspace.write(LOG, resumed(10) + steps(11, 30, 2))
    purged.unlink()

    for _ in range(2):
        assert workspace.scan(refresh=True).curves() == {"a": [(1, 1, 10), (2, 11, 30)], "b": [(3, 1, 20)]}
        assert len(logged_steps(workspace)) == 60


def test_only_new_bytes_are_read(workspace, monkeypatch):
    workspace.write(LOG, steps(1, 5000))
    workspace.scan().restart()
    sizes, real_pread = [], os.pread

    def counting_pread(*args):
        sizes.append(len(data := real_pread(*args)))
        return data

    monkeypatch.setattr(os, "pread", counting_pread)
    workspace.scan()
    assert sizes == []
    workspace.append(LOG, steps(5001, 5001))
    assert len(logged_steps(workspace.scan())) == 5001
    assert sum(sizes) < 30_000


def test_loops_environments_and_other_stores_are_not_entered(workspace):
    workspace.write(LOG, steps(1, 3))
    (workspace.logs / "a/up").symlink_to(workspace.logs.parent)
    (workspace.logs / "a/loop").symlink_to("loop")
    for marker in ("env/pyvenv.cfg", "old-out/runstitch.duckdb"):
        workspace.write(marker, "")
        workspace.write(f"{os.path.dirname(marker)}/x.log", steps(1, 3))
    workspace.write("b__dryrun/x.log", steps(1, 3))
    workspace.write("scratch/tmp1/x.log", steps(1, 3))
    (workspace.logs.parent / "outside.log").write_text(steps(1, 3))

    assert list(workspace.scan(exclude=["scratch/tmp*"]).curves()) == ["a"]


def test_a_file_name_that_is_not_utf8_is_read(workspace):
    workspace.write(os.fsdecode(b"caf\xe9.log"), steps(1, 3))

    assert list(workspace.scan().restart().scan().curves().values()) == [[(0, 1, 3)]]


def tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_logs_that_are_compressed_later_count_once(workspace):
    first, second = steps(1, 20, 1), resumed(18) + steps(19, 30, 2)
    workspace.write("a/logs/a_7.out", first)
    plain = workspace.write("a_2/logs/a_8.out", second)
    workspace.scan()
    workspace.write("a.tgz", tarball({"a/logs/a_7.out": first}))
    shutil.rmtree(workspace.logs / "a")
    packed = gzip.compress(second.encode())
    workspace.write("a_2/logs/a_8.out.gz", packed[:50])
    plain.unlink()
    assert "still being written" in problems(workspace.scan())
    workspace.write("a_2/logs/a_8.out.gz", packed)

    for refresh in (False, True):
        assert workspace.restart().scan(refresh=refresh).curves() == {"a": [(1, 1, 18), (2, 19, 30)]}
        assert workspace.rows("select count(*), count(distinct job) from points") == [(32, 2)]


def test_an_archive_kept_elsewhere_joins_its_run(workspace):
    workspace.write(
        "attic/old.tgz", tarball({"exp/a/logs/a_7.out": steps(1, 20, 1), "a__dryrun/x.log": steps(1, 3)})
    )
    workspace.write("a_2/logs/a_8.out", resumed(18) + steps(19, 30, 2))

    assert workspace.scan().curves() == {"a": [(1, 1, 18), (2, 19, 30)]}


def test_a_table_rewritten_with_a_new_column_is_the_same_job(workspace):
    workspace.write("a/metrics.csv", "step,loss\n1,0.5\n2,0.25\n")
    workspace.scan()
    workspace.write("a/metrics.csv", "acc,loss,step\n,0.5,1\n,0.25,2\n0.75,0.125,3\n")

    assert workspace.scan().rows("select count(*), count(distinct job) from points") == [(4, 1)]


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.log", lambda n: step_line(n, y=n)), ("a.jsonl", lambda n: json.dumps({"step": n, "y": n}) + "\n")],
)
def test_an_endless_line_is_skipped_and_named(workspace, name, line):
    workspace.write(name, line(1) + line(2) + line(0)[:-3] + "1" * 40_000_000)
    workspace.scan()
    workspace.append(name, "x\n" + "".join(map(line, range(3, 40))))

    assert logged_steps(workspace.scan()) == list(range(1, 40))
    assert re.search("Mi?B", problems(workspace))


def test_endless_keys_bombs_and_junk_are_refused_by_name(workspace, monkeypatch):
    monkeypatch.setattr("runstitch.tail.opening.MIN_EXPANSION_LIMIT", 1 << 20)
    many_keys = (step_line(n, **{f"k{n}_{k}": 1 for k in range(100)}) for n in range(200))
    workspace.write("keys.log", "".join(many_keys))
    workspace.write("bomb.log.gz", gzip.compress(b"a" * 30_000_000))
    workspace.write("junk.log", bytes(range(256)) * 4000)
    workspace.write("good.log", steps(1, 3))

    assert workspace.scan().curves() == {"good": [(0, 1, 3)]}
    assert "10,000 distinct metrics" in problems(workspace)
    assert "200 times its size" in problems(workspace)
    assert "junk.log" in " ".join(workspace.column("select file from problems"))
