"""Reads from a subagent's transcript the tool results that Claude Code omits from its frames.

It omits a result whose id equals that of the call that launched the subagent. That happens with
a gateway that numbers the calls of each response from zero.
"""

from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio

from claude_codex.core.api import Json
from claude_codex.plugins.backends.claude.conversation.tool_call_ids import SOURCE_UUID, ToolCallIds
from claude_codex.plugins.backends.claude.tasks.workflow import JsonLinesReader
from claude_codex.plugins.backends.claude.transcriber import transcript_row_to_frame

POLL_SECONDS = 0.05
FLUSH_TIMEOUT_SECONDS = 1
"""How long the transcript may lag behind the end of its subagent."""


class OmittedResults:
    """One subagent's omitted results. `handle_frame` receives each as a synthetic frame."""

    def __init__(
        self,
        agent_id: str,
        session_id: str,
        claude_home: Path,
        tool_call_ids: ToolCallIds,
        handle_frame: Callable[[Json], Awaitable[None]],
    ) -> None:
        self._agent_id, self._session_id, self._claude_home = agent_id, session_id, claude_home
        self._tool_call_ids, self._handle_frame = tool_call_ids, handle_frame
        self._transcript = JsonLinesReader(f"agent-{agent_id}.jsonl")
        self._directory: Path | None = None
        self._unmatched_rows: dict[str, Json] = {}
        self._lock = anyio.Lock()

    async def poll_results(self) -> None:
        """Return once no call of the subagent is waiting for an omitted result."""
        async with self._lock:
            while source_uuids := self._tool_call_ids.list_omitted_results(self._agent_id):
                await anyio.sleep(POLL_SECONDS)
                self._unmatched_rows |= await anyio.to_thread.run_sync(self._read_result_rows)
                for source_uuid in source_uuids:
                    if row := self._unmatched_rows.pop(source_uuid, None):
                        origin = {"agent_id": self._agent_id, "parent_tool_use_id": source_uuid}
                        await self._handle_frame(transcript_row_to_frame(row) | origin)

    async def flush_results(self) -> None:
        """Wait for the running `poll_results`, at most for `FLUSH_TIMEOUT_SECONDS`."""
        with anyio.move_on_after(FLUSH_TIMEOUT_SECONDS):
            async with self._lock:
                pass

    def _read_result_rows(self) -> dict[str, Json]:
        pattern = f"projects/*/{self._session_id}/subagents"
        self._directory = self._directory or next(self._claude_home.glob(pattern), None)
        rows = self._transcript.read_new_rows(self._directory) if self._directory else []
        return {row[SOURCE_UUID]: row for row in rows if row.get(SOURCE_UUID)}
