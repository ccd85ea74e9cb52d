"""Writes the dataset card."""

import difflib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from runstitch.datasets.recipe import Card, Recipe
from runstitch.datasets.workspace import Columns, struct_of
from runstitch.rollouts.model import Json
from runstitch.store.engine import connect

_FEATURE_TYPES = {"varchar": "string", "bigint": "int64", "double": "float64", "boolean": "bool"}


def render_card(
    recipe: Recipe,
    counts: Mapping[str, int],
    columns: Columns,
    files: Iterable[str],
    sha256: str,
    warnings: list[str],
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("runstitch"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON is YAML. Unquoted, a split named `no` or `2024` would be read as something other than text.
    environment.filters["yaml"] = lambda value: json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    card = msgspec.convert(recipe.card, Card)
    title = card.title or Path(recipe.output).name
    licenses = [name.lower() for name in card.licenses]
    metadata: Json = {
        "pretty_name": title,
        "license": licenses[0] if len(licenses) == 1 else licenses,
        "task_categories": ["text-generation"],
    }
    if recipe.format == "jsonl":
        # JSON Lines carry no schema, and the one guessed from the first split may not fit the others.
        with connect() as connection:
            metadata["dataset_info"] = {"features": _fields(connection.sqltype(struct_of(columns)))}
    for key, value in recipe.card.items():
        if key not in ("title", "description", "license"):
            metadata[key] = value
        meant = difflib.get_close_matches(key, Card.__struct_fields__, n=1, cutoff=0.8)
        if meant and meant != [key]:
            warnings.append(
                f"`card.{key}` goes into the card's metadata as it is; did you mean `{meant[0]}`?"
            )
    return environment.get_template("dataset_card.md.j2").render(
        card=card,
        title=title,
        metadata=metadata,
        format=recipe.format,
        counts=counts,
        subsets=recipe.subsets,
        columns=list(columns),
        files=sorted({"code/" if name.startswith("code/") else name for name in files}),
        sha256=sha256,
    )


def _fields(struct: Any) -> list[Json]:
    return [{"name": name, **_feature(kind)} for name, kind in struct.children]


def _feature(kind: Any) -> Json:
    """A DuckDB type, as the datasets library writes it in a card."""
    if kind.id == "struct":
        return {"struct": _fields(kind)}
    if kind.id == "list":
        item = _feature(kind.child)
        return {"list": item.get("struct") or item.get("dtype") or item}
    return {"dtype": _FEATURE_TYPES[kind.id]}
