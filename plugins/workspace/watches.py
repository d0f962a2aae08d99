"""`fs/watch`: notifies a client when a file or a directory's direct children change."""

import asyncio
from contextlib import suppress

import anyio

from claude_codex.core.api import Json, Methods, Request, RpcError, import_in_thread, wire
from claude_codex.plugins.workspace.params import convert_os_error, require_absolute_path

DEBOUNCE_SECONDS = 0.1

methods = Methods()


class ClientWatches(dict[str, asyncio.Task[None]]):
    """One client's watch tasks, by watch id."""

    def stop(self) -> None:
        for task in self.values():
            task.cancel()


@methods.add("fs/watch", ordered=True)
async def start_watch(request: Request, params: wire.FsWatchParams) -> Json:
    path, watch_id, connection = (
        require_absolute_path(params["path"]),
        params["watchId"],
        request.connection,
    )
    watches = connection.stash[ClientWatches]
    if watch_id in watches:
        raise RpcError(f"watchId already exists: {watch_id}")
    await import_in_thread("claude_codex.plugins.workspace.observer")
    from claude_codex.plugins.workspace.observer import PathObserver

    async def send_changes() -> None:
        try:
            while not connection.closed.is_set():
                await observer.has_changes.wait()
                await anyio.sleep(DEBOUNCE_SECONDS)
                # The directory changed again, which triggers another event.
                with suppress(OSError):
                    if paths := await observer.pop_changes():
                        notification = {"watchId": watch_id, "changedPaths": paths}
                        connection.notify("fs/changed", notification)
        finally:
            await anyio.to_thread.run_sync(observer.stop)

    observer = PathObserver(request.app, path)
    try:
        await anyio.to_thread.run_sync(observer.update_watches)
    except OSError as error:
        await anyio.to_thread.run_sync(observer.stop)
        raise convert_os_error(error, "failed to watch") from None
    watches[watch_id] = request.app.tasks.spawn(send_changes())
    # A task that is cancelled before it starts skips its `finally` block.
    await anyio.lowlevel.checkpoint()
    return {"path": path}


@methods.add("fs/unwatch", ordered=True)
async def stop_watch(request: Request, params: wire.FsUnwatchParams) -> Json:
    if task := request.connection.stash[ClientWatches].pop(params["watchId"], None):
        task.cancel()
    return {}
