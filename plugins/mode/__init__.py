"""The `mode` command: shows and changes the backend and the default model."""

from claude_codex.core.api import App, Command, Json, Methods, Request, hookimpl

LIST_BRIDGES_METHOD = "claudeCodex/bridges/list"
STOP_BRIDGES_METHOD = "claudeCodex/bridges/stop"

methods = Methods()


@hookimpl
def commands(app: App) -> list[Command]:
    from claude_codex.plugins.mode import cli  # Imported lazily: the server does not need it.

    description = "show or change the backend and the default model"
    return [
        Command("mode", description, cli.run_command, lambda parser: cli.add_arguments(app, parser))
    ]


@hookimpl
def request_methods() -> Methods:
    return methods


@methods.add(LIST_BRIDGES_METHOD)
async def list_bridges(request: Request, params: Json) -> Json:
    app = request.app
    bridges = [
        {
            "threadId": session.thread.id,
            "mode": app.backends.runtime_type(session.thread.backend),
            "url": session.address,
            "cwd": session.spec.cwd,
            "model": session.spec.options.model,
            "busy": session.thread.turn is not None,
        }
        for session in app.sessions.sessions
        if session.address and session.alive
    ]
    return {"bridges": bridges}


@methods.add(STOP_BRIDGES_METHOD)
async def stop_bridges(request: Request, params: Json) -> Json:
    """Stop the idle bridges that this server started."""
    pool = request.app.sessions
    for session in pool.sessions:
        if session.address and not session.thread.turn:
            await pool.close(session.thread)
    return await list_bridges(request, params)
