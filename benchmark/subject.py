"""A `codex` executable under measurement, launched and connected to as the App does."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.metadata import entry_points
from pathlib import Path

import psutil

from benchmark.measure import get_elapsed_ms
from benchmark.rows import BASELINE, CODEX, EVERY_PLUGIN, FLOOR, PRODUCT, Samples
from claude_codex.core.api import Json, RpcError
from claude_codex.core.testing import Client, Host, Scratch


class Subject:
    def __init__(self, name: str, host: Host) -> None:
        self.name, self.host = name, host
        self.is_peer = name not in (PRODUCT, BASELINE, EVERY_PLUGIN, CODEX, FLOOR)
        self.samples = Samples()
        self.model: str | None = None
        self.launch_time = 0.0

    @asynccontextmanager
    async def run_daemon(self) -> AsyncIterator[Client]:
        """Start the daemon, and connect through the proxy once its socket exists."""
        self.launch_time = time.perf_counter()
        child = self.host.start_daemon()
        try:
            async with self.host.proxy() as client:
                await client.initialize("benchmark")
                client.write(b'{"method": "initialized"}')
                yield client
        finally:
            await asyncio.to_thread(self._stop_processes)
            child.wait()

    @contextmanager
    def suppress_peer_errors(self) -> Iterator[None]:
        """Log a peer's failure and continue without its samples."""
        try:
            yield
        except (RpcError, RuntimeError, TimeoutError) as error:
            if not self.is_peer:
                raise
            print(f"{self.name} failed: {error!r:.200}", file=sys.stderr)

    async def select_model(self, client: Client) -> None:
        """Select Sonnet under the id that `model/list` reports, or else the subject's default."""
        with suppress(RpcError):
            ids = [model["id"] for model in (await client.request("model/list"))["data"]]
            self.model = next((id for id in ids if "sonnet" in id), None)

    async def start_thread(self, client: Client) -> str:
        return await client.start_thread(cwd=str(self.host.scratch.project), model=self.model)

    def get_memory_mb(self) -> float:
        """Return the RSS of the daemon and its helpers, excluding Claude Code and the proxy."""
        processes = [
            p for p in self._find_processes() if p.name() != "claude" and "proxy" not in p.cmdline()
        ]
        return float(sum(process.memory_info().rss for process in processes) / 1e6)

    def _find_processes(self) -> list[psutil.Process]:
        """Return the processes started for this subject.

        They are matched by scratch `HOME`, since a peer may detach its daemon.
        """
        home = self.host.env["HOME"]
        all_processes = psutil.process_iter(["environ"])
        return [p for p in all_processes if (p.info["environ"] or {}).get("HOME") == home]

    def _stop_processes(self) -> None:
        for send_signal in (psutil.Process.terminate, psutil.Process.kill):
            for process in (processes := self._find_processes()):
                with suppress(psutil.NoSuchProcess):
                    send_signal(process)
            psutil.wait_procs(processes, 3)


async def run_timed_turn(
    client: Client, thread: str, text: str, started_at: float | None = None
) -> tuple[float, float, str]:
    """Run a turn. Return the ms to first token, the ms to completion, and the streamed text."""

    def record_message(message: Json) -> None:
        if message.get("method") == "item/agentMessage/delta":
            deltas.append(message["params"]["delta"])
        if deltas or message.get("method") == "turn/completed":
            arrival_ms.setdefault(message.get("method"), get_elapsed_ms(start))

    deltas: list[str] = []
    arrival_ms: dict[str | None, float] = {}
    client.watchers = [record_message]
    start = started_at or time.perf_counter()
    outcome = await client.run(thread, text)
    if outcome.status != "completed":
        raise RuntimeError(f"the turn is {outcome.status}: {outcome.error}")
    return arrival_ms["item/agentMessage/delta"], arrival_ms["turn/completed"], "".join(deltas)


def install_shim(executable: Path, scratch: Scratch) -> Path:
    """Install the shim of another `claude-codex` executable in `scratch`, and return its path."""
    directory = scratch.home / ".local" / "bin"
    scratch.env["PATH"] = f"{directory}:{scratch.env['PATH']}"
    subprocess.run([executable, "install"], env=scratch.env, stdout=subprocess.DEVNULL, check=True)
    return directory / "codex"


def build_opt_in_env(scratch: Scratch) -> dict[str, str]:
    """Return the environment variables that enable every opt-in plugin."""
    provider_env = {"ANTHROPIC_API_KEY": "${ANTHROPIC_API_KEY}"} | {
        name: scratch.env[name]
        for name in ("ANTHROPIC_BASE_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    }
    values = {
        "CLAUDE_CODEX_CLAUDE_CONFIG_DIR": str(scratch.claude_home),
        "CLAUDE_CODEX_CLAUDE_HOOKS": "project",
        "CLAUDE_CODEX_MODEL_PROFILES": json.dumps([{"id": "sonnet", "env": provider_env}]),
        "CLAUDE_CODEX_MODEL_PROFILES_FILE": "",
        "CLAUDE_CODEX_WORKTREE_ROOT": str(scratch.root / "worktrees"),
    }
    return dict.fromkeys(entry_points(group="claude_codex.plugins").names, "1") | values
