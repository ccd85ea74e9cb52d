import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runstitch.config.harvesting import HarvestSettings
from runstitch.datasets.build import build_dataset
from runstitch.datasets.harvest import run_harvest
from runstitch.datasets.recipe import load_recipe
from runstitch.datasets.splitting import apportion
from runstitch.errors import UserError
from support.commands import runstitch
from support.rollout_files import ADD, chat, read_parquet, tool_chat, trace, write_lines

EXAMPLE = Path(__file__).parents[2] / "deploy/examples/action_dataset.toml"


@pytest.fixture
def build(tmp_path):
    def run(recipe="", rows=None, inputs="rows.jsonl"):
        if rows is not None:
            write_lines(tmp_path / "rows.jsonl", *rows)
        (tmp_path / "recipe.toml").write_text(f'inputs = ["{inputs}"]\noutput = "staged"\n{recipe}')
        return build_dataset(load_recipe(tmp_path / "recipe.toml"))

    return run


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads the staged folder with the real datasets library, offline."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda: datasets.load_dataset(str(tmp_path / "staged"), cache_dir=str(tmp_path / "cache"))


def numbered(count, **fields):
    return [{"messages": chat(f"q{number}"), "n": number} | fields for number in range(count)]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def turn(number, kind):
    if kind == "BROADCAST":
        return {"messages": chat(f"news {number}", "not JSON"), "metadata": {"phase": kind, "kind": kind}}
    legal = [{"id": "a0", "type": "WAIT"}, {"id": f"a{number + 1}", "type": kind}]
    messages = chat(json.dumps({"legal_actions": legal}), json.dumps({"action_id": f"a{number + 1}"}))
    return {"messages": messages, "metadata": {"phase": "ACT", "kind": kind}}


def test_the_example_recipe_stages_a_dataset_that_loads(tmp_path, load):
    sizes = {"BROADCAST": 200, "WAIT": 10, "SCAN": 10, "TRANSFER": 10, "MOVE": 100}
    write_lines(
        tmp_path / "train.jsonl", *(turn(n, kind) for kind, size in sizes.items() for n in range(size))
    )
    held_out = [turn(900, "MOVE"), turn(901, "BROADCAST"), turn(900, "MOVE")]
    write_lines(tmp_path / "validation.jsonl", *held_out)
    write_lines(tmp_path / "test.jsonl", turn(902, "SCAN"))
    for name in ("manifest.json", "audit.json"):
        (tmp_path / name).write_text(name)
    done = runstitch("dataset", shutil.copy(EXAMPLE, tmp_path))

    splits = load()
    kinds = {name: Counter(row["metadata"]["kind"] for row in rows) for name, rows in splits.items()}
    assert kinds["train_broadcast"] == {"BROADCAST": 200}
    assert kinds["train_action_rare"] == {"WAIT": 10, "SCAN": 10, "TRANSFER": 10}
    assert kinds["train_action"] == {"MOVE": 100}
    assert (kinds["overfit"].total(), kinds["overfit"]["BROADCAST"], kinds["overfit"]["MOVE"]) == (
        256,
        154,
        78,
    )
    assert len({json.dumps(row) for row in splits["overfit"]}) == 256
    assert (list(splits["validation"]), len(splits["test"])) == (held_out, 1)
    assert (tmp_path / "staged/audit.json").read_text() == "audit.json"
    card = (tmp_path / "staged/README.md").read_text()
    assert 'license: "other"' in card
    assert "| `overfit` | 256 |" in card
    assert done.stdout.split("SHA-256: ")[1][:64] in card


def test_a_harvest_is_split_by_ratio_with_no_task_in_two_splits(tmp_path, build, load):
    records = [trace(f"t{task}", tool_chat(f"{task}.{n}"), tools=[ADD]) for task in range(20) for n in (1, 2)]
    run_harvest(
        HarvestSettings((str(write_lines(tmp_path / "traces.jsonl", *records)),), str(tmp_path / "rft"))
    )
    build("[splits]\ntrain = {}\nno.ratio = 0.2\n2024.ratio = 0.01", inputs="rft")
    splits = load()
    tasks = {name: set(rows["task"]) for name, rows in splits.items()}
    assert {name: len(found) for name, found in tasks.items()} == {"train": 15, "no": 4, "2024": 1}
    assert len(set.union(*tasks.values())) == 20
    row = splits["train"][0]
    assert row["messages"][2]["tool_calls"][0]["function"] == {"name": "add", "arguments": '{"a":2}'}
    assert (json.loads(row["tools"])[0]["function"], splits["no"].features["n_tokens"].dtype) == (
        ADD,
        "int64",
    )


