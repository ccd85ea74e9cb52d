"""The settings that a job prints before it trains. They tell the jobs of a sweep apart.

A dump takes many lines: pprint, JSON, YAML, `Name(key=value)`, Megatron's rows or a launch script's banner.
A command that was echoed, or a few pairs, take one.
"""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.console import literals
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Sample
from runstitch.formats.console.literals import MAX_VALUE_LENGTH, SETTINGS_CLASS, Flattener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.events import Params, Plan, Saved
from runstitch.formats.masking import mask_secrets, mask_setting

MAX_SETTINGS = 5000
_BATCH = 24
_MAX_FOREIGN_LINES = 100
_MAX_STATEMENT_LENGTH = 8000
_LAST_LINE_OF_A_BANNER = 80
_USUAL_SETTING = re.compile(r"(?i)(?:^|[._ ])(?:lr|learning[_ ]rate|batch[_ ]size|seed)$")

# What opens a dump
_NOUN = r"(?:config(?:s|uration)?|args|arguments|hyper-?parameters|hparams|settings)"
_ADJECTIVE = r"(?:final|full|training|train|run|experiment|resolved|loaded|using|running|with|all|job|the)"
_TITLE = re.compile(rf"(?i)\W{{0,80}}(?:{_ADJECTIVE} ){{0,3}}{_NOUN}(?:[ :=]{{1,3}}(?=\{{)|\W{{0,80}}$)")
_CALL = re.compile(r"(?<![\w.])(?<!\): )(?:\w{1,30}\.){0,8}([A-Z]\w{1,60})(?=\((?:\w{1,80}=|$))")
_FIRST_SECTIONS = ("data", "trainer", "model", "algorithm", "actor", "policy", "optimizer")
_UNTITLED_DICT = ("{'actor_rollout_ref': ", *(f"{{'{section}': {{" for section in _FIRST_SECTIONS))
_UNTITLED_YAML = tuple(f"{section}:" for section in _FIRST_SECTIONS)

# Its rows
_YAML_ROW = re.compile(
    r"(?P<indent> *+)(?P<key>[A-Za-z_][\w./-]{0,100}+(?:(?: [A-Za-z]{1,20}){1,2}(?=: [^ ]+$))?) *+"
    r"(?::|=|\.{3,}+|(?<=\w{30}  ))(?: *+(?<= )(?P<value>.*)|$)"
)
_NO_YAML_KEY = re.compile(r"(?i)step|iter|iteration|epoch|wandb|warning|info|error|slurmstepd|srun")
_BANNER_ROW = re.compile(
    r"\W{0,4}([A-Za-z][\w/.()-]{0,40}+(?: (?!\d)[\w/.()-]{1,20}+){0,3}) *: +"
    r"(?!.{0,300}?(?:[,|] ?[\w ]{1,30}[:=]|\w: |\w \d+\.\d))(\S.{0,300})"
)
_NO_BANNER_KEY = re.compile(
    r"(?i)wandb|warn|info|error|note|srun|slurmstepd|traceback|\bfile\b|loading|sav(ed|ing)"
)

# Settings on one line
_STATED = ("lr=", "lr:", "lr =", "lr'", 'lr"', "learning_rate", "batch_size", "seed", "--lr ", "-rate")
_LABEL = re.compile(rf"(?i)(?:\w{{1,20}} )?{_NOUN}:? +")
_PAIR = re.compile(r"""["']?([A-Za-z_][\w.]{0,80}+)["']?(?: ?= ?|: )["']?([\w./+-]{1,200}+)["']?[ ,|]*+""")
_COMMAND = re.compile(r"\++ (?:srun|torchrun|accelerate|deepspeed|uv|ray|\S{0,200}python[\d.]{0,5}) ")
_ARGUMENT = re.compile(
    r" '?(?:--([\w.-]{1,80}+)[ =]|\+{0,2}([A-Za-z_][\w.]{0,80}+)=)'?(?!--)([^\s']{1,200}+)"
)
_MEASURED = re.compile(r"(?i)(?:^|[._])(?:step|iter|iteration|epoch|episode|loss|reward|acc|rank)$")

