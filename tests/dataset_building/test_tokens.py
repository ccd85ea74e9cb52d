import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runstitch.config.harvesting import HarvestSettings
from runstitch.datasets.funnel import Drop
from runstitch.datasets.harvest import run_harvest
from runstitch.datasets.tokens import load_counter
from runstitch.errors import UserError
from support.rollout_files import ADD, chat, read_parquet, tool_chat, trace, without_nulls, write_lines

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PLAIN = "{% for message in messages %}{{ message.content }} {% endfor %}"
WITH_TOOLS = """{{ bos_token }}
{% for tool in tools or [] %}
    {{ tool | tojson }}
{% endfor %}
{% for message in messages %}
    {% if message.content == 'forbidden' %}{{ raise_exception('not that word') }}{% endif %}
    {% generation %}{{ message.role }}: {{ message.content }} {% endgeneration %}
    {% for call in message.tool_calls %}
        {% for name, value in call.function.arguments.items() %}{{ name }} = {{ value }} {% endfor %}
    {% endfor %}
{% endfor %}"""
THINKING = """{% for message in messages %}
    {% if 'thinking' in message %}analysis: {{ message.thinking }} {% endif %}{{ message.content }}
{% endfor %}"""
REFERENCE = """
import json, sys
from transformers import PreTrainedTokenizerFast  # In 5, AutoTokenizer ignores parts of tokenizer.json.
for folder, messages, tools in json.load(sys.stdin):
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    print(len(tokenizer.apply_chat_template(messages, tools=tools, return_dict=True)["input_ids"]))
"""


def word_counter(folder, template):
    """A tokenizer with one token for each word, saved with truncation on."""
    definition = {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0},
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    }
    write_lines(folder / "tokenizer.json", definition)
    write_lines(
        folder / "tokenizer_config.json", {"chat_template": template, "bos_token": {"content": "<s>"}}
    )
    return folder


def harvest(tmp_path, tokenizer, *records, **options):
    path = write_lines(tmp_path / "traces.jsonl", *records)
    funnel = run_harvest(HarvestSettings((str(path),), str(tmp_path), tokenizer=str(tokenizer), **options))
    return read_parquet(tmp_path / "train.parquet"), funnel


def test_rows_over_the_limit_are_dropped_and_the_rest_summarised(tmp_path):
    records = [trace(f"t{words}", chat("q", "w " * (words - 1))) for words in (2, 4, 9, 10, 300_000)]
    rows, funnel = harvest(tmp_path, word_counter(tmp_path / "tok", PLAIN), *records, max_tokens=9)
    assert sorted(row["n_tokens"] for row in rows) == [2, 4, 9]
    assert (funnel.dropped[Drop.TOO_LONG], funnel.warnings) == (2, [])
    assert "mean 5.0, p50 4, p90 9, max 9" in funnel.report()


def test_shortest_means_fewest_tokens(tmp_path):
    records = [trace(messages=chat("q", answer)) for answer in ("a b c", "one-very-long-word")]
    (row,), _ = harvest(tmp_path, word_counter(tmp_path / "tok", PLAIN), *records, per_task=1)
    assert row["messages"][1]["content"] == "one-very-long-word"


@pytest.mark.parametrize("key", ["reasoning_content", "thinking", "reasoning"])
@pytest.mark.parametrize(("drop_reasoning", "expected"), [(False, 303), (True, 2)])
def test_reasoning_is_counted_under_the_name_that_the_template_reads(tmp_path, key, drop_reasoning, expected):
    record = trace(messages=[chat()[0], chat()[1] | {key: "hm " * 300}])
    (row,), _ = harvest(
        tmp_path, word_counter(tmp_path / "tok", THINKING), record, drop_reasoning=drop_reasoning
    )
    assert row["n_tokens"] == expected


