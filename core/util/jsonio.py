"""JSON to and from bytes. Text that is not valid Unicode becomes U+FFFD instead of an error."""

import json
import re
from dataclasses import asdict
from typing import Any

import orjson

Json = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
# Matches whole escapes from the left, so that an escaped backslash before `ud800` is kept.
_ESCAPE = re.compile(
    rb"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)


def loads(data: bytes | bytearray | str) -> Any:
    """Parse JSON, or raise `ValueError`. Lone surrogates from JavaScript peers become U+FFFD."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        raw = data.encode(errors="replace") if isinstance(data, str) else data
        return orjson.loads(_ESCAPE.sub(lambda m: rb"\ufffd" if m[1] else m[0], raw))


def dumps(value: Any) -> bytes:
    """Serialize as compact UTF-8 JSON. Lone surrogates from non-UTF-8 file names become U+FFFD."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=asdict)
        return _SURROGATE.sub("\ufffd", text).encode()
