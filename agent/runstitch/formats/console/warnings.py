"""Warning and error lines, of any logger."""

import re

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log
from runstitch.formats.events import Warned

_LEVEL = re.compile(
    r"""(?<![\w='"])(?:WARN(?:ING)?|ERROR|CRITICAL|FATAL)\b(?=.*[^\W\d]{2})"""
    r"|(?<!\w)\w{0,60}(?:Warning|Error|Exception): "
    r"|(?:^|(?<=: )|(?<=\[)|(?<=\] ))(?:warn(?:ing)?|error) *[:\]]"
    r"|^\[?[WEF]\d{3,4} \d\d:"
)
_SEARCHED_CHARACTERS = 200


class Warnings(Listener):
    name = "warnings"
    markers = (
        *("WARN", "ERROR", "CRITICAL", "FATAL", "Warning: ", "Error: ", "Exception: "),
        *("warning:", "error:", "[warn", "[error", ".cpp:"),
        # glog's level and month
        *(f"{level}{month:02}" for level in "WE" for month in range(1, 13)),
    )

    def read(self, line: Line, log: Log) -> bool:
        if (level := _LEVEL.search(line.text, 0, _SEARCHED_CHARACTERS)) and not line.is_code:
            log.emit(warned(line, level.start(), log))
        return False


def warned(line: Line, start: int, log: Log) -> Warned:
    return Warned(line.text[:2400], start, log.memory.bar_step)
