"""Prints rollouts: the verdict on each, and then its conversation."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from runstitch.query.rollouts import Rollout, StepRollouts
from runstitch.render.plain_text import plain_number
from runstitch.render.wording import counted
from runstitch.rollouts.transcripts import Block, Score, Transcript
from runstitch.terminal.screen import Cell, pairs, section, text

_STYLES = {"system": "dim", "tool": "dim", "user": "cyan"}


def show_rollouts(found: StepRollouts | None) -> Iterator[RenderableType]:
    if not found:
        return
    at_step = "" if found.step is None else f" at step {found.step:,}"
    for number, rollout in enumerate(found.rollouts, 1):
        yield section(f"Rollout {number} of {found.total:,}{at_step}", pairs(_rows(rollout)))
    if len(found.rollouts) < found.total:
        yield ""
        yield text("These are the best and the worst in turn; --rollouts N prints more.", "dim")


def _rows(rollout: Rollout) -> Iterator[Sequence[Cell]]:
    transcript = rollout.transcript
    yield [text("task", "dim"), rollout.task]
    yield [text("result", "dim"), _verdict(rollout)]
    yield from ([text(name, "dim"), _lines(value)] for name, value in _facts(transcript) if value)
    purged = "" if transcript else ", which has been deleted or overwritten"
    yield [text("file", "dim"), f"{rollout.file}, line {rollout.line}{purged}"]
    if transcript and transcript.blocks:
        yield ["", ""]
        yield from map(_block, transcript.blocks)


def _verdict(rollout: Rollout) -> Text:
    facts = [
        "no reward" if rollout.reward is None else f"reward {plain_number(rollout.reward)}",
        "evaluation" if rollout.is_eval else None,
        rollout.stop_reason,
        counted(rollout.turns, "turn") if rollout.turns else None,
    ]
    solved = text("solved", "green") if rollout.solved else text("not solved", "red")
    return Text(", ").join([solved, *map(text, filter(None, facts))])


def _facts(transcript: Transcript | None) -> list[tuple[str, str]]:
    if not transcript:
        return []
    scores = ", ".join(map(_score, transcript.scores))
    return [("scores", scores), ("answer", transcript.answer), ("error", transcript.error)]


def _score(part: Score) -> str:
    weight = "" if part.weight is None or part.weight == 1 else f" x {plain_number(part.weight)}"
    return f"{part.name} {'not scored' if part.score is None else plain_number(part.score)}{weight}"


def _block(block: Block) -> list[Cell]:
    speaker = block.role[:12] if block.kind == "text" else block.kind
    style = "dim" if block.kind in ("reasoning", "note") else _STYLES.get(block.role, "")
    body = _lines(block.text.strip(), style)
    if block.kind == "call":
        body = Text("\n").join(filter(None, [text(block.label, "bold"), body]))
    return [text(speaker, "bold"), body]


def _lines(words: str, style: str = "") -> Text:
    """Of the control characters, only line breaks and tabs keep their effect."""
    return Text("\n").join(
        text(line.expandtabs(4), style) for line in words.replace("\r\n", "\n").split("\n")
    )
