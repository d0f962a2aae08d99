"""Decides whether work that stays in the sandbox runs without approval under ``on-request``."""

from contextlib import suppress
from typing import Any

import anyio

from claude_codex.core.api import (
    App,
    Json,
    Policy,
    SessionSpec,
    Thread,
    Turn,
    get_nested_value,
    load_claude_settings,
)
from claude_codex.plugins.backends.claude.permissions.sandbox_probe import is_sandbox_usable

NOTICE = (
    "In a trusted project, workspace edits and sandboxed commands run without approval, as in "
    "Codex. Leaving the sandbox still asks. To approve each edit and command, set "
    "CLAUDE_CODEX_SANDBOX_AUTO_ALLOW=0."
)
NOTICE_MARKER_NAME = "auto-allow-notice-shown"


class WorkingSearchPaths(set[str]):
    """The ``PATH`` values with which the OS sandbox has started. A failed probe is repeated."""


class NoticeState:
    is_shown = False


def _get_setting(settings: Json) -> Any:
    return get_nested_value(settings, ("sandbox", "autoAllowBashIfSandboxed"))


def is_enabled(spec: SessionSpec, policy: Policy) -> bool:
    """Return whether sandboxed work runs without approval although `policy` could ask."""
    if _get_setting(spec.settings) is True:
        return policy.approval != "untrusted" and not policy.full_access
    return _is_enabled_by_default(spec, policy)


def _is_enabled_by_default(spec: SessionSpec, policy: Policy) -> bool:
    return (
        spec.default_auto_allow
        and policy.may_ask
        and policy.approval not in ("untrusted", "on-failure")
        and policy.sandbox["type"] == "workspaceWrite"
        and not policy.plan
    )


async def configure_default(app: App, thread: Thread, spec: SessionSpec) -> None:
    """Set ``spec.default_auto_allow``. It ignores the policy fields that a turn can change."""
    if (
        spec.bare
        or not spec.options.policy.auto_allow_eligible
        or _get_setting(spec.settings) is not None
        or not (await app.trust.project(spec.cwd)).trusted
    ):
        return
    settings = await load_claude_settings(app, spec.cwd, spec.claude_home)
    if any(_get_setting(file.values) is False for file in settings.files):
        return
    search_path, working_paths = spec.env.get("PATH", ""), thread.stash[WorkingSearchPaths]
    if search_path in working_paths or await anyio.to_thread.run_sync(
        is_sandbox_usable, spec.env, spec.cwd
    ):
        working_paths.add(search_path)
        spec.default_auto_allow = True


async def show_notice_once(turn: Turn, spec: SessionSpec, policy: Policy) -> None:
    """Show `NOTICE` if the default applies, once for the state directory."""
    state = turn.thread.stash[NoticeState]
    # Clients do not show a subagent's warnings.
    if state.is_shown or turn.thread.parent_id or not _is_enabled_by_default(spec, policy):
        return
    state.is_shown = True
    marker_path = anyio.Path(turn.app.env.home, NOTICE_MARKER_NAME)
    if not await marker_path.exists():
        turn.notice(NOTICE)
        with suppress(OSError):  # On a full disk, the next thread repeats the notice.
            await marker_path.touch(0o600)
