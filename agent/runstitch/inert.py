"""Keeps text from logs from acting on whatever shows it: a chat room, or a terminal that prints a CSV."""

import re

CONTROLS = "".join(chr(code) for code in range(1, 0x20) if chr(code) not in "\t\n\r")
PICTURES = "".join(chr(0x2400 + ord(control)) for control in CONTROLS)
"""Unicode's visible stand-ins, such as ␛."""
WIDE_CONTROLS = "".join(map(chr, range(0x7F, 0xA0)))
"""These have no pictures."""

_SHOWN = str.maketrans(CONTROLS + WIDE_CONTROLS, PICTURES + "\ufffd" * len(WIDE_CONTROLS))
_RESTORED = str.maketrans(PICTURES, CONTROLS)
_MENTION_START = re.compile(r"<(?=[!@#]|[a-z]+:)|(?<![\w.])@(?=\w)")


def show_controls(text: str) -> str:
    return text if text.isprintable() else text.translate(_SHOWN)


def restore_controls(text: str) -> str:
    return text if text.isascii() else text.translate(_RESTORED)


def break_mentions(text: str) -> str:
    """A zero-width space stops `<!channel>`, `@everyone` or a disguised link, and leaves `pass@8` alone."""
    return _MENTION_START.sub("\\g<0>\u200b", text)
