"""Validation and errors that the workspace methods share, with Codex's messages."""

import base64
import os
import re
from collections.abc import Iterator

from claude_codex.core.api import INTERNAL_ERROR, RpcError

CHUNK_BYTES = 12 << 14
"""A multiple of 3 and 4, so that chunks align with base64 groups in both directions."""


def require_absolute_path(path: str) -> str:
    if not os.path.isabs(path):
        raise RpcError("Invalid request: AbsolutePathBuf deserialized without a base path")
    if "\0" in path:
        raise RpcError("file name contained an unexpected NUL byte")
    return os.path.normpath(path)


def convert_os_error(error: OSError, context: str = "") -> RpcError:
    """Convert `error` to an `RpcError`. Clients detect a missing file by its text."""
    cause = f"{os.strerror(error.errno)} (os error {error.errno})" if error.errno else str(error)
    return RpcError(f"{context}: {cause}" if context else cause, INTERNAL_ERROR)


def decode_base64(text: str) -> bytes:
    """Decode `text`, or raise a `ValueError` that locates the invalid input."""
    try:
        if text.find("=", 0, -2) >= 0:  # Padding at a chunk's end would be accepted.
            raise ValueError
        return b"".join(
            base64.b64decode(chunk, validate=True) for chunk in _iter_chunks(text.encode())
        )
    except ValueError:
        if invalid_symbol := re.search(rb"[^A-Za-z0-9+/=]", text.encode()):
            raise ValueError(
                f"Invalid symbol {invalid_symbol[0][0]}, offset {invalid_symbol.start()}."
            ) from None
        raise ValueError("Invalid padding") from None


def encode_base64(data: bytes) -> str:
    return b"".join(map(base64.b64encode, _iter_chunks(data))).decode()


def _iter_chunks(data: bytes) -> Iterator[bytes]:
    """Split `data`: the codec holds the GIL, so the event loop runs only between calls."""
    return (data[offset : offset + CHUNK_BYTES] for offset in range(0, len(data), CHUNK_BYTES))
