"""Hides tokens and passwords in text that is about to be stored.

A secret is known by its shape, by where it stands, or by its name. A name such as `password` is enough. Words
such as `key` and `token` are everyday ones in training code, so under them the value has a say too.
"""

import functools
import re
from typing import Literal

MASK = "***"
RULES_VERSION = 2
"""Raise this when more is masked: stores then mask again what they hold."""

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:[a-z]*(?:password|passwd|passphrase|secrets?|apikey)|credentials?|authorization|cookie"
    r"|webhook(?:_url)?|(?:api|access|secret|private|auth|wandb|license|account|signing|encryption|subscription)_key"
    r"|(?:db|pg|database|mysql|redis|smtp|mail|user|admin|root|proxy|ftp|ssh|auth|login)_?(?:pass|pwd?)"
    r"|(?:access|auth|api|hf|hub|bot|session|refresh|security|bearer)_?token)(?:_[a-z0-9]+){0,2}$"
    r"|(?:^|_)(?:use_wandb|token)$"
)
_DOUBTFUL_NAME = re.compile(r"(?:^|_)(?:[a-z]*(?:key|token)|pass|pwd?|pat|auth|sig|signature|dsn)(?:_|$)")
_PLAIN_NAME = re.compile(
    r"(?:^|_)(?:[bep]os|pad|unk|sep|cls|mask|eo[dt]|stop|start|end|special|image|video|audio|per|next|last"
    r"|first|max|min|num|think|by)_token$"
    r"|(?:^|_)(?:prompt|response|input|output|label|target|reward|answer|text|metric|sort|cache|group|data)_key$"
    r"|_(?:file|path|dir|env|var|name|len|length|count|rate|size|type|loss|acc|accuracy|reward|score|mean)$"
)
_NO_VALUES = frozenset({"", "none", "null", "true", "false"})
_NUMBER_OR_PATH = re.compile(r"[-+]?[\d.,]{1,12}(?:e[-+]?\d+)?%?|(?:[~.$]|/[a-z]+(?:/|$)).*")
_PASSED_AS_FLAG = re.compile("(?i)^--(?:key|auth)$|pass$|pwd?$")
_RANDOM = re.compile(r"[A-Za-z0-9]{20}|[A-Za-z]\d+[A-Za-z]+\d|^(?=.*[A-Za-z])(?=.*\d{3})\S{12}")

_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?P<key>[\w-]{2,80}+)(?P<gap>\\?["']?[ ]{0,8}(?:[=:,]|\.{3,80}+|(?<=\w)[ ])[ ]{0,8})"""
)
_VALUE = re.compile(r"""(?:(?:Bearer|Basic|[Tt]oken) )?(?:"[^"\n]*+"|'[^'\n]*+'|\\?["']?[^\s,;&"')\]}]++)""")
_IN_PROSE = re.compile(
    r"(?i)\b(?:(?P<sure>api[ -]key|access[ -](?:key|token)|password|secret|credentials?)|key|token)"
    r"(?: (?:provided|given|supplied|used|passed|received|value|is|was))*+(?P<colon>:)?"
    r""" +["'`(]?(?P<value>[^\s"'`,;)]++)"""
)
_SHAPES = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{16,}+|sk-[\w-]{16,}+|gh[opsur]_\w{16,}+|github_pat_\w{16,}+|glpat-[\w-]{16,}+"
    r"|xox[a-z]-[\w-]{10,}+|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}+|[a-z]{2,8}_v\d_[A-Za-z0-9]{16}[\w-]{12,}+"
    r"|eyJ[\w.-]{30,}+"
    # Most services now issue a short prefix and a long run of both cases and digits.
    r"|[a-z][a-z0-9]{1,5}[_-](?:live_|test_)?(?=(?:[A-Za-z]{0,40}+\d++){3})(?=[a-z0-9]{0,40}+[A-Z])"
    r"[A-Za-z0-9]{24}[\w-]*+)"
    r"|(?<=PRIVATE KEY-----)(?:[\s\w+/=\\]++)"
    r"|(?<=Bearer )[\w.~+/=-]{8,}+"
    r"|(?<=wandb login )[\w-]{30,}+|(?<=--relogin )[\w-]{30,}+"
    r"|(?<=hooks\.slack\.com/services/)[\w/]++|(?<=/api/webhooks/)[\w/-]++|(?<=\.org/bot)\d++:[\w-]++"
)
_PLACES = re.compile(
    r"(://)[^\s/@:]{0,200}+:(?!\d+/)\S{1,200}(?=@)"
    r"|(https?://)[^\s/@:]{1,200}+(?=@)"
    r"|(\b[\w.-]{1,64}+:)\S{1,200}?(?=@(?:tcp|unix)\()"
    r"""|(\b(?:curl|wget) [^|;\n]{0,200}?(?:-u|--user) ["']?[^\s:]{0,64}+:)[^\s"']++"""
    r"|(\b(?:sshpass|docker login|mysql) [^|;\n]{0,200}?(?<= )-p ?)\S++"
)
_NAME_HINTS = re.compile("key|token|pass|pw|secret|cred|auth|cookie|webhook|wandb|sig|dsn|_pat")


