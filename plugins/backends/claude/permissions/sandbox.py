"""Enforces the thread's policy on commands with Claude Code's OS sandbox.

That sandbox fails open, and the user's settings and allow rules widen it. So before each command,
the effective settings are queried and every grant beyond the policy is denied.
"""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import anyio

from claude_codex.core.api import (
    Json,
    Policy,
    SessionSpec,
    ToolCall,
    TurnFailed,
    WritablePaths,
    build_git_config_variables,
    is_inside,
    list_config_directories,
    list_rule_paths,
    list_symlinks,
)
from claude_codex.plugins.backends.claude import controls
from claude_codex.plugins.backends.claude.context import SessionContext
from claude_codex.plugins.backends.claude.permissions import auto_allow, path_rules, submodules
from claude_codex.plugins.backends.claude.permissions.credential_files import list_credential_files
from claude_codex.plugins.backends.claude.permissions.sandbox_mounts import SandboxMounts
from claude_codex.plugins.backends.claude.permissions.sandbox_probe import is_bubblewrap_usable
from claude_codex.plugins.backends.claude.permissions.sandbox_tracker import SandboxTracker
from claude_codex.plugins.backends.claude.process.command_environment import CommandEnvironment
from claude_codex.plugins.backends.claude.process.stream import ControlError

if TYPE_CHECKING:
    from claude_agent_sdk.types import SandboxCredentialsConfig, SandboxSettings


UNAVAILABLE_MESSAGE = (
    "The OS sandbox is missing or cannot start. Install bubblewrap and socat and allow user "
    "namespaces, or choose other permissions."
)
_EDIT_RULE = re.compile(r"(?:Edit|Write)\((.+)\)", re.DOTALL)


def is_sandbox_needed(spec: SessionSpec, policy: Policy) -> bool:
    return bool(spec.path_rules) or _replaces_approval(spec, policy)


def _replaces_approval(spec: SessionSpec, policy: Policy) -> bool:
    """Whether a command that the sandbox confines needs no approval."""
    return (
        policy.plan
        or auto_allow.is_enabled(spec, policy)
        or not (policy.may_ask or policy.full_access)
    )


def _is_strict(policy: Policy) -> bool:
    """Whether the user's allow rules must not widen the sandbox."""
    return policy.ignores_allow_rules or not policy.may_ask


def build_sandbox_settings(
    spec: SessionSpec,
    policy: Policy,
    denied: Sequence[str] = (),
    git_directories: Sequence[str] = (),
) -> SandboxSettings | None:
    """Return Claude Code's ``sandbox`` setting. It is applied live: launch lists can only grow."""
    if not is_sandbox_needed(spec, policy):
        return None
    is_offline = _is_strict(policy) and (policy.plan or not policy.has_network_access)
    return {
        "enabled": True,
        "allowUnsandboxedCommands": policy.may_ask and not (policy.plan or spec.path_rules),
        "filesystem": {
            "disabled": False,
            "allowWrite": []
            if policy.ignores_allow_rules
            else [*policy.list_writable_roots(spec.cwd), *git_directories],
            "denyWrite": [*denied] or ([spec.cwd] if policy.ignores_allow_rules else []),
        },
        "network": {"allowAllUnixSockets": False, "deniedDomains": ["*"] if is_offline else []},
    }


