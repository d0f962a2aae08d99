"""A session's subagents, and the items that represent them in their parents' turns."""

import asyncio

import anyio

from claude_codex.core.api import Json, Thread, ThreadKey, Turn, uuid7, wire
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.conversation.run_tracker import RunTracker
from claude_codex.plugins.backends.claude.errors import SubagentFailures
from claude_codex.plugins.backends.claude.tasks.subagent import (
    IDENTITY_KEY,
    StopTask,
    Subagent,
    SubagentSpec,
    create_subagent_thread,
)

RUNNING_AGENTS_KEY = ThreadKey[dict[str, Json]]("claude_working_agents")
"""The item to show for each running agent if the server is killed."""
type TurnItem = tuple[Turn, wire.CollabAgentToolCallThreadItem]


class SubagentRegistry:
    def __init__(
        self, context: SessionContext, run_tracker: RunTracker, stop_task: StopTask
    ) -> None:
        self._context = context
        self._run_tracker = run_tracker
        self._stop_task = stop_task
        self.agents: dict[str, Subagent] = {}
        self._spawns: dict[str, TurnItem] = {}
        self._waits: dict[str, TurnItem] = {}
        self._agent_added = asyncio.Condition()

    @property
    def threads(self) -> list[Thread]:
        return [agent.thread for agent in self.agents.values()]

    async def wait_for_agent(self, id: str, timeout: float) -> Subagent | None:
        """Return the agent `id`, waiting up to `timeout` seconds for it to be added."""
        if timeout and id not in self.agents:
            with anyio.move_on_after(timeout):
                async with self._agent_added:
                    await self._agent_added.wait_for(lambda: id in self.agents)
        return self.agents.get(id)

    def take_orphan_items(self) -> list[wire.ThreadItem]:
        """Return items for the agents that died with an earlier server and still show as
        running.
        """
        thread = self._context.thread
        records = (RUNNING_AGENTS_KEY.pop(thread) or {}).values()
        # A fork has copies.
        return [record["row"] for record in records if record["chat"] == thread.id]

    async def launch_agent(
        self, id: str, spec: SubagentSpec, turn: Turn, parent: Subagent | None, waits: bool
    ) -> Subagent:
        """Start a turn for a new agent, or for one that a message has resumed."""
        existing = self.agents.get(id) or await self._load_stored_agent(id, parent, turn)
        agent = existing or await self._create_agent(id, parent, spec)
        await agent.start_turn(spec.prompt, turn)
        self.agents[id] = agent
        if not parent:
            record = {"chat": turn.thread.id, "row": _build_activity_item(agent, "interrupted")}
            RUNNING_AGENTS_KEY.setdefault(turn.thread, {})[id] = record
        if not existing:
            spawn = _build_call_item(turn, "spawnAgent", None, prompt=spec.prompt)
            spawn["model"] = agent.thread.options.model
            spawn["reasoningEffort"] = agent.thread.options.effort
            turn.start_item(spawn)
            self._spawns[id] = turn, spawn
            await turn.complete_item(_complete_call_item(spawn, agent, "completed"))
            await turn.complete_item(_build_activity_item(agent, "started"))
        elif not spec.prompt:  # Resumed by its own background command.
            await self._post_item(agent, _build_activity_item(agent, "interacted"))
        if waits and turn.status == "inProgress":
            self._waits[id] = turn, _build_call_item(turn, "wait", agent)
            turn.start_item(self._waits[id][1])
        async with self._agent_added:
            self._agent_added.notify_all()
        return agent

    async def finish_agent(self, agent: Subagent, status: str, text: str) -> None:
        await agent.end_turn(status, text)
        RUNNING_AGENTS_KEY.get(self._context.thread, {}).pop(agent.id, None)
        # App rule: subagent-completed-kind
        succeeded = agent.turn.status == "completed"
        await self._post_item(
            agent, _build_activity_item(agent, "completed" if succeeded else "interrupted")
        )
        if (spawned := self._spawns.pop(agent.id, None)) and agent.turn.error:
            # App rule: subagent-failure-reason. Of all the rows, only this one shows the reason.
            turn, spawn = spawned
            turn.stash[SubagentFailures].append(agent.turn.error["message"])
            await turn.complete_item(_complete_call_item(spawn, agent, "completed"))
        await self.complete_wait_item(agent)

    async def complete_wait_item(self, agent: Subagent) -> None:
        if (waiting := self._waits.pop(agent.id, None)) is None:
            return
        turn, wait = waiting
        # App rule: completed-wait. A completed wait marks every working agent as done.
        has_running_siblings = any(
            other.running for other in self.agents.values() if other.parent is agent.parent
        )
        succeeded = not has_running_siblings and not agent.turn.error
        turn.move_item_to_end(wait["id"])
        await turn.complete_item(
            _complete_call_item(wait, agent, "completed" if succeeded else "failed")
        )

    async def show_call(self, turn: Turn, call: Json, succeeded: bool, details: Json) -> None:
        """Show a finished agent-related call that has no corresponding task."""
        name, arguments = call["name"], call["input"]
        succeeded = succeeded and details.get("success", True)
        status: wire.CollabAgentToolCallStatus = "completed" if succeeded else "failed"
        if name == "SendMessage":
            text = str(arguments.get("message", ""))
            agent = self.agents.get((details.get("pin") or {}).get("id") or arguments.get("to"))
            await turn.complete_item(
                _complete_call_item(_build_call_item(turn, "sendInput", agent, text), agent, status)
            )
            if agent and succeeded and agent.running:
                await turn.complete_item(_build_activity_item(agent, "interacted"))
                if details.get("queuedForAgent"):
                    await agent.show_parent_message(text)
        elif name == "TaskStop":
            if agent := self.agents.get(details.get("task_id") or arguments.get("task_id")):
                await turn.complete_item(
                    _complete_call_item(_build_call_item(turn, "closeAgent", agent), agent, status)
                )
        elif name in ("Agent", "Task") and not succeeded and not _has_spawn_item(turn, arguments):
            spawn = _build_call_item(turn, "spawnAgent", None, arguments.get("prompt"))
            await turn.complete_item(_complete_call_item(spawn, None, status))

    def release_threads(self) -> None:
        """Let the subagent threads unload: their subscribers were inherited from the parent."""
        for agent in self.agents.values():
            agent.thread.subscribers.connections.clear()
            self._context.app.threads.schedule_unload(agent.thread)

    async def _create_agent(self, id: str, parent: Subagent | None, spec: SubagentSpec) -> Subagent:
        thread = await create_subagent_thread(self._context, id, parent, spec, self.agents.values())
        return Subagent(self._context, parent, thread, self._stop_task)

    async def _load_stored_agent(
        self, id: str, parent: Subagent | None, turn: Turn
    ) -> Subagent | None:
        """Load an agent of an earlier process, which Claude Code can resume from its transcript."""
        context = self._context
        stored_row = await context.app.db.fetch_row(
            "SELECT * FROM threads WHERE parent_id = ?"
            f" AND json_extract(record, '$.data.{IDENTITY_KEY.name}.id') = ?",
            turn.thread.id,
            id,
        )
        return (
            Subagent(context, parent, context.app.threads.from_row(stored_row), self._stop_task)
            if stored_row
            else None
        )

    async def _post_item(self, agent: Subagent, item: wire.ThreadItem) -> None:
        if agent.parent:
            await agent.parent.turn.complete_item(item)
        else:
            await self._run_tracker.post_item(item)


