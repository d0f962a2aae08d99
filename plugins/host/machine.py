"""Reports server diagnostics and the remote control status."""

import os
import uuid

import anyio

from claude_codex.core.api import Json, Methods, Request

methods = Methods(fallback=True)


@methods.add("server/diagnostics")
async def get_diagnostics(request: Request, params: Json) -> Json:
    def get_resident_bytes() -> int:
        import psutil

        return psutil.Process().memory_info().rss

    threads = request.app.threads.loaded.values()
    gauges = {
        "app.requests.in_flight": sum(c.in_flight for c in request.app.clients.connections),
        "core.threads.live": len(threads),
        "core.turns.active": sum(thread.turn is not None for thread in threads),
    }
    return {
        "process": {
            "id": os.getpid(),
            "residentMemoryBytes": await anyio.to_thread.run_sync(get_resident_bytes),
        },
        "gauges": [{"name": name, "value": value} for name, value in gauges.items()],
    }


@methods.add("remoteControl/disable")
@methods.add("remoteControl/status/read")
async def get_remote_control_status(request: Request, params: Json) -> Json:
    name = os.uname().nodename
    installation_id = uuid.uuid5(uuid.NAMESPACE_URL, f"file://{name}{request.app.env.home}")
    return {
        "status": "disabled",
        "serverName": name,
        "installationId": str(installation_id),
        "environmentId": None,
    }
