"""Removes Claude Code's files for turns that are no longer in any thread's history.

Turns keep the checkpoints of earlier sessions, but a fork preserves uuids, so one file can serve
them all. Pruning keeps the fewest files that hold the retained checkpoints, each cut at its last.
"""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import anyio

from claude_codex.core.api import (
    MANAGED_SESSION_SUFFIX,
    App,
    Json,
    Options,
    RpcError,
    SessionSpec,
    SetupError,
    Thread,
    TurnFailed,
    format_error_location,
    loads,
)
from claude_codex.plugins.backends.claude.conversation.session_processes import iter_process_records
from claude_codex.plugins.backends.claude.conversation.transcript_index import (
    OWN_ENTRYPOINT,
    TranscriptIndex,
)
from claude_codex.plugins.backends.claude.conversation.transcripts import (
    MARKER_SUFFIX,
    PREFIX_STEM,
    TranscriptStore,
    iter_temporary_directories,
    read_lines,
)

log = logging.getLogger(__name__)

SESSION_STATE_PATTERNS = (
    *("tasks/{}", "file-history/{}", "session-env/{}", "image-cache/{}", "uploads/{}"),
    *("todos/{}-*.json", "debug/{}.txt"),
)
"""What Claude Code keeps in its home for a session, besides ``projects`` and ``plans``."""
_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ACTIVE_SESSIONS = """SELECT id, json_extract(record, '$.checkpoint.session') FROM threads
    WHERE NOT json_extract(record, '$.branched')"""


class Retention:
    """A service of the app, which runs one removal at a time."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._lock = anyio.Lock()
        self._claude_home = SessionSpec("/", Options(), dict(app.env.variables)).claude_home

    async def prune(
        self, thread: Thread, retained: Sequence[Json], dropped: Sequence[Json]
    ) -> None:
        """Implement `Backend.prune`."""
        app = self._app
        async with self._lock:
            sweep = await self._create_sweep()
            if dropped:  # The thread has left its session, even if its row does not say so yet.
                sweep.active_sessions.pop(thread.id, None)
            own_ids = _select_own_sessions([*retained, *dropped])
            directory = app.threads.get_directory(thread)
            if own_ids and not await anyio.to_thread.run_sync(_read_claude_home, directory):
                # Release 0.1.0 wrote no marker, and a model profile can name another home.
                with suppress(TurnFailed, RpcError, SetupError):
                    sweep.default_claude_home = (await app.sessions.build_spec(thread)).claude_home
            transcripts = await anyio.to_thread.run_sync(sweep.open_directory, directory)
            if not retained and not thread.ephemeral:
                own_ids |= await anyio.to_thread.run_sync(sweep.find_orphaned_forks, transcripts)
            released = await anyio.to_thread.run_sync(sweep.prune, transcripts, retained, own_ids)
            # A fork made by release 0.1.0 has a hard link to its source's whole transcript.
            for session_id in released if dropped else ():
                for mirror in await anyio.to_thread.run_sync(sweep.list_mirrors, session_id):
                    await self._prune_mirror(sweep, mirror)

    async def release_session(self, transcripts: TranscriptStore, session_id: str) -> None:
        """Run `Sweep.release_session`."""
        async with self._lock:
            sweep = await self._create_sweep()
            await anyio.to_thread.run_sync(sweep.release_session, transcripts, session_id)

    async def remove_directories(self, directories: Iterable[Path]) -> None:
        """Remove the ``directories`` of ephemeral threads, and their sessions' files."""
        for directory in directories:
            async with self._lock:
                sweep = await self._create_sweep()
                sweep.active_sessions.pop(directory.name.partition("@")[0], None)
                await anyio.to_thread.run_sync(sweep.remove_directory, directory)

    async def _prune_mirror(self, sweep: Sweep, mirror: Path) -> None:
        thread = await self._app.threads.find(mirror.parent.name)
        if thread and sweep.active_sessions.get(thread.id) != mirror.stem:
            retained = [t.checkpoint for t in await self._app.history.list_checkpoints(thread)]
            transcripts = await anyio.to_thread.run_sync(sweep.open_directory, mirror.parent)
            own_ids = _select_own_sessions(retained) & {mirror.stem}
            await anyio.to_thread.run_sync(sweep.prune, transcripts, retained, own_ids, mirror)

    async def _create_sweep(self) -> Sweep:
        app = self._app
        active = {row[0]: row[1] for row in await app.db.rows(_ACTIVE_SESSIONS)}
        for thread in app.threads.loaded.values():
            # Only this server knows an ephemeral thread, or a checkpoint that is not saved yet.
            is_unsaved = (thread.ephemeral or thread.turn) and not thread.branched
            # After a blocked message, a branched thread keeps its session for background work.
            if thread.checkpoint and (is_unsaved or app.sessions.has_work(thread)):
                active[thread.id] = thread.checkpoint.get("session")
        return Sweep(app.env.home / "threads", self._claude_home, app.env.variables, active)


