import pytest

from runstitch.inert import break_mentions
from support.commands import runstitch
from support.logs import steps
from support.workspace import Workspace


@pytest.mark.parametrize("mention", ["<!channel>", "<@U024BE7LH>", "@everyone", "<https://example.org|logs>"])
def test_a_mention_is_broken_and_reads_the_same(mention):
    broken = break_mentions(f"{mention}: pass@8 < 0.1")
    assert mention not in broken
    assert broken.endswith(": pass@8 < 0.1")
    assert broken.replace("\u200b", "").startswith(mention)


def test_an_escape_in_a_name_is_no_escape_in_an_export_and_comes_back_from_it(workspace, tmp_path):
    source = Workspace(tmp_path / "source")
    source.write("a\x1b[2J/logs/a\x1b[2J_1.out", steps(1, 3))
    source.scan()
    runstitch("export", workspace.logs / "all.csv", "--out", source.out)

    assert "\x1b" not in (workspace.logs / "all.csv").read_text()
    assert list(workspace.scan().curves()) == list(source.curves()) == ["a\x1b[2J"]