def test_the_example_keeps_the_solves_with_the_fewest_messages(tmp_path):
    def solve(name, messages, last="5", opening=None, **fields):
        turns = (opening or tool_chat()) + [{"role": "assistant", "content": "and"}] * (messages - 6)
        task = {"type": "Fix", "data": {"name": name, "idx": messages}}
        return trace(messages=[*turns, {"role": "assistant", "content": last}], **fields) | {"task": task}

    write_lines(
        tmp_path / "runs/v1/traces.jsonl",
        *(solve("a", 8), solve("a", 7, "long " * 900), solve("a", 6, "long " * 999)),
        *(solve("longest", 200), solve("too many messages", 201), trace("too few", tool_chat())),
        *(solve("fits", 6, "w " * 14_992), solve("too many tokens", 6, "w " * 14_993)),
        solve("closed", 6, stop_condition="user_closed"),
        solve("unsolved", 6, reward=0.0),
        solve("no system", 7, opening=tool_chat()[1:]),
        solve("no tool", 6, opening=[tool_chat()[0], *chat(), *chat()]),
    )
    example = Path(__file__).parents[2] / "deploy/examples/shortest_solves.sh"
    subprocess.run(
        ["sh", example, "runs", "--dataset", "rft", "--tokenizer", word_counter(tmp_path / "tok", PLAIN)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        check=True,
    )
    rows = read_parquet(tmp_path / "rft/train.parquet")
    assert list(rows[0]) == ["messages", "tools", "source", "n_tokens"]
    kept = sorted((len(row["messages"]), row["n_tokens"]) for row in rows)
    assert kept == [(6, 1006), (6, 14_999), (7, 908), (200, 202)]


def test_template_errors_are_drops(tmp_path):
    records = [
        trace("good", tool_chat(), tools=[ADD]),
        trace(messages=chat("forbidden")),
        trace(messages=tool_chat(arguments="{not json")),
    ]
    (row,), funnel = harvest(tmp_path, word_counter(tmp_path / "tok", WITH_TOOLS), *records)
    assert (row["task"], funnel.dropped[Drop.TEMPLATE_ERROR]) == ("good", 2)
    assert funnel.warnings == ["The chat template refused a conversation: not that word"]


@pytest.mark.parametrize("tools", [[ADD], None])
def test_a_template_that_ignores_tools_gets_a_warning(tmp_path, tools):
    _, funnel = harvest(tmp_path, word_counter(tmp_path / "tok", PLAIN), trace("t", tool_chat(), tools=tools))
    assert "ignores tools" in funnel.warnings[0]


def test_templates_may_be_named_or_in_their_own_file(tmp_path):
    named = [{"name": "default", "template": "a"}, {"name": "tool_use", "template": "a b"}]
    counter = load_counter(str(word_counter(tmp_path, named)))
    assert (counter.count(chat(), [], 9), counter.count(chat(), [ADD], 9)) == (1, 2)
    (tmp_path / "chat_template.jinja").write_text("{{ bos_token }} b c")
    assert load_counter(str(tmp_path)).count(chat(), [], 9) == 3


@pytest.mark.parametrize(("template", "message"), [(None, "no chat template"), ("{% if %}", "Cannot load")])
def test_an_unusable_tokenizer_is_refused(tmp_path, template, message):
    with pytest.raises(UserError, match=message):
        load_counter(str(word_counter(tmp_path, template)))


def test_only_counting_needs_the_extra(tmp_path):
    write_lines(tmp_path / "traces.jsonl", trace())
    (tmp_path / "recipe.toml").write_text('inputs = ["out"]\noutput = "staged"')

    def run(*args):
        absent = "tokenizers", "huggingface_hub", "pyarrow", "pandas", "yaml"
        program = (
            f"import sys; sys.modules.update(dict.fromkeys({absent})); from runstitch.cli import *; main()"
        )
        return subprocess.run(
            [sys.executable, "-c", program, *args], cwd=tmp_path, capture_output=True, text=True
        )

    assert run("harvest", ".", "--dataset", "out").returncode == 0
    assert run("dataset", "recipe.toml").returncode == 0
    refused = run("harvest", ".", "--dataset", "out", "--tokenizer", ".")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert ".[datasets]" in refused.stderr


@pytest.fixture
def smollm():
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(MODEL, "tokenizer_config.json")
        return Path(hf_hub_download(MODEL, "tokenizer.json")).parent
    except Exception as error:  # noqa: BLE001
        pytest.skip(f"{MODEL} cannot be downloaded: {error}")


def python_with(transformers):
    """A command that runs Python with transformers, which cannot share an environment with ours."""
    command = ["uv", "run", "--quiet", "--no-project", "--isolated", "--python", sys.executable]
    command += ["--with", transformers, "--with", "jinja2", "python", "-c"]
    if not shutil.which("uv") or subprocess.run([*command, ""], capture_output=True).returncode:
        pytest.skip(f"uv is missing or cannot install {transformers}")
    return command


@pytest.mark.parametrize(
    ("transformers", "template"),
    [("transformers<5", WITH_TOOLS), ("transformers>=5.27", WITH_TOOLS + THINKING)],
    ids=["4", "5"],
)
@pytest.mark.network
def test_counts_equal_those_of_transformers(tmp_path, smollm, transformers, template):
    python = python_with(transformers)
    with_tools = shutil.copytree(smollm, tmp_path / "with_tools")
    (with_tools / "chat_template.jinja").write_text(template)
    question, answer = chat("12345 + 678.90 =  \n\n  13023.9?", "naïve 答案 🙂 <|im_end|>")
    records = [
        trace("digits", [question, answer | {"reasoning_content": "Carry the one. " * 9}]),
        trace("tools", tool_chat(), tools=[ADD]),
    ]
    cases, ours = [], []
    for tokenizer, folder in ((MODEL, smollm), (with_tools, with_tools)):
        for row in harvest(tmp_path, tokenizer, *records)[0]:
            for call in (call for message in row["messages"] for call in message["tool_calls"] or []):
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
            cases.append([str(folder), without_nulls(row["messages"]), json.loads(row["tools"] or "null")])
            ours.append(row["n_tokens"])
    theirs = subprocess.check_output([*python, REFERENCE], input=json.dumps(cases), text=True)
    assert len(ours) == 4
    assert ours == [int(count) for count in theirs.split()]
