"""The tools that start, prompt, list, wait for and read child threads."""

import asyncio
import os
import time
from dataclasses import replace

import anyio

from claude_codex.core.api import (
    App,
    Json,
    Message,
    Thread,
    ThreadQuery,
    Tool,
    ToolError,
    ToolUse,
    Turn,
    TurnKind,
    copy_item,
    dumps,
)
from claude_codex.plugins.leader import reading
from claude_codex.plugins.leader.child_threads import (
    EXTRA_ROOTS_KEY,
    LED_KEY,
    ChildThread,
    ChildThreadStore,
    exceeds_policy,
)

SERVER = "codex_leader"
POLL_SECONDS = 0.05

TEXT_SCHEMA = {"type": "string", "pattern": r"\S"}
TIMEOUT_SCHEMA = {"type": "number", "minimum": 0, "maximum": 3600, "default": 300}
# By tool name: the description, the parameters and the required parameter names.
TOOL_SPECS: dict[str, tuple[str, Json, list[str]]] = {
    "thread_start": (
        (
            "Start another thread, which the user can open in the sidebar, "
            "and give it a task. It sees "
            "none of this thread. `cwd` (absolute) and `model` default to yours. "
            "The result ends with a "
            "::created-thread line: repeat it on a line of its own in your reply to show a card."
        ),
        {"prompt": TEXT_SCHEMA, "cwd": TEXT_SCHEMA, "model": TEXT_SCHEMA, "title": TEXT_SCHEMA},
        ["prompt"],
    ),
    "thread_prompt": (
        "Send a message to a thread that you started. It joins a running turn or starts one.",
        {
            "threadId": TEXT_SCHEMA,
            "text": TEXT_SCHEMA,
            "wait": {"type": "boolean"},
            "timeoutSec": TIMEOUT_SCHEMA,
        },
        ["threadId", "text"],
    ),
    "thread_list": (
        "List the threads that you started, or with scope `all` the user's 50 most recent.",
        {"scope": {"type": "string", "enum": ["children", "all"]}},
        [],
    ),
    "thread_wait": (
        (
            "Wait until any or all of your threads finish or are blocked. "
            "Only the user can unblock one."
        ),
        {
            "threadIds": {"type": "array", "items": TEXT_SCHEMA, "minItems": 1},
            "until": {"type": "string", "enum": ["any", "all"]},
            "timeoutSec": TIMEOUT_SCHEMA,
        },
        ["threadIds"],
    ),
    "thread_read": (
        "Read a thread that you started. Pass the last `cursor` as `sinceCursor` for what is new.",
        {"threadId": TEXT_SCHEMA, "sinceCursor": {"type": "string"}},
        ["threadId"],
    ),
}


def _format_json(value: Json) -> str:
    return dumps(value).decode()


def _build_message(text: str) -> Message:
    """Show `text` as a user message, but send it as context so that it runs no slash command."""
    message = Message.from_params({"input": [{"type": "text", "text": text}]})
    message.context, message.prompt = message.prompt, []
    return message