# Those that runstitch acts on
_SECTION = r"(?:(?:trainer|training|train|args|grpo|sft|checkpoint|checkpointing|metrics)\.)?"
_TOTAL_KEY = re.compile(_SECTION + r"(?:total_training_steps|train_iters|max_iters)|training\.steps")
_INTERVAL_KEY = re.compile(_SECTION + "logging_steps")
_FOLDER_KEY = re.compile(
    _SECTION
    + r"(?:output_dir|out_dir|default_local_dir|save|save_dir|(?:ckpt|checkpoint)_dir)|trainer\.ckpt_path"
)
_NO_FOLDER = re.compile(r"(?i)none|null|true|false|\d*|.*\$\{.*")


class Settings(Listener):
    """Settings leave in small batches, so that a dump of any size keeps the saved state small."""

    name = "settings"
    markers = (
        *("onfig", "ONFIG", "args", "Args", "rguments", "arameters", "params", "ettings"),
        *("Namespace(", "(\n", *_UNTITLED_DICT, *_UNTITLED_YAML, *_STATED),
    )

    style: Literal["titled", "brackets", "rows", "banner"] | None = None
    is_doubtful: bool = False
    """Any object prints as `Name(key=value)`. One with no telling name must hold a usual setting."""
    speaker: str = ""
    flattener: Flattener = field(default_factory=Flattener)
    sections: list[tuple[int, str]] = field(default_factory=list)
    """The indent and key of each YAML mapping or list that is open."""
    batch: dict[str, str] = field(default_factory=dict)
    count: int = 0
    foreign_lines: int = 0

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        return (("Namespace(",) if memory.is_training else cls.markers) + (": ",) * memory.is_opening

    @property
    def is_open(self) -> bool:
        return self.style is not None

    def read(self, line: Line, log: Log) -> bool:
        memory = log.memory
        if line.number > _LAST_LINE_OF_A_BANNER or memory.logged or memory.claimed_by:
            memory.is_opening = False
        if (memory.is_training and not line.text.startswith("Namespace(")) or line.is_repeat:
            return False
        if not (self.is_open or line.is_code) and self._open(line, log):
            return True
        has_trained = memory.last_step is not None or memory.has_dicts
        pairs = {} if has_trained or not any(it in line.text for it in _STATED) else _stated_on_one_line(line)
        if any(map(_USUAL_SETTING.search, pairs)):
            _note_line(line, pairs, log)
            log.emit(Params({mask_secrets(key): mask_setting(key, value) for key, value in pairs.items()}))
        return False

    def _open(self, line: Line, log: Log) -> bool:
        body, is_sure = line.body, True
        if (call := _CALL.search(body[:300])) and call.start() < 200 and not line.text.startswith("  "):
            start, is_sure = call.end(), SETTINGS_CLASS.fullmatch(call[1]) is not None
        elif (title := _TITLE.match(body)) and not line.text.startswith("    "):
            start = title.end()
        elif body.startswith(_UNTITLED_DICT) or body in _UNTITLED_YAML:
            start = 0
        else:
            return log.memory.is_opening and self._take_banner_row(line, log)
        self.style, self.speaker, self.is_doubtful = "titled", line.speaker, not is_sure
        self._take(body[start:], log)
        return is_sure

    def follow(self, line: Line, log: Log) -> bool:
        if self.style == "banner":
            return self._take_banner_row(line, log)
        if not line.text.strip():
            return False
        if line.speaker != self.speaker or line.is_repeat:
            self.foreign_lines += 1
            if self.foreign_lines > _MAX_FOREIGN_LINES:
                self.close(log)
            return False
        self.foreign_lines = 0
        # Some loggers put their prefix before every row.
        return self._take(line.body if line.text[0] in "[0123456789" else line.text, log)

    def _take_banner_row(self, line: Line, log: Log) -> bool:
        text = line.text
        row = _BANNER_ROW.fullmatch(text.rstrip())
        if row and _is_setting(row[1], row[2]) and not _CALL.search(text[:200]):
            self.style = "banner"
            _note_line(line, [row[1]], log)
            self._add(row[1], row[2], log)
            # Other listeners get the other rows too, since one may name a checkpoint.
            return _USUAL_SETTING.search(row[1]) is not None
        if self.is_open and text.strip(" -=*#"):
            self.close(log)
        return False

    def _take(self, text: str, log: Log) -> bool:
        if self.style == "titled":
            if not text.strip(" -=*"):
                return False
            self.style = "brackets" if text.lstrip()[0] in "{(" else "rows"
        belongs = self._take_brackets(text, log) if self.style == "brackets" else self._take_row(text, log)
        is_whole = self.style == "brackets" and not self.flattener.is_open
        if not belongs or is_whole or self.count > MAX_SETTINGS:
            self.close(log)
        return belongs

    def _take_brackets(self, text: str, log: Log) -> bool:
        if self.flattener.is_open and not re.match(r"""[\s}\])'"]|\w+=""", text):
            return False
        try:
            leaves = self.flattener.feed(text)
        except literals.Malformed:
            return False
        self.flattener.mask()
        for path, value in leaves[:MAX_SETTINGS]:
            self._add(".".join(path), value, log)
        return True

    def _take_row(self, text: str, log: Log) -> bool:
        if self.sections and text.lstrip(" ").startswith("- "):
            key = ".".join(name for _, name in self.sections)
            items = [self.batch[key]] if key in self.batch else []
            self._add(key, ", ".join([*items, text.strip()[2:]]), log)
            return True
        row = _YAML_ROW.match(text)
        if row is None:
            # The rest of a long value.
            return bool(self.sections) and text.startswith(" " * (self.sections[-1][0] + 4))
        indent, key, value = len(row["indent"]), row["key"], (row["value"] or "").strip()
        if _NO_YAML_KEY.fullmatch(key) or (" " in key and not indent) or "%|" in value:
            return indent > 0  # A message, such as `Total training steps: 40`, ends the dump.
        self.sections = [section for section in self.sections if section[0] < indent][: literals.MAX_DEPTH]
        if value:
            self._add(".".join([*(name for _, name in self.sections), key]), value.strip("'\""), log)
        else:
            self.sections.append((indent, key))
        return True

    def _add(self, key: str, value: str, log: Log) -> None:
        if len(self.batch) >= _BATCH and key not in self.batch:
            self._report(log)
        self.batch[mask_secrets(key)] = mask_setting(key, value[: MAX_VALUE_LENGTH * 4])[:MAX_VALUE_LENGTH]
        self.count += 1

    def _report(self, log: Log) -> None:
        batch, self.batch = self.batch, {}
        self.is_doubtful = self.is_doubtful and not any(map(_USUAL_SETTING.search, batch))
        if self.is_doubtful:
            return
        log.emit(Params(batch))
        for key, value in batch.items():
            number = int(float(value)) if re.fullmatch(r"\d{1,12}(?:\.0)?", value) else 0
            # Elsewhere `max_steps` often limits an episode.
            is_trainers = key == "max_steps" and "max_grad_norm" in batch
            if number and (is_trainers or _TOTAL_KEY.fullmatch(key)):
                log.emit(Plan(total_steps=number))
            elif number and _INTERVAL_KEY.fullmatch(key):
                log.emit(Plan(logging_steps=number))
            elif _FOLDER_KEY.fullmatch(key) and not _NO_FOLDER.fullmatch(value):
                log.emit(Saved(None, value))

    def close(self, log: Log) -> None:
        is_dump = self.count > (2 if self.style == "banner" else 1)
        if self.batch and (is_dump or any(map(_USUAL_SETTING.search, self.batch))):
            self._report(log)
        self.style, self.speaker, self.count, self.foreign_lines = None, "", 0, 0
        self.flattener, self.sections, self.batch, self.is_doubtful = Flattener(), [], {}, False

    samples = (
        Sample(
            "(main pid=3) {'actor': {'lr': 1e-06,\n(worker pid=4) loading\n(main pid=3)   'betas': [0.9,\n"
            "(main pid=3)             0.99]},\n(main pid=3)  'trainer': {'save_dir': 'a'}}\n",
            [
                Params({"actor.lr": "1e-06", "actor.betas": "[0.9,0.99]", "trainer.save_dir": "a"}),
                Saved(None, "a"),
            ],
        ),
        Sample(
            "2026-03-01 10:00:00.123 | INFO     | main:run:9 - data:\n"
            "  files:\n  - a.parquet\n  - b.parquet\n"
            "trainer:\n  api_key: abc\n  seed: 42\nStarting up\n",
            [Params({"data.files": "a.parquet, b.parquet", "trainer.api_key": "***", "trainer.seed": "42"})],
        ),
        Sample(
            "Training/evaluation parameters TrainingArguments(\nhub_token=abc,\nlogging_steps=10,\n)\n",
            [Params({"hub_token": "***", "logging_steps": "10"}), Plan(logging_steps=10)],
        ),
        Sample(
            "Hparams(lr=0.1, optim=AdamConfig(beta=0.9))\nDeviceMesh(size=8, rank=0)\n"
            "Namespace(lr=0.1, eos_token='</s>')\n",
            [Params({"lr": "0.1", "optim.beta": "0.9"}), Params({"lr": "0.1", "eos_token": "</s>"})],
        ),
        Sample(
            "=====\nModel: Qwen/Qwen3-4B\nLearning rate: 1e-6\nHF token: abc\n=====\nwandb: Syncing\n",
            [Params({"Model": "Qwen/Qwen3-4B", "Learning rate": "1e-6", "HF token": "***"})],
        ),
        Sample("Config:\n  seed: 1\nTotal training steps: 40\n", [Params({"seed": "1"}), Plan(40)]),
        Sample(
            'Running with configs: {\n  "training": {\n    "steps": 10,\n    "seed": null\n  }\n}\n',
            [Params({"training.steps": "10", "training.seed": "null"}), Plan(10)],
        ),
        Sample(
            "------------ arguments ------------\n  lr .............. 0.0001\n  train_iters ..... 1000\n"
            "-------- end of arguments ---------\n",
            [Params({"lr": "0.0001", "train_iters": "1000"}), Plan(1000)],
        ),
        Sample("Config: lr=0.001 hf_token=abc\n", [Params({"lr": "0.001", "hf_token": "***"})]),
        Sample("{'lr': 1e-05, 'seed': 1}\n", [Params({"lr": "1e-05", "seed": "1"})]),
        Sample("learning_rate: 0.01\n", [Params({"learning_rate": "0.01"})]),
        Sample(
            "+ python3 -u train.py --bf16 --learning-rate 0.1 --api_key=abc +optim.beta=0.9\n",
            [Params({"learning_rate": "0.1", "api_key": "***", "optim.beta": "0.9"})],
        ),
        Sample("Setting seed=3 for the sampler\nrank=1 seed=43\n+ echo --lr 0.1\n", []),
    )


