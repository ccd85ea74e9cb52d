"""Harbor trials: a `result.json`, and the agent's trajectories in the ATIF format beside it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from runstitch.rollouts.json_lines import decode
from runstitch.rollouts.layout import Place
from runstitch.rollouts.model import (
    Conversation,
    Json,
    MalformedError,
    Rollout,
    Trace,
    as_number,
    as_table,
    as_text,
    error_text,
    sum_of,
)

_ROLES = {"system": "system", "user": "user", "agent": "assistant"}


def is_trial(result: object) -> bool:
    """A job's folder has a `result.json` too, which sums up its trials."""
    return isinstance(result, dict) and "task_name" in result and "trial_name" in result


def result_beside(path: Path) -> Path | None:
    """The `result.json` of the trial that a trajectory file belongs to."""
    if not path.match("agent/trajectory*.json"):
        return None
    folder = path.parent.parent
    return (folder.parent.parent if folder.parent.name == "steps" else folder) / "result.json"


def read_trial(result: Json, place: Place) -> Rollout:
    rewards = as_table(as_table(result.get("verifier_result")).get("rewards"))
    scores = {name: as_number(value) for name, value in rewards.items()}
    steps = [as_table(step) for step in result.get("step_results") or []]
    exception = next(filter(None, (part.get("exception_info") for part in (result, *steps))), None)
    trace = Trace(
        total=scores["reward"] if "reward" in scores else sum_of(scores.values()),
        scores=scores,
        outcome="failed" if exception else "completed",
        error=error_text(exception),
        stop_reason=as_text(as_table(exception).get("exception_type")) or "error"
        if exception
        else "completed",
        conversations=partial(_conversations, place.path.parent),
    )
    return Rollout(format="Harbor", task=str(result["task_name"]), traces=[trace], step=place.step)


def _conversations(trial: Path) -> list[Conversation]:
    """One for each file: a continuation starts from a summary, not from the messages before it."""
    starts = [*trial.glob("agent/trajectory.json"), *sorted(trial.glob("steps/*/agent/trajectory.json"))]
    return [_conversation(trajectory) for start in starts for trajectory in _continued_from(start)]


def _continued_from(path: Path) -> Iterator[Json]:
    folder, seen = path.parent, set()
    while path not in seen:
        seen.add(path)
        try:
            trajectory = as_table(decode(path.read_bytes()))
        except (OSError, MalformedError) as error:
            raise MalformedError(f"{path.name} is missing or not valid JSON") from error
        yield trajectory
        if reference := as_text(trajectory.get("continued_trajectory_ref")):
            # Only the name: the folders are those of the agent's container, and must not lead elsewhere.
            path = folder / Path(reference).name


def _conversation(trajectory: Json) -> Conversation:
    conversation = Conversation([], as_table(trajectory.get("agent")).get("tool_definitions"))
    for step in map(as_table, trajectory.get("steps") or []):
        conversation.messages.extend(_messages(step))
        if step.get("is_copied_context"):
            conversation.context = len(conversation.messages)
    return conversation


def _messages(step: Json) -> Iterator[Json]:
    calls: list[dict[str, Any]] = [
        {
            "id": call.get("tool_call_id"),
            "name": call.get("function_name"),
            "arguments": call.get("arguments"),
        }
        for call in map(as_table, step.get("tool_calls") or [])
    ]
    yield {
        "role": _ROLES.get(step.get("source", "")),
        "content": step.get("message"),
        "reasoning_content": step.get("reasoning_content"),
        "tool_calls": calls,
    }
    names = {call["id"]: call["name"] for call in calls}
    for result in map(as_table, as_table(step.get("observation")).get("results") or []):
        content, call_id = result.get("content"), result.get("source_call_id")
        if calls:
            yield {"role": "tool", "content": content, "tool_call_id": call_id, "name": names.get(call_id)}
        elif content:
            yield {"role": "user", "content": content}
