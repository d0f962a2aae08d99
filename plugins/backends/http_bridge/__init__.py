"""Runs threads on Claude Code through an HTTP bridge: agentapi or agent-http.

`client` is the HTTP client, `session` streams turns, `managed` starts a bridge for a thread, and
`agentapi` and `agent_http` are the two backends.
"""
