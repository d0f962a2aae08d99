"""The one module that plugins import. `claude_codex.core.hookspecs` lists the hooks."""

from claude_codex.core import hookspecs
from claude_codex.core.app import App
from claude_codex.core.cli.codex_arguments import CodexArguments
from claude_codex.core.cli.command import Command, Finding
from claude_codex.core.cli.router import find_claude_reason
from claude_codex.core.config import (
    PRIVATE_TABLE,
    Edit,
    Layer,
    compute_config_version,
    create_write_error,
    expand_dotted_keys,
    get_nested_value,
    get_value_error,
    merge_tables,
    merge_user_layers,
    split_key,
)
from claude_codex.core.config.file_reader import FileError, ReadFunction, parse_file
from claude_codex.core.config.parsers import (
    MarkdownDocument,
    ParseError,
    checked,
    parse_imports,
    parse_json,
    parse_markdown,
    parse_toml,
)
from claude_codex.core.config.requirements import Requirements
from claude_codex.core.config.service import parse_overrides
from claude_codex.core.config.snapshot import ConfigSnapshot
from claude_codex.core.errors import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    RpcError,
    SetupError,
    TurnFailed,
    format_error_location,
)
from claude_codex.core.hooks.loader import Plugin, get_settings_model
from claude_codex.core.hooks.runner import hookimpl, hookspec
from claude_codex.core.permissions.approval_requests import ApprovalChoice
from claude_codex.core.permissions.claude_settings import (
    ClaudeSettings,
    ClaudeSettingsFile,
    load_claude_settings,
)
from claude_codex.core.permissions.enforcement import (
    resolve_command_sandbox,
    resolve_enforceable_profile,
)
from claude_codex.core.permissions.environment_policy import (
    CORE_VARIABLES,
    CREDENTIAL_PATTERNS,
    EnvironmentPolicy,
    is_shell_identifier,
    load_environment_policy,
    matches_variable,
)
from claude_codex.core.permissions.path_rules import PathRules
from claude_codex.core.permissions.permission_profiles import PROFILES, build_sandbox_policy
from claude_codex.core.permissions.policy import Policy, ToolCall, ToolKind, Verdict
from claude_codex.core.permissions.rule_files import (
    list_config_directories,
    list_rule_files,
    list_rule_paths,
)
from claude_codex.core.permissions.trust import Project, is_same_file, list_path_aliases
from claude_codex.core.permissions.writable_paths import WritablePaths, is_inside
from claude_codex.core.processes.manager import CHILD_ID_VARIABLE as CHILD_ID_VARIABLE
from claude_codex.core.protocol import types as wire
from claude_codex.core.rpc.connection import DESKTOP_APP_NAME, Connection, Notification
from claude_codex.core.rpc.request import Method, Methods, Request
from claude_codex.core.sessions.backend import (
    Backend,
    BackendCapabilities,
    Job,
    Session,
    SessionSpec,
)
from claude_codex.core.sessions.routing import DEFAULT_BACKEND, PASSTHROUGH
from claude_codex.core.sessions.tools import Tool, ToolError, ToolUse
from claude_codex.core.settings import FALSE_VALUES, BaseSettings, CoreSettings
from claude_codex.core.shim.runtime_env import RuntimeEnv
from claude_codex.core.shim.script import Shim
from claude_codex.core.support.claude_restrictions import ClaudeRestrictions
from claude_codex.core.support.codex_plugins import (
    INSTALLED_PLUGINS_KEY,
    PLUGIN_ID_PATTERN,
    find_codex_plugins,
)
from claude_codex.core.support.diffs import FileDiff, read_file_snapshot
from claude_codex.core.support.jsonl_log import LogFile
from claude_codex.core.support.models import build_picker_entry, is_codex_model
from claude_codex.core.support.terminal_input import build_terminal_flags, format_terminal_input
from claude_codex.core.threads.database import Database, casefold
from claude_codex.core.threads.history import TurnCheckpoint
from claude_codex.core.threads.listing import ThreadQuery
from claude_codex.core.threads.methods import get_persistent_thread
from claude_codex.core.threads.options import MODEL_PROVIDER, build_open_response
from claude_codex.core.threads.paging import Page, clamp_page_size, encode_cursor, read_page
from claude_codex.core.threads.records import ItemRecord, TurnRecord
from claude_codex.core.threads.service import NO_ROLLOUT_MESSAGE
from claude_codex.core.threads.sqlite_version import require_minimum_sqlite
from claude_codex.core.threads.thread import Options, Thread
from claude_codex.core.threads.thread_key import (
    IMPORTED_ONLY_KEY,
    REQUIRED_SWITCHES_KEY,
    ThreadKey,
    copy_data_to_fork,
)
from claude_codex.core.transport.daemon import Daemon
from claude_codex.core.transport.settings import TransportSettings
from claude_codex.core.turns.items import copy_item, create_agent_message, format_command_line
from claude_codex.core.turns.message import Image, Message, Part, wrap_in_tag
from claude_codex.core.turns.turn import Turn, TurnKind, Work
from claude_codex.core.util.files import replace_file, stage_replacement
from claude_codex.core.util.git import (
    build_git_config_variables,
    disable_git_filters,
    run_git,
    strip_url_credentials,
)
from claude_codex.core.util.git_root import git_pointer
from claude_codex.core.util.ids import (
    MANAGED_SESSION_SUFFIX,
    create_managed_session_id,
    now_ms,
    uuid7,
)
from claude_codex.core.util.jsonio import Json, dumps, loads
from claude_codex.core.util.pending_requests import PendingRequests
from claude_codex.core.util.symlinks import list_symlinks
from claude_codex.core.util.tasks import Tasks, import_in_thread

