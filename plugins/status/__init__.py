"""The `status` command: the daemon, its clients, running threads, processes and memory."""

from argparse import ArgumentParser, Namespace

from claude_codex.core.api import App, Command, Json, Methods, Request, hookimpl

STATUS_METHOD = "claudeCodex/status"
methods = Methods()


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add(STATUS_METHOD)
async def read_status(request: Request, params: Json) -> Json:
    app = request.app
    other_connections = app.clients.connections - {request.connection}
    return {
        "draining": app.draining,
        "clients": sorted(
            f"{c.client['name']} {c.client['version']}" for c in other_connections if c.initialized
        ),
        "chats": [
            {
                "id": thread.id,
                "cwd": thread.cwd,
                "model": thread.options.model,
                "state": next(iter(thread.waiting_on), "running" if thread.turn else "background"),
            }
            for thread in app.threads.loaded.values()
            if thread.turn or app.sessions.has_work(thread)
        ],
        "sessions": len(app.sessions.sessions),
    }


@hookimpl
def commands() -> list[Command]:
    return [
        Command(
            "status",
            "show what the daemon is doing (exit 3 if none runs)",
            _run_command,
            _add_arguments,
        )
    ]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print it as JSON")


def _run_command(app: App, args: Namespace) -> int:
    from claude_codex.plugins.status.report import print_status

    return print_status(app, STATUS_METHOD, args.json)
