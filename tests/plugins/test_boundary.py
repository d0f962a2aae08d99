"""Static checks of the rules that built-in plugins follow."""

import ast
import re
from pathlib import Path

import pytest

from claude_codex import plugins
from claude_codex.core.threads.store import MIGRATIONS

CORE_TABLES = ["migrations", *re.findall(r"CREATE TABLE (\w+)", "".join(MIGRATIONS))]
WRITE_PATTERN = re.compile(
    r"\b(?:INTO|UPDATE(?: OR \w+)?|DELETE\s+FROM|(?:ALTER|DROP) TABLE(?: IF EXISTS)?)\s+"
    rf"(?:main\.)?[\"`]?({'|'.join(CORE_TABLES)})\b"
)


def find_written_core_tables(source):
    nodes = ast.walk(ast.parse(source))
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    return [table for string in strings for table in WRITE_PATTERN.findall(string)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"DELETE FROM" " threads WHERE id = ?"', ["threads"]),
        ('f"INSERT OR IGNORE INTO items VALUES ({values})"', ["items"]),
        ('"UPDATE turns SET owner = NULL"', ["turns"]),
        ('"INSERT INTO search_stale SELECT seq FROM turns"', []),
        ('"CREATE TRIGGER t AFTER UPDATE ON items"', []),
    ],
)
def test_core_table_writes_are_detected(source, expected):
    assert find_written_core_tables(source) == expected


def test_no_built_in_plugin_writes_core_table():
    sources = {path: path.read_text() for path in Path(plugins.__file__).parent.rglob("*.py")}
    writes = {
        path: tables
        for path, source in sources.items()
        if re.search("INTO|UPDATE|DELETE|TABLE", source)
        and (tables := find_written_core_tables(source))
    }

    assert sources
    assert writes == {}