def _select_own_sessions(checkpoints: Iterable[Json]) -> set[str]:
    """Claude Code picks the session id after ``/clear``, whose checkpoint is at no message."""
    return {
        checkpoint["session"]
        for checkpoint in checkpoints
        if "at" in checkpoint
        and (checkpoint["at"] is None or checkpoint["session"].endswith(MANAGED_SESSION_SUFFIX))
    }


@dataclass
class Sweep:
    """One removal. Its methods block."""

    threads_directory: Path
    default_claude_home: Path
    environment: Mapping[str, str]
    active_sessions: dict[str, str | None]
    """The session that each thread appends to, by thread id. These are never truncated."""

    def open_directory(self, directory: Path) -> TranscriptStore:
        return TranscriptStore(directory, _read_claude_home(directory) or self.default_claude_home)

    def remove_directory(self, directory: Path) -> None:
        self.prune(self.open_directory(directory), [], set())
        shutil.rmtree(directory, ignore_errors=True)

    def list_mirrors(self, session_id: str) -> list[Path]:
        return list(self.threads_directory.glob(f"*/{session_id}.jsonl"))

    def find_orphaned_forks(self, transcripts: TranscriptStore) -> set[str]:
        """The sessions that release 0.1.0 left behind for side threads of this thread.

        No thread directory names them, and they begin with one of this thread's messages.
        """
        directory = transcripts.directory
        originals = (transcripts.find_original(path.stem) for path in directory.glob("*.jsonl"))
        siblings = [
            path
            for project in {original.parent for original in originals if original}
            for path in project.glob(f"*{MANAGED_SESSION_SUFFIX}.jsonl")
        ]
        known_ids = {path.stem for path in self.threads_directory.glob("*/*")} if siblings else ()
        if not (orphans := [path for path in siblings if path.stem not in known_ids]):
            return set()
        message_ids = set(_iter_message_ids(_read_directory(directory)))
        return {
            path.stem
            for path in orphans
            if next(_iter_message_ids(read_lines(path)), None) in message_ids
        }

    def prune(
        self,
        transcripts: TranscriptStore,
        retained: Sequence[Json],
        own_ids: set[str],
        only: Path | None = None,
    ) -> set[str]:
        """Cut the thread's files, or the one file ``only``, down to the ``retained`` checkpoints.

        Return the ids of the sessions that the thread no longer mirrors.
        """
        directory = transcripts.directory
        active_id = self.active_sessions.get(directory.name)
        stored = [only] if only else list(directory.glob("*.jsonl"))
        mirrored_ids = {path.stem for path in stored if not path.name.startswith(PREFIX_STEM)}
        own_ids = own_ids | {id for id in mirrored_ids if id.endswith(MANAGED_SESSION_SUFFIX)}
        if not only:
            own_ids |= self._claim_markers(directory, own_ids)
        # Each edit adds a session, and releasing one searches every thread's directory.
        own_ids = {
            id for id in own_ids if _SESSION_ID.fullmatch(id) and self._has_files(transcripts, id)
        }
        try:
            kept = _write_prefixes(transcripts, stored, retained, active_id, only is None)
            for session_id in own_ids if retained else ():
                transcripts.mark_own(session_id)
        except OSError as error:  # The sources are intact, and the next prune retries.
            log.warning("could not cut a transcript: %s", format_error_location(error))
            return set()
        for path in set(stored) - kept:
            is_last_copy = path.stem in own_ids and not transcripts.find_original(path.stem)
            if is_last_copy and not self._is_in_use(path.stem, ignored_mirror=path):
                transcripts.plan_files.remove_session_plans(read_lines(path))
            path.unlink(missing_ok=True)
        for session_id in own_ids - {active_id}:
            self.release_session(transcripts, session_id)
        transcripts.plan_files.remove_unreferenced_copies(_read_directory(directory))
        return {id for id in mirrored_ids | own_ids if id != active_id}

    def release_session(self, transcripts: TranscriptStore, session_id: str) -> None:
        """Remove the files of a managed session, unless a thread or a terminal uses them."""
        if self._is_in_use(session_id):
            return
        if original := transcripts.find_original(session_id):
            if _is_used_externally(transcripts.claude_home, original):
                return
            transcripts.plan_files.remove_session_plans(read_lines(original))
            original.unlink(missing_ok=True)
        for path in _list_state_paths(transcripts.claude_home, session_id):
            _remove_tree(path)

        output_directories = self._list_output_directories(transcripts.claude_home, session_id)
        names = set[str]()
        for marker in self.threads_directory.glob(f"*/{session_id}{MARKER_SUFFIX}"):
            lines = _read_directory(marker.parent) if output_directories else ()
            if referenced := _find_referenced_names(lines, session_id):
                names |= referenced
            elif marker.parent == transcripts.directory:
                marker.unlink(missing_ok=True)
        for directory in output_directories:
            _remove_unreferenced(directory, names)

    def _has_files(self, transcripts: TranscriptStore, session_id: str) -> bool:
        return bool(
            any(transcripts.directory.glob(f"{session_id}.*"))
            or transcripts.find_original(session_id)
            or _list_state_paths(transcripts.claude_home, session_id)
            or self._list_output_directories(transcripts.claude_home, session_id)
        )

    def _list_output_directories(self, claude_home: Path, session_id: str) -> list[Path]:
        temporary_directories = iter_temporary_directories(self.environment, session_id)
        return [*claude_home.glob(f"projects/*/{session_id}"), *temporary_directories]

    def _claim_markers(self, directory: Path, known_ids: set[str]) -> set[str]:
        """The sessions that ``directory`` marks, less those that only another thread needs.

        A fork gets all of its source's markers, including that of a session with no turn yet.
        """
        session_ids = set()
        for marker in directory.glob(f"*{MARKER_SUFFIX}"):
            is_known = marker.stem in known_ids or marker.with_suffix(".jsonl").exists()
            if is_known or list(self.threads_directory.glob(f"*/{marker.name}")) == [marker]:
                session_ids.add(marker.stem)
            else:
                marker.unlink(missing_ok=True)
        return session_ids

    def _is_in_use(self, session_id: str, ignored_mirror: Path | None = None) -> bool:
        return session_id in self.active_sessions.values() or any(
            mirror != ignored_mirror for mirror in self.list_mirrors(session_id)
        )


