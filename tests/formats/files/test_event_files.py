import struct

import google_crc32c
import pytest
from tensorboardX import SummaryWriter

from support.file_readers import points, problems

NAME = "events.out.tfevents.1.node"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def framed(message):
    length = struct.pack("<Q", len(message))
    return length + checksum(length) + message + checksum(message)


def event(step, value, tag=b"loss"):
    return framed(
        b"\x09"
        + struct.pack("<d", 1.8e9)
        + b"\x10"
        + varint(step)
        + field(5, field(1, field(1, tag) + value))
    )


def simple(step, tag=b"loss"):
    return event(step, b"\x15" + struct.pack("<f", 0.5), tag)


def steps(content, **options):
    return [step for step, _, _ in points(NAME, content, **options)]


@pytest.mark.parametrize(
    "tensor",
    [
        b"\x08\x01" + field(5, struct.pack("<f", -3)),
        b"\x08\x02" + field(4, struct.pack("<d", -3)),
        b"\x08\x09" + field(10, varint(2**64 - 3)),
        b"\x08\x13" + field(13, varint(0xC200)),
        b"\x08\x0e" + field(4, b"\x40\xc0"),
        b"\x08\x01" + field(2, field(2, b"\x08\x01")) + field(4, struct.pack("<f", -3)),
    ],
    ids=["float", "double", "int64", "half", "bfloat16", "one element"],
)
def test_a_tensor_of_one_number_is_a_scalar(tensor):
    assert points(NAME, event(7, field(8, tensor))) == [(7, "loss", -3)]


def test_other_summaries_are_not_scalars():
    vector = field(8, b"\x08\x01" + field(2, field(2, b"\x08\x02")) + field(4, bytes(8)))
    hparams = field(8, b"\x08\x01" + field(4, bytes(4))) + field(9, field(1, field(1, b"hparams")))
    content = event(1, vector) + event(2, hparams) + simple(0, b"hp_metric") + simple(3, b"x" * 200)
    assert (steps(content), problems(NAME, content)) == ([3], [])


def test_a_truncated_record_means_later():
    for length in range(len(simple(2))):
        content = simple(1) + simple(2)[:length]
        assert (steps(content), problems(NAME, content)) == ([1], [])


def test_damage_to_any_byte_costs_one_record_and_is_reported():
    for index in range(len(simple(2))):
        damaged = bytearray(simple(2))
        damaged[index] ^= 0x40
        content = simple(1) + damaged + simple(3)
        assert steps(content) == steps(content, cuts=range(len(content))) == [1, 3]
        assert [line for line, _ in problems(NAME, content)] == [2]


def test_a_huge_image_is_stepped_over():
    content = simple(1) + event(2, field(4, bytes(20_000_000))) + simple(3)
    assert steps(content, cuts=range(0, len(content), 1_000_000)) == [1, 3]


def test_a_real_writers_tags_keep_their_own_axes_and_its_settings_are_kept(workspace):
    with SummaryWriter(workspace.logs / "arm") as writer:
        writer.add_text("args", '{"learning_rate": 0.001, "hub_token": "hf_abcdefghijklmnop"}')
        for step in range(0, 300, 10):
            for tag, position in (("loss", step), ("lr", step), ("loss_vs_samples", step * 512)):
                writer.add_scalar(tag, 0.5, position)
            if step % 100 == 90:
                writer.add_scalar("accuracy", 0.5, step // 100)
    workspace.scan()

    assert workspace.rows("select metric, counter, count(*) from curves group by all order by all") == [
        ("accuracy", "epoch", 3),
        ("loss", "", 30),
        ("loss_vs_samples", "loss_vs_samples step", 30),
        ("lr", "", 30),
    ]
    assert workspace.rows("select first_step, last_step from jobs") == [(0, 290)]
    assert dict(workspace.rows("select key, value from params")) == {
        "learning_rate": "0.001",
        "hub_token": "***",
    }


def test_the_epoch_that_a_trainer_repeats_at_a_step_is_one_point(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        for step, tag in [(1, "loss"), (2, "loss"), (2, "train_runtime")]:
            writer.add_scalar(f"train/{tag}", 0.5, step)
            writer.add_scalar("train/epoch", step / 4, step)
    found = points(NAME, next(tmp_path.iterdir()).read_bytes())
    assert [(step, value) for step, key, value in found if key == "train/epoch"] == [(1, 0.25), (2, 0.5)]
