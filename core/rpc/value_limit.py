"""Limits the number of JSON values in a message before it is parsed.

A parsed value takes up to 60 times the memory of its text, so a limit in bytes is not enough.
"""

import re
from contextlib import suppress

from claude_codex.core.util.jsonio import Json, loads

MAX_VALUES = 250_000
"""Array elements plus object members, at any depth."""
CHUNK_BYTES = 1 << 16
ENVELOPE_BYTES = 1024

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_SCALAR_MEMBER = rb"\s*+%s\s*+:\s*+(?:%s|[-+.\w]++)\s*+" % (_STRING, _STRING)
_HEAD = rb"\s*\{(?:%s,)*+\s*%s\s*:" % (_SCALAR_MEMBER, _STRING)
_TAIL = rb"(?:,%s)++\}\s*\Z" % _SCALAR_MEMBER


def has_too_many_values(data: bytes | bytearray, limit: int = MAX_VALUES) -> bool:
    """Whether the JSON text ``data`` has more than ``limit`` array elements and object members.

    Each one follows a comma or an opening bracket that is outside any string.
    """
    if len(data) <= limit:
        return False
    value_count, quote_count, remainder = 0, 0, b""
    for offset in range(0, len(data), CHUNK_BYTES):
        chunk = remainder + data[offset : offset + CHUNK_BYTES]
        is_in_string = quote_count % 2
        if is_in_string and b'"' not in chunk and not chunk.endswith(b"\\"):
            remainder = b""
            continue
        chunk = chunk.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, b" \t\r\n")
        # The meaning of these bytes depends on the byte that follows.
        remainder = chunk[-1:] if chunk.endswith((b"\\", b"[", b"{")) else b""
        parts = chunk.removesuffix(remainder).split(b'"')
        syntax = b'"'.join(parts[is_in_string::2])
        quote_count += len(parts) - 1
        value_count += sum(map(syntax.count, (b",", b"[", b"{")))
        value_count -= syntax.count(b"[]") + syntax.count(b"{}")
        if value_count > limit or quote_count > 4 * limit:  # A member has at most two strings.
            return True
    return False


def parse_envelope(data: bytes | bytearray) -> Json:
    """Parse the scalar members at both ends of the JSON object `data`, such as `id`.

    The first member that is not a scalar is included with the value None.
    """
    envelope: Json = {}
    with suppress(ValueError):
        if head := re.match(_HEAD, data[:ENVELOPE_BYTES]):
            envelope |= loads(head[0] + b"null}")
        if tail := re.search(_TAIL, data[-ENVELOPE_BYTES:]):
            envelope |= loads(b"{" + tail[0][1:])
    return envelope
