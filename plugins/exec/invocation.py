"""One run of `codex exec`, which has exclusive use of a thread. None of its state is stored."""

import itertools

import anyio

from claude_codex.core.api import (
    App,
    Json,
    RpcError,
    Thread,
    Turn,
    expand_dotted_keys,
    merge_tables,
)

POLL_INTERVAL_SECONDS = 0.05
REPORT_TIMEOUT_SECONDS = 2
"""How long the agent may take to start its report after its last background agent has ended."""


class _ThreadOwner:
    invocation: Invocation | None = None


def find_invocation(app: App, thread: Thread) -> Invocation | None:
    """Return the invocation that uses `thread` or the ancestor that owns its session."""
    stash = app.threads.get_root(thread).stash
    return stash[_ThreadOwner].invocation if _ThreadOwner in stash else None


class Invocation:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self.config: Json = {}
        self.additional_directories: list[str] = []
        self.open_params: Json | None = None
        """The params of the request that starts, resumes or forks the thread."""
        self.is_turn_requested = False
        self._thread: Thread | None = None
        self._saved_config: Json = {}
        self._turns: list[Turn] = []
        self._is_idle = False
        self._changed = anyio.Event()

    def acquire_thread(self, app: App, thread: Thread) -> None:
        """Acquire `thread`, and suspend its config overrides until `release_thread`."""
        if thread.turn or app.sessions.has_work(thread) or find_invocation(app, thread):
            raise RpcError(
                f"thread {thread.id} has a running turn or background work in another client: "
                "wait for it, or use `codex exec fork`"
            )
        self._thread, thread.stash[_ThreadOwner].invocation = thread, self
        self._saved_config, thread.config = thread.config, {}

    def defer_config(self, config: Json) -> None:
        """Apply the `config` of another client only after `release_thread`."""
        self._saved_config = merge_tables(self._saved_config, expand_dotted_keys(config))
        if self._thread:
            self._thread.config = self.config

    async def release_thread(self, app: App) -> None:
        """End all work that runs in the caller's environment.

        An idle session stays for the next call. Any other environment restarts it.
        """
        if (thread := self._thread) is None:
            return
        self._thread = None
        try:
            if thread.turn and (self.is_turn_requested or thread.turn in self._turns):
                await app.turns.interrupt(thread.turn)
            if thread.ephemeral:
                await app.threads.unload(thread)
            elif app.sessions.has_work(thread):
                await app.sessions.close(thread)
        finally:
            thread.stash[_ThreadOwner].invocation, thread.config = None, self._saved_config

    def add_turn(self, turn: Turn) -> None:
        self._turns.append(turn)
        self.is_turn_requested = self._is_idle = False
        self._changed.set()

    def mark_idle(self) -> None:
        """Record that no plugin has started a turn after the last one."""
        self._is_idle = True
        self._changed.set()

    async def wait_for_next_turn(self, app: App, turn_id: str) -> str | None:
        """Return the id of the turn after `turn_id`: a goal's, or a background agent's report."""
        report_deadline = 0.0
        while (thread := self._thread) and not app.draining:
            for previous, turn in itertools.pairwise(self._turns):
                if previous.id == turn_id:
                    return turn.id
            session = app.sessions.get(thread)
            if session and any(job.kind != "command" for job in session.jobs):
                report_deadline = anyio.current_time() + REPORT_TIMEOUT_SECONDS
            # Background commands, such as a development server, may never end.
            expects_report = (
                session
                and session.has_work
                and (not session.jobs or anyio.current_time() < report_deadline)
            )
            if self._is_idle and not thread.turn and not expects_report:
                break
            self._changed = anyio.Event()
            with anyio.move_on_after(POLL_INTERVAL_SECONDS):
                await self._changed.wait()
        return None