class LeaderTools:
    def __init__(self, app: App, max_running: int) -> None:
        self._app = app
        self._max_running = max_running
        self._store = ChildThreadStore(app)
        self._start_lock = asyncio.Lock()  # Keeps concurrent calls from exceeding `max_running`.
        self.tools = [
            Tool(
                SERVER,
                name,
                description,
                {"type": "object", "properties": properties, "required": required},
                getattr(self, name),
                kind="internal",
                read_only=name not in ("thread_start", "thread_prompt"),
            )
            for name, (description, properties, required) in TOOL_SPECS.items()
        ]

    async def thread_start(self, use: ToolUse) -> str:
        app, leader, args = self._app, use.turn.thread, use.arguments
        _refuse_in_plan_mode(use.turn)
        cwd, model = args.get("cwd", leader.cwd), args.get("model", use.turn.options.model)
        if not os.path.isabs(cwd) or not await anyio.to_thread.run_sync(os.path.isdir, cwd):
            raise ToolError(f"cwd must be the absolute path of a directory, not {cwd}")
        if not app.backends.get(leader.backend).supports_model(model):
            raise ToolError(f"{model} is not a Claude model.")
        thread = Thread(
            cwd=cwd,
            name=" ".join(args.get("title", "").split())[:80] or None,
            preview=args["prompt"].strip()[:200],  # App rule: added-thread-titles
            originator=leader.originator,
            options=replace(use.turn.options, model=model),
            developer_instructions=leader.developer_instructions,
            config=leader.config,
            data={LED_KEY.name: True},
        )
        message = _build_message(args["prompt"])
        async with self._start_lock:
            await self._check_running_limit(leader)
            await app.threads.add_thread(thread)
            requested_roots = use.turn.options.policy.list_writable_roots(cwd)
            granted_roots = thread.options.policy.list_writable_roots(thread.cwd)
            EXTRA_ROOTS_KEY.set(
                thread, [root for root in granted_roots if root not in requested_roots]
            )
            await app.threads.save(thread)
            await self._store.add(leader, thread)
            await app.threads.announce_thread(thread)  # App rule: server-started-threads
            _copy_subscribers(leader, thread)
            turn = await app.turns.start(thread, message, kind=TurnKind.LEADER)
        result = {"threadId": thread.id, "turnId": turn.id, "title": ChildThread(thread).title}
        result |= {"status": "working", "cwd": thread.cwd, "model": model}
        # App rule: created-thread-card
        return f'{_format_json(result)}\n::created-thread{{threadId="{thread.id}"}}'

    async def thread_prompt(self, use: ToolUse) -> str:
        leader, args = use.turn.thread, use.arguments
        _refuse_in_plan_mode(use.turn)
        (child,) = await self._store.get_children(leader, args["threadId"])
        thread = child.thread
        if child.status == "blocked":
            raise ToolError("That thread is waiting for the user, who has to answer it there.")
        extra_roots = EXTRA_ROOTS_KEY.get(thread, [])
        if exceeds_policy(thread.options.policy, use.turn.options.policy, leader.cwd, extra_roots):
            raise ToolError(
                "That thread has permissions that you lack: only the user can prompt it."
            )
        async with self._start_lock:
            active_turn = thread.turn
            if active_turn is None:
                await self._check_running_limit(leader)
            self._app.threads.load(thread)
            _copy_subscribers(leader, thread)
            turn = await self._app.turns.submit(
                thread, _build_message(args["text"]), kind=TurnKind.LEADER
            )
        delivered = "steered" if turn is active_turn else "newTurn"
        result: Json = {"threadId": thread.id, "turnId": turn.id, "delivered": delivered}
        if args.get("wait"):
            result["timedOut"] = not await _wait_for_children(use, [child], 1)
            result |= await self._store.describe_child(child, include_outcome=True)
        return _format_json(result)

    async def thread_list(self, use: ToolUse) -> str:
        app, scope = self._app, use.arguments.get("scope", "children")
        children_by_id = await self._store.list_children(use.turn.thread)
        if scope == "all":
            page = await (await ThreadQuery.build(app, {"sortKey": "updated_at"})).fetch_page(
                app, None, 50
            )
            recent = map(app.threads.from_row, page.rows)
            children = [children_by_id.get(t.id) or ChildThread(t, t.last_turn_id) for t in recent]
            threads = [
                await self._store.describe_child(child)
                | {"startedByYou": child.thread.id in children_by_id}
                for child in children
            ]
        else:
            threads = [await self._store.describe_child(child) for child in children_by_id.values()]
        running_count = sum(child.thread.turn is not None for child in children_by_id.values())
        limits = {"running": running_count, "maxRunning": self._max_running}
        return _format_json({"scope": scope, **limits, "threads": threads})

    async def thread_wait(self, use: ToolUse) -> str:
        children = await self._store.get_children(use.turn.thread, *use.arguments["threadIds"])
        until = use.arguments.get("until", "any")
        is_finished = await _wait_for_children(
            use, children, len(children) if until == "all" else 1
        )
        threads = [
            await self._store.describe_child(child, include_outcome=True) for child in children
        ]
        return _format_json({"until": until, "timedOut": not is_finished, "threads": threads})

    async def thread_read(self, use: ToolUse) -> str:
        (child,) = await self._store.get_children(use.turn.thread, use.arguments["threadId"])
        thread = child.thread
        open_item_ids = {item["id"] for item in thread.turn.open_items} if thread.turn else set()
        turns = await self._app.history.read_all_turns(thread)
        blocked_ids = await self._app.screening.list_blocked_ids(thread)
        # Cursors are item indexes, so empty a blocked message instead of removing it.
        for turn in turns:
            turn["items"] = [
                copy_item(item, content=[]) if item["id"] in blocked_ids else item
                for item in turn["items"]
            ]
        page = reading.read_page(turns, use.arguments.get("sinceCursor"), open_item_ids)
        if turns and not page["hasMore"] and turns[-1]["status"] != "inProgress":
            await self._store.mark_read(child, turns[-1]["id"])
        return _format_json(
            {"threadId": thread.id, "title": child.title, "status": child.status, **page}
        )

    async def _check_running_limit(self, leader: Thread) -> None:
        children = await self._store.list_children(leader)
        if sum(child.thread.turn is not None for child in children.values()) >= self._max_running:
            raise ToolError(f"{self._max_running} of your threads are running. Wait for one first.")


def _refuse_in_plan_mode(turn: Turn) -> None:
    if turn.options.policy.plan:
        raise ToolError("In Plan mode you can only list, wait for and read threads.")


def _copy_subscribers(leader: Thread, thread: Thread) -> None:
    for connection in leader.subscribers.connections - thread.subscribers.connections:
        thread.subscribers.subscribe(connection)


async def _wait_for_children(use: ToolUse, children: list[ChildThread], count: int) -> bool:
    """Wait until `count` of `children` stop working. Return False on timeout or turn end."""
    deadline = time.monotonic() + use.arguments.get("timeoutSec", TIMEOUT_SCHEMA["default"])
    while sum(child.status != "working" for child in children) < count:
        if time.monotonic() >= deadline or use.turn.stopping or use.turn.done.is_set():
            return False
        await anyio.sleep(POLL_SECONDS)
    return True
