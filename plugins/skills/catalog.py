"""Finds the skills that are available in a directory."""

from __future__ import annotations  # Otherwise a field annotation defines its wire type.

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import anyio

from claude_codex.core.api import App, FileError, Project, parse_markdown, wire
from claude_codex.plugins.skills import switches
from claude_codex.plugins.skills.commands import (
    PLUGIN_SOURCE,
    SKILL_FILENAME,
    Command,
    CommandCache,
)
from claude_codex.plugins.skills.discovery import (
    MAX_DEPTH,
    MAX_DIRECTORIES,
    DirectoryScan,
    scan_directory,
)
from claude_codex.plugins.skills.policy import POLICY_FILE, parse_implicit_invocation

MAX_CACHED_SCANS = 1024


class Skill(NamedTuple):
    name: str
    description: str
    path: Path
    scope: wire.SkillScope
    source: str | None = None
    """The setting source under which Claude Code loads this skill natively."""
    is_command: bool = False
    """Claude Code runs it as ``/name``; its file is only a placeholder."""
    is_plugin_command: bool = False
    """A plugin handles the command; Claude Code does not know it."""
    is_user_only: bool = False
    """Only the user may invoke it."""
    explicit_only: bool = False
    """The same restriction, declared in a file that only Codex reads."""
    enabled: bool = True

    @property
    def claude_name(self) -> str:
        return self.path.parent.name

    def needs_prompt_entry(self, setting_sources: list[str]) -> bool:
        """Return whether the skill must be listed in the instructions for the agent to see it."""
        is_native = self.is_command or self.source in setting_sources
        return self.enabled and not (self.is_user_only or self.explicit_only or is_native)

    def to_wire(self) -> wire.SkillMetadata:
        return {
            "name": self.name,
            "description": self.description,
            "path": str(self.path),
            "scope": self.scope,
            "enabled": self.enabled,
            "pluginId": None,
        }


type SkillListing = tuple[list[Skill], list[wire.SkillErrorInfo]]


class SkillCatalog:
    def __init__(self, app: App) -> None:
        self._app = app
        self.extra_roots: list[str] = []
        self._scans: dict[tuple[Path, int], DirectoryScan] = {}

    async def list_skills(self, cwd: str, rescan: bool = False) -> SkillListing:
        """Return the skills on disk followed by the commands, and the errors of invalid files.

        Without ``rescan``, a skill that was just added inside another skill may be missing.
        """
        app = self._app
        project, is_enabled = (
            await app.trust.project(cwd),
            await switches.load_enabled_predicate(app),
        )
        commands = app.service(CommandCache)
        available_commands = [
            *await commands.list_plugin_commands(),
            *await commands.list_agent_commands(cwd),
        ]

        def build_listing() -> SkillListing:
            skills, errors = self._scan_roots(project, rescan)
            used_names = {name for skill in skills for name in (skill.name, skill.claude_name)}
            for command in available_commands:
                if command.name not in used_names:
                    skills.append(
                        _create_command_skill(command, commands.get_placeholder_path(command))
                    )
                    used_names.add(command.name)
            configured_skills = [
                s if is_enabled(s.name, s.path) else s._replace(enabled=False) for s in skills
            ]
            return configured_skills, errors

        return await anyio.to_thread.run_sync(build_listing)

    def _iter_roots(self, project: Project) -> Iterator[tuple[Path, wire.SkillScope, str | None]]:
        env = self._app.env
        yield self._app.trust.claude_home / "skills", "user", "user"
        yield env.user_home / ".agents" / "skills", "user", None
        yield env.codex_home / "skills", "user", None
        yield from ((Path(root), "user", None) for root in self.extra_roots)
        for directory in reversed(project.directories):
            yield directory / ".claude" / "skills", "repo", "project"
            yield directory / ".agents" / "skills", "repo", None
            yield directory / ".codex" / "skills", "repo", None

    def _scan_roots(self, project: Project, rescan: bool) -> SkillListing:
        skills: dict[tuple[str, str], Skill] = {}  # One directory often mirrors another.
        errors: list[wire.SkillErrorInfo] = []
        for root, scope, source in self._iter_roots(project):
            scan = self._get_scan(root, 1 if source else MAX_DEPTH, rescan)
            if scan.truncated:
                message = f"only the first {MAX_DIRECTORIES} directories were searched for skills"
                errors.append({"path": str(root), "message": message})
            for path in scan.files:
                if scope == "repo" and not project.allows_instruction_file(path):
                    continue
                try:
                    if skill := self._read_skill(path, scope, source):
                        key = skill.name, skill.description
                        first = skills.setdefault(key, skill)
                        if not self._allows_implicit_invocation(path, errors):
                            skills[key] = first._replace(explicit_only=True)
                except FileError as error:
                    errors.append({"path": str(path), "message": str(error)})
        return list(skills.values()), errors

    def _get_scan(self, root: Path, max_depth: int, rescan: bool) -> DirectoryScan:
        scan = self._scans.get((root, max_depth))
        if rescan or scan is None or not scan.is_current():
            if len(self._scans) >= MAX_CACHED_SCANS:
                self._scans.clear()
            scan = self._scans[root, max_depth] = scan_directory(root, max_depth)
        return scan

    def _allows_implicit_invocation(self, path: Path, errors: list[wire.SkillErrorInfo]) -> bool:
        """A policy that cannot be read is added to ``errors`` and counts as a restriction."""
        policy_path = f"{str(path).removesuffix(SKILL_FILENAME)}{POLICY_FILE}"
        if not os.access(policy_path, os.F_OK):  # Most skills have none, and this is cheaper.
            return True
        try:
            return self._app.files.read(Path(policy_path), parse_implicit_invocation) is not False
        except FileError as error:
            errors.append({"path": policy_path, "message": str(error)})
            return False

    def _read_skill(self, path: Path, scope: wire.SkillScope, source: str | None) -> Skill | None:
        if (document := self._app.files.read(path, parse_markdown)) is None:
            return None
        meta, first_line = document.meta, document.body.strip().partition("\n")[0].lstrip("# ")
        name, description = (
            " ".join(str(text).split())
            for text in (
                meta.get("name") or path.parent.name,
                meta.get("description") or first_line,
            )
        )
        is_user_only = meta.get("disable-model-invocation") in (True, "true")
        return Skill(name, description, path, scope, source, is_user_only=is_user_only)


def _create_command_skill(command: Command, path: Path) -> Skill:
    is_plugin_command = command.source == PLUGIN_SOURCE
    scope: wire.SkillScope = (
        "system" if is_plugin_command or command.source == "builtin" else "user"
    )
    return Skill(
        command.name,
        command.description,
        path,
        scope,
        is_command=True,
        is_plugin_command=is_plugin_command,
    )
