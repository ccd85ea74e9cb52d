"""The usual ways in which any script says that its training resumed, starts afresh, was saved or is over."""

import re

from runstitch.formats.checkpoint_names import step_in_path, step_named
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Row, Sample
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.messages import clean_path
from runstitch.formats.console.numbers import STEP, parse_step
from runstitch.formats.console.pairs import count_prose
from runstitch.formats.events import Ended, Fresh, Resumed, Saved
from runstitch.formats.masking import excerpt

_MAX_LENGTH = 1200
_RESUMING = re.compile(
    r"(?i)(?<![\w/.'\"=-])(?:(?:auto-?)?resum(?:ing|ed|e(?= (?:from|training|at|checkpoint)\b))(?![\w/'\"=])"
    r"|continuing (?:training )?from|restored all states|loaded [\w ]{0,30}optimi[sz]er state"
    r"|(?:re)?starting (?:training )?(?:from|at)(?= \w*.?step))"
)
_LOADING = re.compile(
    r"(?i)\b(?:load|restor)(?:ed|ing)\b(?:[\w ]{0,50}?\b(?:checkpoint|ckpt|training state)"
    r"| \S{0,300}/checkpoints?/)"
)
_EPOCHS_DONE = re.compile(r"\(epoch (\d{1,9})\)")
_SAVING = re.compile(
    r"(?i)\b(?:sav(?:ed|ing)|wrote|writing)\b[\w ]{0,20}?\b(?:checkpoint|ckpt)\b"
    r"|\b(?:checkpoint|ckpt)(?: is| was)? (?:saved|written)"
)
_FRESH = re.compile(
    r"(?i)(?<!will )\b(?:start(?:ing)?|training|new model)(?: (?:training|a|new|run))* from scratch"
    r"|\bstarting (?:a )?fresh\b|^\W{0,4}no (?:existing |previous )?checkpoints? (?:found|loaded)"
)
_CHAT = re.compile(r"(?i)\b(?:let'?s?|we|I|you|me)\b|.{250}")
_ASKED_TO_RESUME = re.compile(r"(?i)\[resume\w?\]|\bresume\w{0,20} ?[:=]")
_NOT_DONE = re.compile(
    r"(?i)\b(?:no|not|cannot|can't|could|couldn't|fail\w*|unable|without|skip\w*"
    r"|if|when|to|can|would|should)\b"
)
_OTHER_PURPOSE = re.compile(
    r"(?i)(?<![\w/.-])(?:download\w*|upload\w*|eval\w*|inference|test(?:ing)?|pre-?trained|shards?|wandb"
    r"|generation|data ?(?:set|loader)|disabled|none|false|null)(?![\w/-])"
)
_STEP = re.compile(
    rf"(?i)(?:^|(?<=[\s(\[,@'\"]))(?:(?:global|train|training|start|last)[_ ])?(?:step|iter|iteration|update)"
    rf"(?:_num)?['\"]?[ :=#]{{1,3}}({STEP})(?!\.\d)|(?<=[\s(])(?<!every )({STEP}) (?:updates|steps)\b"
    rf"|^resum\w+ at ({STEP})(?= from |\.?$)"
)
_WORD = re.compile(r"[^\s'\"`,;()\[\]]+")
_PATH = re.compile(r"[^\d/]/|/[^\d/]|\.(?:pt|pth|ckpt|bin|tar|pkl|safetensors)$")
_NORMAL_END = re.compile(
    r"(?i)\W{0,12}(?:(?:training|train|pre-?training|fine-?tuning)(?: run| loop)?"
    r"(?: is| has| was)?(?: successfully)? (?:completed?|finished|done|ended)"
    r"|(?:finished|completed|done) training)"
    r"(?: successfully)?(?: (?:in|after|at) (?!(?:step|epoch|iter))\S.{0,60}|[:.!,] .{0,100}|\W{0,12})"
    r"|Total training time:? \S.{0,40}|`Trainer\.fit` stopped: `max_\w+=\d+` reached\."
    # PPO cuts an update short in the same words, when its KL is too large.
    r"|\W{0,12}early stop(?:ping|ped)?(?: triggered)? (?:at|after) epoch \d(?!.*kl).{0,100}"
)
_NOT_THE_END = re.compile(r"(?i)\b(?:for|of) epoch|(?:code|status)[ :=]+[1-9]|fail|error")
# These say so themselves. The script around them prints "Training finished" after a crash too.
_WITH_THEIR_OWN_END = ("WANDB_MIRROR", "SkyRL", "Trainer", "Megatron-LM", "torchtitan", "prime-rl")
_CHECKPOINT_MARKERS = (
    *("esum", "ESUM", "ontinuing ", "estored all", "heckpoint", "ckpt"),
    *("from scratch", "tarting fr", "tarting a", "tarting training "),
)
_END_MARKERS = (
    *("ing complete", "ing finished", "ing done", "ing ended", "ning is ", "ning has ", "ning success"),
    *("ing Complete", "ing Finished", "ing Done", "ING COMPLETE", "ING FINISHED", "ING DONE"),
    *("ed training", "ed Training", "one training", "otal training time", "Trainer.fit` stopped"),
    *("arly stop", "arly Stop"),
)


