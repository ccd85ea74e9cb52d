"""The usual ways of saying that training resumed, starts afresh or was saved."""

import re

from runstitch.formats.checkpoint_names import step_in_path, step_named
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Row, Sample
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.messages import clean_path
from runstitch.formats.console.numbers import STEP, parse_step
from runstitch.formats.console.pairs import count_prose
from runstitch.formats.events import Fresh, Resumed, Saved

_MAX_LENGTH = 1200
_RESUMING = re.compile(
    r"(?<![\w/.'\"=-])(?:(?:auto-?)?resum(?:ing|ed|e(?= (?:from|training|at|checkpoint)\b))(?![\w/'\"=])"
    r"|continuing (?:training )?from|restored all states"
    r"|(?:re)?starting (?:training )?(?:from|at)(?= \w*.?step))",
    re.IGNORECASE,
)
_LOADING = re.compile(
    r"\b(?:load|restor)(?:ed|ing)\b(?:[\w ]{0,30}?\b(?:checkpoint|ckpt|training state)"
    r"| \S{0,300}/checkpoints?/)",
    re.IGNORECASE,
)
_SAVING = re.compile(
    r"\b(?:sav(?:ed|ing)|wrote|writing)\b[\w ]{0,20}?\b(?:checkpoint|ckpt)\b"
    r"|\b(?:checkpoint|ckpt) (?:saved|written)",
    re.IGNORECASE,
)
_FRESH = re.compile(
    r"(?<!will )\b(?:start(?:ing)?|training|new model)(?: (?:training|a|new|run))* from scratch"
    r"|\bstarting (?:a )?fresh\b|^\W{0,4}no (?:existing |previous )?checkpoints? found",
    re.IGNORECASE,
)
_CHAT = re.compile(r"\b(?:let'?s?|we|I|you|me)\b|.{250}", re.IGNORECASE)
_ASKED_TO_RESUME = re.compile(r"\[resume\w?\]|\bresume\w{0,20} ?[:=]", re.IGNORECASE)
_NOT_DONE = re.compile(
    r"\b(?:no|not|cannot|can't|could|couldn't|fail\w*|unable|without|skip\w*|if|when|to|can|would|should)\b",
    re.IGNORECASE,
)
_OTHER_PURPOSE = re.compile(
    r"(?<![\w/.-])(?:download\w*|upload\w*|eval\w*|inference|test(?:ing)?|pre-?trained|shards?|wandb|generation"
    r"|data ?(?:set|loader)|disabled|none|false|null)(?![\w/-])",
    re.IGNORECASE,
)
_STEP = re.compile(
    rf"(?:^|(?<=[\s(\[,@'\"]))(?:(?:global|train|training|start|last)[_ ])?(?:step|iter|iteration|update)"
    rf"(?:_num)?['\"]?[ :=#]{{1,3}}({STEP})(?!\.\d)|(?<=[\s(])(?<!every )({STEP}) (?:updates|steps)\b"
    rf"|^resum\w+ at ({STEP})(?= from |\.?$)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\s'\"`,;()\[\]]+")
_PATH = re.compile(r"[^\d/]/|/[^\d/]|\.(?:pt|pth|ckpt|bin|tar|pkl|safetensors)$")


