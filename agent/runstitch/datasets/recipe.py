"""Every key of a dataset recipe."""

import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert, field
from msgspec.structs import replace

from runstitch.config.harvesting import Count
from runstitch.config.loading import resolve_path
from runstitch.config.toml_file import load_toml
from runstitch.errors import UserError

Text = Annotated[str, Meta(min_length=1)]

_SPLIT_NAME = re.compile(r"\w+(\.\w+)*", re.ASCII)


class Split(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[splits.NAME]` table. With no keys, it takes the rows that no `where` took."""

    where: Text | None = None
    ratio: Annotated[float, Meta(gt=0, le=1)] | None = None
    file: Text | None = None

    def __post_init__(self) -> None:
        if sum(key is not None for key in (self.where, self.ratio, self.file)) > 1:
            raise ValueError("give only one of `where`, `ratio` and `file`")

    @property
    def takes_the_rest(self) -> bool:
        return self == Split()


class Subset(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[subsets.NAME]` table: a further split that repeats a few rows of the others."""

    take: dict[str, Count] = {}
    rows: Count | None = None
    rest: str | None = None
    """The split that fills the subset up to `rows`."""
    pick: Literal["random", "first"] = "random"

    def __post_init__(self) -> None:
        if (self.rows is None) != (self.rest is None) or not (self.take or self.rest):
            raise ValueError("give `take`, or `rows` with `rest`, or all three")
        if self.rows is not None and sum(self.take.values()) > self.rows:
            raise ValueError("`take` adds up to more than `rows`")

    def quotas(self) -> dict[str, int]:
        if self.rest is None or self.rows is None:
            return self.take
        return self.take | {self.rest: self.take.get(self.rest, 0) + self.rows - sum(self.take.values())}


class Card(Struct, frozen=True):
    """The keys of `[card]` that the card's text uses. Any other is metadata for the Hub."""

    title: str | None = None
    description: str = ""
    license: Text | tuple[Text, ...] = "unknown"
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # The Hub would refuse the card, but only at the upload.
        if not all(re.fullmatch(r"[\w.+-]+", name) for name in self.licenses):
            raise ValueError("`license` must be a Hub identifier (such as apache-2.0, mit or other)")

    @property
    def licenses(self) -> tuple[str, ...]:
        return (self.license,) if isinstance(self.license, str) else self.license


class Recipe(Struct, forbid_unknown_fields=True, frozen=True):
    output: Text
    inputs: tuple[Text, ...] = ()
    splits: dict[str, Split] = field(default_factory=lambda: {"train": Split()})
    subsets: dict[str, Subset] = {}
    task: Text | None = None
    seed: int = 0
    defaults: dict[str, Any] = {}
    files: tuple[Text, ...] = ()
    code: Text | None = None
    exclude: tuple[Text, ...] = ()
    format: Literal["parquet", "jsonl"] = "parquet"
    card: dict[str, Any] = {}


def load_recipe(path: Path) -> Recipe:
    """With its paths made absolute: they are relative to the recipe."""
    recipe = load_toml(path, Recipe)
    if mistake := _bad_name(recipe) or _bad_plan(recipe) or _bad_card(recipe.card):
        raise UserError(f"{path}: {mistake}.")
    folder = path.absolute().parent
    return replace(
        recipe,
        output=resolve_path(folder, recipe.output),
        inputs=tuple(resolve_path(folder, pattern) for pattern in recipe.inputs),
        files=tuple(resolve_path(folder, pattern) for pattern in recipe.files),
        code=recipe.code and resolve_path(folder, recipe.code),
        splits={
            name: replace(split, file=split.file and resolve_path(folder, split.file))
            for name, split in recipe.splits.items()
        },
    )


def _bad_name(recipe: Recipe) -> str | None:
    seen = set()
    for name in (*recipe.splits, *recipe.subsets):
        if not _SPLIT_NAME.fullmatch(name):
            return f"`{name}` cannot be a split's name; use only letters, digits and underscores"
        if name.lower() == "all":
            return f"the split name `{name}` is reserved by the datasets library; choose another"
        if name.lower() in seen:
            return f"two splits or subsets are named `{name}`; rename one"
        seen.add(name.lower())
    for name, subset in recipe.subsets.items():
        for source in subset.quotas():
            if source not in recipe.splits:
                return f"subset `{name}` draws on `{source}`, which is not a split; correct the name"
    return None


def _bad_card(card: dict[str, Any]) -> str | None:
    if "configs" in card:
        return "`card.configs` is written from the splits; remove it"
    try:
        convert(card, Card)
    except ValidationError as error:
        return f"bad value in `card`: {str(error).replace('`$.', '`card.')}"
    return None


def _bad_plan(recipe: Recipe) -> str | None:
    splits = recipe.splits.values()
    ratios = [split.ratio for split in splits if split.ratio]
    takers = sum(split.takes_the_rest for split in splits)
    if not splits:
        return "`splits` is empty; add one such as [splits.train]"
    if takers > 1:
        return "only one split can take the remaining rows; give the others `where`, `ratio` or `file`"
    if takers and math.fsum(ratios) > 1 - 1e-9:
        return "the ratios leave nothing for the split that has no keys; lower them"
    if ratios and not takers and not math.isclose(math.fsum(ratios), 1, abs_tol=1e-6):
        return f"the ratios add up to {math.fsum(ratios):g}; make them add up to 1"
    if bool(recipe.inputs) == all(split.file for split in splits):
        return "`inputs` and the splits without a `file` need each other; add the one that is missing"
    return None
