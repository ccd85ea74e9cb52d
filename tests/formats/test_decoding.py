import pytest

from runstitch.config.schema import Config
from runstitch.config.toml_file import load_toml
from runstitch.formats.decoding import file_to_text
from runstitch.rollouts.json_lines import decode
from support.file_readers import points

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", [*ENCODINGS, "cp1252"])
def test_consoles_and_tables_read_alike_in_every_encoding(encoding):
    log = "".join(f"step\xa0{n} | précision 0.{n} | loss:\xa00.{9 - n}\n" for n in range(1, 6))
    table = "step,précision\n" + "".join(f"{n},\xa00.{n}\n" for n in range(1, 6))
    for name, text in (("a.out", log), ("a.csv", table)):
        content = text.encode(encoding)
        found = points(name, content, cuts=range(0, len(content), 7))
        assert found == points(name, text.replace("\xa0", " "))
        assert {step for step, *_ in found} == {1, 2, 3, 4, 5}
    assert file_to_text("précision".encode(encoding)) == "précision"


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_configuration_reads_alike_in_every_unicode_encoding(tmp_path, encoding):
    (path := tmp_path / "runstitch.toml").write_bytes('paths\xa0= ["données"]\r\n'.encode(encoding))
    assert list(load_toml(path, Config).paths) == ["données"]


def test_a_rollout_may_have_a_mark_a_nan_and_half_an_emoji():
    line = b'\xef\xbb\xbf{"text": "\\ud83d\\ude00 \\ud83d", "reward": NaN}'
    assert repr(decode(line)) == repr({"text": "\U0001f600 \ufffd", "reward": float("nan")})
