"""Runs an action of the `workflow` command, and prints its outcome."""

import json
import os
from argparse import Namespace
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from claude_codex.core.api import App, Json, loads, uuid7
from claude_codex.plugins.workflow_queue import github, state
from claude_codex.plugins.workflow_queue.queue import TaskQueue

LOG_TAIL_BYTES = 65536


def run_action(app: App, args: Namespace) -> int:
    path = (args.state or app.env.home / "workflow-state.json").absolute()
    if args.action in (None, "status"):
        output: Json = {"status": "ok", "state": state.to_json(state.read_state(path))}
    elif args.action == "health":
        now = args.now or datetime.now(UTC)
        lag_ms = _get_run_log_lag_ms(
            args.run_log or app.env.get_switch_path("CLAUDE_CODEX_RUN_LOG", "runs.jsonl"), now
        )
        health = TaskQueue(state.read_state(path), now).get_health() | {"runRegistryLagMs": lag_ms}
        output = {"status": "ok", "health": health}
    else:
        with state.edit_state(path) as current:
            # Read the clock under the lock, so that a lease that expired during the wait is not
            # renewed.
            output = _apply_action(TaskQueue(current, args.now or datetime.now(UTC)), args)
            if args.action == "schedule":
                output["state"] = state.to_json(current)
    print(json.dumps({"statePath": str(path), **output}, indent=2))
    return 0


def _apply_action(queue: TaskQueue, args: Namespace) -> Json:
    match args.action:
        case "enqueue":
            id = args.id or f"task-{uuid7()}"
            task = queue.enqueue(id, args.prompt, args.priority, args.max_attempts)
            return {"status": "enqueued", "task": state.to_json(task)}
        case "schedule":
            if claimed := queue.lease_next_task(args.worker, timedelta(milliseconds=args.ttl_ms)):
                return {"type": "claimed", "task": state.to_json(claimed)}
            return {"type": "idle", "reason": "no-runnable-task"}
        case "ingest-github":
            return {
                "status": "ingested",
                **github.ingest_entries(queue, github.read_export(args.github_json)),
            }
        case "heartbeat":
            queue.renew_lease(args.task, args.worker, timedelta(milliseconds=args.ttl_ms))
            status = "heartbeat"
        case "complete":
            queue.complete_task(args.task, args.worker)
            status = "completed"
        case "fail":
            queue.fail_task(args.task, args.worker, args.error)
            status = "failed-or-requeued"
        case _:
            queue.block_task(args.task, args.worker, args.reason)
            status = "blocked"
    return {"status": status, "taskId": args.task}


def _get_run_log_lag_ms(log_path: Path, now: datetime) -> int | None:
    """Return the milliseconds since the run log's last complete line."""
    lines: list[bytes] = []
    with suppress(OSError), open(log_path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
        lines = file.readlines()
    for line in reversed(lines):
        with suppress(ValueError, TypeError, KeyError):
            last_timestamp = datetime.fromisoformat(loads(line)["ts"])
            return max(0, (now - last_timestamp) // timedelta(milliseconds=1))
    return None