def test_rows_without_a_task_are_kept_together_by_their_question(tmp_path, build):
    rows = [{"messages": chat(question, answer)} for question in "ab" for answer in "xyz"]
    assert build("splits.train.ratio = 0.7\nsplits.test.ratio = 0.3", rows).counts == {"train": 3, "test": 3}
    assert (
        len({row["messages"][0]["content"] for row in read_parquet(tmp_path / "staged/data/test.parquet")})
        == 1
    )


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=5), st.integers(5, 500))
def test_shares_are_whole_and_never_empty(weights, total):
    ratios = [weight / sum(weights) for weight in weights]
    shares = apportion(total, ratios)
    assert (sum(shares), min(shares) >= 1) == (total, True)
    assert all(abs(share - total * ratio) < len(ratios) for share, ratio in zip(shares, ratios, strict=True))


def test_every_split_has_one_schema_and_loses_no_value(tmp_path, build, load):
    first = {"messages": chat(), "score": 1, "day": "2024-01-02", "mixed": 1, "meta": {}, "note": None}
    weighted = [message | {"weight": 0} for message in tool_chat()]
    late = {"messages": weighted, "score": 0.5, "mixed": {"a": 1}, "meta": {'"x y"': [1]}, "note": "n"}
    write_lines(tmp_path / "test.jsonl", late)
    recipe = '[splits]\ntrain = {}\ntest.file = "test.jsonl"\n[defaults]\nmeta.tier = 3\nok = true'
    result = build(recipe, [first], inputs="*.jsonl")
    (train,), (test,) = load().values()
    assert (train["score"], train["day"], train["mixed"], train["ok"]) == (1.0, "2024-01-02", "1", True)
    assert (test["score"], test["mixed"], test["meta"]) == (0.5, '{"a":1}', {"tier": 3, '"x y"': [1]})
    assert test["messages"][0]["weight"] == 0
    assert result.warnings == ["`mixed` has no one type across the rows, so it is stored as text."]


def test_long_splits_keep_the_order_of_their_input(tmp_path, build):
    build(rows=numbered(6000, padding="x" * 7000))
    assert [row["n"] for row in read_parquet(tmp_path / "staged/data/train.parquet")] == list(range(6000))


def test_the_hash_follows_the_content(tmp_path, build):
    recipe = 'files = ["notes.txt"]\nsplits.a.ratio = 0.5\nsplits.b.ratio = 0.5\nsubsets.few.take.a = 2'
    (tmp_path / "notes.txt").write_text("one")
    first, files = build(recipe, numbered(10)).sha256, contents(tmp_path / "staged")
    assert (build(recipe).sha256, contents(tmp_path / "staged")) == (first, files)
    reseeded, other_rows = build(f"seed = 1\n{recipe}").sha256, build(recipe, numbered(11)).sha256
    (tmp_path / "notes.txt").write_text("two")
    assert len({first, reseeded, other_rows, build(recipe).sha256}) == 4


def test_left_out_rows_and_leaked_tasks_get_warnings(tmp_path, build):
    write_lines(tmp_path / "test.jsonl", *numbered(2))
    result = build('task = "n"\nsplits.train.where = "n < 3"\nsplits.test.file = "test.jsonl"', numbered(5))
    assert [warning.split()[:2] for warning in result.warnings] == [["2", "input"], ["2", "tasks"]]


def test_code_ships_without_secrets_caches_or_environments(tmp_path, build):
    private = [
        ".env",
        "prod.env",
        "keys/id_rsa",
        "tls.pem",
        ".git/config",
        "__pycache__/a.pyc",
        "e/pyvenv.cfg",
    ]
    for name in ["make.py", "lib/tokens.py", "e/lib/x.py", "leaky.py", *private]:
        write_lines(tmp_path / "src" / name, "hf_" + "a1" * 17 if name == "leaky.py" else "text")
    (tmp_path / "src/link.txt").symlink_to(tmp_path / "src/.env")
    build('code = "src"', numbered(1))
    assert sorted(contents(tmp_path / "staged/code")) == ["lib/tokens.py", "make.py"]