def _note_line(line: Line, keys: Iterable[str], log: Log) -> None:
    if not all(map(words.is_schedule_key, keys)):  # An epoch may open with its learning rate.
        log.memory.setting_line = line.number


def _is_setting(key: str, value: str) -> bool:
    """Whether a banner's row is neither a measurement nor a message."""
    is_count = words.counter_in(key) and not key.endswith("s")
    is_result = words.is_result_key(key) and re.fullmatch(r"[-\d.]+%?", value)
    is_measured = is_count or (is_result and not _USUAL_SETTING.search(key))
    return not (is_measured or _NO_BANNER_KEY.search(key) or "%|" in value)


def _stated_on_one_line(line: Line) -> dict[str, str]:
    """The options and Hydra overrides of a command that `set -x` echoed, or a line of nothing but pairs."""
    if len(line.text) > _MAX_STATEMENT_LENGTH or line.text[:1].isspace():
        return {}
    if _COMMAND.match(line.text):
        return {option.replace("-", "_") or key: value for option, key, value in _ARGUMENT.findall(line.text)}
    body = line.body
    text = body[label.end() :] if (label := _LABEL.match(body)) else body.removeprefix("{").removesuffix("}")
    pairs = dict(_PAIR.findall(text))
    return {} if any(map(_MEASURED.search, pairs)) or _PAIR.sub("", text) else pairs
