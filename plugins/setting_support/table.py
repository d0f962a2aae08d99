"""The classification tables: one TOML file per source of settings, beside this module.

A row's key is a dotted path, in which ``*`` matches any one segment. The most specific row
classifies a setting, and a row with no rows below it classifies its whole subtree.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from claude_codex.core.api import Finding, Json, parse_toml, split_key

Status = Literal["applied", "refused", "no_effect"]


@dataclass(frozen=True)
class Row:
    status: Status
    note: str
    remedy: str = ""
    """What to do about a ``refused`` setting."""
    values: list[Any] | None = None
    """The only values of a ``refused`` key that are restrictions. Others have no effect."""
    children: list[str] = field(default_factory=list)
    """Keys one level down that share this row."""

    def get_status(self, value: Any) -> Status:
        if self.status != "refused":
            return self.status
        is_restriction = value not in ([], {}) if self.values is None else value in self.values
        return "refused" if is_restriction else "no_effect"


UNKNOWN_ROW = Row("no_effect", "The key is unknown.")


class Setting(NamedTuple):
    """A key that is set in ``source``, a file's path or another origin. Its value is omitted."""

    source: str
    key: str
    status: Status
    row: Row


@dataclass
class _Node:
    row: Row = UNKNOWN_ROW
    children: dict[str, _Node] = field(default_factory=dict)

    def get_child(self, segment: str) -> _Node:
        return self.children.get(segment) or self.children.get("*") or _Node()


class Table:
    def __init__(self, rows: dict[str, Row]) -> None:
        self.rows = rows
        self._root = _Node()
        for key, row in rows.items():
            path = split_key(key)
            for segments in [path, *((*path, child) for child in row.children)]:
                node = self._root
                for segment in segments:
                    node = node.children.setdefault(segment, _Node())
                node.row = row

    def classify(self, values: Json, source: str) -> list[Setting]:
        """Classify each key that is set in the nested tables ``values``."""

        def visit(node: _Node, path: tuple[str, ...], value: Any) -> Iterator[Setting]:
            if isinstance(value, dict) and (node.children or not path):
                for segment, child_value in value.items():
                    yield from visit(node.get_child(segment), (*path, segment), child_value)
            elif value is not None:
                yield Setting(source, ".".join(path), node.row.get_status(value), node.row)

        return list(visit(self._root, (), values))


@cache
def load_table(name: str) -> Table:
    """Load ``<name>.toml``. The first call for a name blocks."""
    text = Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")
    return Table({key: Row(**fields) for key, fields in parse_toml(text).items()})


def format_refusal(settings: Iterable[Setting]) -> str | None:
    """The source, key and remedy of each refused setting, or None if there is none."""
    lines = [
        f"{setting.source}: `{setting.key}` cannot be enforced. "
        f"{setting.row.note} {setting.row.remedy}"
        for setting in settings
        if setting.status == "refused"
    ]
    return "\n".join(lines) or None


def build_findings(settings: Iterable[Setting]) -> Iterator[Finding]:
    """For `doctor`: a failure per refused setting, and the no-effect keys of each source."""
    no_effect_keys: dict[str, list[str]] = {}
    for setting in settings:
        if setting.status == "refused":
            detail = f"{setting.source}: `{setting.key}` cannot be enforced. {setting.row.note}"
            yield Finding("fail", "setting support", detail, setting.row.remedy)
        elif setting.status == "no_effect":
            suffix = " (unknown key)" if setting.row is UNKNOWN_ROW else ""
            no_effect_keys.setdefault(setting.source, []).append(setting.key + suffix)
    for source, keys in no_effect_keys.items():
        yield Finding("ok", "setting support", f"{source}: no effect here: {', '.join(keys)}")
