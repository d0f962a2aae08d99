"""Gives each Claude model in the picker its own executable, provider and config directory."""

from contextlib import suppress
from pathlib import Path
from typing import Self

import anyio
from pydantic import Field, model_validator

from claude_codex.core.api import (
    DEFAULT_BACKEND,
    IMPORTED_ONLY_KEY,
    REQUIRED_SWITCHES_KEY,
    App,
    BaseSettings,
    Finding,
    Options,
    Request,
    RpcError,
    SessionSpec,
    SetupError,
    Thread,
    ThreadKey,
    hookimpl,
    wire,
)
from claude_codex.plugins.model_profiles.document import Profiles, load_profiles
from claude_codex.plugins.model_profiles.process import ProcessSpec, build_process_spec

GUARDS = True  # Skipping this plugin would send a thread to the adapter's default provider.
SWITCH = "CLAUDE_CODEX_MODEL_PROFILES_FILE"
PINNED_PROFILE_KEY = ThreadKey[dict[str, str]]("model_profile")
PREDATES_PROFILES_REASON = "model process profiles were set up after this thread started"


class Settings(BaseSettings):
    model_profiles_file: Path | None = Field(None, description="The JSON file of profiles.")
    model_profiles: str | None = Field(None, description="The same JSON, inline.")

    @model_validator(mode="after")
    def _require_single_source(self) -> Self:
        if self.model_profiles_file and self.model_profiles:
            raise ValueError(f"set either {SWITCH} or CLAUDE_CODEX_MODEL_PROFILES, not both")
        return self


@hookimpl
async def doctor_checks(app: App) -> list[Finding]:
    try:
        profiles = await _load_profiles(app)
        for id in profiles.by_id:
            await anyio.to_thread.run_sync(build_process_spec, profiles, id, app.env.variables)
    except SetupError as error:
        return [Finding("fail", "model profiles", str(error), "Fix it: there is no fallback.")]
    sign_in_detail = "each profile has its own, which pays; `--turn` tries the default profile's"
    return [
        Finding("ok", "model profiles", ", ".join(profiles.by_id)),
        Finding("ok", "sign-in", sign_in_detail),
    ]


@hookimpl(optionalhook=True)
async def claude_executables(app: App) -> list[str]:
    with suppress(SetupError):  # `doctor_checks` reports it.
        profiles, env = await _load_profiles(app), app.env.variables
        return await anyio.to_thread.run_sync(
            lambda: [build_process_spec(profiles, id, env).executable for id in profiles.by_id]
        )
    return []


@hookimpl(tryfirst=True)
async def models_listed(app: App, models: list[wire.Model]) -> None:
    if (await app.backends.get_selected()).capabilities.applies_codex_config:
        return
    profiles, models_by_id = await _load_profiles(app), {model["id"]: model for model in models}
    configured_default = app.env.variables.get("CLAUDE_CODEX_DEFAULT_MODEL", "").strip()
    default = configured_default if configured_default in profiles.by_id else profiles.default
    models[:] = [
        {
            # Inherit the supported reasoning efforts.
            **models_by_id.get(profile.model, models[0]),
            "id": profile.id,
            "model": profile.id,
            "displayName": profile.display_name or profile.id,
            "description": profile.description or "A Claude Code process profile",
            "isDefault": profile.id == default,
        }
        for profile in profiles.by_id.values()
    ]


@hookimpl
async def request_received(app: App, request: Request) -> None:
    """Drop the model when a bound thread is resumed: the App sends its picker's value."""
    if request.method == "thread/resume" and request.params.get("model"):
        thread = await app.threads.find(request.params["threadId"])
        if thread and _is_bound(app, thread):
            del request.params["model"]


