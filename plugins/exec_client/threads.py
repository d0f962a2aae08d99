"""Selects, and then starts, resumes or forks, the thread of a call."""

import re
from argparse import Namespace

from claude_codex.plugins.exec_client.errors import ExecError
from claude_codex.plugins.exec_client.rpc import Json, RpcClient

UUID_PATTERN = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


def open_thread(client: RpcClient, args: Namespace, cwd: str) -> Json:
    """Return the response of the request that opens the thread."""
    params = {"cwd": cwd, "ephemeral": args.ephemeral, "threadSource": args.thread_source}
    if (thread_id := _find_thread_id(client, args, cwd)) is None:
        return client.call_method("thread/start", params)
    source = {"threadId": thread_id, "excludeTurns": True}
    if args.subcommand == "fork":
        return client.call_method("thread/fork", source | params)
    # As in Codex, a thread stays in its directory unless `--cd` is given.
    return client.call_method("thread/resume", source | {"cwd": cwd if args.cd else None})


def _find_thread_id(client: RpcClient, args: Namespace, cwd: str) -> str | None:
    is_global = args.all or args.subcommand == "fork"
    query: Json = {"sortKey": "updated_at", "cwd": None if is_global else cwd}
    if args.last:
        threads = client.call_method("thread/list", query | {"limit": 1})["data"]
        return threads[0]["id"] if threads else None
    if args.thread is None:
        return None
    if re.fullmatch(UUID_PATTERN, args.thread):
        return str(args.thread.lower())
    query["searchTerm"] = args.thread
    while True:
        page = client.call_method("thread/list", query)
        for thread in page["data"]:
            if thread["name"] == args.thread:
                return str(thread["id"])
        if not page["nextCursor"]:
            raise ExecError(f"Session not found: {args.thread}")
        query["cursor"] = page["nextCursor"]
