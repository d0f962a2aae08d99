"""Gives the agent the AGENTS.md files, and the instructions and personality that a client sets."""

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Request,
    SessionSpec,
    Thread,
    ThreadKey,
    Turn,
    TurnFailed,
    hookimpl,
    merge_tables,
)
from claude_codex.plugins.instructions import agents_md, app_tools, style

SIDE_THREAD_INSTRUCTIONS_KEY = ThreadKey[str]("side_chat_instructions")
THREAD_OPEN_METHODS = ("thread/start", "thread/resume", "thread/fork")
# Otherwise Claude Code would read some AGENTS.md files itself, and receive them twice.
DISABLE_BUILTIN_AGENTS_MD = {"enabledPlugins": {"cc-plugin-agents-md@builtin": False}}


def _needs_default_instructions(app: App, thread: Thread) -> bool:
    """Return False for internal threads, and for Codex, which supplies these instructions
    itself.
    """
    return not thread.internal and not app.backends.get_capabilities(thread).applies_codex_config


async def _get_developer_instructions(app: App, thread: Thread) -> str | None:
    """As in Codex, prefer the request's field, then the thread's config, then the config files."""
    if thread.developer_instructions is not None or thread.internal:
        return thread.developer_instructions
    config = merge_tables(await app.config.values(thread.cwd), thread.config)
    text = config.get("developer_instructions")
    if not isinstance(text, str | None):
        raise TurnFailed("`developer_instructions` in Codex's config must be a string.")
    return text


@hookimpl(tryfirst=True)
async def thread_instructions(app: App, thread: Thread) -> str | None:
    options = thread.turn.options if thread.turn else thread.options
    developer_instructions = await _get_developer_instructions(app, thread)
    if not _needs_default_instructions(app, thread):
        return developer_instructions
    parts = [
        style.get_presentation_prompt(thread),
        style.PERSONALITY_PROMPTS.get(options.personality or ""),
        agents_md.format_prompt(await agents_md.load_sources(app, thread), thread.cwd),
        developer_instructions,
        options.mode_instructions,
    ]
    return "\n\n".join(filter(None, parts))


@hookimpl(trylast=True)
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    spec.settings = merge_tables(spec.settings, DISABLE_BUILTIN_AGENTS_MD)
    has_other_home = not app.trust.bridged and spec.claude_home != app.trust.claude_home
    if has_other_home and _needs_default_instructions(app, thread):
        missing_instructions = agents_md.format_prompt(
            await agents_md.load_missing_sources(app, thread, spec.claude_home), thread.cwd
        )
        spec.instructions = "\n\n".join(filter(None, (missing_instructions, spec.instructions)))
    if note := app_tools.format_availability_note(thread.developer_instructions or "", spec.tools):
        spec.instructions += f"\n\n{note}"


@hookimpl
async def result_ready(app: App, request: Request, result: Json) -> None:
    if request.method in THREAD_OPEN_METHODS:
        thread = app.threads.loaded.get(result["thread"]["id"])
        if thread and not thread.internal:
            sources = await agents_md.load_sources(app, thread)
            result["instructionSources"] = [str(source.path) for source in sources]


@hookimpl
def thread_forked(thread: Thread, source: Thread) -> None:
    """Give an ephemeral fork its parent's system prompt, so that it shares the prompt cache."""
    instructions, inherited = thread.developer_instructions, source.developer_instructions
    if thread.ephemeral and not thread.internal and instructions and instructions != inherited:
        SIDE_THREAD_INSTRUCTIONS_KEY.set(thread, instructions.removeprefix(inherited or "").strip())
        thread.developer_instructions = inherited


@hookimpl
def turn_input(turn: Turn, message: Message) -> None:
    if (text := SIDE_THREAD_INSTRUCTIONS_KEY.get(turn.thread)) and message in turn.messages[:1]:
        tag = "side-conversation-instructions"
        message.context.append(f"<{tag}>\n{text}\n</{tag}>")
