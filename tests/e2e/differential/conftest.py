"""Runs one script against real Codex and this server, and compares their messages."""

import asyncio
import re
import sys
import tomllib
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from claude_codex.core.api import RpcError
from claude_codex.core.testing import Client, Hold, Scratch
from claude_codex.core.testing.schema import find_schema_violation

DIFFERENCES = tomllib.loads(Path(__file__).with_name("differences.toml").read_text())["difference"]
UUID_PATTERN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|msg_\w+")
TIME_KEY_PATTERN = re.compile(r".*At(Ms)?|durationMs|timeUsedSeconds|timestamp")
OPAQUE_KEY_PATTERN = re.compile(r".*Cursor|revision")
# The notifications of the families that the scripts cover. A turn's own are tested elsewhere.
COMPARED_NOTIFICATIONS = re.compile(
    r"project/changed|process/exited|thread/(archived|unarchived|deleted|reverted|name/updated"
    r"|project/updated|attachment/updated|queue/changed|goal/updated|readState/changed)"
)


class ServerRecorder:
    """One server under test. `record_request` records responses; `client` does not."""

    def __init__(self, client, scratch, model):
        self.client, self.scratch, self.model = client, scratch, model
        self.steps = []

    async def record_request(self, method, label="", /, **params):
        """Record the response, and return its result, or None for an error.

        `label` lets an entry in differences.toml refer to this step.
        """
        result = None
        try:
            record = result = await self.client.request(method, **params)
        except RpcError as error:
            record = {"error": error.to_wire()}
        self.steps.append((f"{method}({label})", record))
        return result

    async def create_thread(self, *texts, **params):
        thread = await self.client.start_thread(cwd=str(self.scratch.project), **params)
        for text in texts:
            await self.client.run(thread, text)
        return thread

    async def start_blocking_turn(self, thread):
        """Start a turn that lasts until the returned `Hold` is released."""
        self.model.script("hold on", [hold := Hold(), "Held."])
        await self.client.start_turn(thread, "hold on")
        await asyncio.to_thread(hold.reached.wait, 60)
        return hold

    def build_transcript(self):
        """Map each path to its value, with ids numbered, times masked and nulls omitted."""
        notifications = [
            m for m in self.client.messages if COMPARED_NOTIFICATIONS.fullmatch(m.get("method", ""))
        ]
        notifications.sort(key=lambda message: message["method"])
        steps = [*self.steps, *((f"{m['method']}()", m["params"]) for m in notifications)]
        ids, occurrences, values = {}, Counter(), {}

        def normalize_text(text):
            text = text.replace(str(self.scratch.root), "<root>")
            return UUID_PATTERN.sub(lambda match: ids.get(match[0], "<id>"), text)

        for name, record in steps:
            occurrences[name] += 1
            for path, value in iter_leaves(record):
                key = path[-1] if path else ""
                if key.lower().endswith("id") and UUID_PATTERN.fullmatch(str(value)):
                    ids.setdefault(value, f"<id {len(ids)}>")
                elif TIME_KEY_PATTERN.fullmatch(key) or OPAQUE_KEY_PATTERN.fullmatch(key):
                    value = "<set>"
                value = normalize_text(value) if isinstance(value, str) else value
                values[f"{name}.{normalize_text('.'.join(path))}", occurrences[name]] = value
        return values


def iter_leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, child in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from iter_leaves(child, (*path, str(key)))
    if value is not None and (not isinstance(value, dict | list) or not (value or path)):
        yield path, value


async def run_script(script, argv, scratch, model):
    command = [*argv, "app-server", "-c", 'model_reasoning_summary="concise"']
    filters = '{"h*"="include", lang="include", PATH="include", "*ME"="exclude"}'
    command += ["-c", f"shell_environment_policy.filters={filters}"]
    async with Client.stdio(command, scratch.env, find_schema_violation) as client:
        await client.initialize()
        await script(recorder := ServerRecorder(client, scratch, model))
        await client.request("thread/loaded/list")  # Flushes pending notifications.
    assert client.violations == []
    return recorder.build_transcript()


@pytest.fixture
def compare_servers(tmp_path, scratch, model, codex_model, oldest_codex):
    """Return a function that reports unlisted differences and stale listed ones.

    The reference is the Codex release that this server reports as its version.
    """

    async def compare(script):
        adapter_scratch = Scratch(tmp_path / "ours", model.url)
        codex_model.configure(adapter_scratch)  # Both start from the same file.
        codex, adapter = await asyncio.gather(
            run_script(script, [str(oldest_codex)], scratch, codex_model),
            run_script(script, [sys.executable, "-m", "claude_codex.core"], adapter_scratch, model),
        )
        unexpected, stale = (
            [],
            [d for d in DIFFERENCES if d["script"] == script.__name__.removeprefix("exercise_")],
        )
        for key in codex | adapter:
            if codex.get(key) != adapter.get(key):
                known_differences = [
                    d for d in DIFFERENCES if any(fnmatchcase(key[0], p) for p in d["paths"])
                ]
                stale = [difference for difference in stale if difference not in known_differences]
                if not known_differences:
                    unexpected.append(f"{key}: Codex {codex.get(key)!r}, ours {adapter.get(key)!r}")
        return unexpected + [f"no longer differs: {difference['what']}" for difference in stale]

    return compare
