import json

import pytest

from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Problem, Record
from runstitch.formats.reader import ReadSettings
from support.console import only, read

NEXT = b'WANDB_MIRROR kind=train step=2 metrics={"a": 1}\n'


def mirror(metrics):
    return b"WANDB_MIRROR kind=train step=1 metrics=" + metrics.encode() + b"\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (mirror('{"a": "' + "x" * 3_000_000 + '"}'), "longer than the limit of 1 MiB"),
        (mirror('{"a": ' * 5000 + "1" + "}" * 5000), "nested more than 16 deep"),
        (mirror(json.dumps({f"k{index}": 1 for index in range(10_001)})), "over the limit of 10,000"),
        (mirror(json.dumps({"k" * 301: 1})), "longer than 300 characters"),
        (mirror('{"a": 0.5, "b": 0.1'), "cut short"),
    ],
    ids=["long line", "deep", "many keys", "long key", "torn"],
)
@pytest.mark.parametrize("cuts", [(), (500_000, 1_200_000, 2_000_000)])
def test_a_line_beyond_a_limit_is_named_and_the_next_is_read(line, reason, cuts):
    events = read(line + NEXT, [cut for cut in cuts if cut < len(line)])
    [problem] = only(Problem, events)
    assert (problem.line, reason in problem.message) == (1, True)
    assert [(record.line, record.step) for record in only(Record, events)] == [(2, 2)]


def test_an_endless_line_is_let_go_of_as_it_arrives():
    reader = ConsoleReader(ReadSettings())
    piece = b"x" * 4_000_000
    assert [reader.feed(piece)[1] for _ in range(3)] == [len(piece)] * 3


@pytest.mark.parametrize("cuts", [(), (500_000, 2_000_100, 3_500_000)])
def test_long_lines_of_anything_else_are_named_once(cuts):
    events = read((b"x" * 2_000_000 + b"\n") * 2 + NEXT, cuts)
    [problem] = only(Problem, events)
    assert (problem.line, "limit of 1 MiB" in problem.message) == (1, True)
    assert [record.line for record in only(Record, events)] == [3]


@pytest.mark.parametrize("size", [10, 3_000_000])
def test_a_hole_of_nul_bytes_costs_only_the_line_it_cut(size):
    events = read(b"step:1 - a/b:0.1" + b"\0" * size + NEXT)
    assert [record.step for record in only(Record, events)] == [2]


def test_a_long_dump_keeps_the_state_small():
    reader = ConsoleReader(ReadSettings())
    reader.feed(b"Config:\n" + b"".join(b"  setting_%d: some value\n" % index for index in range(2000)))
    assert len(reader.state()) < 2000


@pytest.mark.parametrize("gap", [" ", "\n "], ids=["one line", "many"])
def test_a_dicts_empty_key_is_passed_over(gap):
    log = "".join(f"{{'step': {step},{gap}'cost': 0.{step},{gap}'': 1.0}}\n" for step in range(1, 7))
    assert [record.keys for record in only(Record, read(log))] == [("cost",)] * 6
