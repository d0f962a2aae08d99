"""The git repository in which commands run, and the checks of what they leave in it."""

import json
import shlex
import subprocess
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from claude_codex.core.testing import Scratch
from soak import tags
from soak.checker import BLOCK_REASON
from soak.faults import FaultLog

COMMAND_LOG_NAME = "commands.log"
PERSISTENT_FILES = (".git/config.worktree", ".git/objects/info/alternates")
"""Claude Code creates these empty and keeps them after a normal exit too. Git is unaffected."""
IPC_DIRECTORY = "cc-socks"
"""Holds Claude Code's own socket, which outlasts a SIGKILL with or without a sandbox."""


class Workspace:
    def __init__(self, scratch: Scratch) -> None:
        """Create the repository, and install the hook that blocks messages."""
        self._scratch = scratch
        subprocess.run(["git", "init", "-q"], cwd=scratch.project, env=scratch.env, check=True)
        self._command_log = scratch.write(COMMAND_LOG_NAME)
        decision = shlex.quote(json.dumps({"decision": "block", "reason": BLOCK_REASON}))
        command = f"if grep -q '{tags.BLOCKED_PREFIX}[0-9]'; then echo {decision}; fi"
        hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}
        scratch.write(scratch.claude_home / "settings.json", {"hooks": hooks})
        self._initial_files = self._list_files()

    def read_command_tags(self) -> list[str]:
        return self._command_log.read_text().split()

    def check_leftover_files(self, faults: FaultLog) -> None:
        """Report the placeholders and sockets that sandboxes left. Call after the last exit."""
        temporary_files = Path(self._scratch.env["TMPDIR"]).rglob("*")
        sockets = [p for p in temporary_files if p.is_socket() and p.parent.name != IPC_DIRECTORY]
        persistent = [self._scratch.project / name for name in PERSISTENT_FILES]
        allowed = {path for path in persistent if path.exists() and not path.stat().st_size}
        for path in sorted([*self._list_files() - self._initial_files - allowed, *sockets]):
            faults.add("leak", f"{path.relative_to(self._scratch.root)} was not removed")

    def _list_files(self) -> set[Path]:
        return {path for path in self._scratch.project.rglob("*") if not path.is_dir()}


def check_commands(executed: list[str], approved: Collection[str], faults: FaultLog) -> None:
    """Each command runs at most once, and either in the sandbox or after approval."""
    for tag, count in Counter(executed).items():
        if count > 1:
            faults.add("duplicate", f"{tag} ran {count} times")
        if tag not in approved and not tag.startswith(tags.SANDBOXED_PREFIX):
            faults.add("unexpected", f"{tag} ran outside the sandbox without approval")
