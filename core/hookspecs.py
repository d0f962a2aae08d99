"""Every hook: the plugin manual.

Mark an implementation with ``@hookimpl``. It may be sync or async, and takes only the arguments
that it needs. Hooks run one after another: default plugins by name, then opt-in ones;
``tryfirst=True`` and ``trylast=True`` move one. A plugin that raises, or takes longer than
``CLAUDE_CODEX_HOOK_TIMEOUT_MS``, is reported and skipped. In a *refusable* hook, `RpcError`,
`TurnFailed` and `SetupError` are refusals instead, and reach the user. No hook runs per delta.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from claude_codex.core.hooks.runner import guarding, hookspec, refusable, required_for_guards

if TYPE_CHECKING:
    from claude_codex.core.app import App
    from claude_codex.core.cli.command import Command, Finding
    from claude_codex.core.permissions.policy import ToolCall, Verdict
    from claude_codex.core.protocol import types as wire
    from claude_codex.core.rpc.connection import Connection
    from claude_codex.core.rpc.request import Method, Request
    from claude_codex.core.sessions.backend import Session, SessionSpec
    from claude_codex.core.sessions.tools import Tool
    from claude_codex.core.threads.listing import ThreadQuery
    from claude_codex.core.threads.thread import Options, Thread
    from claude_codex.core.turns.message import Message
    from claude_codex.core.turns.turn import Turn, Work
    from claude_codex.core.util.jsonio import Json

# The process


@hookspec
async def migrations(app: App) -> Sequence[str] | None:
    """Return the SQL scripts that build this plugin's tables, oldest first.

    Each runs once, before the server accepts clients. Only append to the list. Rows whose column is
    declared ``REFERENCES threads(id) ON DELETE CASCADE`` are deleted with the thread.
    """


@hookspec
async def request_methods(app: App) -> Iterable[Method] | None:
    """Return the request methods that this plugin handles, usually as a `Methods`.

    Called once at startup. If two plugins register one method, startup fails with both names,
    unless one registers it as a ``fallback``.
    """


@hookspec
async def commands(app: App) -> Iterable[Command] | None:
    """Add subcommands to ``claude-codex``. No server is running, and the store is not open."""


@hookspec
async def check_settings(app: App) -> None:
    """Call ``app.clients.warn`` for each setting that is valid but has no effect.

    Called at startup, and by ``doctor`` and ``plugins enable``. Return quickly. The store is not
    open.
    """


@hookspec
async def doctor_checks(app: App) -> Iterable[Finding] | None:
    """Check this plugin's requirements for ``claude-codex doctor``. Give each failure a remedy.

    Called in the same state as `commands`, and in the selected backend too. Text passed to
    ``app.clients.warn`` is shown as a warning, and a finding replaces a backend's finding with the
    same ``check``. Never include a secret.
    """


@hookspec
@refusable
async def startup(app: App) -> None:
    """Called after the store is open and before any client is served. Return quickly.

    Start long-running work with ``app.tasks.spawn``; it is cancelled at shutdown.
    """


@hookspec
async def shutdown(app: App) -> None:
    """Called after all turns have ended, while the store is open. Not called on SIGKILL."""


# Connections and requests


@hookspec
async def client_connected(app: App, connection: Connection) -> None:
    """A client sent `initialize`. Messages sent to it here are delivered after the response."""


@hookspec
async def client_disconnected(app: App, connection: Connection) -> None:
    """An initialized client disconnected. Release the resources that belong to it alone."""


@hookspec
@refusable
async def request_received(app: App, request: Request) -> None:
    """A valid request is about to be handled. You may change ``request.params``."""


@hookspec
async def result_ready(app: App, request: Request, result: Json) -> None:
    """A request succeeded. Mutate ``result`` to extend another plugin's response."""


# Codex's config


@hookspec
@refusable
async def config_saving(app: App, before: Json, after: Json) -> None:
    """The adapter's ``config.toml`` is about to change from ``before`` to ``after``.

    Raise to refuse a value that you cannot apply, in which case nothing is saved, or mutate
    ``after``.
    """


@hookspec
async def experimental_features(app: App) -> Iterable[wire.ExperimentalFeature] | None:
    """Return features that clients may list and toggle. `Config.feature` reads their state."""


# Threads


@hookspec
@refusable
async def thread_starting(app: App, thread: Thread, params: Json) -> None:
    """A new thread, fork or subagent is about to be stored and announced.

    You may change its ``cwd``, options and ``data``. ``params`` are those of the originating
    request, if there is one. The thread's row does not exist yet.
    """


@hookspec
async def thread_started(app: App, thread: Thread, params: Json) -> None:
    """A new thread, fork or subagent has been stored and is about to be announced."""


