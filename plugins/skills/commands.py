"""Caches plugin commands and those that Claude Code reported, so listing starts no process.

A client's menu can list only skill files, so each command gets a placeholder file.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from claude_codex.core.api import App, Json, dumps, loads, replace_file
from claude_codex.plugins.skills import hookspecs

SKILL_FILENAME = "SKILL.md"
PLUGIN_SOURCE = "claude-codex"
MAX_CACHED_DIRECTORIES = 64
NAME_PATTERN = re.compile(r"[A-Za-z0-9][\w.:-]{0,199}", re.ASCII)
APP_COMMANDS = (
    *("archive", "autoreview", "chat", "cloud", "compact", "feedback", "fork", "goal", "init"),
    *("local", "mcp", "memories", "model", "new", "pin", "plan-mode", "project", "read-aloud"),
    *("reasoning", "rename", "review-mode", "share", "side", "status", "usage", "worktree"),
)
# Most built-in commands control the terminal. Those with a `menuDescription` are skills; these are
# the exceptions.
EXTRA_BUILTIN_COMMANDS = ("context", "deep-research", "security-review")
TERMINAL_ONLY_COMMANDS = ("doctor",)


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    source: str


class CommandCache:
    def __init__(self, app: App) -> None:
        self._app = app
        self._plugin_commands: list[Command] | None = None
        self._directory = app.env.home / "commands"
        self._index_path = app.env.home / "commands.json"
        self._commands_by_cwd: dict[str, list[Command]] | None = None  # Most recent last.
        self._save_lock = asyncio.Lock()

    def get_placeholder_path(self, command: Command) -> Path:
        return self._directory.joinpath(command.name, SKILL_FILENAME)

    async def list_plugin_commands(self) -> list[Command]:
        if self._plugin_commands is None:
            menus = await self._app.hooks.collect(hookspecs.menu_commands)
            self._plugin_commands = [
                Command(*entry, PLUGIN_SOURCE) for menu in menus for entry in menu.items()
            ]
            with suppress(OSError):  # Clients need the files only for display.
                await anyio.to_thread.run_sync(self._write_placeholders, self._plugin_commands)
        return self._plugin_commands

    async def list_agent_commands(self, cwd: str) -> list[Command]:
        """Return the commands of `cwd`, or the built-in and user ones if it is not cached."""
        commands_by_cwd = await self._load_index()
        if cwd in commands_by_cwd:
            return commands_by_cwd[cwd]
        return [
            c
            for c in next(reversed(commands_by_cwd.values()), [])
            if c.source in ("builtin", "user")
        ]

    async def record_commands(
        self, cwd: str, reported: list[Json], retained_names: set[str]
    ) -> bool:
        """Store `reported`, keeping `retained_names`. Return whether anything changed."""
        async with self._save_lock:
            previous = await self.list_agent_commands(cwd)
            by_name = {c.name: c for c in previous if c.name in retained_names}
            by_name |= {
                entry["name"]: _parse_command(entry) for entry in reported if _should_list(entry)
            }
            if (commands := [by_name[name] for name in sorted(by_name)]) == previous:
                return False
            others = [pair for pair in (await self._load_index()).items() if pair[0] != cwd]
            commands_by_cwd = dict([*others, (cwd, commands)][-MAX_CACHED_DIRECTORIES:])
            await anyio.to_thread.run_sync(self._write_index, commands_by_cwd, commands)
            self._commands_by_cwd = commands_by_cwd
            return True

    async def _load_index(self) -> dict[str, list[Command]]:
        if self._commands_by_cwd is None:
            stored = await anyio.to_thread.run_sync(self._read_index)
            self._commands_by_cwd = self._commands_by_cwd or stored
        return self._commands_by_cwd

    def _read_index(self) -> dict[str, list[Command]]:
        # The next report rewrites it.
        with suppress(OSError, ValueError, TypeError, AttributeError):
            stored = loads(self._index_path.read_bytes())
            return {cwd: [Command(**entry) for entry in entries] for cwd, entries in stored.items()}
        return {}

    def _write_index(
        self, commands_by_cwd: dict[str, list[Command]], commands: list[Command]
    ) -> None:
        self._write_placeholders(commands)
        replace_file(self._index_path, dumps(commands_by_cwd).decode(), 0o600)

    def _write_placeholders(self, commands: list[Command]) -> None:
        for command in commands:
            path = self.get_placeholder_path(command)
            for directory in (path.parent.parent, path.parent):
                directory.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            meta = dumps({"name": command.name, "description": command.description})
            body = f"Runs the `/{command.name}` command.\n".encode()
            path.write_bytes(b"---\n%s\n---\n%s" % (meta, body))


def _should_list(entry: Json) -> bool:
    name = entry["name"]
    if name in APP_COMMANDS or not NAME_PATTERN.fullmatch(name):
        return False
    is_skill = "menuDescription" in entry and name not in TERMINAL_ONLY_COMMANDS
    return not entry.get("builtin") or is_skill or name in EXTRA_BUILTIN_COMMANDS


def _parse_command(entry: Json) -> Command:
    text = entry.get("menuDescription") or entry.get("description", "")
    source = "builtin" if entry.get("builtin") else entry.get("source", "")
    return Command(entry["name"], text.removesuffix(entry.get("descriptionEnding", "")), source)
