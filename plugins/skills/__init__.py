"""Lists skills and commands in a client's menu, and applies the selected ones."""

import asyncio

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Methods,
    Request,
    Session,
    SessionSpec,
    Thread,
    Turn,
    hookimpl,
    merge_tables,
    wire,
)
from claude_codex.plugins.skills import hookspecs, selection, switches
from claude_codex.plugins.skills.catalog import Skill, SkillCatalog
from claude_codex.plugins.skills.commands import CommandCache
from claude_codex.plugins.skills.native import ReportedCommands

HOOKSPECS = hookspecs
methods = Methods()

MAX_DESCRIPTION_CHARS = 1024
EXTRA_SKILLS_PREAMBLE = """\
# More skills

These skills are not available through your Skill tool. When a task matches one, read its file \
and follow it. Paths in a skill are relative to its directory.
"""


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add("skills/list")
async def list_skills(request: Request, params: wire.SkillsListParams) -> Json:
    # App rule: skills-popup
    data = []
    for cwd in params.get("cwds") or [request.app.env.cwd]:
        skills, errors = await request.app.service(SkillCatalog).list_skills(cwd, rescan=True)
        data.append({"cwd": cwd, "skills": [s.to_wire() for s in skills], "errors": errors})
    return {"data": data}


@methods.add("skills/config/write", ordered=True)
async def write_config(request: Request, params: wire.SkillsConfigWriteParams) -> Json:
    await switches.save_enabled_state(request.app, params)
    request.respond_first()
    request.app.clients.broadcast("skills/changed", {})
    return {"effectiveEnabled": params["enabled"]}


@methods.add("skills/extraRoots/set")
async def set_extra_roots(request: Request, params: wire.SkillsExtraRootsSetParams) -> Json:
    request.app.service(SkillCatalog).extra_roots = params["extraRoots"]
    request.respond_first()
    request.app.clients.broadcast("skills/changed", {})
    return {}


@hookimpl(optionalhook=True)
def claude_started(app: App, thread: Thread, report: Json) -> None:
    if not thread.internal:
        commands, reported = report.get("commands", []), thread.stash[ReportedCommands]
        reported.replace_commands(commands)
        reported.cache_update = app.tasks.spawn(_record_commands(app, thread.cwd, commands))


@hookimpl(optionalhook=True)
def claude_frame(app: App, thread: Thread, frame: Json) -> None:
    if frame.get("subtype") == "commands_changed":
        thread.stash[ReportedCommands].replace_commands(frame["commands"])
        app.clients.broadcast("skills/changed", {})


async def _record_commands(app: App, cwd: str, reported: list[Json]) -> None:
    # Claude Code omits disabled commands, which must stay listed so that they can be enabled.
    skills, _ = await app.service(SkillCatalog).list_skills(cwd)
    disabled = {skill.name for skill in skills if not skill.enabled}
    if await app.service(CommandCache).record_commands(cwd, reported, retained_names=disabled):
        app.clients.broadcast("skills/changed", {})


@hookimpl(trylast=True)
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if thread.internal or app.backends.get_capabilities(thread).applies_codex_config:
        return
    skills, _ = await app.service(SkillCatalog).list_skills(thread.cwd, rescan=thread.turn is None)
    if restricted := [skill for skill in skills if skill.explicit_only and skill.source]:
        overrides = {skill.claude_name: "user-invocable-only" for skill in restricted}
        spec.settings = merge_tables(spec.settings, {"skillOverrides": overrides})
    if disabled := [skill for skill in skills if not skill.enabled and not skill.is_plugin_command]:
        overrides = {skill.claude_name: "off" for skill in disabled}
        spec.settings = merge_tables(spec.settings, {"skillOverrides": overrides})
        # The setting does not cover the skills of Claude Code's plugins.
        spec.disallowed_tools += [
            f"Skill({s.name})" for s in disabled if s.is_command and ":" in s.name
        ]
    if extra_skills := [
        skill for skill in skills if skill.needs_prompt_entry(spec.setting_sources)
    ]:
        spec.instructions += "\n\n" + "\n".join(
            [EXTRA_SKILLS_PREAMBLE, *map(_format_skill_entry, extra_skills)]
        )


def _format_skill_entry(skill: Skill) -> str:
    return f"- {skill.name}: {skill.description[:MAX_DESCRIPTION_CHARS]} (file: {skill.path})"


@hookimpl(tryfirst=True)
async def turn_work(app: App, thread: Thread, message: Message) -> None:
    """Rewrite a selected plugin command as ``/name``, for that plugin to handle."""
    if selections := selection.parse_selections(message):
        skills, _ = await app.service(SkillCatalog).list_skills(thread.cwd)
        for path in selections:
            if (
                (skill := selection.find_skill(path, skills))
                and skill.is_plugin_command
                and skill.enabled
            ):
                return selection.rewrite_as_command(message, skill, path)
    return None


@hookimpl
async def turn_input(app: App, turn: Turn, message: Message, session: Session) -> None:
    thread, selections = turn.thread, selection.parse_selections(message)
    capabilities = app.backends.get_capabilities(thread)
    has_mentions = not capabilities.applies_codex_config and selection.parse_mentions(message)
    if thread.internal or not (selections or has_mentions):
        return
    reported = thread.stash[ReportedCommands]
    if reported.cache_update:
        await asyncio.wait([reported.cache_update])
    skills, _ = await app.service(SkillCatalog).list_skills(thread.cwd)
    if has_mentions:
        selections = selection.resolve_mentions(message, selections, skills)

    def is_loaded(skill: Skill) -> bool:
        return capabilities.reads_claude_settings and reported.is_loaded(
            skill, skills, session.spec
        )

    await selection.apply_selections(turn, message, selections, skills, is_loaded)
