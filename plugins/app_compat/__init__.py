"""Adapts messages to the Codex desktop App, and checks new builds (`check-app-upgrade`)."""

import logging
from functools import partial

from pydantic import Field

from claude_codex.core.api import (
    App,
    BaseSettings,
    Command,
    Connection,
    Json,
    Notification,
    Request,
    hookimpl,
)
from claude_codex.plugins.app_compat import builds, older_apps, tui_edits, tui_forks, tui_version

log = logging.getLogger(__name__)


class Settings(BaseSettings):
    subagent_completed: bool | None = Field(
        None,
        description="Whether clients are notified when a subagent starts or completes. "
        "Default: all are, but App builds before 26.930.",
    )


@hookimpl
def client_connected(app: App, connection: Connection) -> None:
    if _lacks_completed_kind(app, connection):
        connection.filters.append(older_apps.adapt_notification)
    if connection.client["name"] == "codex-tui":
        connection.filters.append(tui_edits.adapt_notification)
    if not connection.is_desktop_app:  # App rule: client-info
        return
    connection.filters.append(partial(_drop_user_message_echo, app, connection))
    connection.notify("account/updated", {"authMode": "apikey", "planType": None})
    if (build := connection.client["version"][:80]) not in builds.KNOWN_BUILDS:
        _warn_unknown_build(connection, build)


def _warn_unknown_build(connection: Connection, build: str) -> None:
    # App rule: config-warnings
    log.warning("Codex App build %r is not in KNOWN_BUILDS", build)
    details = (
        f"It follows builds {' and '.join(builds.KNOWN_BUILDS)}. "
        "Threads are served as usual. If something "
        "shows wrongly, upgrade claude-codex, or run `claude-codex check-app-upgrade`."
    )
    summary = f"claude-codex does not know Codex App build {build}"
    connection.notify("configWarning", {"summary": summary, "details": details})


def _drop_user_message_echo(
    app: App, connection: Connection, method: str, params: Json
) -> list[Notification]:
    """App rule: optimistic-user-message. A steer keeps its echo, which the App needs to confirm the
    pending message.
    """
    if method in ("item/started", "item/completed") and params["item"]["type"] == "userMessage":
        thread = app.threads.loaded.get(params["threadId"])
        for message in thread.turn.messages if thread and thread.turn else ():
            already_rendered = (
                message.sender is connection and "expectedTurnId" not in message.params
            )
            if already_rendered and message.id == params["item"]["id"]:
                return []
    return [(method, params)]


def _lacks_completed_kind(app: App, connection: Connection) -> bool:
    override = app.env.of(Settings).subagent_completed
    return not (builds.has_completed_kind(connection) if override is None else override)


@hookimpl
async def request_received(app: App, request: Request) -> None:
    if request.method == "thread/fork" and request.connection.client["name"] == "codex-tui":
        await tui_forks.drop_configured_codex_model(app, request.params)
    if request.method == "thread/items/list":
        older_apps.normalize_cursor(request.params)


@hookimpl(trylast=True)
def result_ready(request: Request, result: Json) -> None:
    if request.method == "initialize" and request.connection.client["name"] == "codex-tui":
        tui_version.raise_reported_version(request.app, request.connection, result)
    if tui_edits.adapt_notification in request.connection.filters and request.method.startswith(
        "thread/"
    ):
        tui_edits.adapt_history(result)
    if older_apps.adapt_notification in request.connection.filters and request.method.startswith(
        "thread/"
    ):
        older_apps.adapt_history(result, descending=request.params.get("sortDirection") == "desc")


@hookimpl
def commands() -> list[Command]:
    from claude_codex.plugins.app_compat.upgrade import cli  # Not needed by the server.

    summary = "compare a build of the Codex App with what claude-codex expects"
    return [Command("check-app-upgrade", summary, cli.run_command, cli.add_arguments, repairs=True)]
