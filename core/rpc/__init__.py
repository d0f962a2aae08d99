"""JSON-RPC: connections, dispatch and requests to clients."""