class Checkpoints(Listener):
    name = "checkpoints"
    markers = (
        *("esum", "ESUM", "ontinuing ", "estored all", "heckpoint", "ckpt"),
        *("from scratch", "tarting fr", "tarting a", "tarting training "),
    )

    @classmethod
    def is_wanted(cls, memory: Memory) -> bool:
        # Other trainers have their own words, and print generations that may hold any of these.
        return not memory.is_training or memory.claimed_by in (None, "Trainer")

    def read(self, line: Line, log: Log) -> bool:
        if len(line.text) > _MAX_LENGTH or line.is_code or log.is_bystander(line):
            return False
        body = line.body
        if _FRESH.search(body):
            if not _CHAT.search(body) and not log.memory.is_training and log.memory.resume_step is None:
                log.emit(Fresh())
        elif verb := _stated(_RESUMING, body):
            return _read_resume(verb, log)
        elif _stated(_SAVING, body):
            return _read_save(body, log)
        elif _stated(_LOADING, body) or _stated(_ASKED_TO_RESUME, line.text):
            step, path = _step_and_path(body)
            earlier = log.memory.loaded or Resumed()
            log.memory.loaded = Resumed(step or earlier.step, path or earlier.path)
        return False

    samples = (
        Sample("Resuming training from training_step 427\n", [Resumed(427)]),
        Sample(
            "Checkpoint detected, resuming training at out/checkpoint-50.\n",
            [Resumed(50, "out/checkpoint-50")],
        ),
        Sample("resumed at 300 from out/a.pt\n", [Resumed(300, "out/a.pt")]),
        Sample("[INFO] No checkpoint found. Starting from scratch.\n", [Fresh()]),
        Sample(
            "Saved checkpoint to out/a/step_100.pt\nsaving checkpoint to out/a/last.ckpt\n",
            [Saved(100, "out/a/step_100.pt"), Saved(None, "out/a/last.ckpt")],
        ),
        Sample(
            "Loaded checkpoint: out/a/last.ckpt (epoch=4, global_step=10254)\n"
            "epoch=4 step=10260 loss=0.1418\nepoch=4 step=10270 loss=0.1411\n",
            [
                Resumed(10254, "out/a/last.ckpt"),
                Row(10260, {"epoch": 4, "loss": 0.1418}),
                Row(10270, {"epoch": 4, "loss": 0.1411}),
            ],
        ),
        Sample(
            'Loading "/a/checkpoint/g_00000030"\nstep 35 loss 0.9\nstep 40 loss 0.8\n',
            [Resumed(None, "/a/checkpoint/g_00000030"), Row(35, {"loss": 0.9}), Row(40, {"loss": 0.8})],
        ),
        Sample(
            "Loaded checkpoint base/step_5000.pt\nstep 1 loss 0.9\nstep 2 loss 0.8\n",
            [Row(1, {"loss": 0.9}), Row(2, {"loss": 0.8})],
        ),
        Sample(
            "resume_mode: auto\nResuming from stage 4\nTo resume from step 100, pass --resume out/step_100\n"
            "Loading checkpoint shards: 100%\nResuming download of data/part-3.bin\n"
            "Continuing from step 2, we add the two numbers.\nLet's start from scratch.\n"
            'print("Resuming from step 5")\n',
            [],
        ),
    )


def _stated(verbs: re.Pattern[str], body: str) -> re.Match[str] | None:
    """The verb, if the line reports it as done, and for training."""
    verb = verbs.search(body)
    if verb is None or verb.start() > 200 or _NOT_DONE.search(body[: verb.start()]):
        return None
    return None if _OTHER_PURPOSE.search(body.partition(" (")[0]) else verb


def _step_and_path(text: str) -> tuple[int | None, str | None]:
    words = (
        clean_path(word) for word in _WORD.findall(re.sub(r"\b(?:path|dir|file|checkpoint)=", " ", text))
    )
    path = next(
        (word for word in words if _PATH.search(word) or ("=" not in word and step_named(word))), None
    )
    if path and (numbered := re.fullmatch(r"(.*)/(\d{1,12})/?", path)):  # As Orbax names them.
        return int(numbered[2]), numbered[1]
    if named := _STEP.search(text):
        return parse_step(named[1] or named[2] or named[3]), path
    return step_in_path(path or ""), path


def _read_resume(verb: re.Match[str], log: Log) -> bool:
    text = verb.string[verb.start() :]
    # "Continuing from step 2, we add the two" is a model's reasoning.
    if not re.search(r"(?i)resum|restor|training", verb[0]) and (count_prose(text) > 2 or _CHAT.search(text)):
        return False
    step, path = _step_and_path(text)
    if step is None and path is None:
        step, path = _step_and_path(verb.string)
    memory = log.memory
    if step == 0 or (step == 1 and text.lower().startswith("starting")):
        if not memory.is_training:
            log.emit(Fresh())
    elif memory.is_training and (
        step is None or step == memory.last_step or text.lower().startswith("start")
    ):
        return False  # The same process, after a pause.
    elif step or path or re.search(r"(?i)\b(?:checkpoint|epoch [1-9]|training from)", text):
        log.emit(Resumed(step, path))
    else:
        return False
    return True


def _read_save(text: str, log: Log) -> bool:
    step, path = _step_and_path(text)
    # A name that changes with each save, or that of the best model, is not the folder of them all.
    if step is not None or (path and not re.search(r"(?i)(?:epoch|best|final)[^/]{0,20}/?$", path)):
        log.emit(Saved(step, path))
    return not re.search(r"(?i)loss[^,|]{0,20}[,|]", text)
