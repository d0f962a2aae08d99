"""Extracts the reason for an exit from Claude Code's standard error, with credentials redacted."""

import re
from collections.abc import Mapping

MAX_REASON_CHARS = 500
MIN_SECRET_CHARS = 4
REDACTED = "[redacted]"

_SECRET_NAME = r"key|token|secret|passw|credential|auth|cookie|headers"
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_STACK_TRACE_LINE = re.compile(r"\s+at |\s*\d+ \| |\s*\^\s*$")
_CREDENTIAL = re.compile(
    "|".join(
        (
            r"(?<=://)\S+(?=@)",  # A URL's user and password.
            r"(?<=\?)[\w.-]+=\S+",  # A URL's query.
            r"\b(?:Bearer|Basic) \S+",
            r"\bsk-[\w-]+",
            r"\b(?=[\w+=-]*\d)(?=[\w+=-]*[a-z])[\w+=-]{32,}",  # An opaque token.
        )
    ),
    re.IGNORECASE,
)
_SECRET_ASSIGNMENT = re.compile(rf"""((?:{_SECRET_NAME})[\w-]*["']?\s*[:=]\s*).+""", re.IGNORECASE)


def extract_exit_reason(stderr: bytes, env: Mapping[str, str]) -> str:
    """Return the end of ``stderr`` as one line, without stack frames or credentials.

    A credential is the value of a variable in ``env`` whose name marks it as secret, or text in
    one of the usual formats.
    """
    text = _ESCAPE_SEQUENCE.sub("", stderr.decode(errors="replace"))
    secrets = {
        part
        for name, value in env.items()
        if re.search(_SECRET_NAME, name, re.IGNORECASE)
        for part in value.split()
        if len(part) >= MIN_SECRET_CHARS
    }
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    lines = [line for line in text.splitlines() if not _STACK_TRACE_LINE.match(line)]
    redacted = (_SECRET_ASSIGNMENT.sub(rf"\1{REDACTED}", line) for line in lines)
    reason = " ".join(_CREDENTIAL.sub(REDACTED, "\n".join(redacted)).split())
    return reason if len(reason) <= MAX_REASON_CHARS else f"…{reason[-MAX_REASON_CHARS:]}"
