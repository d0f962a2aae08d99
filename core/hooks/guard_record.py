"""Records third-party guard plugins, so that one whose package was removed is still known."""

from pathlib import Path
from typing import Literal, TypedDict

from pydantic import TypeAdapter

from claude_codex.core.errors import SetupError
from claude_codex.core.util.files import replace_file
from claude_codex.core.util.jsonio import dumps

FILE_NAME = "guard-plugins.json"


class GuardEntry(TypedDict):
    kind: Literal["default", "opt-in"]
    switches: list[str]


def read_guards(state_directory: Path) -> dict[str, GuardEntry]:
    """Return the recorded guards by module path. Blocking."""
    path = state_directory / FILE_NAME
    try:
        data = path.read_bytes()
    except OSError:  # A state directory that cannot be read is reported when the store opens.
        return {}
    try:
        return TypeAdapter(dict[str, GuardEntry]).validate_json(data)
    except ValueError:
        raise SetupError(f"{path} is corrupt: delete it, and check your plugins") from None


def write_guards(state_directory: Path, guards: dict[str, GuardEntry]) -> None:
    """Replace the record. Blocking."""
    state_directory.mkdir(0o700, parents=True, exist_ok=True)
    replace_file(state_directory / FILE_NAME, dumps(guards), 0o600)
