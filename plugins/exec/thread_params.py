"""Converts the options of `codex exec` to the params that start, resume or fork its thread."""

from typing import TypedDict

from claude_codex.core.api import (
    MODEL_PROVIDER,
    App,
    Json,
    RpcError,
    Thread,
    expand_dotted_keys,
    get_value_error,
    merge_tables,
    parse_overrides,
)
from claude_codex.plugins.exec.invocation import Invocation

PROVIDER_KEYS = ("model_provider", "openai_base_url", "chatgpt_base_url")
"""Ignoring one of these would send the prompt to a provider that the caller did not select."""


class ConfigureParams(TypedDict):
    environment: dict[str, str]
    isSharedServer: bool
    cwd: str
    additionalDirectories: list[str]
    overrides: list[str]
    """The ``-c`` flags."""
    config: Json
    """The config keys of the dedicated flags, which take precedence."""
    trust: bool


def build_config(params: ConfigureParams) -> Json:
    """Return the thread's config overrides, or raise `RpcError` if one cannot be applied."""
    config = parse_overrides(params["overrides"])
    if params["config"].get("sandbox_mode"):
        config.pop("default_permissions", None)
    config = merge_tables(config, expand_dotted_keys(params["config"]))
    for key, value in config.items():
        if key in PROVIDER_KEYS and value != MODEL_PROVIDER:
            raise RpcError(
                f"-c {key} is not supported: Claude Code takes its provider from its own settings"
            )
        if problem := get_value_error(key, value, applied_only=True):
            raise RpcError(f"-c: {problem}")
    return config


async def trust_project(app: App, cwd: str) -> None:
    project = await app.trust.project(cwd)
    if project.marked_untrusted:
        raise RpcError(f"--trust: {project.main} is marked as untrusted. Change that setting first")
    if not project.trusted:
        await app.trust.set_trusted(cwd, True)


async def complete_params(
    app: App, invocation: Invocation, params: Json, source: Thread | None
) -> None:
    """Add the options of `invocation` to `params`. `source` is the resumed or forked thread."""
    config = invocation.config
    cwd = params.get("cwd") or (source.cwd if source else app.env.cwd)
    params["config"], params["model"] = config, config.get("model")
    if invocation.additional_directories or (source and source.options.policy.roots):
        params["runtimeWorkspaceRoots"] = [cwd, *invocation.additional_directories]
    if config.keys() & {"sandbox_mode", "default_permissions"}:
        return
    # A thread keeps a custom profile, which may deny reads. It never keeps an earlier `--sandbox`.
    if source and (profile := source.options.policy.rules_profile):
        params["permissions"] = profile
        return
    snapshot = await app.config.load_snapshot(cwd, config)
    if profile := snapshot.values.get("default_permissions"):
        params["permissions"] = profile
    elif sandbox_mode := snapshot.values.get("sandbox_mode"):
        params["sandbox"] = sandbox_mode
    elif profile := snapshot.requirements.values.get("default_permissions"):
        params["permissions"] = profile
    else:
        is_trusted = (await app.trust.project(cwd)).trusted
        params["sandbox"] = "workspace-write" if is_trusted else "read-only"
