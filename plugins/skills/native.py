"""Decides whether a thread's Claude Code can run a selected skill as its own ``/name``."""

import asyncio
from dataclasses import dataclass, field

from claude_codex.core.api import Json, SessionSpec
from claude_codex.plugins.skills.catalog import Skill


@dataclass
class ReportedCommands:
    """The commands that a thread's Claude Code last reported. Kept in the thread's stash."""

    sources: dict[str, str] = field(default_factory=dict)
    """The setting source of each command, by name and by alias."""
    cache_update: asyncio.Task[None] | None = None
    """The task that adds the report to `CommandCache`."""

    def replace_commands(self, commands: list[Json]) -> None:
        self.sources = {
            name: command.get("source", "")
            for command in commands
            for name in (command["name"], *command.get("aliases", ()))
        }

    def is_loaded(self, skill: Skill, skills: list[Skill], spec: SessionSpec) -> bool:
        """Return whether ``/<skill.claude_name>`` runs the file `skill.path` and no other."""
        name, source = skill.claude_name, skill.source
        if source is None or self.sources.get(name) != source:
            return False
        if source == "user" and not skill.path.is_relative_to(spec.claude_home):
            return False  # A model profile gave Claude Code another directory.
        return not any(
            other is not skill and other.source == source and other.claude_name == name
            for other in skills
        )
