"""`reward_history.txt`: one episode a line, with its reward last."""

import re
from itertools import pairwise

from msgspec import field

from runstitch.formats.decoding import to_text
from runstitch.formats.events import RECORD_NUMBER, Record
from runstitch.formats.files.base import FormatReader, Memory, Sample, Unreadable, quoted
from runstitch.formats.files.cells import MISSING, Notation, is_number
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated
from runstitch.formats.vocabulary import EPISODE

_NAME = re.compile(r"rewards?[-_ ]history.*\.txt", re.IGNORECASE)
_EPISODE_NUMBER = re.compile(r"[0-9]{1,15}")
_BEFORE_COMMA = re.compile(r"([0-9]{1,15}),")
_HEAD_LINES = 24


class _Memory(Memory):
    delimiter: str | None = None
    episodes: int = 0
    has_episode_column: bool = False
    notation: Notation = field(default_factory=lambda: Notation(comma_may_be_decimal=True))


class RewardHistoryReader(FormatReader[_Memory]):
    kind = "reward_history"
    memory_type = _Memory
    samples = (
        Sample(
            "reward_history.txt",
            b"0.25\n\n-1\n",
            [
                Record(1, 0, ("reward",), [0.25], kind, counter=EPISODE, step_source=RECORD_NUMBER),
                Record(3, 1, ("reward",), [-1], kind, counter=EPISODE, step_source=RECORD_NUMBER),
            ],
        ),
        Sample(
            "reward_history.txt",
            b"episode\ttask\treward\n7\tsort a list\t0.5\n",
            [Record(2, 7, ("reward",), [0.5], kind, counter=EPISODE)],
        ),
    )

    def read(self, data: bytes, is_final: bool) -> int:
        memory = self.memory
        if not memory.line:
            self._survey([to_text(line) for line in first_lines(data, _HEAD_LINES, is_final)])
        lines = complete_lines(data, is_final)
        for line in lines:
            memory.line += 1
            cells = self._cells(to_text(line))
            is_cut_short = memory.has_episode_column and len(cells) == 1 and not is_terminated(line)
            if any(cells) and not cells[0].startswith("#") and not is_cut_short:
                try:
                    self._read_episode(cells)
                except Unreadable as error:
                    self.report(memory.line, str(error))
        return sum(map(len, lines))

    def _survey(self, head: list[str]) -> None:
        """`3,25` is an episode and its reward where the first numbers count up by one; else it is 3.25."""
        memory = self.memory
        texts = [text.strip() for text in head if re.match(r"\s*-?\d", text)]
        if mark := next((mark for mark in "\t;" if any(mark in text for text in texts)), None):
            memory.delimiter = mark
        else:
            episodes = [int(match[1]) for text in texts if (match := _BEFORE_COMMA.match(text))]
            counts_up = len(episodes) > 2 and all(b == a + 1 for a, b in pairwise(episodes))
            if counts_up or any("," in text and not is_number(text) for text in texts):
                memory.delimiter = ","
        for cells in map(self._cells, texts):
            memory.notation.learn(cells[-1])
            memory.has_episode_column |= len(cells) > 1 and _EPISODE_NUMBER.fullmatch(cells[0]) is not None

    def _cells(self, text: str) -> list[str]:
        """The first cell and, if there are more, the last."""
        delimiter = self.memory.delimiter or ("\t" if "\t" in text else None)
        first, *others = text.strip(" \r\n").split(delimiter, 1) or [""]
        if delimiter is None and not is_number(first):
            return [text.strip()]
        # Spreadsheets pad rows with empty cells.
        last = [rest.rstrip().rstrip(delimiter).rsplit(delimiter, 1)[-1] for rest in others]
        cells = [cell.strip(' "') for cell in (first, *last)]
        return cells if cells[-1] or self.memory.has_episode_column else cells[:1]

    def _read_episode(self, cells: list[str]) -> None:
        memory = self.memory
        is_missing = cells[-1].lower() in MISSING
        if not memory.episodes and not is_missing and not any(map(is_number, cells)):
            return  # a title or a header
        episode, source = memory.episodes, RECORD_NUMBER
        memory.episodes += 1
        if len(cells) > 1 and _EPISODE_NUMBER.fullmatch(cells[0]):
            episode, source = int(cells[0]), "logged"
            memory.has_episode_column = True
        elif memory.has_episode_column:
            raise Unreadable("the line is left out: it lacks the episode or the reward")
        if is_missing:
            return
        reward = memory.notation.parse(cells[-1], "reward")
        if reward is None:
            raise Unreadable(f"the reward {quoted(cells[-1])} is left out: it is not a number")
        self.events.append(
            Record(
                memory.line, episode, ("reward",), [reward], self.kind, counter=EPISODE, step_source=source
            )
        )


def is_reward_history(name: str) -> bool:
    return _NAME.search(name) is not None
