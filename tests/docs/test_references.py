"""The reference pages say what the code does."""

import ast
import os
import re
from pathlib import Path

import click
import pytest
from msgspec import inspect

from runstitch.cli import COMMANDS, cli
from runstitch.cli.harvest import harvest
from runstitch.config.schema import Config
from runstitch.store import reference
from support.logs import steps
from support.workspace import Workspace

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("deploy/**/*.md"))]


def command_reference():
    top = click.Context(cli, info_name="runstitch", terminal_width=100, **cli.context_settings)
    sections = []
    for name in COMMANDS:
        command = cli.get_command(top, name)
        sections.append(f"## {name}\n\n```\n{command.get_help(click.Context(command, top, name))}\n```\n")
    return "\n".join(sections)


def assert_generated(name, before, text):
    """All of the page from the line that starts with `before`. Run with UPDATE_DOCS=1 to rewrite it."""
    page = ROOT / "docs" / name
    expected = page.read_text().partition(f"\n{before}")[0] + "\n" + text
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(expected)

    assert page.read_text() == expected


def test_the_command_reference_is_the_help():
    assert_generated("commands.md", "## ", command_reference())


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("references"))
    space.write("control/logs/control_1.out", steps(1, 30))
    yield space.scan()
    space.restart().guard.close()


def described(scanned, name, view):
    """Its comment, and its columns with theirs, as any client reads them. A macro's columns can have none."""
    if view.call:
        [comment] = scanned.column("select comment from duckdb_functions() where function_name = ?", name)
        columns = scanned.rows(f"describe from {view.call}")
        return comment, [(column, kind, view.meaning(column)) for column, kind, *_ in columns]
    [comment] = scanned.column(
        "select comment from duckdb_views() where view_name = $1"
        " union all select comment from duckdb_tables() where table_name = $1",
        name,
    )
    listed = "select column_name, data_type, comment from duckdb_columns() where table_name = ?"
    return comment, scanned.rows(f"{listed} order by column_index", name)


def test_every_public_column_has_a_comment_and_the_sql_reference_is_made_of_them(scanned):
    lines = ["## The views", "", "| View or macro | One row per |", "|---|---|"]
    lines += (
        f"| [`{view.call or name}`](#{name}) | {view.row} |" for name, view in reference.views().items()
    )
    for topic in reference.topics():
        lines += ["", f"## {topic.title}"]
        for name, view in topic.views.items():
            comment, columns = described(scanned, name, view)
            assert comment, name
            assert [column for column, _, meaning in columns if not meaning] == [], name
            assert set(view.columns) <= {column for column, *_ in columns}, name
            lines += ["", f"### {name}", "", comment, "", "| Column | Type | Meaning |", "|---|---|---|"]
            lines += (f"| `{column}` | {kind.lower()} | {meaning} |" for column, kind, meaning in columns)

    assert_generated("sql.md", lines[0], "\n".join(lines) + "\n")


def config_keys(kind, table=""):
    """Each key, with the table that holds it."""
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield table, field.encode_name
            yield from config_keys(field.type, field.encode_name)
    elif inner := getattr(kind, "value_type", None) or getattr(kind, "item_type", None):
        yield from config_keys(inner, table)
    else:
        for option in getattr(kind, "types", ()):
            yield from config_keys(option, table)


def is_documented(table, key, text):
    """A key counts where it is set, defined or given its full name, in a section that is about its table."""
    named = rf"`(\w+\.)*{key}(\.[^`]*)?`"
    defined = (
        rf"(?m)^#? ?{key} +=|^#?\[+(\w+\.)?{key}[].]|^\| [^|]*({named}|--{key.replace('_', '-')}\b)|`{key} = "
    )
    about_the_table = rf"\[{table}[].]|`{table}[`.]" if table else ""
    return (table and re.search(rf"`{table}\.(\S+\.)?{key}`", text)) or any(
        re.search(defined, section) and re.search(about_the_table, section) for section in text.split("\n## ")
    )


def test_every_configuration_key_is_documented():
    manual = "\n## ".join(page.read_text() for page in PAGES if page.name not in ("sql.md", "commands.md"))
    # A harvest's keys are said to be the names of its command's options.
    options = {("harvests", option.opts[0].strip("-").replace("-", "_")) for option in harvest.params}
    keys = [key for key in config_keys(inspect.type_info(Config)) if key not in options]

    assert [f"{table}.{key}" for table, key in keys if not is_documented(table, key, manual)] == []


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("[notify]\ndigest = 1", True),
        ("Set `notify.digest`.", True),
        ("Under `[notify]`:\n| `digest` | When |", True),
        ("Under `[notify]`, the `digest` of a file.", False),
        ("[notify]\n## Slurm\n[slurm]\ndigest = 1", False),
    ],
)
def test_a_word_in_passing_documents_no_key(text, counts):
    assert bool(is_documented("notify", "digest", text)) == counts


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
            path, _, anchor = target.partition("#")
            file = page.parent / path if path else page
            assert file.exists(), (page.name, target)
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text()) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (page.name, target)


def test_imports_point_the_way_that_the_architecture_says():
    page = (ROOT / "docs/architecture.md").read_text()
    table = page.partition("| In `agent/runstitch/` |")[2].partition("\n\n")[0]
    rows = [re.findall(r"`(\w+)`", row.split("|")[1]) for row in table.splitlines()[2:]]
    level = {package: number for number, row in enumerate(rows) for package in row}
    source = ROOT / "agent/runstitch"
    modules = [module for module in source.rglob("*.py") if module.parent != source or module.name[0] != "_"]
    package_of = {module: module.relative_to(source).parts[0].removesuffix(".py") for module in modules}

    assert set(level) == set(package_of.values())
    for module, package in package_of.items():
        for imported in imported_packages(module) & set(level):
            assert level[imported] <= level[package], (module, imported)


def imported_packages(module):
    names = []
    for node in ast.walk(ast.parse(module.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)
    return {name.split(".")[1] for name in names if name.startswith("runstitch.")}
