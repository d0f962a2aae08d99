"""The hook that this plugin calls. Implement it with ``@hookimpl(optionalhook=True)``."""

from claude_codex.core.api import App, Json, hookspec


@hookspec
async def host_mcp_servers(app: App) -> dict[str, Json] | None:
    """Give servers, by name, that clients may call and no agent is offered.

    An entry is as in Claude Code's ``.mcp.json``, but taken as written, and its ``env`` is the
    whole environment. It may add ``cwd``, ``pluginId``, ``enabledTools``, ``disabledTools``, and
    ``startupTimeout`` and ``timeout`` in milliseconds. Each runs from its first use for as long as
    this server does. Called for every MCP request.
    """
