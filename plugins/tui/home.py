"""The ``CODEX_HOME`` of a TUI that runs on Claude.

The TUI treats a server as local only on the control socket of its ``CODEX_HOME``, and needs a local
one for ``/cd``, ``/worktree`` and the current directory. The user's control socket belongs to real
Codex, so the TUI gets a directory of its own, with symlinks to the user's files.
"""

from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

DIRECTORY_NAME = "claude-codex-tui"
# Real Codex's daemon, credentials and threads.
UNSHARED_PATTERNS = (
    *("app-server-*", "packages", "tmp", "auth.json"),
    *("*sessions", "session_index.jsonl", "*.sqlite*", "claude-codex-*"),
)
# Linked before they exist, so that the TUI creates them in the user's directory.
ALWAYS_SHARED_FILES = ("config.toml", "history.jsonl")


def prepare_tui_home(codex_home: Path) -> Path:
    """Create or update the directory for the user's `codex_home`, and return it."""
    codex_home = codex_home.resolve()
    tui_home = codex_home / DIRECTORY_NAME
    for directory in (tui_home, codex_home / "worktrees"):
        directory.mkdir(0o700, parents=True, exist_ok=True)
    # `/daemon` would install Codex's daemon in this directory, and start it on this control socket.
    (tui_home / "packages").touch(0o600)
    names = {path.name for path in codex_home.iterdir()}.union(ALWAYS_SHARED_FILES)
    for path in tui_home.iterdir():
        if path.is_symlink() and path.name not in names:
            path.unlink(missing_ok=True)
    for name in names:
        if not any(fnmatch(name, pattern) for pattern in UNSHARED_PATTERNS):
            with suppress(FileExistsError):
                (tui_home / name).symlink_to(Path("..", name))
    return tui_home
