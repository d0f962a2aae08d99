"""The host's files and programs, for clients: `fs/*`, commands, file search and git diffs."""

from claude_codex.core.api import App, Connection, Method, hookimpl
from claude_codex.plugins.workspace import commands, diff, files, search, watches


@hookimpl
def request_methods() -> list[Method]:
    return [
        method for module in (files, watches, commands, search, diff) for method in module.methods
    ]


@hookimpl
def client_disconnected(connection: Connection) -> None:
    connection.stash[watches.ClientWatches].stop()
    connection.stash[search.ClientSearches].stop()


@hookimpl
def shutdown(app: App) -> None:
    app.service(search.FileTreeCache).close()
