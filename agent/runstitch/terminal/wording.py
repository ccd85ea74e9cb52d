"""Sentences that several commands share."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rich.table import Table

from runstitch.query import Alert
from runstitch.render.plain_text import local_time
from runstitch.render.wording import counted
from runstitch.terminal.screen import Cell, pairs, text

_NAMED = 3


def left_out(reasons: Mapping[str, str]) -> list[str]:
    """One sentence for each reason that runs have."""
    sentences = []
    for reason in dict.fromkeys(reasons.values()):
        runs = [run for run in reasons if reasons[run] == reason]
        who = ", ".join(runs) if len(runs) <= _NAMED else counted(len(runs), "run")
        sentences.append(f"Left out ({reason}): {who}.")
    return sentences


def alert_list(
    groups: Sequence[Sequence[Alert]],
    now: datetime,
    names: Mapping[str, str] | None = None,
    longest: int | None = None,
) -> Table:
    """For each group, the date and words of its newest alert. With `names`, its run too."""

    def row(group: Sequence[Alert]) -> list[Cell]:
        newest, oldest = group[0], group[-1]
        words = text(f"{names[newest.run]}: ", "bold") if names else text("")
        if len(group) > 1:
            since = f" since {local_time(oldest.happened_at, now)}" if oldest.happened_at else ""
            words += text(f"{len(group)} times{since}. Last: ", "yellow")
        words += text(newest.gist if longest else newest.message, "dim" if newest.is_folded else "")
        if longest:
            words.truncate(longest, overflow="ellipsis")
        if newest.resolution:
            words += text(f" {newest.resolution}", "green")
        return [text(local_time(newest.happened_at, now) if newest.happened_at else None, "dim"), words]

    return pairs(map(row, groups))
