"""Checks Claude Code's settings files and variables against their tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from anyio import to_thread

from claude_codex.core.api import (
    App,
    ClaudeRestrictions,
    ClaudeSettings,
    ClaudeSettingsFile,
    Finding,
    SessionSpec,
    Thread,
    TurnFailed,
    load_claude_settings,
)
from claude_codex.plugins.setting_support.table import (
    Row,
    Setting,
    build_findings,
    format_refusal,
    load_table,
)

ENVIRONMENT_SOURCE = "The environment"
SKILL_LOCK_ROW = Row(
    "refused",
    "It locks skills, and the `skills` plugin lists yours and the project's.",
    "Run `claude-codex plugins disable skills`.",
)
SIMPLE_MODE_ROW = Row(
    "refused",
    "It disables the hook through which a thread's permissions are enforced.",
    "Ask the administrator to remove it.",
)


@dataclass
class _ValidatedSettingsCache:
    """The inputs of a thread's last successful validation, which is skipped if they are equal."""

    files: list[ClaudeSettingsFile] | None = None
    variables: dict[str, str] = field(default_factory=dict)


async def validate_claude_settings(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Raise `TurnFailed` if a restriction is invalid or cannot be enforced."""
    if spec.bare or not app.backends.get_capabilities(thread).reads_claude_settings:
        return
    files = await load_claude_settings(app, spec.cwd, spec.claude_home)
    cache = thread.stash[_ValidatedSettingsCache]
    if cache.files == files.files and cache.variables == spec.env:
        return
    settings = await to_thread.run_sync(_classify_settings, app, files, spec.env)
    if refusal := "\n".join(_format_errors(files)) or format_refusal(settings):
        raise TurnFailed(refusal)
    cache.files, cache.variables = files.files, dict(spec.env)


async def collect_findings(app: App) -> list[Finding]:
    files = await load_claude_settings(app, app.env.cwd)
    settings = await to_thread.run_sync(_classify_settings, app, files, app.env.variables)
    findings = [Finding("fail", "setting support", error) for error in _format_errors(files)]
    for file in files.files:
        if file.source != "managed" and (app.trust.bridged or not file.trusted):
            cause = "your settings are bridged" if file.trusted else "it is not trusted"
            detail = f"{file.path}: Claude Code does not load it, as {cause}. Its restrictions hold"
            findings.append(Finding("ok", "setting support", detail))
    return [*findings, *build_findings(settings)]


def _format_errors(files: ClaudeSettings) -> Iterator[str]:
    for file in files.files:
        for error in ClaudeRestrictions(file.values).find_errors():
            yield f"{file.path}: {error}. Claude Code would ignore it, so turns are refused."


def _classify_settings(
    app: App, files: ClaudeSettings, variables: Mapping[str, str]
) -> list[Setting]:
    """Look up each setting and variable in its support table. Blocks."""
    setting_table, variable_table = load_table("claude_settings"), load_table("claude_variables")
    settings = variable_table.classify(dict(variables), ENVIRONMENT_SOURCE)
    for file in files.files:
        settings += setting_table.classify(file.values, str(file.path))
        if file.trusted and isinstance(file_variables := file.values.get("env"), dict):
            text_values = {name: str(value).lower() for name, value in file_variables.items()}
            settings += variable_table.classify(text_values, f"{file.path} (env)")
        if file.source == "managed":
            settings += _classify_managed_conflicts(app, file)
    return settings


def _classify_managed_conflicts(app: App, file: ClaudeSettingsFile) -> Iterator[Setting]:
    """Values that are refused only in a managed file, where we cannot override them."""
    variables = file.values.get("env")
    simple_mode = variables.get("CLAUDE_CODE_SIMPLE", "") if isinstance(variables, dict) else ""
    if str(simple_mode).lower() not in ("", "0", "false"):
        yield Setting(str(file.path), "env.CLAUDE_CODE_SIMPLE", "refused", SIMPLE_MODE_ROW)
    locked = file.values.get("strictPluginOnlyCustomization")
    locks_skills = locked is True or (isinstance(locked, list) and "skills" in locked)
    if locks_skills and any(p.name == "skills" and p.module for p in app.plugins.installed):
        yield Setting(str(file.path), "strictPluginOnlyCustomization", "refused", SKILL_LOCK_ROW)