@hookspec
async def thread_forked(app: App, thread: Thread, source: Thread) -> None:
    """``thread`` has been stored with a copy of ``source``'s history: copy what you keep.

    That includes your part of ``data``, which starts empty.
    """


@hookspec
async def thread_resumed(app: App, thread: Thread, request: Request) -> None:
    """A client opened a stored thread. Messages sent here are delivered after the response."""


@hookspec
async def thread_archived(app: App, thread: Thread) -> None:
    """A thread was archived. Its turn and session have ended."""


@hookspec
async def thread_deleted(app: App, thread: Thread) -> None:
    """A thread was deleted, or an ephemeral thread was unloaded. Remove your files for it."""


@hookspec
@refusable
async def thread_query(app: App, params: Json, query: ThreadQuery) -> None:
    """A thread listing is about to run. Add the filters or order that ``params`` request."""


@hookspec
async def threads_described(app: App, threads: list[wire.Thread]) -> None:
    """Threads are about to be sent to a client: fill in the fields that you own."""


@hookspec
@refusable
async def options_changing(app: App, thread: Thread, options: Options) -> Options | None:
    """A new or existing thread is about to get ``options``. The first result replaces them.

    ``thread.options`` still holds the previous options.
    """


# Backends and sessions


@hookspec
@refusable
async def choose_backend(app: App, thread: Thread | None, model: str | None) -> str | None:
    """Return the name of the backend for ``model``. The first result overrides the default.

    If ``thread`` and ``model`` are None, return the default backend. That call is made only when
    ``CLAUDE_CODEX_RUNTIME_TYPE`` is unset.
    """


@hookspec
@refusable
async def backend_changing(app: App, thread: Thread, name: str) -> bool | None:
    """A thread with history selected a model of the backend ``name``. Return True to allow it.

    The new agent then gets a recap of the thread. If no plugin returns True, the model is refused.
    """


@hookspec
@refusable
async def models_listed(app: App, models: list[wire.Model]) -> None:
    """Mutate the model picker's list, which initially holds the selected backend's models."""


@hookspec
async def thread_instructions(app: App, thread: Thread) -> str | None:
    """Add text to the agent's system prompt. Results are joined in plugin order.

    Called when a session is prepared and before each turn, so return quickly. A changed result
    restarts the session. ``thread.turn`` is None when a session is prewarmed.
    """


@hookspec
async def session_tools(app: App, thread: Thread) -> Iterable[Tool] | None:
    """Return agent tools that run in this process. Called whenever `thread_instructions` is."""


@hookspec
@refusable
@required_for_guards
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Mutate ``spec``: environment, settings, MCP servers, agents, executable.

    Called after each call of `thread_instructions` and `session_tools`. If your changes restrict
    tool calls, as deny rules do, set ``GUARDS = True`` in your module: a failure of your plugin
    then fails the turn instead of being skipped.
    """


@hookspec
@refusable
async def session_warming(app: App, thread: Thread) -> None:
    """A thread's session is about to be prewarmed. Raise to defer it until the first turn."""


# Turns


@hookspec
@refusable
async def turn_work(app: App, thread: Thread, message: Message) -> Work | None:
    """Handle a message instead of the agent, as a local ``/command`` does.

    The first result runs as the only work of a new turn. Such a message is refused during a turn.
    """


@hookspec
@refusable
async def turn_starting(app: App, thread: Thread) -> None:
    """A turn of any kind is about to be created. If you refuse, the thread is unchanged."""


@hookspec
async def turn_started(app: App, turn: Turn) -> None:
    """A turn has been announced, and its work is about to begin."""


@hookspec
@refusable
async def turn_input(app: App, turn: Turn, message: Message, session: Session) -> None:
    """A message is about to reach the agent: change its ``prompt`` and ``context``.

    Called for the message that starts a turn (``turn.messages[0]``) and for each steer.
    """


@hookspec
@guarding
async def tool_decision(app: App, turn: Turn, call: ToolCall) -> Verdict | None:
    """Evaluate a tool call before it runs. The strictest verdict wins, the thread's included.

    A plugin can therefore ask or refuse, but never allow more. If an implementation fails, the call
    is refused.
    """


@hookspec
async def item_completing(app: App, turn: Turn, item: wire.ThreadItem) -> None:
    """An item is about to be stored and sent as completed. You may change it in place."""


@hookspec
async def turn_completing(app: App, turn: Turn) -> None:
    """A turn's status is final and its items are closed, but you may still add one."""


@hookspec
async def turn_completed(app: App, turn: Turn) -> None:
    """Clients have been notified that a turn ended, with any status."""


@hookspec
async def next_turn(app: App, thread: Thread, previous: Turn) -> Turn | None:
    """A thread became idle. Optionally start a turn on it and return that turn, as a queue does.

    The first result skips the other plugins. Check ``thread.turn`` first: the user may already have
    started a turn.
    """
