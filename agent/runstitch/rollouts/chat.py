"""Converts logged messages and tools to the OpenAI chat format."""

import json
import re
from itertools import takewhile
from typing import Any

from runstitch.rollouts.model import Json, MalformedError, as_table, as_text

_TEXT_PARTS = ("text", "input_text", "output_text")
# Where the chat template wrote the opening tag, the model's own text has only the closing one.
_INLINE_REASONING = re.compile(r"(?:\s*<think>|(?!.*<think>))(.*?)</think>\s*", re.DOTALL)


def to_messages(logged: list[Any]) -> list[Json]:
    messages = [to_message(message) for message in logged]
    for message, given in zip(messages, logged, strict=True):
        if reasoning := _text_of(given.get("thinking") or given.get("reasoning")):
            message.setdefault("reasoning_content", reasoning)
    _pair_replies(messages)
    return messages


def to_message(logged: Any) -> Json:
    """Only the keys that have a value, but always `role` and `content`."""
    if not isinstance(logged, dict) or not isinstance(logged.get("role"), str):
        raise MalformedError("a message has no role")
    message: Json = {"role": logged["role"], "content": _text_of(logged.get("content"))}
    if reasoning := _text_of(logged.get("reasoning_content")):
        message["reasoning_content"] = reasoning
    if calls := _listed(logged.get("tool_calls"), "tool_calls"):
        message["tool_calls"] = [_to_call(call) for call in calls]
    for key in ("tool_call_id", "name"):
        if value := as_text(logged.get(key)):
            message[key] = value
    return message


def split_reasoning(message: Json) -> tuple[str, str]:
    """The reasoning, be it in its own field or in `<think>` tags, and the rest of the content."""
    reasoning, content = message.get("reasoning_content", ""), message["content"]
    if message["role"] == "assistant" and (inline := _INLINE_REASONING.match(content)):
        return reasoning + inline[1].strip(), content[inline.end() :]
    return reasoning, content


def without_reasoning(message: Json) -> Json:
    bare = {key: value for key, value in message.items() if key != "reasoning_content"}
    return bare | {"content": split_reasoning(message)[1]}


def has_media(logged: list[Any]) -> bool:
    """Whether joining the text parts would lose an image, a sound or the like."""
    contents = (as_table(message).get("content") for message in logged)
    return any(not _is_text(part) for parts in contents if isinstance(parts, list) for part in parts)


def to_tools(logged: Any) -> list[Json]:
    return [_to_tool(tool) for tool in _listed(logged, "tools")]


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_text(part: Any) -> bool:
    return isinstance(part, str) or (isinstance(part, dict) and part.get("type", "text") in _TEXT_PARTS)


def _text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        return to_json(content)
    parts = filter(_is_text, content)
    return "".join(part if isinstance(part, str) else _text_of(part.get("text")) for part in parts)


def _unquoted(value: Any, what: str) -> Any:
    """Some writers store a nested object as a JSON string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise MalformedError(f"{what} is not JSON") from error


def _listed(value: Any, key: str) -> list[Any]:
    items = _unquoted(value or [], f"`{key}`") or []
    if not isinstance(items, list):
        raise MalformedError(f"`{key}` is not a list")
    return items


def _to_call(logged: Any) -> Json:
    call = as_table(_unquoted(logged, "a tool call"))
    function = as_table(call.get("function")) or call
    if not isinstance(function.get("name"), str):
        raise MalformedError("a tool call has no name")
    arguments = function.get("arguments")
    if not isinstance(arguments, str):
        arguments = to_json({} if arguments is None else arguments)
    return {
        "id": as_text(call.get("id")),
        "type": "function",
        "function": {"name": function["name"], "arguments": arguments},
    }


def _to_tool(logged: Any) -> Json:
    tool = as_table(_unquoted(logged, "a tool"))
    fields = as_table(tool.get("function")) or tool
    function = {key: value for key, value in fields.items() if key != "type" and value is not None}
    if not isinstance(function.get("name"), str):
        raise MalformedError("a tool has no name")
    if properties := as_table(as_table(function.get("parameters")).get("properties")):
        # A trip through Arrow gives each tool the other tools' parameters, as nulls.
        own = {name: schema for name, schema in properties.items() if schema is not None}
        function["parameters"] = function["parameters"] | {"properties": own}
    return {"type": "function", "function": function}


def _pair_replies(messages: list[Json]) -> None:
    """Give replies that lost their ids those of the calls, but only where each call has one reply."""
    for index, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            following = messages[index + 1 : index + len(calls) + 2]
            replies = list(takewhile(lambda reply: reply["role"] == "tool", following))
            if len(replies) == len(calls) and not any("tool_call_id" in reply for reply in replies):
                for call, reply in zip(calls, replies, strict=True):
                    if call["id"]:
                        reply["tool_call_id"] = call["id"]
