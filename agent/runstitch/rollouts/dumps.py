"""The per-step dumps of verl, SkyRL and NeMo-RL."""

import re
from typing import Any

from runstitch.rollouts.layout import Place
from runstitch.rollouts.model import (
    Conversation,
    Json,
    Rollout,
    Trace,
    as_number,
    as_step,
    as_text,
    digest,
    numbers_in,
    sum_of,
)
from runstitch.rollouts.verifiers import prompt_and_completion, question_of

_VALIDATION_FOLDER = re.compile(r"(?<![a-z])(?:val|valid|validation|evals?)(?![a-z])", re.IGNORECASE)


def read_verl(row: Json, place: Place) -> Rollout:
    trace = Trace(
        total=as_number(row["score"]),
        scores=numbers_in(row),
        conversations=lambda: [prompt_and_completion(row["input"], row["output"])],
    )
    stem = place.path.name.partition(".")[0]
    return Rollout(
        format="verl",
        task=digest(row["input"]),
        task_data={"answer": row.get("gts")},
        traces=[trace],
        step=as_step(row.get("step", int(stem) if stem.isdecimal() else place.step)),
        # Validation dumps differ from training dumps only in the folder that the user chose for them.
        is_eval=place.is_eval or bool(_VALIDATION_FOLDER.search(place.path.absolute().parent.name)),
        has_roles=False,
    )


def read_skyrl(row: Json, place: Place) -> Rollout:
    score, stop_reason = row.get("score"), as_text(row.get("stop_reason"))
    trace = Trace(
        total=sum_of(map(as_number, score if isinstance(score, list) else [score])),
        outcome="cut_short" if stop_reason == "length" else "completed",
        stop_reason=stop_reason,
        conversations=lambda: [prompt_and_completion(row["input_prompt"], row["output_response"])],
    )
    task = digest(row["input_prompt"])
    return Rollout(format="SkyRL", task=task, traces=[trace], step=place.step, is_eval=True, has_roles=False)


def read_nemo(row: Json, place: Place) -> Rollout:
    # The writer logs batches of one.
    row = {key: value[0] if isinstance(value, list) and value else value for key, value in row.items()}
    content = row["content"] if isinstance(row["content"], list) else [row["content"]]
    has_roles = all(isinstance(message, dict) for message in content)
    messages = [_nemo_message(item) if has_roles else {"role": "text", "content": item} for item in content]
    trace = Trace(
        # With dynamic sampling, `rewards` is the batch before filtering and belongs to other rows.
        total=as_number(row.get("filtered_rewards", row["rewards"])),
        turns=sum(message.get("role") == "assistant" for message in messages) if has_roles else None,
        conversations=lambda: [Conversation(messages)],
    )
    return Rollout(
        format="NeMo-RL",
        task=digest(question_of(content)[:1] if has_roles else _nemo_prompt(row, content)),
        traces=[trace],
        step=place.step,
        is_eval=place.is_eval,
        has_roles=has_roles,
    )


def _nemo_message(logged: Json) -> Json:
    """Chat templates do not know the role `environment`: they raise on it, or leave the turn out."""
    return logged | {"role": "user"} if logged.get("role") == "environment" else logged


def _nemo_prompt(row: Json, texts: list[Any]) -> list[Any]:
    """The first text may be a system prompt that all tasks share; the loss mask shows the whole prompt."""
    tokens, mask = row.get("token_ids"), row.get("token_loss_mask")
    if isinstance(tokens, list) and isinstance(mask, list) and 1 in mask:
        return [texts[0], tokens[: mask.index(1)]]
    return texts[:1]
