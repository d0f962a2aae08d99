"""The config keys that are visible to clients, and those that they cannot save."""

from typing import Any

from claude_codex.core.api import MODEL_PROVIDER, PRIVATE_TABLE, Json, get_nested_value

_INSTRUCTIONS_REASON = "put instructions in AGENTS.md or CLAUDE.md"
_PROVIDERS_REASON = "Claude Code takes its provider from its own settings"
_TOOLS_REASON = "Claude Code runs its tools by its own settings"
_PROFILES_REASON = "a profile is a file, `<name>.config.toml`, which `--profile` selects"

# App rule: settings-write-errors
UNSUPPORTED_KEYS = {
    "agents": "Claude's subagents are defined in .claude/agents",
    "allow_login_shell": _TOOLS_REASON,
    "background_terminal_max_timeout": _TOOLS_REASON,
    "chatgpt_base_url": _PROVIDERS_REASON,
    "compact_prompt": "Claude Code writes its own summaries",
    "experimental_compact_prompt_file": "Claude Code writes its own summaries",
    "hooks": "Claude Code takes hooks from its own settings",
    "instructions": _INSTRUCTIONS_REASON,
    "model_auto_compact_token_limit_scope": "Claude Code counts the whole context",
    "model_catalog_json": "the models are those of Claude Code",
    "model_context_window": "each Claude model has its own window",
    "model_instructions_file": _INSTRUCTIONS_REASON,
    "model_provider": _PROVIDERS_REASON,
    "model_providers": _PROVIDERS_REASON,
    "model_verbosity": "Claude has no verbosity setting",
    "openai_base_url": _PROVIDERS_REASON,
    "oss_provider": _PROVIDERS_REASON,
    "otel": "Claude Code takes telemetry from its own settings",
    "profile": _PROFILES_REASON,
    "profiles": _PROFILES_REASON,
    "project_root_markers": "a project's root is the top of its git checkout",
    "review_model": "a review runs on the thread's model",
    "service_tier": "Claude has no service tiers",
    "tool_output_token_limit": _TOOLS_REASON,
    "tools": _TOOLS_REASON,
}
_NO_OP_VALUES = {"service_tier": ("default", "standard"), "model_provider": (MODEL_PROVIDER,)}

# The rest of what Codex's `config/read` shows. Any other key in a file stays private.
VISIBLE_KEYS = frozenset(
    """
    analytics approval_policy approvals_reviewer apps audio auto_review
    browser_use check_for_update_on_startup computer_use daybreak default_permissions desktop
    developer_instructions
    disable_paste_burst features feedback file_opener goals hide_agent_reasoning history
    marketplaces mcp_servers memories model model_auto_compact_token_limit model_reasoning_effort
    model_reasoning_summary notice notify permissions personality plan_mode_reasoning_effort plugins
    project_doc_fallback_filenames project_doc_max_bytes projects realtime
    sandbox_mode sandbox_workspace_write shell_environment_policy show_raw_agent_reasoning skills
    suppress_unstable_features_warning tool_suggest tui web_search
    """.split()  # noqa: SIM905
)


def get_unsupported_reason(key: str, value: Any) -> str | None:
    """Return why saving `value` under the top-level `key` would have no effect, or None."""
    if key == PRIVATE_TABLE:
        return "claude-codex keeps its own records there"
    if value is None or value in _NO_OP_VALUES.get(key, ()):
        return None
    if key == "web_search" and value not in ("live", "disabled"):
        return "Claude searches the live web or not at all"
    return UNSUPPORTED_KEYS.get(key)


def get_writable_roots_error(values: Json) -> str | None:
    """Reject relative roots: a client's `values` have no file to resolve them against."""
    roots = get_nested_value(values, ("sandbox_workspace_write", "writable_roots"))
    if isinstance(roots, list) and not all(str(root).startswith("/") for root in roots):
        return "`sandbox_workspace_write.writable_roots` should be absolute paths"
    return None