class Sandbox:
    def __init__(
        self, context: SessionContext, environment: CommandEnvironment, tracker: SandboxTracker
    ) -> None:
        self._context = context
        self._environment = environment
        self._lock = asyncio.Lock()
        self._policy: Policy | None = None
        self._applied: Json = {"sandbox": None}
        self._mounts = SandboxMounts(context)
        self._tracker = tracker
        self._has_set_git_variables = False
        self._is_available = False

    async def apply_policy(self, policy: Policy) -> None:
        async with self._lock:
            if policy != self._policy:
                await self._apply_settings(build_sandbox_settings(self._context.spec, policy))
                self._policy = policy
                if is_sandbox_needed(self._context.spec, policy):
                    self._tracker.start_tracking()

    async def confine_command(self, call: ToolCall, policy: Policy) -> tuple[bool, str | None]:
        """Configure the sandbox for `call`. Return whether it is confined, and any error."""
        spec = self._context.spec
        async with self._lock:
            try:
                if not is_sandbox_needed(spec, policy):
                    await self._apply_settings(None)
                    # By the user's own settings.
                    if self._context.initialize_response.get("sandbox_enabled"):
                        await self._tracker.record_command([], [])
                    return False, None
                sandbox_error = await self._configure_for_command(call, policy)
            except TurnFailed as failure:
                sandbox_error = str(failure)
            except ControlError, KeyError:
                sandbox_error = (
                    "This Claude Code cannot report on its sandbox. Use the bundled one."
                )
        if not _replaces_approval(spec, policy):
            return False, sandbox_error
        requests_escape = call.input.get("dangerouslyDisableSandbox") or call.input.get(
            "allowed_domains"
        )
        return not sandbox_error and not (
            requests_escape and policy.may_ask and not policy.plan
        ), sandbox_error

    async def _configure_for_command(self, call: ToolCall, policy: Policy) -> str | None:
        spec, process = self._context.spec, self._context.process
        self._is_available = self._is_available or await anyio.to_thread.run_sync(
            is_bubblewrap_usable, spec.env, spec.cwd
        )
        # If left enabled, it would also break the commands that may run unsandboxed.
        if not self._is_available:
            await self._apply_settings({"enabled": False})
            return UNAVAILABLE_MESSAGE
        writable_paths = (
            WritablePaths()
            if policy.ignores_allow_rules
            else await self._context.app.approvals.get_writable_paths(policy, spec.cwd)
        )
        git_directories, git_denied = await self._grant_submodules(writable_paths)
        denied, overbroad_grant = await self._compute_denied_paths(
            policy, writable_paths, git_directories
        )
        git_variables = (
            {} if policy.ignores_allow_rules else await self._mounts.hide_from_git(denied)
        )
        denied += git_denied
        sandbox = build_sandbox_settings(spec, policy, denied, git_directories) or {}
        sandbox["credentials"] = await self._deny_credentials()
        sandbox["filesystem"]["allowRead"] = path_rules.list_readable_paths(
            spec, self._environment.script_path
        )
        await self._apply_settings(sandbox, git_variables)
        state = await controls.get_sandbox_state(process)
        if not state["enabled"] or not set(denied) <= set(state["restrictions"]["fs_deny_write"]):
            return UNAVAILABLE_MESSAGE
        if sandbox_error := path_rules.find_sandbox_error(
            spec, self._environment.script_path, state
        ):
            return sandbox_error
        restrictions = state["restrictions"]
        await self._tracker.record_command(
            restrictions["fs_allow_write"], restrictions["fs_deny_write"]
        )
        if overbroad_grant:
            return (
                f"Claude Code's settings let commands write to all of {overbroad_grant}, "
                "so they cannot be confined to this thread's directories. "
                "Narrow that rule, or choose other permissions."
            )
        if link := await self._find_replaceable_link(writable_paths):
            return (
                f"Codex's config or rules are reached through the link {link}, which a sandboxed "
                "command could replace. Replace the link with its target, or choose other "
                "permissions."
            )
        if pattern := next((p for p in state["excluded_commands"] if _may_match(p, call)), None):
            return f"Claude Code's settings run `{pattern}` outside the sandbox (excludedCommands)."
        return None

    async def _deny_credentials(self) -> SandboxCredentialsConfig:
        context = self._context
        names = await self._environment.list_withheld_variables()
        paths = await anyio.to_thread.run_sync(list_credential_files, context.app, context.spec)
        return {
            "envVars": [{"name": name, "mode": "deny"} for name in names],
            "files": [{"path": path, "mode": "deny"} for path in paths],
        }

    async def _grant_submodules(self, writable_paths: WritablePaths) -> tuple[list[str], list[str]]:
        """The submodule git directories to make writable, and the paths in them to deny."""
        directories = await submodules.find_git_directories(self._context.app, writable_paths.roots)
        self._context.thread.stash[submodules.WritableGitDirectories].update(directories)
        denied = await anyio.to_thread.run_sync(
            submodules.list_submodule_config_paths, writable_paths.roots
        )
        for directory in directories:
            denied += await anyio.to_thread.run_sync(submodules.prepare_protected_paths, directory)
        return [*map(str, directories)], denied

    async def _find_replaceable_link(self, writable_paths: WritablePaths) -> str | None:
        """The sandbox protects a link's target, but not the link itself."""
        directories = await list_config_directories(self._context.app, self._context.spec.cwd)

        def find_link() -> str | None:
            links = (link for path in list_rule_paths(directories) for link in list_symlinks(path))
            return next(
                (
                    p
                    for p in links
                    if is_inside(p, writable_paths.roots)
                    and not is_inside(p, writable_paths.protected)
                ),
                None,
            )

        return await anyio.to_thread.run_sync(find_link)

    async def _compute_denied_paths(
        self, policy: Policy, writable_paths: WritablePaths, git_directories: list[str]
    ) -> tuple[list[str], str | None]:
        """Return the paths to deny, and a grant that cannot be denied: it contains a root."""
        app, spec, process = self._context.app, self._context.spec, self._context.process
        denied = [
            path for path in writable_paths.protected if is_inside(path, writable_paths.roots)
        ]
        if not _is_strict(policy):
            return denied, None
        project = await app.trust.project(spec.cwd)
        state, rules = (
            await controls.get_sandbox_state(process),
            await controls.list_permission_rules(process),
        )
        granted = [*_list_write_grants(state, rules), spec.cwd]
        # Claude Code grants writes to a worktree's repository.
        if policy.ignores_allow_rules and project.main != project.root:
            granted.append(str(project.main / ".git"))
        bases = [spec.cwd, str(project.root), str(spec.claude_home)]
        paths = await anyio.to_thread.run_sync(
            _resolve_patterns, granted, bases, spec.env.get("HOME", "/")
        )
        extra = [
            path for path in paths if not is_inside(path, [*writable_paths.roots, *git_directories])
        ]
        overbroad = [
            path for path in extra if any(is_inside(root, [path]) for root in writable_paths.roots)
        ]
        return denied + [path for path in extra if path not in overbroad], next(
            iter(overbroad), None
        )

    async def _apply_settings(
        self, sandbox: SandboxSettings | None, git_variables: Json | None = None
    ) -> None:
        requested: Json = {"sandbox": sandbox}
        self._has_set_git_variables |= bool(git_variables)
        if self._has_set_git_variables:  # A variable can be overwritten but not unset.
            requested["env"] = git_variables or build_git_config_variables(
                self._context.spec.env, {}
            )
        if requested != self._applied:
            self._applied = {}  # The state is unknown if the request is cancelled.
            await controls.apply_settings(self._context.process, requested)
            self._applied = requested


