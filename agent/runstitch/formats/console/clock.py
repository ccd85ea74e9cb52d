"""When the job started: the first full date and time in its log."""

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.times import Dates, time_printed
from runstitch.formats.events import Clock

LAST_LINE_SEARCHED = 5000
LAST_RECORD_SEARCHED = 50


class FirstClock(Listener):
    name = "clock"
    markers = tuple(f":{tens}" for tens in range(6))

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        return cls.markers if memory.wants_clock else ()

    def read(self, line: Line, log: Log) -> bool:
        if line.number > LAST_LINE_SEARCHED or log.memory.logged > LAST_RECORD_SEARCHED:
            log.memory.wants_clock = False
        elif time := time_printed(line.text[:160]):
            log.memory.wants_clock = False
            log.emit(Clock(time))
            log.clock()
            log.memory.dates = Dates.starting(time)
        return False
