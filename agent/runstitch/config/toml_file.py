"""Reads a TOML file into a typed structure, turning each mistake into one sentence with key and line."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from runstitch.errors import UserError

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_TOML_TYPE_NAMES = {
    "`object`": "a table",
    "`array`": "a list",
    "`str`": "text in quotes",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    " | null": "",
}


def load_toml(path: Path, schema: type[T]) -> T:
    text = _read_text(path)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = (
            "; write patterns and paths in 'single quotes'" if "\\" in str(error) else "; correct that line"
        )
        raise UserError(f"{path} is not valid TOML: {error}{hint}.") from error
    try:
        return msgspec.convert(document, schema)
    except msgspec.ValidationError as error:
        keys, cause = next(_mistakes(document, inspect.type_info(schema), ()), ((), str(error)))
        named = re.match(r"`(\w+)`", cause)
        line = _line_of(text, (*keys, named[1])) if named else None
        line = line or _line_of(text, keys)
        raise UserError(f"{path}{f', line {line}' if line else ''}: {cause.rstrip('.')}.") from error


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data))).replace("\xa0", " ")
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8.") from error


def _mistakes(value: Any, expected: inspect.Type, keys: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Walk the document beside the schema, innermost mistake first: msgspec's own paths omit table names."""
    if isinstance(expected, inspect.UnionType):
        for option in expected.types:
            if isinstance(option, inspect.StructType):
                yield from _mistakes(value, option, keys)
    elif isinstance(expected, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            yield from _mistakes(item, expected.value_type, (*keys, key))
    elif isinstance(expected, inspect.CollectionType) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _mistakes(item, expected.item_type, (*keys, index))
    elif isinstance(expected, inspect.StructType) and isinstance(value, dict):
        yield from _table_mistakes(value, expected, keys)


def _table_mistakes(
    table: dict[str, Any], expected: inspect.StructType, keys: KeyPath
) -> Iterator[tuple[KeyPath, str]]:
    annotations = {field.encode_name: field.type for field in msgspec.structs.fields(expected.cls)}
    types = {field.encode_name: field.type for field in expected.fields}
    for key, item in table.items():
        here = (*keys, key)
        if key not in types:
            nearest = difflib.get_close_matches(key.lower(), types, n=1, cutoff=0)[0]
            remedy = f"the nearest valid key is `{nearest}`"
            if len(keys) == 2 and isinstance(keys[1], str) and isinstance(item, dict):
                # TOML reads [runs.qwen2.5-7b] as a table inside a table.
                remedy = f'put a name that has dots in quotes, as in [{keys[0]}."{keys[1]}.{key}"]'
            yield here, f"unknown key `{_dotted(here)}`; {remedy}"
            continue
        yield from _mistakes(item, types[key], here)
        if cause := _refusal(item, annotations[key]):
            if isinstance(wanted := types[key], inspect.LiteralType):
                cause = f"expected one of {', '.join(map(repr, wanted.values))}, got {item!r}"
            yield here, f"bad value for `{_dotted(here)}`: {cause}"
    if cause := _refusal(table, expected.cls):
        yield keys, f"{cause} in `{_dotted(keys)}`" if keys else cause


def _refusal(value: Any, annotation: Any) -> str | None:
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        cause = str(error).split(" - at `$")[0]
        for name, plain in _TOML_TYPE_NAMES.items():
            cause = cause.replace(name, plain)
        return cause.replace("Object missing required field", "missing key").replace("Expected", "expected")
    return None


def _dotted(keys: KeyPath) -> str:
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def _line_of(text: str, keys: KeyPath) -> int | None:
    """The line that starts the statement defining `keys`, found by parsing ever longer beginnings."""
    lines = text.split("\n")
    parsed_lines = 0
    for count in range(1, len(lines) + 1) if keys else ():
        try:
            node: Any = tomllib.loads("\n".join(lines[:count]))
            for key in keys:
                node = node[key]
        except tomllib.TOMLDecodeError:
            continue
        except (LookupError, TypeError):
            parsed_lines = count
        else:
            return parsed_lines + 1
    return None
