"""`reward_history.txt`: one episode a line, with its reward last."""

import re
from itertools import pairwise

from msgspec import field

from runstitch.formats.counting import is_step
from runstitch.formats.decoding import to_text
from runstitch.formats.events import RECORD_NUMBER, Record
from runstitch.formats.files.base import FormatReader, Sample, Unreadable, quoted
from runstitch.formats.files.cells import MISSING, Notation, is_number
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated
from runstitch.formats.vocabulary import EPISODE

_HEAD_LINES = 24


class RewardHistoryReader(FormatReader):
    kind = "reward_history"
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

    delimiter: str | None = None
    episodes: int = 0
    has_episode_column: bool = False
    notation: Notation = field(default_factory=lambda: Notation(comma_may_be_decimal=True))

    def read(self, data: bytes, is_final: bool) -> int:
        if not self.line:
            head = (to_text(line).strip() for line in first_lines(data, _HEAD_LINES, is_final))
            self._survey([text for text in head if re.match(r"-?\d", text)])
        lines = complete_lines(data, is_final)
        self.read_each(lines, self._read_line)
        return sum(map(len, lines))

    def _survey(self, head: list[str]) -> None:
        """`3,25` is an episode and its reward where the first numbers count up by one; else it is 3.25."""
        episodes = [int(match[1]) for text in head if (match := re.match(r"([0-9]{1,15}),", text))]
        counts_up = len(episodes) > 2 and all(b == a + 1 for a, b in pairwise(episodes))
        has_commas = counts_up or any("," in text and not is_number(text) for text in head)
        self.delimiter = next((mark for mark in "\t;" if mark in "".join(head)), "," if has_commas else None)
        rows = [self._cells(text) for text in head]
        for cells in rows:
            self.notation.learn(cells[-1])
        # Written as `7.0` or `1,000`, an episode is told from another measure only by its rising.
        firsts = [Notation(self.notation.decimal_marks[:1]).parse(it[0], "") for it in rows if len(it) > 1]
        whole = [first for first in firsts if first is not None and is_step(first)]
        rises = len(whole) == len(rows) > 2 and all(a < b for a, b in pairwise(whole))
        self.has_episode_column = rises or any(map(_has_episode, rows))

    def _cells(self, text: str) -> list[str]:
        """The first cell and, if there are more, the last."""
        delimiter = self.delimiter or ("\t" if "\t" in text else None)
        first, *others = text.strip(" \r\n").split(delimiter, 1) or [""]
        if delimiter is None and not is_number(first):
            return [text.strip()]
        # Spreadsheets pad rows with empty cells.
        last = [rest.rstrip().rstrip(delimiter).rsplit(delimiter, 1)[-1] for rest in others]
        cells = [cell.strip(' "') for cell in (first, *last)]
        return cells if cells[-1] or self.has_episode_column else cells[:1]

    def _read_line(self, line: bytes) -> None:
        cells = self._cells(to_text(line))
        is_missing = cells[-1].lower() in MISSING
        is_cut_short = self.has_episode_column and len(cells) == 1 and not is_terminated(line)
        is_title = not self.episodes and not is_missing and not any(map(is_number, cells))
        if not any(cells) or cells[0].startswith("#") or is_cut_short or is_title:
            return
        step, source = self.episodes, RECORD_NUMBER
        self.episodes += 1
        self.has_episode_column |= _has_episode(cells)
        if self.has_episode_column:
            episode = self.notation.parse(cells[0], "episode") if len(cells) > 1 else None
            if episode is None or not is_step(episode):
                raise Unreadable("the line is left out: it lacks the episode or the reward")
            step, source = int(episode), "logged"
        if (reward := self.notation.parse(cells[-1], "reward")) is not None:
            record = Record(
                self.line, step, ("reward",), [reward], self.kind, counter=EPISODE, step_source=source
            )
            self.events.append(record)
        elif not is_missing:
            raise Unreadable(f"the reward {quoted(cells[-1])} is left out: it is not a number")


def _has_episode(cells: list[str]) -> bool:
    return len(cells) > 1 and re.fullmatch("[0-9]{1,15}", cells[0]) is not None
