"""One subagent as a child thread. Each time it is started or resumed is one turn there."""

import asyncio
import itertools
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from claude_codex.core.api import App, Json, Message, Thread, ThreadKey, Turn, TurnKind, wire
from claude_codex.plugins.backends.claude import controls, errors
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.items.edit_diffs import EDIT_TOOLS
from claude_codex.plugins.backends.claude.transcriber import Transcriber

MAX_TITLE_CHARS = 120
MAX_NAME_CHARS = 40
WORD_PATTERN = re.compile(r"\w+")
IDENTITY_KEY = ThreadKey[dict[str, str]]("claude_agent")
"""Claude Code's id for a subagent, and its path."""
AGENT_STATES: dict[wire.TurnStatus, wire.CollabAgentStatus] = {  # App rule: agent-states
    "inProgress": "running",
    "completed": "completed",
    "interrupted": "interrupted",
    "failed": "errored",
}

type StopTask = Callable[[str], Awaitable[None]]
"""Stops the task with the given id. Raises `ControlError`."""


class SubagentSpec(NamedTuple):
    """The task that a subagent is given."""

    prompt: str
    label: str
    role: str
    model: str | None = None
    effort: str | None = None

    @classmethod
    def from_task(cls, started: Json, arguments: Json) -> SubagentSpec:
        role = started.get("subagent_type") or "general-purpose"
        # A fork always inherits its parent's model and effort.
        overrides = {} if role == "fork" else arguments
        prompt, label = started.get("prompt") or "", started.get("description") or ""
        return cls(prompt, label, role, overrides.get("model"), overrides.get("effort"))

    @property
    def title(self) -> str:
        """App rule: subagent-titles"""
        first_line = self.prompt.strip().partition("\n")[0]
        title = self.label.strip() or ": ".join(filter(None, (self.role, first_line)))
        return " ".join(title.split())[:MAX_TITLE_CHARS]


async def _choose_unique_names(
    app: App,
    parent_thread: Thread,
    base: str,
    spec: SubagentSpec,
    loaded_agents: Iterable[Subagent],
) -> tuple[str, str]:
    """Return a nickname and a path that no sibling uses. The TUI shows these instead of the
    title.
    """
    query = (
        "SELECT json_extract(record, "
        f"'$.data.{IDENTITY_KEY.name}.path') FROM threads WHERE parent_id = ?"
    )
    used_paths = {path for (path,) in await app.db.rows(query, parent_thread.id)}
    # Ephemeral siblings have no rows.
    used_paths |= {agent.path for agent in loaded_agents}
    title = spec.title[:MAX_NAME_CHARS].strip()
    names = itertools.chain([title], (f"{title} {number}" for number in itertools.count(2)))
    paths = (
        (n, f"{base}/{'_'.join(re.findall(WORD_PATTERN, n.lower())) or 'agent'}") for n in names
    )
    return next((name, path) for name, path in paths if path not in used_paths)


async def create_subagent_thread(
    context: SessionContext,
    id: str,
    parent: Subagent | None,
    spec: SubagentSpec,
    loaded_agents: Iterable[Subagent],
) -> Thread:
    """Store and announce the child thread of the agent `id`."""
    parent_thread = parent.thread if parent else context.thread
    options = (parent_thread.turn or parent_thread).options
    nickname, path = await _choose_unique_names(
        context.app, parent_thread, parent.path if parent else "/root", spec, loaded_agents
    )
    spawn: wire.ThreadSpawn = {  # App rule: nested-subagent
        "parent_thread_id": parent_thread.id,
        "depth": parent.path.count("/") if parent else 1,
        "agent_path": None,
        "agent_nickname": nickname,
        "agent_role": spec.role,
    }
    thread = Thread(
        cwd=parent_thread.cwd,
        name=spec.title,
        preview=spec.title,
        ephemeral=parent_thread.ephemeral,
        parent_id=parent_thread.id,
        source={"subAgent": {"thread_spawn": spawn}},
        thread_source="subagent",
        originator=parent_thread.originator,
        agent_nickname=nickname,
        agent_role=spec.role,
        backend=parent_thread.backend,
        options=replace(
            options, model=spec.model or options.model, effort=spec.effort or options.effort
        ),
        config=parent_thread.config,
        data={IDENTITY_KEY.name: {"id": id, "path": path}},
    )
    await context.app.threads.add_thread(thread)
    await context.app.threads.announce_thread(thread)
    return thread


def create_user_message(text: str) -> Message:
    return Message.from_params({"input": [{"type": "text", "text": text}]})


