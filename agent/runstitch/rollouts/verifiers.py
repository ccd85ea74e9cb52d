"""verifiers and prime-rl: episodes, traces, and the legacy rows of prompt and completion."""

from functools import partial
from typing import Any, TypedDict

import msgspec

from runstitch.rollouts.branches import conversations_of
from runstitch.rollouts.layout import Place
from runstitch.rollouts.model import (
    Conversation,
    Json,
    MalformedError,
    Outcome,
    Rollout,
    Trace,
    as_number,
    as_step,
    as_table,
    as_text,
    digest,
    error_text,
    numbers_in,
    sum_of,
)

# Environments name their own stop conditions, so only the known bad ones can be listed.
_FAILURES = {"error", "has_error"}
_LIMITS = {
    *("max_turns", "max_input_tokens", "max_output_tokens", "max_total_tokens", "context_length"),
    *("compaction_failed", "max_turns_reached", "max_total_completion_tokens_reached", "prompt_too_long"),
}


class _Node(TypedDict, total=False):
    parent: Any
    semantic_parents: Any
    message: Any
    sampled: Any
    tools: Any
    finish_reason: Any


class _Record(TypedDict, total=False):
    """Every key of an episode or a trace that this module reads."""

    traces: "list[_Record]"
    nodes: list[_Node]
    agent: Any
    calls: Any
    env: Any
    env_name: Any
    errors: Any
    group: Any
    group_id: Any
    info: Any
    is_completed: Any
    is_timeout: Any
    kind: Any
    ok: Any
    rewards: Any
    run: Any
    stop_condition: Any
    task: Any
    tools: Any


_DECODER: msgspec.json.Decoder[Any] = msgspec.json.Decoder(_Record)


def decode_without_tokens(text: bytes) -> Json | None:
    """An episode or trace, less its token ids and log-probabilities, which are most of its bytes."""
    try:
        record: Json = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return record if "traces" in record or "nodes" in record else None


def read_episode(episode: Json, place: Place) -> Rollout:
    """Also reads a bare trace, as an episode of one."""
    traces = episode.get("traces", [episode]) or []
    if not all(isinstance(trace, dict) for trace in traces):
        raise MalformedError("`traces` is not a list of traces")
    own = [trace for trace in traces if as_table(trace.get("agent")).get("trainable") is not False]
    # Over time these labels have moved from the trace to its `info` and on to the episode.
    first: Json = next(iter(own or traces), {})
    labels = as_table(first.get("info")).copy()
    for record in (first, episode):
        labels.update((key, value) for key, value in record.items() if value is not None)
    run = as_table(labels.get("run"))
    work = as_table(run.get("work")) or run
    return Rollout(
        format="verifiers",
        task=_task_of(labels, first),
        task_data=_task_data(labels, first),
        traces=[_read_trace(trace, episode) for trace in own],
        error=None if _is_ok(episode) else error_text(episode.get("errors")),
        group=as_text(as_table(labels.get("group")).get("id") or labels.get("group_id")),
        step=as_step(work.get("step")) if place.step is None else place.step,
        is_eval=place.is_eval or "eval" in (work.get("type"), episode.get("kind")),
    )


def _task_of(labels: Json, trace: Json) -> str:
    task, env = as_table(labels.get("task")), labels.get("env")
    env = as_table(env).get("name") or as_table(env).get("id") or as_text(env) or labels.get("env_name")
    data = _task_data(labels, trace)
    # A key or a hash covers `data.idx`, the task's place in one run's dataset, so a name goes first.
    if name := as_text(data.get("name")) or as_text(data.get("instance_id")):
        scope = as_text(task.get("type") or as_table(trace.get("task")).get("type")) or as_text(env)
        return f"{scope}/{name}" if scope else name
    key = as_text(task.get("key")) or as_text(task.get("hash")) or as_text(labels.get("task"))
    if key is None:
        messages = [as_table(node).get("message") for node in trace.get("nodes") or []]
        key = digest(task.get("data") or task or question_of(messages)[:1])
    scope = as_text(env) or as_text(task.get("type"))
    return f"{scope}/{key}" if scope else key


def _task_data(labels: Json, trace: Json) -> Json:
    return as_table(as_table(labels.get("task")).get("data") or as_table(trace.get("task")).get("data"))