class UsualWords(Listener):
    name = "usual words"

    ended_at: int | None = None
    """The step at which the end was last announced. Words that training has outlived once mean nothing."""

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        wants_end = memory.claimed_by not in _WITH_THEIR_OWN_END
        return _CHECKPOINT_MARKERS * _wants_checkpoints(memory) + _END_MARKERS * wants_end

    def read(self, line: Line, log: Log) -> bool:
        if len(line.text) > _MAX_LENGTH or line.is_code:
            return False
        is_heard = _wants_checkpoints(log.memory) and not log.is_bystander(line)
        is_taken = is_heard and _read_checkpoint(line, log)
        is_end = log.memory.claimed_by not in _WITH_THEIR_OWN_END and self._read_end(line.body, log)
        return is_taken or is_end

    def _read_end(self, body: str, log: Log) -> bool:
        if not _NORMAL_END.fullmatch(body) or _NOT_THE_END.search(body):
            return False
        memory, step = log.memory, log.memory.last_step
        if step is not None and (memory.is_training or step == memory.total_steps):
            if self.ended_at is None or step <= self.ended_at:
                log.emit(Ended("completed", excerpt(body)))
            self.ended_at = step
        return True

    samples = (
        Sample(
            "[INFO] No checkpoint found. Starting from scratch.\nResuming training from training_step 427\n"
            "resumed at 300 from out/a.pt\nCheckpoint detected, resuming training at out/checkpoint-50.\n",
            [Fresh(), Resumed(427), Resumed(300, "out/a.pt"), Resumed(50, "out/checkpoint-50")],
        ),
        Sample(
            "Training complete!\nLoaded checkpoint: out/a/last.ckpt (epoch=4, global_step=10254)\n"
            "step=10260 loss=0.5\nstep=10270 loss=0.4\nSaved checkpoint to out/a/step_10270.pt\n"
            "saving checkpoint to out/a/last.ckpt\nTraining finished with exit code 1\n"
            "Training done in 3 min\n",
            [
                Resumed(10254, "out/a/last.ckpt"),
                Row(10260, {"loss": 0.5}),
                Row(10270, {"loss": 0.4}),
                Saved(10270, "out/a/step_10270.pt"),
                Saved(None, "out/a/last.ckpt"),
                Ended("completed", "Training done in 3 min"),
            ],
        ),
        Sample(
            'Loading "/a/checkpoint/g_00000030"\nstep 35 loss 0.9\nstep 40 loss 0.8\n',
            [Resumed(None, "/a/checkpoint/g_00000030"), Row(35, {"loss": 0.9}), Row(40, {"loss": 0.8})],
        ),
        Sample(
            "resume_mode: auto\nResuming from stage 4\nTo resume from step 100, pass --resume out/step_100\n"
            "Loading checkpoint shards: 100%\nResuming download of data/part-3.bin\n"
            "Continuing from step 2, we add the two numbers.\nLet's start from scratch.\n"
            'print("Resuming from step 5")\nLoaded checkpoint base/step_5000.pt\n'
            "step 1 loss 0.9\nstep 2 loss 0.8\n",
            [Row(1, {"loss": 0.9}), Row(2, {"loss": 0.8})],
        ),
    )


