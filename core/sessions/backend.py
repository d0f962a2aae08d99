"""The backend interface. A backend plugin exports a `Backend` subclass as ``BACKEND``."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from claude_codex.core.permissions.path_rules import PathRules
from claude_codex.core.permissions.policy import Policy
from claude_codex.core.protocol import types as wire
from claude_codex.core.sessions.tools import Tool
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.turns.message import Message
from claude_codex.core.turns.turn import Turn
from claude_codex.core.util.jsonio import Json

if TYPE_CHECKING:
    from claude_codex.core.app import App


@dataclass
class SessionSpec:
    """Everything that a session is started from. Immutable after `session_configure`."""

    cwd: str
    options: Options
    env: dict[str, str]
    """The agent's whole environment."""
    instructions: str = ""
    base_instructions: str | None = None
    """Replaces the agent's own system prompt."""
    tools: list[Tool] = field(default_factory=list)
    output_schema: Json | None = None
    bare: bool = False
    """No tools, hooks or MCP servers: for titles and summaries."""
    executable: str | None = None
    """An empty string selects the bundled executable, overriding the settings."""
    agent_model: str | None = None
    """The agent's name for the model, if it differs from the picker id."""
    settings: Json = field(default_factory=dict)
    """As in Claude Code's ``settings.json``."""
    setting_sources: list[str] = field(default_factory=lambda: ["user"])
    """Which of Claude Code's ``user``, ``project`` and ``local`` settings it loads itself."""
    mcp_servers: dict[str, Json] = field(default_factory=dict)
    """As in Claude Code's ``.mcp.json``."""
    strict_mcp_config: bool = False
    """Start only `mcp_servers`, and none from the agent's own configuration."""
    credential_paths: list[str] = field(default_factory=list)
    """Files with a plugin's credentials. Without Full access, reading one needs approval."""
    agents: dict[str, Json] = field(default_factory=dict)
    plugin_dirs: list[str] = field(default_factory=list)
    add_dirs: list[str] = field(default_factory=list)
    disallowed_tools: list[str] = field(default_factory=list)
    path_rules: PathRules = field(default_factory=PathRules)
    """From the permission profile and the requirements. `settings` has their deny rules."""
    default_auto_allow: bool = False
    """Set by the backend: the project is trusted, its OS sandbox works and no setting opts out."""

    @property
    def claude_home(self) -> Path:
        """The directory that Claude Code keeps its own files in, under this environment."""
        return Path(self.env.get("CLAUDE_CONFIG_DIR") or Path(self.env.get("HOME", "/"), ".claude"))

    def add_rules(self, behavior: Literal["allow", "ask", "deny"], rules: Sequence[str]) -> None:
        """Add permission rules to `settings`, keeping those of other plugins."""
        if rules:
            table = self.settings.get("permissions", {})
            merged_rules = [*table.get(behavior, ()), *rules]
            self.settings = self.settings | {"permissions": table | {behavior: merged_rules}}


@dataclass(frozen=True)
class Job:
    """A background task that an agent started."""

    id: str
    """For a command, the ``processId`` of its item."""
    kind: Literal["command", "agent", "workflow"]
    title: str
    """The command line, or a description of the task."""
    item_id: str