def _read_trace(trace: Json, episode: Json) -> Trace:
    nodes = trace.get("nodes") or []
    if not all(isinstance(node, dict) for node in nodes):
        raise MalformedError("`nodes` is not a list of nodes")
    scores, weights = {}, {}
    for name, reward in as_table(trace.get("rewards")).items():
        reward = reward if isinstance(reward, dict) else {"score": reward}
        scores[name] = as_number(reward.get("score"))
        if (weight := as_number(reward.get("weight"))) is not None:
            weights[name] = weight
    calls = [call for call in map(as_table, trace.get("calls") or []) if not call.get("error")]
    finishes = [call.get("finish_reason") for call in calls] or [
        node["finish_reason"] for node in nodes if node.get("finish_reason")
    ]
    ran_out = finishes[-1:] == ["length"]
    has_failed = not (_is_ok(trace) and _is_ok(episode))
    return Trace(
        total=sum_of(score * weights.get(name, 1) for name, score in scores.items() if score is not None),
        scores=scores,
        weights=weights,
        error=error_text(trace.get("errors")) if has_failed else None,
        outcome=_outcome(
            trace,
            has_failed=has_failed,
            is_cut_short=ran_out or bool(episode.get("is_timeout")),
        ),
        stop_reason=as_text(trace.get("stop_condition")),
        turns=sum(bool(node.get("sampled")) for node in nodes)
        or _replies_in([node.get("message") for node in nodes]),
        conversations=partial(conversations_of, nodes, trace.get("tools")),
    )


def _is_ok(record: Json) -> bool:
    # `errors` includes those of attempts that were retried, so it decides only where there is no `ok`.
    return not record.get("errors") if record.get("ok") is None else bool(record["ok"])


def _outcome(record: Json, *, has_failed: bool, is_cut_short: bool) -> Outcome:
    stop = as_text(record.get("stop_condition")) or ""
    if has_failed or stop in _FAILURES:
        return "failed"
    hit_limit = stop in _LIMITS or "timeout" in stop or record.get("is_timeout")
    return "cut_short" if is_cut_short or hit_limit or record.get("is_completed") is False else "completed"


def read_legacy(row: Json, place: Place) -> Rollout:
    prompt, completion = row.get("prompt"), row.get("completion")
    conversation = prompt_and_completion(prompt, completion)
    info = as_table(row.get("info"))
    conversation.tools = row.get("tool_defs") or row.get("oai_tools") or info.get("oai_tools")
    # Example ids start from 0 in every environment, and games share one prompt: it takes both.
    # The older `id` is no substitute: some versions wrote it in another order than the prompts.
    example = as_text(row.get("example_id"))
    question = question_of(conversation.messages[: conversation.context])
    trace = Trace(
        total=as_number(row.get("reward")),
        scores=numbers_in(as_table(row.get("metrics")) | row),
        outcome=_outcome(row, has_failed=bool(row.get("error")), is_cut_short=bool(row.get("is_truncated"))),
        error=error_text(row.get("error")),
        stop_reason=as_text(row.get("stop_condition")),
        turns=_replies_in(conversation.messages[conversation.context :]),
        conversations=lambda: [conversation],
    )
    return Rollout(
        format="verifiers (legacy)",
        task=f"{example}/{digest(question)}" if example else digest([question, row.get("answer")]),
        task_data=info | {key: row[key] for key in ("example_id", "task", "answer") if key in row},
        traces=[trace],
        step=as_step(row.get("step")) if place.step is None else place.step,
        is_eval=place.is_eval,
        has_roles=not (isinstance(prompt, str) and isinstance(completion, str)),
    )


def prompt_and_completion(prompt: Any, completion: Any) -> Conversation:
    """Each may be a list of messages or plain text."""
    given, written = _as_messages(prompt, "user"), _as_messages(completion, "assistant")
    return Conversation([*given, *written], context=len(given))


def _as_messages(value: Any, role: str) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [{"role": role, "content": value}]


def question_of(messages: list[Any]) -> list[Any]:
    """What the user said. System prompts are left out: they may differ between runs of one task."""
    return [message.get("content") for message in map(as_table, messages) if message.get("role") == "user"]


def _replies_in(messages: list[Any]) -> int:
    return sum(as_table(message).get("role") == "assistant" for message in messages)
