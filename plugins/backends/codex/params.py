"""Converts a session spec and messages to the params of Codex's requests."""

from claude_codex.core.api import (
    PRIVATE_TABLE,
    App,
    Image,
    Json,
    Message,
    Part,
    Policy,
    SessionSpec,
    Thread,
    merge_tables,
)

# These keys are replaced by the thread's options, or are specific to this server.
EXCLUDED_CONFIG_KEYS = {
    *("model", "model_provider", "model_providers", "model_reasoning_effort", PRIVATE_TABLE),
    *("approval_policy", "sandbox_mode", "default_permissions", "profile"),
    *("provider_loop_provider", "provider_loop_agent_loop"),
}
READ_ONLY_SANDBOX = {"type": "readOnly", "networkAccess": False}


async def build_thread_params(app: App, thread: Thread, spec: SessionSpec) -> Json:
    """Return the params common to `thread/start`, `thread/resume` and `thread/fork`."""
    layer_names = ("adapter", "profile", "flags")
    layers = [layer for layer in await app.config.load_layers() if layer.name in layer_names]
    # Codex reads the other layers itself.
    config = merge_tables(app.config.merge_layers(layers), thread.config)
    return {
        "cwd": spec.cwd,
        "model": spec.options.model,
        **_get_initial_permissions(spec.options.policy),
        "baseInstructions": spec.base_instructions,
        "developerInstructions": spec.instructions or None,
        "config": _remove_nulls({k: v for k, v in config.items() if k not in EXCLUDED_CONFIG_KEYS}),
    }


def _get_initial_permissions(policy: Policy) -> Json:
    if policy.rules_profile:  # Codex keeps its denied paths when a turn names another sandbox.
        return {"permissions": policy.rules_profile, "disableImplicitProjectTrust": True}
    # Each turn sets the actual sandbox. A wider one here would make Codex trust the project.
    return {"sandbox": "read-only"}


def build_turn_params(spec: SessionSpec, message: Message) -> Json:
    options = spec.options
    settings = {
        "model": options.model,
        "reasoning_effort": options.effort,
        "developer_instructions": options.mode_instructions,
    }
    mode = "plan" if options.policy.plan else "default"
    return {
        "input": [_build_input(part) for part in (*message.context, *message.prompt)],
        "clientUserMessageId": message.id,
        "cwd": spec.cwd,
        "collaborationMode": {"mode": mode, "settings": settings},
        "summary": options.summary,
        "personality": options.personality,
        "outputSchema": spec.output_schema,
        **_get_turn_permissions(options.policy, spec),
    }


def build_history_item(parts: list[Part]) -> Json:
    """Return `parts` as a Responses API user message."""
    content = [
        {"type": "input_text", "text": part}
        if isinstance(part, str)
        else {"type": "input_image", "image_url": _build_data_url(part)}
        for part in parts
    ]
    return {"type": "message", "role": "user", "content": content}


def _build_input(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "url": _build_data_url(part)}


def _build_data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def _get_turn_permissions(policy: Policy, spec: SessionSpec) -> Json:
    if policy.plan or spec.bare:  # Codex's own Plan mode only asks the model to change nothing.
        return {"approvalPolicy": "never", "sandboxPolicy": READ_ONLY_SANDBOX}
    is_custom = policy.profile is not None and policy.profile == policy.rules_profile
    sandbox: Json = dict(policy.sandbox)
    if sandbox["type"] == "workspaceWrite":
        sandbox["writableRoots"] = policy.list_writable_roots(spec.cwd)
    return {
        "approvalPolicy": "on-request" if policy.approval == "on-failure" else policy.approval,
        "approvalsReviewer": policy.reviewer,
        **({"permissions": policy.profile} if is_custom else {"sandboxPolicy": sandbox}),
    }


def _remove_nulls(table: Json) -> Json:
    """Remove None values: TOML has no null, and Codex would read an empty string."""
    return {
        key: _remove_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }
