"""Classifies the keys that are set in Codex's config layers, hook files and requirements."""

from dataclasses import replace

import anyio
from pydantic import Field

from claude_codex.core.api import (
    MODEL_PROVIDER,
    PRIVATE_TABLE,
    App,
    BaseSettings,
    ConfigSnapshot,
    Finding,
    Json,
    Layer,
    ReadFunction,
    RpcError,
    Thread,
    TurnFailed,
    find_codex_plugins,
    get_nested_value,
    parse_json,
    resolve_enforceable_profile,
)
from claude_codex.plugins.setting_support.codex_hooks import (
    ADMINISTRATOR_LAYERS,
    remove_inactive_hooks,
)
from claude_codex.plugins.setting_support.table import (
    Setting,
    build_findings,
    format_refusal,
    load_table,
)


class Settings(BaseSettings):
    ignored_codex_keys: str = Field(
        "",
        description="Keys of Codex's config, separated by commas, that are meant for real Codex "
        "alone and so refuse no thread. It has no effect on an administrator's files.",
    )


def classify_settings(app: App, snapshot: ConfigSnapshot) -> list[Setting]:
    """Classify every key that is set. The first call blocks."""
    snapshot = replace(snapshot, layers=remove_inactive_hooks(snapshot.layers))
    config_table, requirements_table = load_table("codex_config"), load_table("codex_requirements")
    ignored_keys = {key.strip() for key in app.env.of(Settings).ignored_codex_keys.split(",")}
    merged_values = _select_classified(snapshot.values)
    del merged_values["permissions"]  # The core refuses the selected profile, and no other.
    if get_nested_value(merged_values, ("features", "hooks")) is False:
        merged_values.pop("hooks", None)
    # A higher-precedence layer can remove a lower one's restriction.
    refused_keys = {
        s.key for s in config_table.classify(merged_values, "") if s.status == "refused"
    }
    settings = []
    for layer in snapshot.layers:
        binding_keys = refused_keys - (
            set() if layer.name in ADMINISTRATOR_LAYERS else ignored_keys
        )
        for setting in config_table.classify(_select_classified(layer.values), layer.source):
            is_lifted = setting.status == "refused" and setting.key not in binding_keys
            settings.append(setting._replace(status="no_effect") if is_lifted else setting)
    required = dict(snapshot.requirements.values)
    if required.get("model_provider") == MODEL_PROVIDER:
        del required["model_provider"]
    if MODEL_PROVIDER in required.get("allowed_model_providers", ()):
        del required["allowed_model_providers"]
    # An empty allowlist is a restriction too.
    required |= {key: True for key in required if key.startswith("allowed_")}
    source = str(snapshot.requirements.path)
    required_features = {"features": required.pop("features", {})}
    return [
        *settings,
        *requirements_table.classify(required, source),
        *config_table.classify(required_features, source),
    ]


def _select_classified(values: Json) -> Json:
    selected = {key: value for key, value in values.items() if key != PRIVATE_TABLE}
    # A feature is a boolean, or a table that has the boolean `enabled`.
    if features := selected.get("features"):
        selected["features"] = {
            name: value.get("enabled", False) if isinstance(value, dict) else value
            for name, value in features.items()
        }
    return selected


async def add_hook_files(app: App, snapshot: ConfigSnapshot) -> ConfigSnapshot:
    """``snapshot`` with a layer for the ``hooks.json`` beside each config file."""

    def read_layers(read: ReadFunction) -> list[Layer]:
        return [
            Layer(layer.name, path, {"hooks": document["hooks"]})
            for layer in snapshot.layers
            if layer.path and layer.name in ("system", "user", "project")
            for path in [layer.path.with_name("hooks.json")]
            if (document := read(path, parse_json)) and document.get("hooks")
        ]

    return replace(snapshot, layers=[*snapshot.layers, *await app.files.batch(read_layers)])


class _PassedSignature(list[object]):
    """The signature of the last snapshot that a thread passed `check_turn` with."""


async def _find_refusal(app: App, snapshot: ConfigSnapshot) -> str | None:
    snapshot = await add_hook_files(app, snapshot)
    return format_refusal(await anyio.to_thread.run_sync(classify_settings, app, snapshot))


async def check_new_thread(app: App, thread: Thread) -> None:
    """Raise `RpcError` if a restriction on ``thread`` cannot be enforced."""
    if thread.parent_id or thread.internal:  # An internal thread's model is not chosen yet.
        return
    if refusal := await _find_refusal(app, await app.config.load_thread_snapshot(thread)):
        await app.backends.route_thread(thread, thread.options.model)
        if not app.backends.get_capabilities(thread).applies_codex_config:
            raise RpcError(refusal)


async def check_turn(app: App, thread: Thread, snapshot: ConfigSnapshot) -> None:
    """As `check_new_thread`, with `TurnFailed`, and only if ``snapshot`` has changed."""
    passed_signature = thread.stash[_PassedSignature]
    backend = app.backends.get(thread.backend)
    if snapshot.signature == passed_signature or backend.capabilities.applies_codex_config:
        return
    if refusal := await _find_refusal(app, snapshot):
        raise TurnFailed(refusal)
    passed_signature[:] = snapshot.signature


async def check_request(app: App, params: Json) -> None:
    """Raise `RpcError` if ``params`` switch off a plugin that threads would still use."""
    plugin_ids = params.get("disabledPluginIds")
    if isinstance(plugin_ids, list) and plugin_ids:
        active_ids = [name for name in await find_codex_plugins(app) if name in plugin_ids]
        table = await anyio.to_thread.run_sync(load_table, "request_fields")
        if refusal := format_refusal(table.classify({"disabledPluginIds": active_ids}, "request")):
            raise RpcError(refusal)


async def collect_findings(app: App) -> list[Finding]:
    """For `doctor`: what would refuse a thread in the working directory, and what has no effect."""
    snapshot = await add_hook_files(app, await app.config.load_snapshot(app.env.cwd))
    findings = list(build_findings(classify_settings(app, snapshot)))
    errors = list(snapshot.errors)
    try:
        name = snapshot.values.get("default_permissions") or ":read-only"
        snapshot.get_path_rules(resolve_enforceable_profile(snapshot, name, [app.env.cwd]))
    except RpcError as error:
        errors.append(str(error))
    remedy = "Threads are refused until this is corrected."
    return [*(Finding("fail", "setting support", error, remedy) for error in errors), *findings]
