"""Settings for turning rollouts into a dataset."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]

DEFAULT_MAX_TOKENS = 15_000
DEFAULT_PER_TASK = 2

Column = Literal[
    "messages", "tools", "source", "n_tokens", "task", "step", "reward", "stop_reason", "n_messages"
]
DEFAULT_COLUMNS: tuple[Column, ...] = ("messages", "tools", "source", "n_tokens", "task", "step", "reward")


class HarvestSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[[harvests]]` entry, and the options of `runstitch harvest`."""

    paths: Annotated[tuple[str, ...], Meta(min_length=1)]
    dataset: Annotated[str, Meta(min_length=1)]
    every_minutes: Annotated[float, Meta(gt=0, le=525_600)] = 60
    tokenizer: str | None = None
    max_tokens: Count = DEFAULT_MAX_TOKENS
    per_task: Count = DEFAULT_PER_TASK
    reward: str | None = None
    threshold: float = 1
    include_eval: bool = False
    min_messages: Count = 1
    max_messages: Count | None = None
    require_system: bool = False
    require_tool_call: bool = False
    tools: str | None = None
    where: str | None = None
    seed: int = 0
    task: str | None = None
    rank_by: Literal["tokens", "messages"] = "tokens"
    drop_reasoning: bool = False
    columns: tuple[Column, ...] = DEFAULT_COLUMNS

    def __post_init__(self) -> None:
        if self.max_messages is not None and self.max_messages < self.min_messages:
            raise ValueError("`max_messages` is less than `min_messages`; widen the range")
        if unknown := [name for name in self.columns if name not in get_args(Column)]:
            raise ValueError(f"there is no column `{unknown[0]}`; choose from {', '.join(get_args(Column))}")
        if "messages" not in self.columns:
            raise ValueError("`columns` lacks `messages`, which a dataset needs; add it")
