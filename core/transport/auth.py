"""Authenticates TCP clients. An authenticated client can run commands as this user."""

import hashlib
import hmac
import os
import re
import secrets
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path

import anyio
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from claude_codex.core.errors import SetupError
from claude_codex.core.transport.settings import TransportSettings

SUBPROTOCOL = Subprotocol("claude-codex.v1")
BEARER_SUBPROTOCOL = "claude-codex.bearer."  # Browsers cannot set an Authorization header.
SOCKET_TABLE = Path("/proc/net/tcp")
TCP_ESTABLISHED = "01"

Verifier = Callable[[str], bool]


class WebSocketAuthenticator:
    """Requires a token if one is configured. Otherwise accepts only this user, on loopback."""

    def __init__(self, settings: TransportSettings, host: str, home: Path) -> None:
        self._origins = {name.strip() for name in settings.ws_allowed_origins.split(",")} - {""}
        self._verify = _create_verifier(settings, home)
        if self._verify is None and not ip_address(host).is_loopback:
            raise SetupError(
                f"refusing to start non-loopback websocket listener {host} without auth: "
                "add --ws-auth capability-token"
            )
        if self._verify is None and not SOCKET_TABLE.exists():
            if settings.ws_auth == "none":
                raise SetupError("this system cannot tell users apart on TCP: use a token")
            self._verify = _create_capability_verifier(settings, home)

    async def process_request(
        self, websocket: ServerConnection, request: Request
    ) -> Response | None:
        if not self._origins.issuperset(request.headers.get_all("Origin")):
            return websocket.respond(HTTPStatus.FORBIDDEN, "Web pages may not connect.\n")
        if request.path in ("/healthz", "/readyz"):
            return websocket.respond(HTTPStatus.OK, "")
        if self._verify:
            if not any(map(self._verify, _extract_tokens(request))):
                return websocket.respond(
                    HTTPStatus.UNAUTHORIZED, "A valid bearer token is needed.\n"
                )
        elif (
            await anyio.to_thread.run_sync(
                get_peer_uid, websocket.remote_address, websocket.local_address
            )
            != os.geteuid()
        ):
            return websocket.respond(HTTPStatus.UNAUTHORIZED, "Other users need a token.\n")
        return None

    @staticmethod
    def select_subprotocol(_: object, offered: Sequence[Subprotocol]) -> Subprotocol | None:
        return SUBPROTOCOL if SUBPROTOCOL in offered else None


def get_peer_uid(client: tuple[str, int], server: tuple[str, int]) -> int | None:
    """Return the uid that owns the client end of a loopback connection, from ``/proc/net/tcp``."""
    mapped = "::ffff:" if "." in client[0] else ""
    for table, prefix in ((SOCKET_TABLE, ""), (Path(f"{SOCKET_TABLE}6"), mapped)):
        # Only an established socket lists its real owner: a closed one is listed as root's.
        expected = [
            *(_format_proc_address(prefix + end[0], end[1]) for end in (client, server)),
            TCP_ESTABLISHED,
        ]
        with suppress(FileNotFoundError), table.open() as lines:
            for fields in map(str.split, lines):
                if fields[1:4] == expected:
                    return int(fields[7])
    return None


def _format_proc_address(host: str, port: int) -> str:
    words = memoryview(ip_address(host).packed).cast("I")
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"


def _extract_tokens(request: Request) -> list[str]:
    headers = (value.partition(" ") for value in request.headers.get_all("Authorization"))
    offered = ",".join(request.headers.get_all("Sec-WebSocket-Protocol")).replace(",", " ").split()
    return [token.strip() for scheme, _, token in headers if scheme.lower() == "bearer"] + [
        name.removeprefix(BEARER_SUBPROTOCOL)
        for name in offered
        if name.startswith(BEARER_SUBPROTOCOL)
    ]


def _create_verifier(settings: TransportSettings, home: Path) -> Verifier | None:
    token_sources = [settings.ws_token, settings.ws_token_file, settings.ws_token_sha256]
    implied_modes = ["capability-token" for source in token_sources if source is not None]
    implied_modes += ["signed-bearer-token"] if settings.ws_shared_secret_file else []
    if len(implied_modes) > 1:
        raise SetupError("give one token source: a token, its file, its SHA-256 or a shared secret")
    mode = settings.ws_auth or (implied_modes[0] if implied_modes else "none")
    if implied_modes not in ([], [mode]):
        raise SetupError(f"--ws-auth {mode} does not go with the token source that is set")
    if mode == "none":
        return None
    return (
        _create_capability_verifier(settings, home)
        if mode == "capability-token"
        else _create_signed_verifier(settings)
    )


def _create_capability_verifier(settings: TransportSettings, home: Path) -> Verifier:
    if (digest := settings.ws_token_sha256) is None:
        token = settings.ws_token or _read_secret(
            settings.ws_token_file or _ensure_token_file(home)
        )
        if not re.fullmatch("[!-~]{16,}", token):
            raise SetupError("the WebSocket token must be 16 or more printable ASCII characters")
        digest = _hash_token(token)
    if not re.fullmatch("[0-9a-fA-F]{64}", digest):
        raise SetupError("--ws-token-sha256 must be 64 hex digits")
    return lambda token: hmac.compare_digest(_hash_token(token), digest.lower())


def _create_signed_verifier(settings: TransportSettings) -> Verifier:
    import jwt

    if settings.ws_shared_secret_file is None:
        raise SetupError("--ws-auth signed-bearer-token needs --ws-shared-secret-file")
    secret = _read_secret(settings.ws_shared_secret_file)
    if len(secret.encode()) < 32:
        raise SetupError(f"{settings.ws_shared_secret_file} must hold at least 32 bytes")
    key = jwt.Key.from_secret(secret, "HS256")

    def verify_token(token: str) -> bool:
        try:
            jwt.decode(
                token,
                key,
                ["HS256"],
                {"require": ["exp"], "verify_aud": bool(settings.ws_audience)},
                audience=settings.ws_audience,
                issuer=settings.ws_issuer,
                leeway=settings.ws_max_clock_skew_seconds,
            )
        except jwt.InvalidTokenError:
            return False
        return True

    return verify_token


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _read_secret(path: Path) -> str:
    status = path.stat()
    if status.st_mode & 0o077 or status.st_uid != os.geteuid():
        raise SetupError(
            f"Secret file {path} has mode {status.st_mode & 0o777:03o} and owner {status.st_uid}; "
            f"expected mode 600 and owner {os.geteuid()}. Run `chmod 600 {path}` as its owner."
        )
    try:
        return path.read_text("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise SetupError(f"{path} must hold UTF-8 text") from None


def _ensure_token_file(home: Path) -> Path:
    path = home / "ws-token"
    home.mkdir(0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
        path.write_text(secrets.token_urlsafe(32) + "\n")
    print(f"clients need the bearer token in {path}", file=sys.stderr)
    return path