@hookimpl
async def thread_starting(app: App, thread: Thread) -> None:
    source = await app.threads.find(thread.forked_from_id or thread.parent_id or "")
    if source and PINNED_PROFILE_KEY.get(source) is None and _is_bound(app, source):
        raise _build_cannot_continue_error(PREDATES_PROFILES_REASON)
    if source and (pin := PINNED_PROFILE_KEY.get(source)):
        _pin_profile(thread, pin)


@hookimpl
async def options_changing(app: App, thread: Thread, options: Options) -> None:
    is_new = options is thread.options
    if thread.internal or (options.model == thread.options.model and not is_new):
        return
    if not app.backends.get(DEFAULT_BACKEND).supports_model(options.model):
        return
    pinned_id = PINNED_PROFILE_KEY.get(thread, {}).get("id", options.model)
    if pinned_id != options.model:
        raise RpcError(
            f"cannot change model process profile from {pinned_id} to {options.model}; "
            "start a new thread"
        )
    await _resolve_process(app, thread, options.model)


@hookimpl
async def turn_starting(app: App, thread: Thread) -> None:
    if not app.backends.get_capabilities(thread).applies_codex_config and not thread.parent_id:
        process = await _resolve_process(app, thread, thread.options.model)
        _pin_profile(thread, {"id": process.id, "fingerprint": process.fingerprint})


@hookimpl(tryfirst=True)  # Runs first, since it replaces the environment that other plugins extend.
async def session_configure(app: App, thread: Thread, spec: SessionSpec) -> None:
    if app.backends.get_capabilities(thread).applies_codex_config:
        return
    if not app.backends.get_capabilities(thread).applies_process_spec:
        raise RpcError(f"model process profiles need the {DEFAULT_BACKEND} backend")
    process = await _resolve_process(app, thread, spec.options.model)
    spec.env, spec.agent_model = dict(process.env), process.model
    spec.executable = process.executable
    spec.credential_paths += process.credential_paths


def _is_bound(app: App, thread: Thread) -> bool:
    """Return whether `thread` has a conversation, which must not move to another provider.

    An imported one has no provider here until its first message.
    """
    return PINNED_PROFILE_KEY.get(thread) is not None or (
        thread.checkpoint is not None
        and not IMPORTED_ONLY_KEY.get(thread)
        and app.backends.get_capabilities(thread).applies_process_spec
    )


def _pin_profile(thread: Thread, pin: dict[str, str]) -> None:
    PINNED_PROFILE_KEY.set(thread, pin)
    REQUIRED_SWITCHES_KEY.set(thread, sorted({*REQUIRED_SWITCHES_KEY.get(thread, []), SWITCH}))


async def _load_profiles(app: App) -> Profiles:
    settings = app.env.of(Settings)
    return await anyio.to_thread.run_sync(
        load_profiles, settings.model_profiles_file, settings.model_profiles
    )


async def _resolve_process(app: App, thread: Thread, model: str) -> ProcessSpec:
    """Return the process for `model`, or raise `RpcError` if `thread` cannot use it."""
    profiles, pin = await _load_profiles(app), PINNED_PROFILE_KEY.get(thread)
    if pin is None and _is_bound(app, thread):
        raise _build_cannot_continue_error(PREDATES_PROFILES_REASON)
    if thread.internal and (pin or model not in profiles.by_id):
        model = pin["id"] if pin else profiles.default
    if pin and (model != pin["id"] or model not in profiles.by_id):
        raise _build_cannot_continue_error(
            f"model process profile {pin['id']} is no longer this thread's model"
        )
    if model not in profiles.by_id:
        raise RpcError(f"unknown model {model}: the profiles are {', '.join(profiles.by_id)}")
    process = await anyio.to_thread.run_sync(build_process_spec, profiles, model, app.env.variables)
    if pin and pin["fingerprint"] != process.fingerprint:
        raise _build_cannot_continue_error(
            f"model process profile {model} changed since this thread started"
        )
    return process


def _build_cannot_continue_error(cause: str) -> RpcError:
    return RpcError(f"{cause}, so this thread cannot continue; start a new thread")
