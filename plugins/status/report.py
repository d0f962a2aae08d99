"""Reads the daemon's status and the resource usage of its processes."""

import json
import time
from contextlib import suppress
from datetime import timedelta

import psutil

from claude_codex.core.api import App, Daemon, Json, SetupError

NOT_RUNNING_EXIT_CODE = 3
RESPONSE_TIMEOUT_SECONDS = 10


def print_status(app: App, method: str, as_json: bool) -> int:
    daemon = Daemon(app.env.variables)
    status: Json = {"running": False, "socket": str(daemon.path)}
    if record := daemon.read_record():
        status |= {"running": True, "pid": record.pid, "outdated": record.is_outdated}
        status |= daemon.send_request(method, RESPONSE_TIMEOUT_SECONDS) | _get_resource_usage(
            psutil.Process(record.pid)
        )
    elif daemon.is_listening():
        raise SetupError(f"a server other than claude-codex has {daemon.path}")
    print(json.dumps(status, indent=2) if as_json else _format_status(status))
    return 0 if record else NOT_RUNNING_EXIT_CODE


def _get_resource_usage(daemon: psutil.Process) -> Json:
    processes: list[Json] = []
    for process in [daemon, *daemon.children(recursive=True)]:
        with suppress(psutil.Error):
            memory = process.memory_info().rss
            processes.append({"pid": process.pid, "name": process.name(), "memoryBytes": memory})
    return {
        "uptimeSeconds": max(0, int(time.time() - daemon.create_time())),
        "processes": processes,
        "memoryBytes": sum(process["memoryBytes"] for process in processes),
    }


def _format_status(status: Json) -> str:
    if not status["running"]:
        return f"No daemon is running at {status['socket']}. The App starts one when it connects."
    notes = "".join(f", {note}" for note in ("draining", "outdated") if status[note])
    lines = [
        f"Daemon     pid {status['pid']}, up {timedelta(seconds=status['uptimeSeconds'])}{notes}",
        f"Socket     {status['socket']}",
        f"Clients    {', '.join(status['clients']) or 'none'}",
        f"Threads      {len(status['chats'])} running, {status['sessions']} with a started agent",
        *(f"  {c['id']}  {c['state']}  {c['model']}  {c['cwd']}" for c in status["chats"]),
        f"Processes  {len(status['processes'])}, using {status['memoryBytes'] >> 20} MiB",
        *(
            f"  {p['pid']:>7}  {p['memoryBytes'] >> 20:>5} MiB  {p['name']}"
            for p in status["processes"]
        ),
    ]
    return "\n".join(lines)
