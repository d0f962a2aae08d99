"""Puts Claude Code's auto-memory under the App's Memories switches, and cites what it recalls."""

from claude_codex.core.api import (
    App,
    Json,
    Methods,
    Request,
    SessionSpec,
    Thread,
    ThreadKey,
    Turn,
    hookimpl,
    wire,
)
from claude_codex.plugins.memories.citations import RecalledMemories, track_frame

FEATURE = "memories"
MODE_KEY = ThreadKey[str]("memories")
"""The thread's memory mode: ``enabled`` or ``disabled``."""

methods = Methods()


@hookimpl
def request_methods() -> Methods:
    return methods


@hookimpl
async def experimental_features(app: App) -> list[wire.ExperimentalFeature]:
    # App rule: memories-settings
    return [
        {
            "name": FEATURE,
            "stage": "beta",
            "displayName": "Memories",
            "description": "Claude keeps notes on each project and recalls them in later threads.",
            "announcement": None,
            "enabled": await app.config.feature(FEATURE),
            "defaultEnabled": False,
        }
    ]


@hookimpl
async def thread_starting(app: App, thread: Thread) -> None:
    switches = (await app.config.load_thread_snapshot(thread)).values.get("memories")
    settings = switches if isinstance(switches, dict) else {}
    # Claude Code has one switch for both.
    is_enabled = settings.get("generate_memories", True) and settings.get("use_memories", True)
    MODE_KEY.set(thread, "enabled" if is_enabled else "disabled")


@hookimpl
async def thread_forked(app: App, thread: Thread, source: Thread) -> None:
    MODE_KEY.set(thread, MODE_KEY.get(source, "enabled"))
    await app.threads.save(thread)


@methods.add("thread/memoryMode/set", ordered=True)
async def set_mode(request: Request, params: wire.ThreadMemoryModeSetParams) -> Json:
    thread = await request.app.threads.get(params["threadId"])
    MODE_KEY.set(thread, params["mode"])
    await request.app.threads.save(thread)
    return {}


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    is_enabled = not thread.ephemeral and MODE_KEY.get(thread) != "disabled"
    features = (await app.config.load_thread_snapshot(thread)).values["features"]
    is_enabled &= features.get(FEATURE) is not False  # A project or the thread can turn it off.
    if not (is_enabled and await app.config.feature(FEATURE)):
        spec.env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"


@hookimpl(optionalhook=True)
def claude_frame(thread: Thread, frame: Json) -> None:
    track_frame(thread, frame)


@hookimpl
async def item_completing(turn: Turn, item: wire.ThreadItem) -> None:
    if item["type"] == "agentMessage" and item.get("phase") == "final_answer":
        item["memoryCitation"] = await turn.stash[RecalledMemories].build_citation()
