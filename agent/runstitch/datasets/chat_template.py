"""Renders a Hugging Face chat template as transformers does, without transformers."""

import json
import re
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from runstitch.rollouts.model import Json, as_table

# `generation` blocks only mark the assistant's tokens; they render as a plain block would.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})")


class TemplateError(Exception):
    """The template refused a conversation or broke on it."""


class ChatTemplate:
    def __init__(self, sources: dict[str, str], special_tokens: dict[str, str]) -> None:
        """`sources` has a `default` template, and may have another for `tool_use`."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(
            special_tokens, raise_exception=_raise_exception, strftime_now=datetime.now().strftime
        )
        self._templates = {
            name: environment.from_string(_GENERATION_TAG.sub(r"\1with\2", source))
            for name, source in sources.items()
            if name in ("default", "tool_use")
        }

    def render(self, messages: list[Json], tools: list[Json]) -> str:
        template = self._templates["tool_use" if tools and "tool_use" in self._templates else "default"]
        try:
            return template.render(
                messages=[_with_parsed_arguments(_with_thinking(message)) for message in messages],
                tools=tools or None,
                documents=None,
                add_generation_prompt=False,
            )
        except Exception as error:  # A template is somebody else's program: it may raise anything.
            raise TemplateError(str(error)) from error


def special_tokens_in(settings: Json) -> dict[str, str]:
    """`bos_token` and its kin, which are stored as text or as a table with `content`."""
    tokens = {key: as_table(value).get("content", value) for key, value in settings.items()}
    return {key: token for key, token in tokens.items() if key.endswith("_token") and isinstance(token, str)}


def _with_thinking(message: Json) -> Json:
    """gpt-oss's template reads the reasoning under this name, and transformers 5 supplies it."""
    return message | {"thinking": message["reasoning_content"]} if "reasoning_content" in message else message


def _with_parsed_arguments(message: Json) -> Json:
    """Templates expect an object: given text, some encode it a second time and some raise."""
    if "tool_calls" not in message:
        return message
    calls = [call | {"function": _parsed(call["function"])} for call in message["tool_calls"]]
    return message | {"tool_calls": calls}


def _parsed(function: Json) -> Json:
    try:
        return function | {"arguments": json.loads(function["arguments"])}
    except ValueError:
        return function


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own filter sorts keys and escapes HTML, which changes the count."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
