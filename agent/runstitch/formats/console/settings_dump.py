"""Settings: pprint, JSON, YAML, `Name(key=value)`, Megatron's rows and a launch script's banner."""

import re
from typing import Literal

from msgspec import field

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Sample
from runstitch.formats.console.literals import (
    MAX_DEPTH,
    MAX_VALUE_LENGTH,
    SETTINGS_CLASS,
    Flattener,
    Malformed,
)
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.stated_settings import USUAL_SETTING, StatedSettings
from runstitch.formats.events import Params, Plan, Saved
from runstitch.formats.masking import mask_secrets, mask_setting

MAX_SETTINGS = 5000
_BATCH = 24
_MAX_FOREIGN_LINES = 100
_NOUNS = ("onfig", "ONFIG", "args", "Args", "rguments", "arameters", "params", "ettings")
_CALL = re.compile(r"(?<![\w.])(?<!\): )(?:\w{1,30}\.){0,8}([A-Z]\w{1,60})(?=\((?:\w{1,80}=|$))")
_BANNER_ROW = re.compile(
    r"\W{0,4}([A-Za-z][\w/.()-]{0,40}+(?: (?!\d)[\w/.()-]{1,20}+){0,3}) *: +"
    r"(?!.{0,300}?(?:[,|] ?[\w ]{1,30}[:=]|\w: |\w \d+\.\d))(\S.{0,300})"
)
_NO_SETTING = re.compile(
    r"(?i)wandb|warn|info|error|note|slurmstepd|srun|traceback|\bfile\b|loading|sav(ed|ing)"
)
_LAST_LINE_OF_A_BANNER = 80
_TITLE = re.compile(
    r"\W{0,80}(?:(?:final|full|training|train|run|experiment|resolved|loaded|using|running|with|all|job|the)"
    r" ){0,3}"
    r"(?:config(?:s|uration)?|args|arguments|hyper-?parameters|hparams|settings)"
    r"(?:[ :=]{1,3}(?=\{)|\W{0,80}$)",
    re.IGNORECASE,
)
_FIRST_SECTIONS = ("data", "trainer", "model", "algorithm", "actor", "policy", "optimizer")
_UNTITLED_DICT = ("{'actor_rollout_ref': ", *(f"{{'{section}': {{" for section in _FIRST_SECTIONS))
_UNTITLED_YAML = tuple(f"{section}:" for section in _FIRST_SECTIONS)
_YAML_ROW = re.compile(
    r"(?P<indent> *+)(?P<key>[A-Za-z_][\w./-]{0,100}+(?:(?: [A-Za-z]{1,20}){1,2}(?=: [^ ]+$))?) *+"
    r"(?::|=|\.{3,}+|(?<=\w{30}  ))(?: *+(?<= )(?P<value>.*)|$)"
)
_YAML_ITEM = re.compile(r" *+- ")
_SECTION = r"(?:(?:trainer|training|train|args|grpo|sft|checkpoint|checkpointing|metrics)\.)?"
_TOTAL_KEY = re.compile(_SECTION + r"(?:total_training_steps|train_iters|max_iters)|training\.steps")
_INTERVAL_KEY = re.compile(_SECTION + "logging_steps")
_FOLDER_KEY = re.compile(
    _SECTION
    + r"(?:output_dir|out_dir|default_local_dir|save|save_dir|(?:ckpt|checkpoint)_dir)|trainer\.ckpt_path"
)