__all__ = [
    "CHILD_ID_VARIABLE",
    "CORE_VARIABLES",
    "CREDENTIAL_PATTERNS",
    "DEFAULT_BACKEND",
    "DESKTOP_APP_NAME",
    "FALSE_VALUES",
    "IMPORTED_ONLY_KEY",
    "INSTALLED_PLUGINS_KEY",
    "INTERNAL_ERROR",
    "INVALID_PARAMS",
    "INVALID_REQUEST",
    "MANAGED_SESSION_SUFFIX",
    "METHOD_NOT_FOUND",
    "MODEL_PROVIDER",
    "NO_ROLLOUT_MESSAGE",
    "PASSTHROUGH",
    "PLUGIN_ID_PATTERN",
    "PRIVATE_TABLE",
    "PROFILES",
    "REQUIRED_SWITCHES_KEY",
    "App",
    "ApprovalChoice",
    "Backend",
    "BackendCapabilities",
    "BaseSettings",
    "ClaudeRestrictions",
    "ClaudeSettings",
    "ClaudeSettingsFile",
    "CodexArguments",
    "Command",
    "ConfigSnapshot",
    "Connection",
    "CoreSettings",
    "Daemon",
    "Database",
    "Edit",
    "EnvironmentPolicy",
    "FileDiff",
    "FileError",
    "Finding",
    "Image",
    "ItemRecord",
    "Job",
    "Json",
    "Layer",
    "LogFile",
    "MarkdownDocument",
    "Message",
    "Method",
    "Methods",
    "Notification",
    "Options",
    "Page",
    "ParseError",
    "Part",
    "PathRules",
    "PendingRequests",
    "Plugin",
    "Policy",
    "Project",
    "ReadFunction",
    "Request",
    "Requirements",
    "RpcError",
    "RuntimeEnv",
    "Session",
    "SessionSpec",
    "SetupError",
    "Shim",
    "Tasks",
    "Thread",
    "ThreadKey",
    "ThreadQuery",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolKind",
    "ToolUse",
    "TransportSettings",
    "Turn",
    "TurnCheckpoint",
    "TurnFailed",
    "TurnKind",
    "TurnRecord",
    "Verdict",
    "Work",
    "WritablePaths",
    "build_git_config_variables",
    "build_open_response",
    "build_picker_entry",
    "build_sandbox_policy",
    "build_terminal_flags",
    "casefold",
    "checked",
    "clamp_page_size",
    "compute_config_version",
    "copy_data_to_fork",
    "copy_item",
    "create_agent_message",
    "create_managed_session_id",
    "create_write_error",
    "disable_git_filters",
    "dumps",
    "encode_cursor",
    "expand_dotted_keys",
    "find_claude_reason",
    "find_codex_plugins",
    "format_command_line",
    "format_error_location",
    "format_terminal_input",
    "get_nested_value",
    "get_persistent_thread",
    "get_settings_model",
    "get_value_error",
    "git_pointer",
    "hookimpl",
    "hookspec",
    "hookspecs",
    "import_in_thread",
    "is_codex_model",
    "is_inside",
    "is_same_file",
    "is_shell_identifier",
    "list_config_directories",
    "list_path_aliases",
    "list_rule_files",
    "list_rule_paths",
    "list_symlinks",
    "load_claude_settings",
    "load_environment_policy",
    "loads",
    "matches_variable",
    "merge_tables",
    "merge_user_layers",
    "now_ms",
    "parse_file",
    "parse_imports",
    "parse_json",
    "parse_markdown",
    "parse_overrides",
    "parse_toml",
    "read_file_snapshot",
    "read_page",
    "replace_file",
    "require_minimum_sqlite",
    "resolve_command_sandbox",
    "resolve_enforceable_profile",
    "run_git",
    "split_key",
    "stage_replacement",
    "strip_url_credentials",
    "uuid7",
    "wire",
    "wrap_in_tag",
]