def test_a_rebuild_replaces_only_its_own_files(tmp_path, build):
    staged = tmp_path / "staged"
    build('code = "."\nsplits.old = {}', numbered(2))
    build('code = "."\nsplits.old = {}')
    assert sorted(contents(staged / "code")) == ["recipe.toml", "rows.jsonl"]
    for folder in (tmp_path, staged):
        (folder / "mine.txt").write_text(folder.name)
    build()
    before = contents(staged)
    assert sorted(before) == [".runstitch-staged", "README.md", "data/train.parquet", "mine.txt"]
    with pytest.raises(UserError, match="not written by an earlier build"):
        build('files = ["mine.txt"]')
    assert contents(staged) == before


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("splits.train-a = {}", "`train-a` cannot be a split's name"),
        ("splits.all = {}", "reserved"),
        ('card.license = "Apache 2.0"', "such as apache-2.0"),
        ("splits.a = {}\nsplits.b = {}", "only one split"),
        ('splits.a.where = "n > 99"', "Split `a` is empty"),
        ('splits.a.where = "m > 1"', "`where` of split `a` failed"),
        ('splits.a.wher = "n > 1"', "line 3: unknown key"),
        ("splits.a.ratio = 0.5\nsplits.b.ratio = 0.2", "add up to 0.7"),
        ('task = "1"\nsplits.a.ratio = 0.5\nsplits.b.ratio = 0.5', "only 1 distinct task"),
        ("subsets.few.take.train = 4", "needs 4 rows of `train`, which has 3"),
        ("subsets.few.take.trian = 1", "`trian`, which is not a split"),
        ('defaults.n = "none"', "line 1: `n` is a number but its default is text"),
        ('files = ["absent.json"]', "Nothing matches"),
        ('files = [".env"]', "may hold credentials"),
    ],
)
def test_a_bad_recipe_is_refused_and_writes_nothing(tmp_path, build, recipe, message):
    (tmp_path / ".env").write_text("A=1")
    with pytest.raises(UserError, match=message):
        build(recipe, numbered(3))
    assert not (tmp_path / "staged").exists()


@pytest.mark.parametrize("line", ['{"messages": [', '{"text": "hi"}', '{"messages": [{"content": "hi"}]}'])
def test_a_bad_row_is_named_by_its_line(tmp_path, build, line):
    (tmp_path / "rows.jsonl").write_text(f"{json.dumps({'messages': chat()})}\n\n{line}\n")
    with pytest.raises(UserError, match=r"rows\.jsonl, line 3"):
        build()


def test_a_subset_can_take_the_first_rows(tmp_path, build):
    splits = 'splits.odd.where = "n % 2 = 1"\nsplits.even = {}\n'
    build(
        splits + 'subsets.head = { take = { odd = 2 }, rows = 5, rest = "even", pick = "first" }',
        numbered(40),
    )
    assert [row["n"] for row in read_parquet(tmp_path / "staged/data/head.parquet")] == [0, 1, 2, 3, 4]


def test_json_lines_hold_the_rows_that_parquet_holds(tmp_path, build, load):
    late = {"messages": tool_chat(), "n": 7.5, "meta": {"tags": [["é"]], "ok": True}, "tools": [ADD]}
    splits = 'splits.train.where = "n < 5"\nsplits.test = {}\n'
    build(splits, [*numbered(3), late])
    as_parquet = {name: list(rows) for name, rows in load().items()}
    build(f'format = "jsonl"\n{splits}')

    assert sorted(contents(tmp_path / "staged/data")) == ["test.jsonl", "train.jsonl"]
    assert {name: list(rows) for name, rows in load().items()} == as_parquet
    assert json.loads((tmp_path / "staged/data/train.jsonl").read_text().split("\n")[0])["messages"] == chat(
        "q0"
    )


def test_the_card_takes_any_metadata(tmp_path, build):
    from huggingface_hub import DatasetCard

    given = {
        "language": ["en", "no"],
        "task_categories": ["question-answering"],
        "license": ["mit", "cc-by-4.0"],
        "extra_gated_prompt": "Read this:\n---\nfirst",
        "licence": "mit",
    }
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())
    built = build(f"[card]\n{keys}made = 2026-01-02\nextra_gated_fields.Lab = 'text'", numbered(1))

    found = DatasetCard.load(tmp_path / "staged/README.md").data.to_dict()
    assert found.items() >= (given | {"made": "2026-01-02", "extra_gated_fields": {"Lab": "text"}}).items()
    assert built.warnings == [
        "`card.licence` goes into the card's metadata as it is; did you mean `license`?"
    ]


def test_code_can_be_left_out_by_name_or_path(tmp_path, build):
    kept = ["gen.py", "src/data", "src/notes/a.md"]
    for name in (
        *kept,
        "data/big.jsonl",
        "uv.lock",
        "src/uv.lock",
        "src/a.ckpt",
        "notes/a.md",
        "src/old/b.py",
    ):
        write_lines(tmp_path / "project" / name, name)
    patterns = ["data/", "uv.lock", "*.ckpt", "/notes", "src/old/**", "absent"]
    built = build(f'code = "project"\nexclude = {json.dumps(patterns)}', numbered(1))
    assert sorted(contents(tmp_path / "staged/code")) == kept
    assert built.warnings == ["Nothing in `code` matches `absent` of `exclude`."]
