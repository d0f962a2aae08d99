"""A backend with no agent, for trying clients and testing plugins.

It echoes the prompt. A line of the prompt can be a directive: ``mock: approval`` requests approval
for a simulated command, ``mock: think`` emits reasoning, ``mock: wait`` blocks the turn until it is
steered or interrupted, ``mock: fail`` fails it, ``mock: recall`` repeats the last messages, and
``mock: tool NAME JSON`` calls a plugin's tool. With an output schema, the response is the minimal
JSON that matches it.
"""

import asyncio

from claude_codex.core.api import (
    App,
    Backend,
    BackendCapabilities,
    Json,
    Message,
    Session,
    SessionSpec,
    Thread,
    ToolCall,
    ToolError,
    ToolUse,
    Turn,
    TurnFailed,
    build_picker_entry,
    copy_item,
    create_agent_message,
    dumps,
    loads,
    uuid7,
    wire,
)

COMMAND = "echo mock approval"
RECALLED_MESSAGES = 5
RECALLED_CHARS = 100


def _build_minimal_instance(schema: Json) -> object:
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {
            name: _build_minimal_instance(subschema)
            for name, subschema in schema["properties"].items()
        }
    defaults = {"string": "mock", "number": 0, "integer": 0, "boolean": False, "array": []}
    return defaults.get(str(schema.get("type")), {})


class MockSession(Session):
    steerable = True

    def __init__(self, app: App, thread: Thread, spec: SessionSpec) -> None:
        super().__init__(app, thread, spec)
        self._steered = asyncio.Event()

    async def send(self, turn: Turn, message: Message) -> None:
        self._steered.set()
        self._steered = steered = asyncio.Event()
        await turn.show_message(message)
        recent_messages = (self.thread.checkpoint or {}).get("heard", [])
        turn.set_checkpoint(
            {"heard": [*recent_messages, message.text[:RECALLED_CHARS]][-RECALLED_MESSAGES:]}
        )
        text = message.text or "\n".join(part for part in message.context if isinstance(part, str))
        for line in text.splitlines():
            match line.split(maxsplit=3):
                case ["mock:", "approval"]:
                    await self._request_approval(turn)
                case ["mock:", "think"]:
                    await turn.complete_item(
                        {"type": "reasoning", "id": uuid7(), "summary": ["Hm."]}
                    )
                case ["mock:", "wait"]:
                    waiting_item = create_agent_message()
                    turn.start_item(waiting_item)
                    turn.delta(waiting_item["id"], "Waiting.")
                    await steered.wait()
                    await turn.complete_item(
                        create_agent_message("Waiting.", "commentary", waiting_item["id"])
                    )
                case ["mock:", "recall"]:
                    return await turn.say("\n".join(recent_messages))
                case ["mock:", "fail"]:
                    raise TurnFailed("The mock backend was asked to fail.")
                case ["mock:", "tool", name, arguments]:
                    return await self._call_tool(turn, name, arguments)
        answer = f"Claude Code adapter mock response for: {text}"
        if turn.output_schema is not None:
            answer = dumps(_build_minimal_instance(turn.output_schema)).decode()
        return await turn.say(answer)

    async def _request_approval(self, turn: Turn) -> None:
        call = ToolCall(uuid7(), "Bash", {"command": COMMAND}, "command", COMMAND)
        item: wire.CommandExecutionThreadItem = {
            "type": "commandExecution",
            "id": call.id,
            "command": COMMAND,
            "cwd": self.spec.cwd,
            "commandActions": [{"type": "unknown", "command": COMMAND}],
            "status": "inProgress",
        }
        turn.start_item(item)
        outcome = (await self.app.approvals.evaluate_tool_call(turn, call)).outcome
        if outcome == "run" or (
            outcome == "ask" and await self.app.approvals.request_approval(turn, call)
        ):
            completed_item = copy_item(
                item, status="completed", aggregatedOutput="mock approval\n", exitCode=0
            )
            await turn.complete_item(completed_item)
        else:
            await turn.decline_item(call.id)

    async def _call_tool(self, turn: Turn, name: str, arguments: str) -> None:
        tool = next((tool for tool in self.spec.tools if tool.name == name), None)
        if tool is None:
            raise TurnFailed(f"No plugin offers the tool {name}.")
        try:
            result = await tool.run(ToolUse(turn, uuid7(), loads(arguments)))
        except ToolError as error:
            result = f"Error: {error}"
        parts = [result] if isinstance(result, str) else result
        await turn.say("\n".join(part for part in parts if isinstance(part, str)))


class MockBackend(Backend):
    label = "mock"
    lacks = frozenset({"commands"})
    # It starts no process, so it satisfies every environment policy.
    capabilities = BackendCapabilities(applies_environment_policy=True, is_simulated=True)

    async def models(self) -> list[wire.Model]:
        return [
            build_picker_entry(
                "mock", "Mock", "Repeats the prompt. No model is called.", default=True
            )
        ]

    async def open(self, thread: Thread, spec: SessionSpec) -> Session:
        return MockSession(self.app, thread, spec)


BACKEND = MockBackend
