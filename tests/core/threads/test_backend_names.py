"""Each backend and variable has one name, and stored threads are migrated to it."""

import json
import sqlite3
from contextlib import closing

import pytest

from claude_codex.core.api import App, SetupError
from claude_codex.core.threads.backend_names import RENAME_BACKENDS

pytestmark = pytest.mark.anyio

NAMES = ["agent-http", "agent-sdk-sidecar", "agentapi", "claude-p", "codex-proxy", "mock"]
REMOVED_NAMES = """claude sdk agent-sdk sidecar cloud-agent-sdk agent-sdk-socket socket
    runtime-socket codex-exec agent_http channels channel http-channel agent-api claude_p claudep
    pty-transcript Native real native-codex real-codex"""


async def test_plugin_name_is_the_only_entry_name(scratch):
    app = App(scratch.env | {"CLAUDE_CODEX_RUNTIME_TYPE": " Claude-P "})
    backends = [plugin for plugin in app.plugins.installed if plugin.kind == "backend"]

    assert [(p.name, p.switches) for p in backends] == [(name, [name]) for name in NAMES]
    assert await app.backends.get_selected_name() == "claude-p"


@pytest.mark.parametrize("variable", ["CLAUDE_CODEX_RUNTIME_TYPE", "CLAUDE_CODEX_ROUTE"])
async def test_removed_value_stops_the_start_and_lists_valid_ones(scratch, variable):
    for name in (*REMOVED_NAMES.split(), "unknown"):
        if (variable, name) == ("CLAUDE_CODEX_ROUTE", "claude"):  # A route, but not a backend.
            continue
        with pytest.raises(SetupError, match=f"(?i){variable}.*'{name}'; use {', '.join(NAMES)}"):
            await App(scratch.env | {variable: name}).backends.load_selected()


async def test_passthrough_outside_the_shim_stops_the_start(server):
    with pytest.raises(SetupError, match="RUNTIME_TYPE=codex means real Codex"):
        await server.start(RUNTIME_TYPE="codex")


@pytest.mark.parametrize(
    ("removed", "replacement"),
    [
        ("RUNTIME", "RUNTIME_TYPE"),
        ("BACKEND", "RUNTIME_TYPE"),
        ("AGENTAPI_URL", "HTTP_BASE_URL"),
        ("AGENT_HTTP_URL", "HTTP_BASE_URL"),
        ("EFFORT", "DEFAULT_EFFORT"),
        ("TITLE_MODEL", "SUMMARY_MODEL"),
    ],
)
def test_removed_variable_stops_the_start(scratch, removed, replacement):
    with pytest.raises(SetupError, match=f"{removed} was removed: set CLAUDE_CODEX_{replacement}"):
        App(scratch.env | {f"CLAUDE_CODEX_{removed}": "value"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("claude", "agent-sdk-sidecar"),
        ("codex", "codex-proxy"),
        ("claude_p", "claude-p"),
        ("agent_http", "agent-http"),
        ("agentapi", "agentapi"),
        ("third_party.backend", "third_party.backend"),
    ],
)
def test_migration_renames_threads_and_checkpoints(old, new):
    def build_rows(name):
        checkpoint = {"backend": name, "session": "claude"}
        threads = [{"backend": name, "checkpoint": value} for value in (checkpoint, None)]
        return {"threads": threads, "turns": [checkpoint, None]}

    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("CREATE TABLE threads (record); CREATE TABLE turns (checkpoint)")
        for table, rows in build_rows(old).items():
            db.executemany(
                f"INSERT INTO {table} VALUES (?)", [(r and json.dumps(r),) for r in rows]
            )

        db.executescript(RENAME_BACKENDS)

        for table, expected in build_rows(new).items():
            rows = db.execute(f"SELECT * FROM {table}")
            assert [text and json.loads(text) for (text,) in rows] == expected