def is_secret_key(key: str) -> bool:
    """Whether a setting of this name holds a secret: `hub_token` does, `eos_token` does not."""
    return _judge(key[-200:]) == "secret"


def mask_setting(key: str, value: str) -> str:
    """The value of a setting, as it may be stored."""
    *sections, name = key.split(".")
    is_secret = any(map(is_secret_key, (key, *sections))) or _is_secret(name, value)
    return MASK if is_secret and value.lower() not in _NO_VALUES else mask_secrets(value)


def mask_secrets(text: str) -> str:
    """Mask tokens of known shapes, credentials in URLs and commands, and values that are named as secrets."""
    if "@" in text or " -" in text:
        text = _PLACES.sub(lambda place: f"{place[place.lastindex or 0]}{MASK}", text)
    text = _SHAPES.sub(MASK, text)
    if not _NAME_HINTS.search(text.lower()):
        return text
    return _IN_PROSE.sub(_mask_in_prose, _mask_named_values(text))


def excerpt(text: str, limit: int = 300) -> str:
    """A short, printable, masked quotation. It is masked before it is cut, so no half secret remains."""
    masked = mask_secrets(text[: limit * 8].strip())
    printable = "".join(c if c.isprintable() else " " for c in masked[:limit])
    return printable + ("…" if len(masked) > limit else "")


@functools.lru_cache(maxsize=4096)
def _judge(name: str) -> Literal["plain", "doubtful", "secret"]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).lower().strip("_")
    if _PLAIN_NAME.search(words):
        return "plain"
    if _SECRET_NAME.search(words):
        return "secret"
    return "doubtful" if _DOUBTFUL_NAME.search(words) else "plain"


def _is_secret(name: str, value: str, is_in_url: bool = False) -> bool:
    verdict = _judge(name[-200:])
    if verdict == "plain" or value.lower() in _NO_VALUES:
        return False
    if verdict == "secret" or is_in_url:
        return True
    # Secrets are mostly handed over in the environment or as a flag.
    is_handed_over = (name.isupper() and "_" in name) or _PASSED_AS_FLAG.search(name)
    return not _NUMBER_OR_PATH.fullmatch(value) and bool(is_handed_over or _RANDOM.search(value[:200]))


def _mask_named_values(text: str) -> str:
    kept: list[str] = []
    position = 0
    for named in _NAMED_VALUE.finditer(text):
        name, start = named["key"], named.start()
        # A space or a comma only assigns after a flag: `--token abc`, but not `unexpected token here`.
        assigns = name.startswith("--") or any(sign in named["gap"] for sign in "=:.")
        if start < position or not assigns or _judge(name) == "plain":
            continue
        value = _VALUE.match(text, named.end())
        is_in_url = text[start - 1 : start] in ("?", "&")
        if value and _is_secret(name, value[0].strip("\\\"'"), is_in_url):
            kept += text[position : value.start()], MASK
            position = value.end()
    return "".join(kept) + text[position:]


def _mask_in_prose(found: re.Match[str]) -> str:
    value = found["value"]
    is_announced = found["sure"] and found["colon"] and value.lower() not in _NO_VALUES
    is_secret = (is_announced or _RANDOM.search(value[:200])) and not _NUMBER_OR_PATH.fullmatch(value)
    return found[0].removesuffix(value) + MASK if is_secret else found[0]
