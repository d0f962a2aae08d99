"""Transports: stdio, WebSocket, the daemon and its proxy."""