def _list_write_grants(state: Json, rules: Json) -> Iterator[str]:
    """Yield each path that commands may write, absolute or relative to a settings file."""
    yield from state["restrictions"]["fs_allow_write"]
    yield from (directory["path"] for directory in rules["workspaceDirectories"])
    for rule in rules["rules"]:
        if rule["behavior"] == "allow" and (match := _EDIT_RULE.fullmatch(rule["rule"])):
            yield match[1].removeprefix("/")  # In a rule, only `//` starts an absolute path.


def _resolve_patterns(patterns: list[str], bases: list[str], home: str) -> list[str]:
    paths = set()
    for pattern in patterns:
        path = re.sub(r"^~(?=/|$)", lambda _: home, pattern)
        if not os.path.lexists(path):  # In an existing path, glob characters are literal.
            path = re.sub(r"[^/]*[*?\[].*", "", path, flags=re.DOTALL)
        paths |= {os.path.realpath(os.path.join(base, path)) for base in bases}
    return sorted(paths)


def _may_match(pattern: str, call: ToolCall) -> bool:
    """Conservatively return whether the command mentions the program that `pattern` starts with."""
    program = re.split(r"[\s:*]", pattern.strip())[0]
    unquoted = re.sub(r"""['"]|\\\n?""", "", call.command)
    return "$'" in call.command or bool(re.search(rf"(?<!\w){re.escape(program)}", unquoted))
