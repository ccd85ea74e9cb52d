import shutil
from collections import Counter

import pytest

from runstitch.config.display import SiteSettings
from runstitch.config.schema import Config
from runstitch.render import conversations
from runstitch.render.conversations import Index, Stored
from runstitch.render.payloads import read_script
from runstitch.render.records import Head
from runstitch.render.site import Site
from support.rollout_files import chat, trace, write_lines
from support.sites import Dashboard


class Sampler(Dashboard):
    def step(self, step, *records):
        write_lines(self.logs / f"arm/rollouts/step_{step}/traces.jsonl", *records)

    def sample(self, groups):
        """As a new process would. Returns each rollout of the sample with its last words."""
        self.site = Site(self.folder, Config(site=SiteSettings(transcripts=groups)))
        self.tables = read_script(self.publish().folder / "data/arm.js", Head).tables
        words = {
            key: one.transcript.blocks[-1].text
            for pack in self.packs()
            for key, one in read_script(pack, dict[str, Stored]).items()
        }
        index = read_script(self.folder / self.tables.sample, Index) if self.tables.sample else Index()
        return [(rollout, words.get(rollout.id)) for rollout in index.rollouts]

    def packs(self):
        return {self.folder / name: (self.folder / name).stat().st_ino for name in self.tables.packs}


@pytest.fixture
def site(tmp_path):
    return Sampler(tmp_path)


def groups(tasks, size=4, answer="5"):
    return [trace(f"t{task}", chat("q", answer), reward=0.5) for task in range(tasks) for _ in range(size)]


def test_the_same_tasks_are_followed_in_whole_groups_beside_what_stands_out(site):
    odd = [
        trace("best", reward=1.0),
        trace("worst", reward=-1.0),
        trace("cut", reward=0.5, stop_condition="max_turns"),
    ]
    site.step(1, *groups(30))
    site.step(2, *reversed(groups(30)))
    site.step(3, *groups(30), *odd)
    sample = site.sample(2)
    first, second, third = (Counter(one.task for one, _ in sample if one.step == step) for step in (1, 2, 3))

    assert (list(first.values()), second) == ([4, 4], first)
    assert {"best", "worst", "cut"} < set(third)
    assert len(third) <= 5


def test_rollouts_with_no_step_get_more_groups(site):
    write_lines(site.logs / "arm/traces.jsonl", *groups(30, size=1))
    assert len(site.sample(1)) == 25


def test_a_large_group_gives_both_its_ends(site):
    site.step(1, *(trace(reward=float(n)) for n in range(20)))
    sample = site.sample(1)
    assert [(one.reward, one.group_size) for one, _ in sample] == [
        (n, 20) for n in (19, 18, 17, 16, 3, 2, 1, 0)
    ]


def test_without_the_opt_in_no_word_of_a_rollout_is_in_the_site(site):
    site.step(1, trace("canary", chat("canary?", "canary!")))
    assert [words for _, words in site.sample(1)] == ["canary!"]
    assert site.sample(0) == []
    assert not [file for file in site.folder.rglob("*.*") if b"canary" in file.read_bytes()]


@pytest.mark.parametrize(("budget", "steps"), [(400_000, range(33)), (140_000, range(0, 33, 2))])
def test_over_the_budget_steps_get_fewer_rollouts_and_then_fewer_steps_get_any(
    site, monkeypatch, budget, steps
):
    monkeypatch.setitem(conversations.LIMITS, "budget", budget)
    monkeypatch.setattr(conversations, "_PACK_CHARACTERS", budget // 4)
    for step in range(33):
        site.step(step, *groups(3, answer="word " * 300))
    sizes = Counter(one.step for one, words in site.sample(3) if words)

    assert set(steps) <= set(sizes)
    assert (sizes[32], max(sizes[step] for step in range(32)) <= 4) == (12, True)
    assert sum(path.stat().st_size for path in (site.folder / "data").iterdir()) < budget
    assert len(site.packs()) == 4


def test_an_update_rewrites_one_pack_and_the_sample_outlives_its_files(site, monkeypatch):
    monkeypatch.setattr(conversations, "_PACK_CHARACTERS", 7000)
    for step in range(6):
        site.step(step, *groups(1, answer=f"at {step}"))
    site.sample(1)
    before = site.packs()
    site.sample(1)
    assert site.packs() == before

    shutil.rmtree(site.logs / "arm")
    site.step(6, *groups(1, answer="at 6"))
    assert Counter(words for _, words in site.sample(1)) == {f"at {step}": 4 for step in range(7)}
    assert len(site.packs().items() - before.items()) == 1


def test_a_step_that_is_redone_shows_its_new_words(site):
    site.step(1, trace(messages=chat("q", "old")))
    site.sample(1)
    site.step(1, trace(messages=chat("q", "new")))
    assert [words for _, words in site.sample(1)] == ["new"]


def test_a_lost_pack_is_written_again_and_a_purged_file_is_no_error(site):
    site.step(1, trace())
    site.step(2, trace())
    site.sample(1)
    next(iter(site.packs())).unlink()
    shutil.rmtree(site.logs / "arm/rollouts/step_1")
    assert [(one.step, words) for one, words in site.sample(1)] == [(1, None), (2, "5")]