class SettingsDump(Listener):
    """Settings leave in small batches, so that a dump of any size keeps the saved state small."""

    name = "settings"
    markers = (*_NOUNS, *StatedSettings.markers, "Namespace(", "(\n", *_UNTITLED_DICT, *_UNTITLED_YAML)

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
    def is_wanted(cls, memory: Memory) -> bool:
        return not memory.is_training

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        return super().markers_for(memory) + (": ",) * memory.is_opening

    @property
    def is_open(self) -> bool:
        return self.style is not None

    def read(self, line: Line, log: Log) -> bool:
        memory = log.memory
        memory.is_opening &= line.number <= _LAST_LINE_OF_A_BANNER and not (
            memory.logged or memory.claimed_by
        )
        if self.is_open or memory.is_training or line.is_repeat or line.is_code:
            return False
        body = line.body
        if (call := _CALL.search(body[:300])) and call.start() < 200 and not line.text.startswith("  "):
            start, self.is_doubtful = call.end(), not SETTINGS_CLASS.fullmatch(call[1])
        elif (title := _TITLE.match(body)) and not line.text.startswith("    "):
            start = title.end()
        elif body.startswith(_UNTITLED_DICT) or body in _UNTITLED_YAML:
            start = 0
        else:
            return memory.is_opening and self._take_banner_row(line, log)
        self.style, self.speaker, self.count, self.foreign_lines = "titled", line.speaker, 0, 0
        if body[start:]:
            self._take(body[start:], log)
        return call is None or SETTINGS_CLASS.fullmatch(call[1]) is not None

    def _take_banner_row(self, line: Line, log: Log) -> bool:
        """Other listeners still get the line, since it may name a checkpoint."""
        row = _BANNER_ROW.fullmatch(line.text.rstrip())
        key = row[1] if row else ""
        is_result = words.is_result_key(key) and row and re.fullmatch(r"[-\d.]+%?", row[2])
        is_measured = (words.counter_in(key) and not key.endswith("s")) or (
            is_result and not USUAL_SETTING.search(key)
        )
        if (
            row is None
            or is_measured
            or _NO_SETTING.search(key)
            or "%|" in row[2]
            or _CALL.search(line.text[:200])
        ):
            if self.style == "banner" and line.text.strip(" -=*#"):
                self.close(log)
            return False
        self.style = "banner"
        self._add(key, row[2], log)
        return USUAL_SETTING.search(key) is not None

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
        except Malformed:
            return False
        self.flattener.mask()
        for path, value in leaves[:MAX_SETTINGS]:
            self._add(".".join(path), value, log)
        return True

    def _take_row(self, text: str, log: Log) -> bool:
        if _YAML_ITEM.match(text) and self.sections:
            key = ".".join(name for _, name in self.sections)
            items = [self.batch[key]] if key in self.batch else []
            self._add(key, ", ".join([*items, text.strip()[2:]]), log)
            return True
        row = _YAML_ROW.match(text)
        if row is None:
            # The rest of a long value.
            return bool(self.sections) and text.startswith(" " * (self.sections[-1][0] + 4))
        indent = len(row["indent"])
        if " " in row["key"] and not indent:
            return False  # A message, such as `Total training steps: 40`
        if re.fullmatch(
            r"(?i)step|iter|iteration|epoch|wandb|warning|info|error|slurmstepd|srun", row["key"]
        ):
            return indent > 0
        self.sections = [section for section in self.sections if section[0] < indent][:MAX_DEPTH]
        if value := (row["value"] or "").strip():
            self._add(".".join([*(name for _, name in self.sections), row["key"]]), value.strip("'\""), log)
        else:
            self.sections.append((indent, row["key"]))
        return True

    def _add(self, key: str, value: str, log: Log) -> None:
        if len(self.batch) >= _BATCH and key not in self.batch:
            self._report(log)
        self.batch[mask_secrets(key)] = mask_setting(key, value[: MAX_VALUE_LENGTH * 4])[:MAX_VALUE_LENGTH]
        self.count += 1

    def _report(self, log: Log) -> None:
        batch, self.batch = self.batch, {}
        self.is_doubtful = self.is_doubtful and not any(map(USUAL_SETTING.search, batch))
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
            elif _FOLDER_KEY.fullmatch(key) and not re.fullmatch(
                r"(?i)none|null|true|false|\d*|.*\$\{.*", value
            ):
                log.emit(Saved(None, value))

    def close(self, log: Log) -> None:
        if self.batch and (
            self.count > 1 + (self.style == "banner") or any(map(USUAL_SETTING.search, self.batch))
        ):
            self._report(log)
        self.style, self.speaker, self.count, self.foreign_lines = None, "", 0, 0
        self.flattener, self.sections, self.batch, self.is_doubtful = Flattener(), [], {}, False

    samples = (
        Sample(
            "(main pid=3) {'actor_rollout_ref': {'actor': {'lr': 1e-06,\n"
            "(worker pid=4) loading\n"
            "(main pid=3)                                  'betas': [0.9,\n"
            "(main pid=3)                                            0.99]}},\n"
            "(main pid=3)  'trainer': {'default_local_dir': 'ckpt/a', 'resume_mode': 'auto'}}\n",
            [
                Params(
                    {
                        "actor_rollout_ref.actor.lr": "1e-06",
                        "actor_rollout_ref.actor.betas": "[0.9,0.99]",
                        "trainer.default_local_dir": "ckpt/a",
                        "trainer.resume_mode": "auto",
                    }
                ),
                Saved(None, "ckpt/a"),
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
            "Hparams(lr=0.1, optim=AdamConfig(beta=0.9))\nDeviceMesh(size=8, rank=0)\n",
            [Params({"lr": "0.1", "optim.beta": "0.9"})],
        ),
        Sample(
            "=====\nModel: Qwen/Qwen3-4B\nLearning rate: 1e-6\nHF token: abc\n=====\nwandb: Syncing\n",
            [Params({"Model": "Qwen/Qwen3-4B", "Learning rate": "1e-6", "HF token": "***"})],
        ),
        Sample("Config:\n  seed: 1\nTotal training steps: 40\n", [Params({"seed": "1"}), Plan(40)]),
        Sample("Namespace(lr=0.1, eos_token='</s>')\n", [Params({"lr": "0.1", "eos_token": "</s>"})]),
        Sample(
            'Running with configs: {\n  "training": {\n    "steps": 10,\n    "seed": null\n  }\n}\n',
            [Params({"training.steps": "10", "training.seed": "null"}), Plan(10)],
        ),
        Sample(
            "------------ arguments ------------\n  lr .............. 0.0001\n  train_iters ..... 1000\n"
            "-------- end of arguments ---------\n",
            [Params({"lr": "0.0001", "train_iters": "1000"}), Plan(1000)],
        ),
    )
