"""A blocking WebSocket client (RFC 6455) for the daemon's Unix socket.

Importing the client of `websockets` takes longer than all the rest of `exec resume`.
"""

import socket
import struct

from claude_codex.plugins.exec_client.errors import ExecError

OPEN_TIMEOUT_SECONDS = 60
# The key and the mask guard against HTTP proxies, and a Unix socket has none: both are constant.
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
ZERO_MASK = bytes(4)
FINAL_BIT = MASK_BIT = 0x80
TEXT_OPCODE, CLOSE_OPCODE = 0x1, 0x8
LENGTH_16_BIT, LENGTH_64_BIT = 126, 127
CLOSED_MESSAGE = "the daemon closed the connection"


class WebSocketTransport:
    def __init__(self, path: str) -> None:
        """Connect to `path`, or raise `OSError`."""
        self._socket = socket.socket(socket.AF_UNIX)
        self._reader = self._socket.makefile("rb")
        try:
            self._socket.settimeout(OPEN_TIMEOUT_SECONDS)
            self._socket.connect(path)
            self._socket.sendall(HANDSHAKE)
            if not self._reader.readline().startswith(b"HTTP/1.1 101 "):
                raise ConnectionError(f"{path} refused the WebSocket handshake")
            while self._reader.readline().strip():
                pass
            self._socket.settimeout(None)
        except OSError:
            self.close()
            raise

    def send(self, message: bytes) -> None:
        length = len(message)
        if length < LENGTH_16_BIT:
            encoded_length = struct.pack("!B", MASK_BIT | length)
        elif length < 1 << 16:
            encoded_length = struct.pack("!BH", MASK_BIT | LENGTH_16_BIT, length)
        else:
            encoded_length = struct.pack("!BQ", MASK_BIT | LENGTH_64_BIT, length)
        header = bytes([FINAL_BIT | TEXT_OPCODE]) + encoded_length + ZERO_MASK
        try:
            self._socket.sendall(header + message)
        except ConnectionError:
            raise ExecError(CLOSED_MESSAGE) from None

    def receive(self) -> bytes:
        fragments = []
        while True:
            flags, length = self._read_bytes(2)
            if length >= LENGTH_16_BIT:
                length = int.from_bytes(self._read_bytes(2 if length == LENGTH_16_BIT else 8))
            payload, opcode = self._read_bytes(length), flags & 0xF
            if opcode == CLOSE_OPCODE:
                raise ExecError(CLOSED_MESSAGE)
            if opcode < CLOSE_OPCODE:  # Skips pongs. The daemon sends no pings.
                fragments.append(payload)
                if flags & FINAL_BIT:
                    return b"".join(fragments)

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _read_bytes(self, count: int) -> bytes:
        try:
            data = self._reader.read(count)
        except ConnectionError:
            raise ExecError(CLOSED_MESSAGE) from None
        if len(data) < count:
            raise ExecError(CLOSED_MESSAGE)
        return data
