"""Reads and saves Codex's config for clients, and lists the options for their pickers."""

from collections.abc import Iterable

from claude_codex.core.api import (
    INVALID_PARAMS,
    App,
    Json,
    Method,
    Request,
    RpcError,
    SessionSpec,
    Thread,
    expand_dotted_keys,
    get_value_error,
    hookimpl,
)
from claude_codex.plugins.config import choices, reading, writing
from claude_codex.plugins.config.keys import get_writable_roots_error
from claude_codex.plugins.config.web_search import Settings, is_web_search_enabled

__all__ = ["Settings"]

OPENING_METHODS = ("thread/start", "thread/resume", "thread/fork")
PERMISSION_METHODS = (*OPENING_METHODS, "turn/start", "thread/settings/update")


@hookimpl
def request_methods() -> Iterable[Method]:
    return [*reading.methods, *writing.methods, *choices.methods]


@hookimpl
def client_connected(app: App) -> None:
    app.tasks.spawn(app.config.load_layers())  # Warns early about a malformed file.


@hookimpl
async def request_received(app: App, request: Request) -> None:
    method, params = request.method, request.params
    if method in PERMISSION_METHODS:
        _check_permission_fields(method, params)
    if method not in OPENING_METHODS or not (
        overrides := expand_dotted_keys(params.get("config") or {})
    ):
        return
    for key, value in overrides.items():
        if problem := get_value_error(key, value, applied_only=True) or get_writable_roots_error(
            {key: value}
        ):
            raise RpcError(f"Invalid configuration: {problem}")
    if "profile" in overrides:
        raise RpcError(
            "Invalid configuration: a thread's `config` cannot set `profile`. "
            "Start the server with `--profile` instead."
        )
    if (managed := (await app.config.load_layers())[-1]).name == "managed":
        params["config"] = _remove_keys(overrides, managed.values)


def _check_permission_fields(method: str, params: Json) -> None:
    if "permissionProfile" in params:
        raise RpcError(
            f"`permissionProfile` is no longer supported for `{method}`; "
            "use `permissions` with a named profile id instead",
            INVALID_PARAMS,
        )
    for field_name in ("sandbox", "sandboxPolicy"):
        if params.get("permissions") and params.get(field_name):
            raise RpcError(f"`permissions` cannot be combined with `{field_name}`")


def _remove_keys(table: Json, excluded: Json) -> Json:
    """Return `table` without the keys that are set in the nested tables of `excluded`."""
    return {
        key: _remove_keys(value, excluded[key]) if key in excluded else value
        for key, value in table.items()
        if key not in excluded or (isinstance(value, dict) and isinstance(excluded[key], dict))
    }


@hookimpl
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if spec.bare:
        return
    if not is_web_search_enabled(app, await app.config.load_thread_snapshot(thread)):
        spec.disallowed_tools.append("WebSearch")
