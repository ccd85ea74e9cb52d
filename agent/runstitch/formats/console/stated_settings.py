"""Settings that a script states on one line before it trains. They tell the jobs of a sweep apart."""

import re

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Sample
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.events import Params
from runstitch.formats.masking import mask_secrets, mask_setting

USUAL_SETTING = re.compile(r"(?i)(?:^|[._ ])(?:lr|learning[_ ]rate|batch[_ ]size|seed)$")
_MAX_LENGTH = 8000
_TITLE = re.compile(
    r"(?:\w{1,20} )?(?:config(?:uration)?|args|arguments|hyper-?parameters|hparams|settings):? +",
    re.IGNORECASE,
)
_PAIR = re.compile(r"""["']?([A-Za-z_][\w.]{0,80}+)["']?(?: ?= ?|: )["']?([\w./+-]{1,200}+)["']?[ ,|]*+""")
_COMMAND = re.compile(r"\++ (?:srun|torchrun|accelerate|deepspeed|uv|ray|\S{0,200}python[\d.]{0,5}) ")
_ARGUMENT = re.compile(
    r" '?(?:--([\w.-]{1,80}+)[ =]|\+{0,2}([A-Za-z_][\w.]{0,80}+)=)'?(?!--)([^\s']{1,200}+)"
)
_MEASURED = re.compile(
    r"(?:^|[._])(?:step|iter|iteration|epoch|episode|loss|reward|acc|rank)$", re.IGNORECASE
)


class StatedSettings(Listener):
    name = "stated settings"
    markers = ("lr=", "lr:", "lr =", "lr'", 'lr"', "learning_rate", "batch_size", "seed", "--lr ", "-rate")

    @classmethod
    def is_wanted(cls, memory: Memory) -> bool:
        return not memory.is_training

    def read(self, line: Line, log: Log) -> bool:
        has_trained = log.memory.last_step is not None or log.memory.has_dicts
        if has_trained or len(line.text) > _MAX_LENGTH or line.is_repeat or line.text[:1].isspace():
            return False
        pairs = _arguments(line.text) if _COMMAND.match(line.text) else _only_pairs(line.body)
        if any(map(USUAL_SETTING.search, pairs)):
            log.emit(Params({mask_secrets(key): mask_setting(key, value) for key, value in pairs.items()}))
        return False

    samples = (
        Sample("Config: lr=0.001 hf_token=abc\n", [Params({"lr": "0.001", "hf_token": "***"})]),
        Sample("{'lr': 1e-05, 'seed': 1}\n", [Params({"lr": "1e-05", "seed": "1"})]),
        Sample("learning_rate: 0.01\n", [Params({"learning_rate": "0.01"})]),
        Sample(
            "+ python3 -u train.py --bf16 --learning-rate 0.1 --api_key=abc +optim.beta=0.9\n",
            [Params({"learning_rate": "0.1", "api_key": "***", "optim.beta": "0.9"})],
        ),
        Sample("Setting seed=3 for the sampler\nrank=1 seed=43\n+ echo --lr 0.1\n", []),
    )


def _arguments(command: str) -> dict[str, str]:
    """The options and Hydra overrides of a command that `set -x` echoed."""
    return {option.replace("-", "_") or key: value for option, key, value in _ARGUMENT.findall(command)}


def _only_pairs(body: str) -> dict[str, str]:
    """Empty if the line holds anything else, or a measurement."""
    title = _TITLE.match(body)
    text = body[title.end() :] if title else body.removeprefix("{").removesuffix("}")
    pairs = dict(_PAIR.findall(text))
    return {} if any(map(_MEASURED.search, pairs)) or _PAIR.sub("", text) else pairs