def _wants_checkpoints(memory: Memory) -> bool:
    # Other trainers have their own words, and print generations that may hold any of these.
    return not memory.is_training or memory.claimed_by in (None, "Trainer")


def _read_checkpoint(line: Line, log: Log) -> bool:
    body, memory = line.body, log.memory
    if _FRESH.search(body):
        if not _CHAT.search(body) and not memory.is_training and memory.resume_step is None:
            log.emit(Fresh())
    elif verb := _stated(_RESUMING, body):
        return _read_resume(verb, log)
    elif _stated(_SAVING, body):
        step, path = _step_and_path(body)
        # A name that changes with each save, or that of the best model, is not the folder of them all.
        if step is not None or (path and not re.search(r"(?i)(?:epoch|best|final)[^/]{0,20}/?$", path)):
            log.emit(Saved(step, path))
        return not re.search(r"(?i)loss[^,|]{0,20}[,|]|val[^/]{0,20}[ :=]\d+\.\d", body)
    elif _stated(_LOADING, body) or _stated(_ASKED_TO_RESUME, line.text):
        (step, path), earlier = _step_and_path(body), memory.loaded or Resumed()
        if done := _EPOCHS_DONE.search(body):
            memory.epochs_done = int(done[1])
        memory.loaded = Resumed(step or earlier.step, path or earlier.path)
    return False


def _read_resume(verb: re.Match[str], log: Log) -> bool:
    text, memory = verb.string[verb.start() :], log.memory
    # "Continuing from step 2, we add the two" is a model's reasoning.
    if not re.search(r"(?i)resum|restor|training", verb[0]) and (count_prose(text) > 2 or _CHAT.search(text)):
        return False
    step, path = _step_and_path(text)
    if step is None and path is None:
        step, path = _step_and_path(verb.string)
    says_starting = text.lower().startswith("start")
    if step == 0 or (step == 1 and says_starting):
        if not memory.is_training:
            log.emit(Fresh())
        return True
    if memory.is_training and (says_starting or step in (None, memory.last_step)):
        return False  # The same process, after a pause.
    if is_resume := bool(step or path or re.search(r"(?i)\b(?:checkpoint|epoch [1-9]|training from)", text)):
        log.emit(Resumed(step, path))
    return is_resume


def _stated(verbs: re.Pattern[str], body: str) -> re.Match[str] | None:
    """The verb, if the line reports it as done, and for training."""
    verb = verbs.search(body)
    if verb is None or verb.start() > 200 or _NOT_DONE.search(body[: verb.start()]):
        return None
    return None if _OTHER_PURPOSE.search(body.partition(" (")[0]) else verb


def _step_and_path(text: str) -> tuple[int | None, str | None]:
    words = map(clean_path, _WORD.findall(re.sub(r"\b(?:path|dir|file|checkpoint)=", " ", text)))
    path = next((it for it in words if _PATH.search(it) or ("=" not in it and step_named(it))), None)
    if path and (numbered := re.fullmatch(r"(.*)/(\d{1,12})/?", path)):  # As Orbax names them.
        return int(numbered[2]), numbered[1]
    if named := _STEP.search(text):
        return parse_step(named[1] or named[2] or named[3]), path
    return step_in_path(path or ""), path