class EditsOnlyTranscriber(Transcriber):
    """Shows only an agent's edits, whose items are needed by approvals, the turn diff and undo."""

    async def handle_frame(self, frame: Json) -> None:
        if frame["type"] == "user":
            await super().handle_frame(frame)

    async def preview_call(
        self, call_id: str, name: str, arguments: Json, cwd: str | None = None
    ) -> None:
        if name in EDIT_TOOLS:
            await super().preview_call(call_id, name, arguments, cwd)


class Subagent:
    transcriber: Transcriber
    _launching_turn: Turn

    def __init__(
        self, context: SessionContext, parent: Subagent | None, thread: Thread, stop_task: StopTask
    ) -> None:
        self._stop_task = stop_task
        self._context, self.parent, self.thread = context, parent, thread
        self.id: str = IDENTITY_KEY.require(thread)["id"]
        self.path: str = IDENTITY_KEY.require(thread)["path"]
        self.running = False
        """True until Claude Code reports the agent's end, even if the user has ended its turn."""
        self.refresh: Callable[[], Awaitable[None]] | None = None
        """Reads new output of an agent that sends no frames."""
        self._ended = asyncio.Event()

    @property
    def turn(self) -> Turn:
        return self.transcriber.turn

    @property
    def state(self) -> wire.CollabAgentState:
        error = self.turn.error
        return {
            "status": AGENT_STATES[self.turn.status],
            "message": error["message"] if error else None,
        }

    @property
    def is_stopped(self) -> bool:
        """Whether its turn has been stopped, or an ancestor's turn is stopping."""
        launcher = self._launching_turn
        interrupted = launcher.status == "inProgress" and launcher.stopping and not launcher.error
        inherited = self.parent is not None and self.parent.running and self.parent.is_stopped
        return self.turn.stopping or interrupted or inherited

    async def start_turn(self, prompt: str, launcher: Turn) -> None:
        app, thread, self._launching_turn = self._context.app, self.thread, launcher
        app.threads.load(thread)
        for subscriber in (
            self._context.thread.subscribers.connections - thread.subscribers.connections
        ):
            thread.subscribers.subscribe(subscriber)
        self._ended.clear()
        message = create_user_message(prompt) if prompt else None  # App rule: child-prompt
        turn = await app.turns.start(
            thread,
            message,
            work=self._run_turn,
            kind=TurnKind.SUBAGENT,
            steerable=False,
            root_id=launcher.root_id,
        )
        shows_items = self._context.settings.subagent_items
        self.transcriber = (
            self._context.create_transcriber(turn)
            if shows_items
            else EditsOnlyTranscriber(turn, False)
        )
        self.running = True
        if turn.stopping:  # Stopped before its task started, so nothing else tells Claude Code.
            await self._try_stop()

    async def get_current_transcriber(self) -> Transcriber:
        """Return its transcriber, after applying the root thread's current policy to its turn."""
        if self.refresh:
            await self.refresh()
        root_thread = self._context.thread
        self.turn.options = replace(
            self.turn.options, policy=(root_thread.turn or root_thread).options.policy
        )
        return self.transcriber

    async def handle_frame(self, frame: Json) -> None:
        if self.turn.status == "inProgress":
            await self.transcriber.handle_frame(frame)

    async def show_parent_message(self, text: str) -> None:
        """Show a message that the parent sent while this agent is running."""
        await self.transcriber.complete_text_item()
        if item := create_user_message(text).item:
            await self.turn.complete_item(item)

    async def end_turn(self, status: str, text: str) -> None:
        """End its turn with `status`. `text` is the answer, or the reason for the failure."""
        turn, self.running = self.turn, False
        await self.transcriber.finalize_open_items()
        if status == "failed":
            turn.stop(errors.create_subagent_error(text))
        elif status != "completed":
            turn.stop()
        elif text and not turn.stopping and not self._has_final_message(text):
            await self.transcriber.complete_text_item()
            await turn.say(text)
        self._ended.set()
        await turn.done.wait()

    def _has_final_message(self, text: str) -> bool:
        messages = [item["text"] for item in self.turn.items if item["type"] == "agentMessage"]
        return bool(messages) and (messages[-1].strip() in text or text.strip() in messages[-1])

    async def _run_turn(self, turn: Turn) -> None:
        try:
            await self._ended.wait()
        except asyncio.CancelledError:
            if self.running:
                await self._try_stop()
                await self.transcriber.finalize_open_items()
            raise

    async def _try_stop(self) -> None:
        await controls.try_request(self._stop_task(self.id))
