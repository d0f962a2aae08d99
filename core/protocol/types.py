"""The wire types of ``types.pyi``, each defined when it is first used.

Most are only ever annotations, and defining them all would take an eighth of the server's start.
Annotations are evaluated lazily, so naming a type in one does not define it.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict  # noqa: F401


@cache
def _load_definitions() -> dict[str, tuple[int, str]]:
    """Return each type's index in dependency order, and its source, by name."""
    text = Path(__file__).with_suffix(".pyi").read_text("utf-8")
    _, *parts = re.split(r"\n(?=(?:class )?([A-Z]\w*))", text)
    return dict(zip(parts[::2], enumerate(parts[1::2]), strict=True))


def __getattr__(name: str) -> Any:
    if name.startswith("_") or name not in (definitions := _load_definitions()):
        raise AttributeError(f"Codex's schema has no type {name}")
    needed, pending = set[str](), {name}
    while pending := (definitions.keys() & pending).difference(needed, globals()):
        needed |= pending
        pending = {
            word for type_name in pending for word in re.findall(r"\w+", definitions[type_name][1])
        }
    exec("\n".join(source for _, source in sorted(map(definitions.__getitem__, needed))), globals())
    return globals()[name]