class Session(ABC):
    """One thread's running agent. It resumes from ``thread.checkpoint``."""

    steerable: ClassVar[bool] = False
    """Whether `send` may be called during an earlier call. If not, steers are queued."""

    address: str | None = None
    """The URL of the bridge process that was started for this session."""

    def __init__(self, app: App, thread: Thread, spec: SessionSpec) -> None:
        self.app = app
        self.thread = thread
        self.spec = spec

    @property
    def alive(self) -> bool:
        return True

    @property
    def has_work(self) -> bool:
        """Whether background work is running. Call `SessionPool.release` when it ends."""
        return bool(self.jobs)

    @property
    def jobs(self) -> Sequence[Job]:
        """The running background tasks, oldest first."""
        return ()

    async def stop_job(self, job: Job) -> bool:
        """Stop one of `jobs`, and return whether that succeeded."""
        return False

    @property
    def has_context(self) -> bool:
        """Whether the agent has the thread's conversation. If not, the next message adds a
        recap.
        """
        return self.thread.checkpoint is not None

    @property
    def retained_turn_id(self) -> str | None:
        """While not `has_context`: the last turn that it does have. The recap starts after it."""
        return None

    async def get_mcp_states(self) -> dict[str, wire.McpServerConnectionStatus]:
        """Return the agent's connection status for each MCP server, by name."""
        return {}

    async def reconnect_mcp(self, server: str) -> bool:
        """Reconnect the agent to `server`, and return whether that succeeded."""
        return False

    async def has_received(self, message_id: str) -> bool | None:
        """Return whether a message of an unfinished turn reached the agent, or None if unknown."""
        return None

    def has_missed_context(self, message: Message) -> bool:
        """Return whether the ``context`` of a sent message is known not to have reached the
        agent.
        """
        return False

    async def has_persisted_checkpoint(self, checkpoint: Json) -> bool:
        """Return False if the agent was killed between reporting `checkpoint` and persisting it."""
        return True

    async def read_texts_since(self, checkpoint: Json | None) -> list[str]:
        """Return the user and agent texts in the agent's own transcript after `checkpoint`.

        After a crash, that transcript can be ahead of the store.
        """
        return []

    @abstractmethod
    async def send(self, turn: Turn, message: Message) -> None:
        """Send `message` to the agent, record its output in `turn`, and return once it has replied.

        Raise `TurnFailed` on failure. On cancellation, stop the agent before re-raising. A
        steerable session must deliver the message before its first await, and call
        `Turn.show_message` for it.
        """

    async def update(self, spec: SessionSpec) -> None:
        """Apply the parts of `spec` that need no restart, and record them in ``self.spec``."""
        self.spec = spec

    async def close(self) -> None:
        """Terminate the agent and its child processes."""
        return


Capability = Literal["approvals", "branching", "commands", "images", "structured output", "tools"]


@dataclass(frozen=True, kw_only=True)
class BackendCapabilities:
    """The features that a backend declares. Branch on these, never on a backend's name or label."""

    reads_claude_settings: bool = False
    """Its agent is a Claude Code that applies `SessionSpec.settings` and `setting_sources`."""
    applies_codex_config: bool = False
    """Its agent is Codex, which applies its config, requirements, instructions and skills."""
    applies_environment_policy: bool = False
    """Its commands follow `load_environment_policy`. If not, a policy refuses turns."""
    applies_process_spec: bool = False
    """It starts each thread's agent from `SessionSpec.executable`, `env` and `agent_model`."""
    enforces_path_rules: bool = False
    """It enforces `SessionSpec.path_rules`. If not, a thread that has any is refused."""
    checks_every_tool_call: bool = False
    """It passes every tool call to `tool_decision`, including those that need no approval."""
    screens_messages: bool = False
    """A hook can block a message. Its sessions report each verdict to ``app.screening``."""
    is_simulated: bool = False
    """It calls no model, so no other provider's models are offered beside its own."""


class Backend(ABC):
    label: ClassVar[str]
    """The name used in messages, such as ``claude``."""
    lacks: ClassVar[frozenset[Capability]] = frozenset()
    """Unsupported features. `claude_codex.core.sessions.capabilities` handles each one."""
    capabilities: ClassVar[BackendCapabilities] = BackendCapabilities()
    name: str
    """Its plugin's name, which threads store. The registry sets it after construction."""

    def __init__(self, app: App) -> None:
        self.app = app

    @abstractmethod
    async def models(self) -> list[wire.Model]:
        """Return this backend's picker entries. Exactly one is the default."""

    def supports_model(self, model: str) -> bool:
        return True

    def get_model_name(self, spec: SessionSpec) -> str:
        """Return the agent's name for the model of `spec`."""
        return spec.agent_model or spec.options.model

    def can_enforce(self, policy: Policy) -> bool:
        """Return whether this backend can enforce `policy`. If not, the thread's turns are
        refused.
        """
        return policy.is_unrestricted or "approvals" not in self.lacks

    async def prune(
        self, thread: Thread, retained: Sequence[Json], dropped: Sequence[Json]
    ) -> None:
        """Delete the agent's files for ``thread`` that ``retained`` does not need.

        Both are checkpoints, newest first. Called with no session open: on a new fork, after a
        revert, and with nothing retained before a deletion.
        """
        return

    @abstractmethod
    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        """Start a session, or raise `TurnFailed` with the cause and the remedy."""
