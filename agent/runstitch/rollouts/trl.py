"""TRL's completions: `step, prompt, completion`, reward functions, `log_extra` columns, `advantage`.

Nothing marks where the reward functions end, and neither the total nor the weights are stored.
"""

import contextlib
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from runstitch.rollouts.layout import Place
from runstitch.rollouts.model import Json, Rollout, Trace, as_number, as_step, digest, sum_of
from runstitch.rollouts.verifiers import prompt_and_completion

_FIXED = ("step", "prompt", "completion", "advantage")
_LOGGED_REWARD = re.compile(r'"rewards/([^"]+)/mean"')
_STATE_BYTES = 1 << 16
# Advantages are float32.
_TOLERANCE = 1e-3


class Columns(NamedTuple):
    rewards: list[str]
    doubtful: list[str]
    """May be reward functions, and are not counted."""


def read_row(row: Json, place: Place, columns: Columns) -> Rollout:
    prompt, completion = _messages(row["prompt"]), _messages(row["completion"])
    extras = {name: value for name, value in row.items() if name not in _FIXED}
    trace = Trace(
        total=sum_of(as_number(row[name]) for name in columns.rewards),
        scores={name: as_number(value) for name, value in extras.items() if isinstance(value, int | float)},
        conversations=lambda: [prompt_and_completion(prompt, completion)],
    )
    names = ", ".join(f"`{name}`" for name in columns.doubtful)
    doubt = f"nothing tells whether {names} came from a reward function or from `log_extra`"
    return Rollout(
        format="TRL",
        task=digest(prompt),
        task_data=extras,
        traces=[trace],
        doubt=doubt if columns.doubtful and "solved" not in trace.scores else None,
        step=as_step(row.get("step", place.step)),
        is_eval=place.is_eval,
        has_roles=isinstance(prompt, list) and isinstance(completion, list),
    )


def sort_columns(rows: list[Json], path: Path) -> Columns:
    """By the trainer's own state if it is there; else by the advantages, and then by the columns' names."""
    values = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    names = [name for name in values if name not in _FIXED and values[name]]
    logged = _logged_rewards(path.absolute().parent.parent)
    if rewards := [name for name in names if name in logged]:
        return Columns(rewards, [])
    numeric = [name for name in names if all(isinstance(value, int | float) for value in values[name])]
    # Rewards are always floats, unlike the counts logged beside them.
    candidates = [name for name in numeric if isinstance(values[name][0], float)] or numeric
    groups = _groups(rows)
    fitting = [size for size in range(1, len(candidates) + 1) if _explains(candidates[:size], groups)]
    rewards = candidates[: min(fitting, default=1)]
    others = [name for name in candidates[len(rewards) : max(fitting, default=None)] if any(values[name])]
    named = [name for name in others if "reward" in name.lower()]
    follows_convention = fitting and all("reward" in name.lower() for name in rewards)
    return Columns(
        rewards + named, [] if follows_convention else [name for name in others if name not in named]
    )


def _logged_rewards(output: Path) -> set[str]:
    """The functions that the first logged steps name, in `trainer_state.json`."""
    for state in (output / "trainer_state.json", *output.glob("checkpoint-*/trainer_state.json")):
        with contextlib.suppress(OSError), state.open(encoding="utf-8", errors="replace") as file:
            return set(_LOGGED_REWARD.findall(file.read(_STATE_BYTES)))
    return set()


def _groups(rows: list[Json]) -> list[list[Json]]:
    groups = defaultdict(list)
    for row in rows:
        groups[digest(row["prompt"])].append(row)
    return [group for group in groups.values() if len(group) > 1]


def _explains(names: list[str], groups: list[list[Json]]) -> bool:
    """Whether each group's advantages are the sum of these columns, centred and scaled as in GRPO."""
    for group in groups:
        advantages = _standardised([as_number(row.get("advantage")) or 0 for row in group])
        totals = _standardised([sum_of(as_number(row[name]) for name in names) or 0 for row in group])
        if any(
            abs(total - advantage) > _TOLERANCE for total, advantage in zip(totals, advantages, strict=True)
        ):
            return False
    return True


def _standardised(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    return [(value - low) / (high - low) if high - low > 1e-6 else 0 for value in values]


def _messages(value: Any) -> Any:
    """A list of messages if `value` is one, however much of it was stored as JSON text; else `value`."""
    try:
        items = json.loads(value) if isinstance(value, str) else value
        messages = [json.loads(item) if isinstance(item, str) else item for item in items]
    except (ValueError, TypeError, RecursionError):
        return value
    is_chat = messages and all(isinstance(message, dict) and "role" in message for message in messages)
    return messages if is_chat else value