def _list_state_paths(claude_home: Path, session_id: str) -> list[Path]:
    patterns = (pattern.format(session_id) for pattern in SESSION_STATE_PATTERNS)
    return [path for pattern in patterns for path in claude_home.glob(pattern)]


def _is_used_externally(claude_home: Path, transcript: Path) -> bool:
    """Whether the user has continued the session of ``transcript`` in a terminal, or has it open.

    The history may lack the turns from a terminal, so ``transcript`` can be their only copy.
    """
    records = iter_process_records(claude_home, transcript.stem)
    is_open = any(record.get("entrypoint") != OWN_ENTRYPOINT for record in records)
    return is_open or TranscriptIndex(transcript).has_external_messages


def _write_prefixes(
    transcripts: TranscriptStore,
    stored: list[Path],
    retained: Sequence[Json],
    active_id: str | None,
    include_originals: bool,
) -> set[Path]:
    """Write the prefixes that hold the ``retained`` checkpoints. Return the files to keep."""
    uncovered = {checkpoint.get("at") for checkpoint in retained} - {None}
    kept = set[Path]()

    def select_covered(index: TranscriptIndex) -> set[str]:
        return {id for id in uncovered if id and index.get_rooted(id)} - index.relocated_ids

    def write_covering_prefixes(paths: Iterable[Path]) -> None:
        indexes = [TranscriptIndex(path) for path in paths] if uncovered else []
        for index in sorted(indexes, key=lambda index: -len(select_covered(index))):
            if covered := select_covered(index):
                last = max((index.nodes[id] for id in covered), key=lambda node: node.end_offset)
                kept.add(transcripts.write_prefix(index.path, last))
                uncovered.difference_update(covered)

    if active_id:
        kept.add(mirror := transcripts.get_mirror_path(active_id))
        uncovered -= select_covered(TranscriptIndex(mirror))
        uncovered -= {c.get("at") for c in retained if c.get("session") == active_id}
    write_covering_prefixes([path for path in stored if path not in kept])
    if include_originals:  # A mirror is stale, or absent, while its session runs a turn.
        session_ids = {c["session"] for c in retained if c.get("at") and c["at"] in uncovered}
        write_covering_prefixes(filter(None, map(transcripts.find_original, session_ids)))
    return kept


def _read_claude_home(directory: Path) -> Path | None:
    contents = (marker.read_bytes() for marker in directory.glob(f"*{MARKER_SUFFIX}"))
    # A marker is empty if the disk was full.
    return next((Path(os.fsdecode(content)) for content in contents if content), None)


def _read_directory(directory: Path) -> Iterator[bytes]:
    return chain.from_iterable(map(read_lines, directory.glob("*.jsonl")))


def _iter_message_ids(lines: Iterable[bytes]) -> Iterator[str]:
    for line in lines:
        with suppress(ValueError, KeyError, TypeError):  # A partial line, or no message.
            yield loads(line)["uuid"]


def _find_referenced_names(lines: Iterable[bytes], session_id: str) -> set[str]:
    """The output files that ``lines`` name by path, such as a large tool result."""
    pattern = re.compile(rb"/%s/[\w-]+/([\w./-]+)" % session_id.encode())
    paths = {path.decode() for line in lines for path in pattern.findall(line)}
    return {_get_output_name(Path(path)) for path in paths}


def _get_output_name(path: Path) -> str:
    """A subagent's ``<id>.output`` is a link to its ``agent-<id>.jsonl``: both give ``<id>``."""
    return path.name.partition(".")[0].removeprefix("agent-")


def _remove_unreferenced(path: Path, names: set[str]) -> None:
    if _get_output_name(path) in names:
        return
    if names and path.is_dir(follow_symlinks=False):
        for child in path.iterdir():
            _remove_unreferenced(child, names)
        with suppress(OSError):  # It holds a referenced file.
            path.rmdir()
    else:
        _remove_tree(path)


def _remove_tree(path: Path) -> None:
    if path.is_dir(follow_symlinks=False):
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
