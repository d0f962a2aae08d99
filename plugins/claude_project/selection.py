"""Decides what each of Claude Code's settings files contributes to a thread."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from claude_codex.core.api import (
    App,
    ClaudeRestrictions,
    ClaudeSettings,
    ClaudeSettingsFile,
    FileError,
    Json,
    Project,
    ReadFunction,
    TurnFailed,
    get_nested_value,
    load_claude_settings,
    parse_json,
)
from claude_codex.plugins.claude_project import hookspecs

TRUE_VALUES = ("1", "true", "yes", "on")
SOURCES = ["user", "project", "local"]
_RELATIVE_RULE_PATTERN = re.compile(r"^((?:Read|Edit|Write|NotebookEdit|Glob|Grep)\(!?)/(?!/)")


@dataclass
class SettingsFile(ClaudeSettingsFile):
    is_native: bool = False
    """Whether Claude Code loads the file itself."""
    forwarded_parts: set[str] = field(default_factory=set)
    """Any of ``deny``, ``ask``, ``allow`` and ``hooks``."""

    @property
    def base_directory(self) -> Path:
        """The directory that its relative paths start from."""
        return self.path.parent if self.source == "user" else self.path.parent.parent

    def get_rules(self, behavior: str) -> list[str]:
        """Return the `behavior` rules with absolute paths, so that they work in any file."""
        table = self.values.get("permissions")
        rules = _filter_by_type(str, table.get(behavior)) if isinstance(table, dict) else []
        directory = self.base_directory
        directories = [self.worktree or directory, *([] if behavior == "allow" else [directory])]
        anchored_rules = (
            _anchor_rule(rule.strip(), anchor)
            for rule in rules
            if self.trusted or "(!" not in rule  # An exception could undo another file's rule.
            for anchor in directories
        )
        return list(dict.fromkeys(anchored_rules))

    def iter_hook_groups(self) -> Iterator[tuple[str, Json]]:
        """Yield valid (event, group) pairs. A malformed one would invalidate all settings."""
        events = self.values.get("hooks")
        for event, groups in events.items() if isinstance(events, dict) else ():
            for group in _filter_by_type(dict, groups):
                yield event, group | {"hooks": _filter_by_type(dict, group.get("hooks"))}


@dataclass
class SettingsSelection:
    project: Project
    native_sources: list[str]
    files: list[SettingsFile]
    """Lowest precedence first."""
    settings: ClaudeSettings
    """Includes the managed files."""

    @property
    def hook_files(self) -> list[SettingsFile]:
        return [file for file in self.files if file.is_native or "hooks" in file.forwarded_parts]

    @property
    def hooks_disabled(self) -> bool:
        flags = [
            f.values["disableAllHooks"] for f in self.hook_files if "disableAllHooks" in f.values
        ]
        return bool(flags) and flags[-1] is True

    def get_instruction_excludes(self, variables: Mapping[str, str]) -> list[str]:
        """The glob patterns of the instruction files that must not reach the model."""
        name = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
        files = self.settings.files
        switches = [get_nested_value(file.values, ("env", name)) for file in files]
        if any(str(value).lower() in TRUE_VALUES for value in (variables.get(name), *switches)):
            return ["**"]
        return [
            glob for f in files for glob in _filter_by_type(str, f.values.get("claudeMdExcludes"))
        ]


async def select_settings(app: App, cwd: str, claude_home: Path | None = None) -> SettingsSelection:
    project = await app.trust.project(cwd)
    requested_sources = await app.hooks.first(hookspecs.claude_setting_sources)
    allowed_sources = {"user": True, "project": project.trusted}
    allowed_sources["local"] = project.trusted and project.has_only_user_local_settings
    native_sources = [
        source
        for source in (SOURCES if requested_sources is None else requested_sources)
        if allowed_sources.get(source)
    ]
    settings = await load_claude_settings(app, cwd, claude_home)
    files = [SettingsFile(**vars(file)) for file in settings.files if file.source != "managed"]
    for file in files:
        file.is_native = file.in_reach and file.source in native_sources
        # Claude Code ignores a file with any invalid value.
        file.forwarded_parts |= {"deny", "ask"}
        if file.source == "project" and file.source in native_sources:
            # Claude Code loads these only after its trust dialog.
            file.forwarded_parts.add("allow")
        elif file.trusted and file.in_reach and not file.is_native:
            requested_parts = await app.hooks.collect(
                hookspecs.claude_settings_wanted, source=file.source
            )
            file.forwarded_parts.update(*requested_parts)
    return SettingsSelection(project, native_sources, files, settings)


def require_readable_rules(read: ReadFunction, app: App, selection: SettingsSelection) -> None:
    """Raise `TurnFailed` if a malformed file may contain a restriction. Blocking."""
    for path in selection.settings.unread_paths:
        try:
            app.files.read(path, parse_json)
        except FileError as error:
            if read(path, ClaudeRestrictions.is_mentioned_in) is not False:
                raise TurnFailed(
                    f"{error}. Its restrictions cannot be enforced, so nothing was run. "
                    "Fix the file, and send the message again."
                ) from None


def _anchor_rule(rule: str, directory: Path) -> str:
    anchor = re.sub(r"([*?\[\]])", r"\\\1", str(directory)).rstrip("/")
    return _RELATIVE_RULE_PATTERN.sub(lambda match: f"{match[1]}/{anchor}/", rule)


def _filter_by_type[T](expected_type: type[T], values: object) -> list[T]:
    return [v for v in values if isinstance(v, expected_type)] if isinstance(values, list) else []
