"""Codex's configuration layers. Its files are only read: real Codex shares them."""

from claude_codex.core.config.service import (
    PRIVATE_TABLE,
    Config,
    create_write_error,
    merge_user_layers,
)
from claude_codex.core.config.snapshot import Layer
from claude_codex.core.config.tables import (
    Edit,
    compute_config_version,
    expand_dotted_keys,
    get_nested_value,
    merge_tables,
    split_key,
)
from claude_codex.core.config.validation import get_value_error

__all__ = [
    "PRIVATE_TABLE",
    "Config",
    "Edit",
    "Layer",
    "compute_config_version",
    "create_write_error",
    "expand_dotted_keys",
    "get_nested_value",
    "get_value_error",
    "merge_tables",
    "merge_user_layers",
    "split_key",
]
