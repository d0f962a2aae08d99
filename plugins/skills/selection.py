"""Applies the skills that a message names, as links, input items or plain ``$name`` mentions."""

import re
from collections.abc import Callable
from urllib.parse import unquote

import anyio

from claude_codex.core.api import Message, Turn, wrap_in_tag
from claude_codex.plugins.skills.catalog import Skill

MAX_INJECTED_BYTES = 64 << 10
# App rule: skill-injection
SKILL_LINK_PATTERN = re.compile(
    r"\[\$([^\[\]\n?]+)(?:\?[^\[\]\n]*)?\]\(<?((?:(?!\[\$).)*?SKILL\.md)>?\)"
)
MENTION_PATTERN = re.compile(r"(?<!\S)\$([A-Za-z0-9](?:[\w.:-]*\w)?)", re.ASCII)
SLASH_COMMAND_PATTERN = re.compile(r"\s*/[\w.:-]+(?!\S)")
CLAUDE_SYNTAX_PATTERN = re.compile(r"\$ARGUMENTS|\$\{CLAUDE_|(?<!\S)!`|^```!", re.MULTILINE)
UNEXPANDED_SKILL_NOTICE = (
    "The skill {name} was sent as plain text, so its arguments, variables and inline commands "
    "were not expanded. Claude Code expands one skill per message, and only one that it has "
    "loaded: yours, or a trusted project's."
)


def parse_selections(message: Message) -> dict[str, str]:
    """Return the name of each selected skill, keyed by its path as the client wrote it."""
    linked = {path: name for name, path in SKILL_LINK_PATTERN.findall(message.typed_text)}
    return linked | {p["path"]: p["name"] for p in message.input if p["type"] == "skill"}


def parse_mentions(message: Message) -> list[str]:
    """Return the names of the plain-text mentions that count as selections.

    A mention counts at the start of the message. One whose name contains ``:`` or ``.`` counts
    anywhere, because the TUI sends no input item for it even if it was picked from the menu.
    """
    matches = MENTION_PATTERN.finditer(message.typed_text.lstrip())
    return [m[1] for m in matches if m.start() == 0 or ":" in m[1] or "." in m[1]]


def resolve_mentions(
    message: Message, selections: dict[str, str], skills: list[Skill]
) -> dict[str, str]:
    """Return `selections` and the skills of the mentions that they do not cover.

    Built-in commands are excluded: names such as ``$context`` are common variables.
    """
    skills_by_name = {s.name: s for s in reversed(skills) if s.scope != "system"}
    selected_names = set(selections.values())
    mentioned = {
        str(skills_by_name[name].path): name
        for name in parse_mentions(message)
        if name in skills_by_name and name not in selected_names
    }
    # The TUI reads `$kit:lint` as a mention of a skill `kit`, if there is one.
    prefixes = {re.split(r"[:.]", name)[0] for name in mentioned.values()}
    prefixes -= set(MENTION_PATTERN.findall(message.typed_text))
    return mentioned | {path: name for path, name in selections.items() if name not in prefixes}


def find_skill(path: str, skills: list[Skill]) -> Skill | None:
    paths = path, unquote(path)
    return next((skill for skill in skills if str(skill.path) in paths), None)


async def apply_selections(
    turn: Turn,
    message: Message,
    selections: dict[str, str],
    skills: list[Skill],
    is_loaded: Callable[[Skill], bool],
) -> None:
    """Run the first selection that Claude Code has loaded, and add the others as context."""
    command: tuple[Skill, str] | None = None
    is_slash_command = SLASH_COMMAND_PATTERN.match(message.typed_text)
    for path, name in selections.items():
        skill = find_skill(path, skills)
        if skill is None:  # The agent reads the file, under the thread's permissions.
            skill_file = wrap_in_tag("skill_file", unquote(path), name=name)
            message.context.append(f"The user picked a skill. Read and follow it:\n{skill_file}")
        elif not skill.enabled:
            turn.notice(f"The skill {skill.name} is switched off, so it was not used.")
        elif skill.is_plugin_command:
            pass  # `turn_work` already rewrote the message as this command.
        elif command is None and (skill.is_command or (is_loaded(skill) and not is_slash_command)):
            command = skill, path
        elif skill.is_command:
            message.context.append(f"The user also picked the skill {skill.name}: use it too.")
        else:
            await _inject_skill(turn, message, skill)
    if command:
        rewrite_as_command(message, *command)


async def _inject_skill(turn: Turn, message: Message, skill: Skill) -> None:
    text = await anyio.to_thread.run_sync(turn.app.files.read, skill.path, str) or ""
    if skill.source and CLAUDE_SYNTAX_PATTERN.search(text):
        turn.notice(UNEXPANDED_SKILL_NOTICE.format(name=skill.name))
    if len(text.encode()) > MAX_INJECTED_BYTES:
        text = "It is too long to include. Read the file, and follow it."
    message.context.append(
        f"<skill>\n<name>{skill.name}</name>\n<path>{skill.path}</path>\n{text}\n</skill>"
    )


def rewrite_as_command(message: Message, skill: Skill, path: str) -> None:
    """Rewrite `message` as ``/name <remaining text>``. A mention inside a sentence is kept."""
    mention = f"${skill.name}"
    text = SKILL_LINK_PATTERN.sub(
        lambda link: mention if link[2] == path else link[0], message.typed_text
    )
    escaped = re.escape(mention)
    arguments = re.sub(rf"\A{escaped}(?![\w-])|(?<!\S){escaped}\Z", "", text.strip(), count=1)
    message.replace_typed_text(f"/{skill.claude_name} {arguments.strip()}".strip())
