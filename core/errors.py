"""User-facing errors: a refused request, a failed turn and an invalid setup."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from claude_codex.core.protocol import types as wire

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
OVERLOADED = -32001


class RpcError(Exception):
    """Refuses a request. The default code covers every error that the user can correct."""

    def __init__(self, message: str, code: int = INVALID_REQUEST, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data

    def to_wire(self) -> dict[str, Any]:
        extra = {} if self.data is None else {"data": self.data}
        return {"code": self.code, "message": str(self), **extra}


class TurnFailed(Exception):
    """Fails a turn. The user sees `message`, so state the cause and the remedy."""

    def __init__(
        self, message: str, info: wire.CodexErrorInfo = "other", details: str | None = None
    ) -> None:
        super().__init__(message)
        self.error: wire.TurnError = {
            "message": message,
            "codexErrorInfo": info,
            "additionalDetails": details,
        }


class SetupError(Exception):
    """Aborts a CLI command or server startup with a one-line message for the operator."""


def format_error_location(error: BaseException) -> str:
    """Format an exception's type and source lines. Its text is omitted: it may quote a secret."""
    import traceback  # Slow to import, and every command imports this module.

    frames = traceback.extract_tb(error.__traceback__)[-3:]
    locations = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {locations}" if locations else type(error).__name__
