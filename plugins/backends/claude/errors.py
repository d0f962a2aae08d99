"""Converts Claude Code's failures and retries to errors that state a cause and a remedy."""

import re
from collections.abc import Mapping, Sequence

from claude_codex.core.api import Json, Turn, TurnFailed, wire
from claude_codex.plugins.backends.claude.process.exit_reason import extract_exit_reason

SIGN_IN_REMEDY = (
    "Run `claude /login` on this host, or set ANTHROPIC_API_KEY in ~/.claude-codex/runtime.env. "
    "If you have no `claude`, `claude-codex doctor` shows the bundled one."
)
MAX_UNAUTHORIZED_ATTEMPTS = 3
"""Claude Code retries a 401 for minutes. Only its first retries can renew an expired login."""
# App rule: error-codes. Never usageLimitExceeded or cyberPolicy: they open ChatGPT's dialogs.
ERROR_CODES: dict[int, wire.CodexErrorInfo] = {
    400: "badRequest",
    413: "badRequest",
    429: "rateLimitExceeded",
    529: "serverOverloaded",
}
FALLBACK_SUBTYPES = ("model_fallback", "model_refusal_fallback")
MAX_REASON_CHARS = 500
EXIT_CAUSES = {
    b"unknown option": "It is too old: update it, or unset CLAUDE_CODEX_CLI.",
    b"root/sudo": "It refuses bypassPermissions as root: unset CLAUDE_CODEX_PERMISSION_MODE.",
    b"JSON Schema": "It cannot use this output schema.",
}


class SubagentFailures(list[str]):
    """In a turn's stash: the error messages of the failed subagents that it launched."""


def is_aborted(result: Json) -> bool:
    return str(result.get("terminal_reason")).startswith("aborted")


def is_signed_out(result: Json) -> bool:
    return result.get("api_error_status") == 401 or "/login" in _get_error_text(result)


def get_result_error(result: Json, subagents: Sequence[str] = ()) -> TurnFailed | None:
    """Return the error of a ``result`` frame, or None. API errors have the subtype ``success``."""
    if result.get("terminal_reason") == "completed" or not result.get("is_error"):
        return None
    text = _get_error_text(result)
    if is_signed_out(result):
        text = f"Claude Code is not signed in ({text}). {SIGN_IN_REMEDY}"
    if subagents:  # App rule: subagent-failure-reason
        count = "1 subagent" if len(subagents) == 1 else f"{len(subagents)} subagents"
        text += f"\n{count} failed: {subagents[0]}"
    return TurnFailed(text, _get_error_code(result))


def _get_error_text(result: Json) -> str:
    return result.get("result") or "; ".join(result.get("errors", [])) or "Claude Code failed."


def _get_error_code(result: Json) -> wire.CodexErrorInfo:
    reason, status = result.get("terminal_reason"), result.get("api_error_status")
    if reason in ("prompt_too_long", "blocking_limit"):
        return "contextWindowExceeded"
    if status:
        return ERROR_CODES.get(status, "internalServerError" if status >= 500 else "other")
    if reason == "api_error" and re.search(
        "connect|timed out", _get_error_text(result), re.IGNORECASE
    ):
        return {"httpConnectionFailed": {"httpStatusCode": None}}
    return "other"


def get_retry_error(retry: Json) -> TurnFailed | None:
    """Return an error if further retries cannot succeed, else None."""
    if retry.get("error_status") == 401 and retry["attempt"] >= MAX_UNAUTHORIZED_ATTEMPTS:
        return TurnFailed(f"The API rejects Claude Code's credentials (HTTP 401). {SIGN_IN_REMEDY}")
    return None


def create_subagent_error(text: str) -> TurnFailed:
    """Reduce `text` to one line, without tags, stack frames or enclosing JSON."""
    text = re.sub(r"^\s+at .*$|<usage>[^<]*</usage>|</?[\w-]+>", "", text[:8000], flags=re.M)
    if (brace := text.find("{")) >= 0 and (inner := re.search(r'"message": ?"([^"]+)"', text)):
        text = text[:brace] + inner[1]
    line = " ".join(re.sub(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f]", " ", text).split())
    return TurnFailed(line[:MAX_REASON_CHARS] or "The subagent failed without saying why.")


def create_subagent_timeout_error(seconds: float) -> TurnFailed:
    return TurnFailed(
        f"Subagent did not publish a terminal result within {seconds:g} seconds.",
        details="It showed no activity, so it was stopped. "
        "CLAUDE_CODEX_SUBAGENT_TIMEOUT_MS sets this limit.",
    )


def create_exit_error(code: int, stderr: bytes, reason: str = "") -> TurnFailed:
    exit_description = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
    remedy = next(
        (remedy for marker, remedy in EXIT_CAUSES.items() if marker in stderr),
        "Send the message again to restart it; if this repeats, run `claude-codex doctor --turn`.",
    )
    quoted_reason = f': "{reason}"' if reason else "."
    return TurnFailed(f"Claude Code {exit_description}{quoted_reason} {remedy}")


def create_startup_failure(code: int, stderr: bytes, env: Mapping[str, str]) -> TurnFailed:
    """For an exit before `initialize` was answered, when ``stderr`` holds the only explanation."""
    return create_exit_error(code, stderr, extract_exit_reason(stderr, env))


def create_launch_error(error: OSError, cwd: str) -> TurnFailed:
    if error.filename == cwd:
        return TurnFailed(
            f"This thread's directory {cwd} cannot be opened ({error.strerror}). "
            "Restore it, or start a thread in another directory."
        )
    return TurnFailed(f"Claude Code could not start: {error}. Run `claude-codex doctor`.")


def create_start_timeout_error(seconds: float) -> TurnFailed:
    return TurnFailed(
        f"Claude Code did not start within {seconds:g} seconds. Send the message again, "
        "or raise CLAUDE_CODEX_CLI_START_TIMEOUT_MS if this host is slow."
    )


def show_retry(turn: Turn, retry: Json) -> None:
    """App rule: reconnecting-errors"""
    if turn.thread.internal:
        return
    status, seconds = retry.get("error_status"), retry.get("retry_delay_ms", 0) / 1000
    cause = f"The API answered HTTP {status}" if status else "The API could not be reached"
    error: wire.TurnError = {
        "message": f"Reconnecting... {retry['attempt']}/{retry['max_retries']}",
        "codexErrorInfo": {"responseStreamDisconnected": {"httpStatusCode": status}},
        "additionalDetails": f"{cause}. Trying again in {seconds:.1f} s.",
    }
    turn.notify("error", error=error, willRetry=True)


def show_fallback(turn: Turn, frame: Json) -> None:
    """Tell the user that a fallback model is answering instead of the selected one."""
    requested_model, fallback_model = frame["original_model"], frame["fallback_model"]
    if frame.get("api_refusal_category") == "cyber":
        turn.notify(
            "model/rerouted",
            fromModel=requested_model,
            toModel=fallback_model,
            reason="highRiskCyberActivity",
        )
    else:
        turn.notice(f"Claude Code switched from {requested_model} to {fallback_model}.")
