"""Printed dicts, in JSON or as Python shows them. Nothing is evaluated."""

import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from runstitch.formats.console.numbers import parse_number
from runstitch.formats.masking import mask_setting

MAX_DEPTH = 16
MAX_KEYS = 10_000
MAX_KEY_LENGTH = 300
MAX_VALUE_LENGTH = 300

_FLAT_NUMBERS = msgspec.json.Decoder(dict[str, float])
_FLAT_SCALARS = msgspec.json.Decoder(dict[str, float | str | bool | None])
_NOT_JSON = re.compile(
    r": (?:np\.\w{1,10}\(([^()]{1,40})\)|(-?(?:nan|NaN|inf|Infinity)|None|True|False))(?=[,}])"
)
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|[{}\[\](),:=]|[^{}\[\](),:='"]++""")
_ESCAPE = re.compile(r"""\\(?:["'\\/]|u(?![dD][89a-fA-F]|00[01])([0-9a-fA-F]{4}))""")
SETTINGS_CLASS = re.compile(r" ?(?:Namespace|\w{0,40}(?:Config|Arguments|Args|Settings|Hyperparameters))")
_BARE_KEY = re.compile(r"[\w./@-]+")


class Malformed(ValueError):
    """The text is not a whole dict. The message says why."""


class Flattener(Struct, omit_defaults=True):
    """Reads `{'a': {'b': 1}}` or `(a=1, b='x')` a line at a time, into paths and the text of their values."""

    path: list[str] = []
    """The keys of the open dicts. The outermost has none, so the list starts with an empty one."""
    key: str | None = None
    text: str = ""
    brackets: int = 0
    """How deep we are in a list or a call, which is kept as text."""

    @property
    def is_open(self) -> bool:
        return bool(self.path)

    def feed(self, text: str) -> list[tuple[list[str], str]]:
        """The leaves that this text completes. What follows the closing bracket is left alone."""
        leaves: list[tuple[list[str], str]] = []
        for match in _TOKEN.finditer(text.strip()):
            token = match[0]
            if not self.path:
                self.path = [""]
            elif self.brackets == 0 and token in (",", "}", ")"):
                if self.key is not None:
                    leaves.append(([*self.path[1:], self.key], _unquoted(self.text)))
                elif self.text.strip():
                    raise Malformed("a key has no value")
                self.key, self.text = None, ""
                if token != ",":
                    self.path.pop()
                    if not self.path:
                        break
            elif self.key is None:
                self._read_key(token)
            else:
                self._read_value(token, self.key)
            if len(self.path) + self.brackets > MAX_DEPTH:
                raise Malformed(f"it is nested more than {MAX_DEPTH} deep")
        return leaves

    def mask(self) -> None:
        """Hide any secret in the value that is still being read, before this is stored."""
        if self.text:
            self.text = mask_setting(".".join([*self.path, self.key or ""]), self.text)

    def _read_key(self, token: str) -> None:
        if token in (":", "="):
            key = self.text.strip()
            if not (_BARE_KEY.fullmatch(key) or _is_one_string(key)):
                raise Malformed("other text breaks into it")
            self.key, self.text = _unescaped(_unquoted(key)), ""
        elif len(self.text) + len(token) > MAX_KEY_LENGTH:
            raise Malformed(f"a key is longer than {MAX_KEY_LENGTH} characters")
        else:
            self.text += token

    def _read_value(self, token: str, key: str) -> None:
        opens = (
            not self.text.strip() if token == "{" else token == "(" and SETTINGS_CLASS.fullmatch(self.text)
        )
        if opens and not self.brackets:
            self.path.append(key)
            self.key, self.text = None, ""
            return
        if token in ("{", "[", "("):
            self.brackets += 1
        elif token in ("}", "]", ")"):
            self.brackets = max(self.brackets - 1, 0)
        if len(self.text) < MAX_VALUE_LENGTH:
            self.text += token


def _is_one_string(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" and bool(_TOKEN.fullmatch(text))


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        # pprint wraps a long string into several that touch.
        return text[1:-1].replace(text[0] * 2, "")
    return text


def _unescaped(key: str) -> str:
    """Control characters and surrogates stay as they were printed."""
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[0][1], key) if "\\" in key else key


def numbers_among(leaves: list[tuple[list[str], str]]) -> dict[str, float]:
    return {"/".join(path): value for path, text in leaves if (value := parse_number(text)) is not None}


def parse_dict(text: str) -> dict[str, float]:
    """The numbers in the dict that the text starts with. Nested keys are joined by `/`."""
    # Most are flat, and far quicker to read as JSON: first as numbers alone, then with any scalars.
    if "\\" not in text and not ('"' in text and "'" in text):
        as_json = text.replace("'", '"')
        with suppress(msgspec.DecodeError):
            return _FLAT_NUMBERS.decode(as_json)
        with suppress(msgspec.DecodeError):
            scalars = _FLAT_SCALARS.decode(_NOT_JSON.sub(r': "\1\2"', as_json))
            values = ((key, parse_number(it) if type(it) is str else it) for key, it in scalars.items())
            return {key: value for key, value in values if type(value) is float}
    flattener = Flattener()
    leaves = flattener.feed(text)
    if flattener.is_open:
        raise Malformed("it is cut short")
    return numbers_among(leaves)
