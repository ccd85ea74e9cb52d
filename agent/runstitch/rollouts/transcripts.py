"""Rollouts as people read them: plain text, masked, and of a bounded length."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from runstitch.formats.masking import MASK, is_secret_key, mask_secrets
from runstitch.rollouts.chat import has_media, split_reasoning, to_json, to_messages, to_tools
from runstitch.rollouts.model import Conversation, Json, MalformedError, Rollout, Trace
from runstitch.rollouts.reading import malformed_if_misshapen, read_rollouts_at

_MAIN_BLOCKS, _BRANCH_BLOCKS, _BRANCHES = 120, 12, 4
_MAX_SCORES = _MAX_TOOLS = 32
_LABEL, _QUESTION, _DETAIL = 80, 140, 600
_LONGEST_SECRET = 4096
_NOT_A_SCORE = re.compile(r"id|example_id|step|reward|score|.*_ms")
# verl and SkyRL log a prompt as one text, which begins with a system prompt that every task shares.
_BEFORE_THE_QUESTION = re.compile(
    r"(?:<\|im_start\|>)?(?:system\n.*?(?:\n|<\|im_start\|>))?user\n", re.DOTALL
)


class Block(Struct, omit_defaults=True):
    """A part of a message. Those of the kind `note` are ours, and have no role."""

    kind: Literal["text", "reasoning", "call", "note"]
    role: str
    text: str
    label: str = ""
    """The tool that is called, or that answers."""


class Score(Struct):
    name: str
    score: float | None
    weight: float | None


class Transcript(Struct):
    question: str
    blocks: list[Block]
    scores: list[Score]
    tools: list[str]
    answer: str
    """The right one, where the task gives it."""
    error: str


class Address(NamedTuple):
    """Where the index says that a rollout lies in its file, and whose it is."""

    line: int
    offset: int
    task: str


def read_transcripts(path: Path, addresses: list[Address], limit: int) -> Iterator[tuple[int, Transcript]]:
    """By line, in about `limit` characters each. What is gone, or has been overwritten, is left out."""
    tasks: Mapping[int, str] = {address.line: address.task for address in addresses}
    offsets = {address.line: address.offset for address in addresses}
    try:
        for rollout in read_rollouts_at(path if path.exists() else Path(f"{path}.zst"), offsets):
            if rollout.task == tasks[rollout.line]:
                yield rollout.line, transcript_of(rollout, limit)
    except (OSError, MalformedError):
        return


def transcript_of(rollout: Rollout, limit: int) -> Transcript:
    trace = rollout.best_trace() or Trace(total=None)
    try:
        with malformed_if_misshapen():
            branches = sorted(trace.conversations(), key=lambda branch: -len(branch.messages))
            blocks = _blocks_of(branches)
            tools = [tool["function"]["name"] for branch in branches[:1] for tool in to_tools(branch.tools)]
    except MalformedError as error:
        blocks, tools = [_note(f"The messages cannot be read: {error}.")], []
    share = _fair_share([len(block.text) for block in blocks], limit)
    scores = [(name, score) for name, score in trace.scores.items() if not _NOT_A_SCORE.fullmatch(name)]
    answer = rollout.task_data.get("answer")
    return Transcript(
        question=_question_in(blocks),
        blocks=[
            Block(block.kind, label(block.role), _quoted(block.text, share), label(block.label))
            for block in blocks
        ],
        scores=[Score(label(name), score, trace.weights.get(name)) for name, score in scores[:_MAX_SCORES]],
        tools=[label(name) for name in tools[:_MAX_TOOLS]],
        answer="" if answer is None else _quoted(_as_written(answer), _DETAIL),
        error=_quoted(trace.error or rollout.error or "", _DETAIL),
    )


def label(text: str, length: int = _LABEL) -> str:
    """The masked beginning of a text, on one line."""
    words = " ".join(mask_secrets(text[: length + _LONGEST_SECRET]).split())
    return words if len(words) <= length else f"{words[: length - 1]}…"


def _blocks_of(branches: list[Conversation]) -> list[Block]:
    """The longest conversation, and then each other from where it leaves that one."""
    if not branches:
        return []
    main, *others = branches
    blocks = _both_ends(list(_split(main.messages)), _MAIN_BLOCKS)
    for number, branch in enumerate(others[:_BRANCHES], 2):
        shared = sum(ours is theirs for ours, theirs in zip(branch.messages, main.messages, strict=False))
        origin = f"goes on from message {shared}" if shared else "starts afresh"
        blocks.append(_note(f"Branch {number} of {len(branches)} {origin}"))
        blocks += _both_ends(list(_split(branch.messages[shared:])), _BRANCH_BLOCKS)
    return blocks


def _split(logged: list[Json]) -> Iterator[Block]:
    tools_by_call: dict[str | None, str] = {}
    for given, message in zip(logged, to_messages(logged), strict=True):
        role, (reasoning, text) = message["role"], split_reasoning(message)
        if reasoning:
            yield Block("reasoning", role, reasoning)
        if text.strip() or not (reasoning or "tool_calls" in message):
            tool = message.get("name") or tools_by_call.get(message.get("tool_call_id", ""), "")
            yield Block("text", role, text, tool)
        if has_media([given]):
            yield _note("An image or other media is left out")
        for call in message.get("tool_calls", []):
            tools_by_call[call["id"]] = name = call["function"]["name"]
            yield Block("call", role, _arguments(call["function"]["arguments"]), name)


def _arguments(text: str) -> str:
    """One to a line, so that code has its line breaks. What is no JSON object stays as the model wrote it."""
    try:
        arguments = json.loads(text).items()
    except (ValueError, AttributeError, RecursionError):
        return text
    values = ((key, MASK if is_secret_key(key) else _as_written(value)) for key, value in arguments)
    lines = (f"{key}:\n{value}" if "\n" in value else f"{key}: {value}" for key, value in values)
    return "\n".join(lines).encode(errors="replace").decode()


def _as_written(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def _note(text: str) -> Block:
    return Block("note", "", text)


def _both_ends(blocks: list[Block], most: int) -> list[Block]:
    if len(blocks) <= most + 1:
        return blocks
    gap = _note(f"{len(blocks) - most:,} messages and calls are left out")
    return [*blocks[: most // 2], gap, *blocks[-most // 2 :]]


def _question_in(blocks: list[Block]) -> str:
    asked = next((block for block in blocks if block.role in ("user", "text")), _note("")).text
    opening = _BEFORE_THE_QUESTION.match(asked)
    return label(asked[opening.end() :] if opening else asked, _QUESTION)


def _fair_share(lengths: list[int], limit: int) -> int:
    """The greatest length to which the texts can be cut and fit together: short ones stay whole."""
    for waiting, length in zip(range(len(lengths), 0, -1), sorted(lengths), strict=True):
        if length * waiting > limit:
            return max(limit // waiting, _LABEL)
        limit -= length
    return max(lengths, default=0)


def _quoted(text: str, length: int) -> str:
    """Masked before it is cut: half a secret would no longer be recognised."""
    half, reach = length // 2, length // 2 + _LONGEST_SECRET
    masked = mask_secrets(text if len(text) <= 2 * reach else f"{text[:reach]}\n{text[-reach:]}")
    if len(text) <= length or len(masked) <= length:
        return masked
    return f"{masked[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{masked[-half:]}"
