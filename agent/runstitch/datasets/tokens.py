"""Counts the tokens that a conversation will have in training."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from runstitch.datasets.chat_template import ChatTemplate, TemplateError, special_tokens_in
from runstitch.datasets.extra import require
from runstitch.datasets.workspace import first_line
from runstitch.errors import UserError
from runstitch.rollouts.model import Json

_OPTIONAL_FILES = [
    *("tokenizer_config.json", "special_tokens_map.json"),
    *("chat_template.jinja", "chat_template.json", "additional_chat_templates/tool_use.jinja"),
]
_PROBE_CHARACTERS = 500_000


class TokenCounter:
    def __init__(self, encoder: Any, template: ChatTemplate) -> None:
        self._encoder = encoder
        self._template = template
        self.ignores_tools: bool | None = None
        """Unknown until a conversation with tools has been counted."""

    def count(self, messages: list[Json], tools: list[Json], limit: int) -> int | None:
        """None if there are more than `limit`. Raises TemplateError."""
        text = self._template.render(messages, tools)
        if self.ignores_tools is None and (tools or any("tool_calls" in message for message in messages)):
            self.ignores_tools = self._renders_alike_without_tools(text, messages, tools)
        # Encoding takes a hundred times the text's memory, so the beginning of a huge text is tried first.
        if len(text) > _PROBE_CHARACTERS and self._length(text[:_PROBE_CHARACTERS]) > 2 * limit:
            return None
        length = self._length(text)
        return length if length <= limit else None

    def _length(self, text: str) -> int:
        return len(self._encoder.encode(text, add_special_tokens=False))

    def _renders_alike_without_tools(self, text: str, messages: list[Json], tools: list[Json]) -> bool:
        if not tools:
            messages = [{key: message[key] for key in message if key != "tool_calls"} for message in messages]
        try:
            return self._template.render(messages, []) == text
        except TemplateError:
            return False


def load_counter(name_or_folder: str) -> TokenCounter:
    require("tokenizers", "Counting tokens")
    # Otherwise the library starts a thread for each core of the login node.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    folder = _locate(name_or_folder)
    if not (folder / "tokenizer.json").is_file():
        raise UserError(
            f"{name_or_folder} has no tokenizer.json; give a model or folder with a fast tokenizer."
        )
    try:
        settings = _read_json(folder / "special_tokens_map.json") | _read_json(
            folder / "tokenizer_config.json"
        )
        sources = _template_sources(folder, settings)
        template = ChatTemplate(sources, special_tokens_in(settings))
        encoder = _load_encoder(folder / "tokenizer.json")
    except Exception as error:  # tokenizers raises plain Exception.
        raise UserError(
            f"Cannot load the tokenizer {name_or_folder} ({first_line(error)}); check its files."
        ) from error
    if "default" not in sources:
        raise UserError(f"{name_or_folder} has no chat template; use the tokenizer of an instruct model.")
    return TokenCounter(encoder, template)


def _locate(name: str) -> Path:
    path = Path(os.path.expanduser(name))
    if path.exists():
        return path if path.is_dir() else path.parent
    if name.startswith(("/", ".", "~")) or name.count("/") > 1:
        raise UserError(f"There is no folder {name}; give a tokenizer's folder or its name on the Hub.")
    require("huggingface_hub", "Downloading a tokenizer")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        # File by file, as transformers asks: a cluster's mirror may not list a repository.
        folder = Path(hf_hub_download(name, "tokenizer.json")).parent
        for file in _OPTIONAL_FILES:
            with contextlib.suppress(EntryNotFoundError):
                hf_hub_download(name, file)
        return folder
    except Exception as error:  # The client's errors differ between its versions and HTTP libraries.
        raise UserError(
            f"{name} is not a folder and could not be downloaded ({first_line(error)});"
            " check the name, or copy the tokenizer here and give its folder."
        ) from error


def _read_json(path: Path) -> Json:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _template_sources(folder: Path, settings: Json) -> dict[str, str]:
    stored = settings.get("chat_template") or _read_json(folder / "chat_template.json").get("chat_template")
    if isinstance(stored, str):
        sources = {"default": stored}
    else:
        sources = {entry["name"]: entry["template"] for entry in stored or []}
    for path in (*folder.glob("chat_template.jinja"), *folder.glob("additional_chat_templates/*.jinja")):
        sources["default" if path.parent == folder else path.stem] = path.read_text(encoding="utf-8")
    return sources


def _load_encoder(path: Path) -> Any:
    from tokenizers import Tokenizer

    # A tokenizer saved during training keeps that run's truncation and padding.
    definition = _read_json(path) | {"truncation": None, "padding": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(definition))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # tokenizers 1.0 or 0.22
