"""A fake agentapi, or `claude` with agent-http, that follows their published APIs.

Its agent is the scripted model. It accepts the real program's command line, and imitates the output
and key handling of Claude Code's terminal.
"""

import json
import os
import queue
import re
import sys
import threading
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

AGENTAPI = sys.argv[1] == "server"
messages, listeners, model_messages, input_box = [], [], [], []
listener_connected = threading.Event()
active_worker = None


def add_message(role, text):
    now = datetime.now(UTC).isoformat()
    extra = {"id": len(messages), "time": now} if AGENTAPI else {"timestamp": now}
    messages.append({"role": role, "content": text, **extra})
    return messages[-1]


def broadcast(event, data):
    for listener in listeners:
        listener.put(f"event: {event}\ndata: {json.dumps(data)}\n\n".encode())


def set_stable():
    global active_worker
    active_worker = None
    broadcast("status_change" if AGENTAPI else "status", {"status": "stable"})


def stream_response():
    body = {"model": "bridged", "stream": True, "messages": model_messages}
    url, text, agent_message = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", "", None
    try:
        for line in urllib.request.urlopen(url, json.dumps(body).encode()):
            if active_worker is not threading.current_thread():
                return
            event = json.loads(line[6:]) if line.startswith(b"data: ") else {}
            text += event.get("delta", {}).get("text", "")
            if AGENTAPI and text:
                agent_message = agent_message or add_message("agent", "")
                screen = "\x1b[1m● \x1b[0m" + text.replace("\n", "  \n  ")
                agent_message["content"] = f"{screen}\n\n· Musing…\n\n{'◐ medium · /effort':>78}"
                broadcast(
                    "message_update",
                    {"id": agent_message["id"], "message": agent_message["content"]},
                )
            elif event.get("type") == "content_block_stop":
                broadcast("message", add_message("assistant", text))
                text = ""
        model_messages.append({"role": "assistant", "content": text})
    except OSError as error:
        listener_connected.wait()  # Only the stream reports errors, and it may open late.
        broadcast("agent_error", {"level": "error", "message": str(error)})
        return
    set_stable()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send_json(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        if self.path == "/status":
            return self.send_json({"status": "running" if active_worker else "stable"})
        if self.path == "/messages":
            return self.send_json({"messages": messages} if AGENTAPI else messages)
        listeners.append(events := queue.Queue())
        listener_connected.set()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        events.put(b"event: status\ndata: {}\n\n")
        with suppress(ConnectionError):
            while True:
                self.wfile.write(events.get())
        return None

    def do_POST(self):
        global active_worker
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if AGENTAPI and body["type"] == "raw":  # agent-http takes any type as a message.
            if body["content"] == "\x1b":
                if active_worker and messages[-1]["role"] == "user":
                    input_box.append(model_messages.pop()["content"])
                set_stable()
            elif body["content"] == "\x03":
                input_box.clear()
            return self.send_json({"ok": True})
        if AGENTAPI and active_worker:
            return self.send_json({"detail": "the agent is not stable"}, 500)
        add_message("user", body["content"])
        model_messages.append({"role": "user", "content": "".join([*input_box, body["content"]])})
        input_box.clear()
        active_worker = threading.Thread(target=stream_response, daemon=True)
        active_worker.start()
        return self.send_json({"ok": True})


screen = os.environ.get("STAND_IN_SCREEN", "Welcome to Claude Code")
if AGENTAPI:
    add_message("agent", screen)
elif sys.stdin.isatty():
    input(f"{screen}\n❯ 1. I\x1b[1Cam\x1b[1Cusing this for local development")
    print(os.environ.get("STAND_IN_BANNER", ""), flush=True)
port = re.search(r"--port\W+(\d+)", " ".join(sys.argv))[1]
server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
print(server.server_port, flush=True)
server.serve_forever()
