"""The options for clients' pickers: models, modes, permission profiles and features."""

from collections.abc import Sequence
from typing import Any

from claude_codex.core.api import (
    PROFILES,
    App,
    ConfigSnapshot,
    Json,
    Methods,
    Request,
    RpcError,
    get_nested_value,
    hookspecs,
    wire,
)
from claude_codex.plugins.config.reading import create_config_lock
from claude_codex.plugins.config.web_search import is_web_search_enabled

methods = Methods()


def _paginate_entries(entries: Sequence[Any], params: Json) -> Json:
    cursor = params.get("cursor") or "0"
    if cursor not in map(str, range(len(entries) + 1)):
        raise RpcError(f"invalid cursor: {cursor}")
    start = int(cursor)
    end = len(entries) if params.get("limit") is None else start + max(1, params["limit"])
    return {"data": entries[start:end], "nextCursor": str(end) if end < len(entries) else None}


@methods.add("model/list")
async def list_models(request: Request, params: Json) -> Json:
    models = await request.app.backends.list_models()
    return _paginate_entries(
        [m for m in models if params.get("includeHidden") or not m["hidden"]], params
    )


@methods.add("modelProvider/capabilities/read")
async def read_capabilities(request: Request, params: Json) -> Json:
    search_enabled = is_web_search_enabled(
        request.app, await request.app.config.load_snapshot(None)
    )
    return {"namespaceTools": True, "imageGeneration": False, "webSearch": search_enabled}


@methods.add("collaborationMode/list")
async def list_modes(request: Request, params: Json) -> Json:
    # App rule: collaboration-modes. With a null model and effort, the picker's selection applies.
    return {
        "data": [
            {"name": mode.title(), "mode": mode, "model": None, "reasoning_effort": None}
            for mode in ("plan", "default")
        ]
    }


@methods.add("permissionProfile/list")
async def list_profiles(request: Request, params: Json) -> Json:
    app = request.app
    cwd = params.get("cwd") or app.env.cwd
    snapshot = await app.config.load_snapshot(cwd)
    tables = snapshot.values["permissions"]
    profiles = [
        {
            "id": name,
            "description": get_nested_value(tables, (name, "description")),
            "allowed": _is_profile_allowed(snapshot, name, cwd),
        }
        for name in (*PROFILES, *sorted(tables))
    ]
    return _paginate_entries(profiles, params)


def _is_profile_allowed(snapshot: ConfigSnapshot, name: str, cwd: str) -> bool:
    try:
        sandbox = snapshot.resolve_profile(name, [cwd]).sandbox
    except RpcError:
        return False
    return snapshot.requirements.check_sandbox(sandbox, name) is None


async def _collect_features(app: App) -> list[wire.ExperimentalFeature]:
    results = await app.hooks.collect(hookspecs.experimental_features)
    return [feature for result in results for feature in result]


@methods.add("experimentalFeature/list")
async def list_features(request: Request, params: Json) -> Json:
    config = request.app.config
    async with request.app.service(create_config_lock):
        features = [
            {**feature, "enabled": await config.feature(feature["name"], feature["defaultEnabled"])}
            for feature in await _collect_features(request.app)
        ]
    return _paginate_entries(features, params)


@methods.add("experimentalFeature/enablement/set")
async def set_feature_enablement(request: Request, params: Json) -> Json:
    known_names = {feature["name"] for feature in await _collect_features(request.app)}
    accepted = {
        name: enabled for name, enabled in params["enablement"].items() if name in known_names
    }
    request.app.config.feature_overrides |= accepted
    return {"enablement": accepted}
