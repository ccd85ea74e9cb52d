"""Every listener, in the order in which a line is offered to them."""

from runstitch.formats.console.clock import FirstClock
from runstitch.formats.console.endings import Endings
from runstitch.formats.console.huggingface import HuggingFace
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.nemo_rl import NemoRL
from runstitch.formats.console.patterns import TRAINERS, trainer_listener
from runstitch.formats.console.settings import Settings
from runstitch.formats.console.shapes import Shapes
from runstitch.formats.console.usual_words import UsualWords
from runstitch.formats.console.warnings import Warnings

_WITH_CODE = {listener.name: listener for listener in (NemoRL, HuggingFace)}
LISTENERS: tuple[type[Listener], ...] = (
    FirstClock,
    *(_WITH_CODE.get(name) or trainer_listener(name) for name in TRAINERS),
    Settings,
    UsualWords,
    Shapes,
    Endings,
    Warnings,
)