def _has_spawn_item(turn: Turn, arguments: Json) -> bool:
    spawns = (item for item in turn.items if item["type"] == "collabAgentToolCall")
    return any(spawn.get("prompt") == arguments.get("prompt") for spawn in spawns)


def _build_call_item(
    turn: Turn, tool: wire.CollabAgentTool, agent: Subagent | None, prompt: str | None = None
) -> wire.CollabAgentToolCallThreadItem:
    return {
        "type": "collabAgentToolCall",
        "id": uuid7(),
        "tool": tool,
        "status": "inProgress",
        "senderThreadId": turn.thread.id,
        "receiverThreadIds": [agent.thread.id] if agent else [],
        "prompt": prompt,
        "model": None,
        "reasoningEffort": None,
        "agentsStates": {},
    }


def _complete_call_item(
    item: wire.CollabAgentToolCallThreadItem,
    agent: Subagent | None,
    status: wire.CollabAgentToolCallStatus,
) -> wire.CollabAgentToolCallThreadItem:
    states = {agent.thread.id: agent.state} if agent else {}
    return {**item, "status": status, "receiverThreadIds": list(states), "agentsStates": states}


def _build_activity_item(agent: Subagent, kind: wire.SubAgentActivityKind) -> wire.ThreadItem:
    return {
        "type": "subAgentActivity",
        "id": uuid7(),
        "kind": kind,
        "agentThreadId": agent.thread.id,
        "agentPath": agent.path,
    }
