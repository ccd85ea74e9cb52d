"""Decides which rollouts are fit to train on, and makes rows of them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from runstitch.config.harvesting import HarvestSettings
from runstitch.datasets.chat_template import TemplateError
from runstitch.datasets.funnel import Drop, Funnel
from runstitch.datasets.tokens import TokenCounter
from runstitch.errors import UserError
from runstitch.rollouts.chat import has_media, to_json, to_messages, to_tools, without_reasoning
from runstitch.rollouts.model import Conversation, Json, MalformedError, Rollout, Trace, as_table, digest
from runstitch.rollouts.reading import malformed_if_misshapen

_REWARD_NAMES_KEPT = 20


class Candidate(Struct):
    row: Json
    fingerprint: str
    length: int
    """Tokens, or characters where there is no tokenizer."""


class Screen:
    """Counts in `funnel` whatever it turns away."""

    def __init__(self, settings: HarvestSettings, counter: TokenCounter | None, funnel: Funnel) -> None:
        self._settings = settings
        self._counter = counter
        self._funnel = funnel
        self._default_tools = _load_tools(Path(settings.tools)) if settings.tools else []

    def solves(self, rollout: Rollout, path: Path, source: str) -> Iterator[list[Candidate]]:
        """For each agent that solved the task, its usable conversations."""
        funnel, settings = self._funnel, self._settings
        funnel.read += 1
        if not rollout.has_roles:
            funnel.read_without_roles += 1
            funnel.formats_without_roles.add(rollout.format)
        elif rollout.doubt and not settings.reward:
            raise UserError(f"{path}: {rollout.doubt}; name the one that decides with --reward, as A or A+B.")
        if len(funnel.reward_names) < _REWARD_NAMES_KEPT:
            funnel.reward_names.update(name for trace in rollout.traces for name in trace.scores)
        solved = [trace for trace in rollout.traces if trace.is_solved(settings.reward, settings.threshold)]
        funnel.solved += bool(solved)
        funnel.extra_branches += len(solved[1:])
        for trace in solved:
            verdicts = self._judge_trace(rollout, trace, path)
            funnel.extra_branches += len(verdicts) - 1
            funnel.dropped.update(verdict for verdict in verdicts if isinstance(verdict, Drop))
            candidates = [verdict for verdict in verdicts if isinstance(verdict, Candidate)]
            for candidate in candidates:
                candidate.row.update(source=source, task=rollout.task, step=rollout.step)
                reward = trace.score(settings.reward) if rollout.doubt else trace.total
                candidate.row.update(reward=reward, stop_reason=trace.stop_reason)
            yield candidates

    def _judge_trace(self, rollout: Rollout, trace: Trace, path: Path) -> list[Candidate | Drop]:
        if not rollout.has_roles:
            return [Drop.NO_ROLES]
        if rollout.is_eval and not self._settings.include_eval:
            return [Drop.EVAL]
        if trace.outcome != "completed":
            return [Drop.FAILED if trace.outcome == "failed" else Drop.CUT_SHORT]
        try:
            with malformed_if_misshapen():
                return [self._judge(branch) for branch in trace.conversations()] or [Drop.NO_REPLY]
        except MalformedError as error:
            self._funnel.point_at(path, rollout.line, str(error))
            return [Drop.MALFORMED]

    def _judge(self, conversation: Conversation) -> Candidate | Drop:
        messages = to_messages(conversation.messages)
        if self._settings.drop_reasoning:
            messages = [without_reasoning(message) for message in messages]
        tools = to_tools(conversation.tools) or self._default_tools
        if drop := self._flaw_in(conversation, messages):
            return drop
        n_tokens = None
        if self._counter:
            try:
                n_tokens = self._counter.count(messages, tools, self._settings.max_tokens)
            except TemplateError as error:
                if not self._funnel.dropped[Drop.TEMPLATE_ERROR]:
                    self._funnel.warnings.append(f"The chat template refused a conversation: {error}")
                return Drop.TEMPLATE_ERROR
            if n_tokens is None:
                return Drop.TOO_LONG
        texts = [_texts_of(message) for message in messages]
        length = n_tokens or sum(len(text) for message in texts for text in message)
        row = {"messages": messages, "tools": to_json(tools) if tools else None, "n_tokens": n_tokens}
        return Candidate(row | {"n_messages": len(messages)}, digest([texts, tools]), length)

    def _flaw_in(self, conversation: Conversation, messages: list[Json]) -> Drop | None:
        settings = self._settings
        replies = [message for message in messages[conversation.context :] if message["role"] == "assistant"]
        if not any(reply["content"] or "tool_calls" in reply for reply in replies):
            return Drop.NO_REPLY
        if has_media(conversation.messages):
            return Drop.MEDIA
        if not settings.min_messages <= len(messages) <= (settings.max_messages or len(messages)):
            return Drop.MESSAGE_COUNT
        has_system = messages[0]["role"] in ("system", "developer") and messages[0]["content"]
        if settings.require_system and not has_system:
            return Drop.NO_SYSTEM
        if settings.require_tool_call and not any("tool_calls" in reply for reply in replies):
            return Drop.NO_TOOL_CALL
        return None


def _texts_of(message: Json) -> list[str]:
    """All but the call ids, which are random and would make every solve look unique."""
    calls = [text for call in message.get("tool_calls", []) for text in call["function"].values()]
    return [message["role"], message.get("reasoning_content", ""), message["content"], *calls]


def _load_tools(path: Path) -> list[Json]:
    try:
        document = json.loads(Path(os.path.expanduser(path)).read_bytes())
        if tools := to_tools(as_table(document).get("tools", document)):
            return tools
        raise MalformedError("it is empty")
    except (OSError, ValueError, MalformedError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UserError(f"Cannot read tools from {path} ({cause}); give a JSON list of tools.") from error
