"""Pure functions on nested tables."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from claude_codex.core.util.jsonio import Json

MAX_SEGMENTS = 32
_SEGMENT = re.compile(r'(?:"((?:[^"\\]|\\.)*)"|([^."]*))(\.|\Z)', re.DOTALL)


def merge_tables(base: Json, override: Json) -> Json:
    """Merge recursively. A value in `override` that is not a table replaces the one in `base`."""
    merged = dict(base)
    for key, value in override.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_tables(merged[key], value) if both_tables else value
    return merged


def split_key(path: str) -> tuple[str, ...]:
    """Split a path such as ``projects."/a.b".x`` into segments, or raise `ValueError`."""
    if not path.strip():
        raise ValueError("keyPath must not be empty")
    segments: list[str] = []
    position = 0
    while match := _SEGMENT.match(path, position):
        quoted, bare, dot = match.groups()
        segments.append(bare or re.sub(r"\\(.)", r"\1", quoted or ""))
        if not segments[-1]:
            raise ValueError("keyPath segments must not be empty")
        if len(segments) > MAX_SEGMENTS:
            raise ValueError(f"keyPath must not have more than {MAX_SEGMENTS} segments")
        if not dot:
            return tuple(segments)
        position = match.end()
    raise ValueError("unterminated quoted keyPath segment")


def expand_dotted_keys(dotted: Json) -> Json:
    """Convert ``{"a.b": 1}`` to ``{"a": {"b": 1}}``. A key that is not a valid path is kept as is.

    Null values are dropped, since TOML has no null.
    """
    nested: Json = {}
    for path, value in _drop_nulls(dotted).items():
        try:
            *parents, leaf = split_key(path)
        except ValueError:
            parents, leaf = [], path
        branch = reduce(lambda inner, key: {key: inner}, parents[::-1], {leaf: value})
        nested = merge_tables(nested, branch)
    return nested


def _drop_nulls(table: Json) -> Json:
    return {
        key: _drop_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }


def get_nested_value(table: Any, key: Sequence[str]) -> Any:
    """Return the value at the path `key`, or None."""
    for segment in key:
        table = table.get(segment) if isinstance(table, dict) else None
    return table


def find_line(text: str, key: Sequence[str]) -> int:
    """Return the line number in the TOML `text` of the deepest segment of `key`."""
    position = 0
    for segment in key:
        name = re.escape(segment)
        pattern = re.compile(rf"""#.*|(?<![\w-])({name})["']?[ \t]*[.=\]]""")
        match = next((match for match in pattern.finditer(text, position) if match[1]), None)
        position = match.end(1) if match else position
    return text.count("\n", 0, position) + 1


def compute_config_version(value: Any) -> str:
    """Compute Codex's hash of a config, which is independent of comments and formatting."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


@dataclass(frozen=True)
class Edit:
    """Sets the value at ``key``. None deletes it; ``upsert`` merges a table into the old one."""

    key: tuple[str, ...]
    value: Any
    upsert: bool = False

    def apply_to(self, table: Json) -> Json:
        head, *rest = self.key
        old = table.get(head)
        if self.value is None and get_nested_value(table, self.key) is None:
            return table
        if rest:
            inner = Edit(tuple(rest), self.value, self.upsert)
            return table | {head: inner.apply_to(old if isinstance(old, dict) else {})}
        if self.value is None:
            return {key: value for key, value in table.items() if key != head}
        return (
            merge_tables(table, {head: self.value}) if self.upsert else table | {head: self.value}
        )
