"""Reads Claude Code's session files. Every function that reads one blocks.

Await `sdk_sessions.import_sdk` before calling `read_summary` or `read_entries`.
"""

import os
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from claude_codex.core.api import MANAGED_SESSION_SUFFIX, App, Json, dumps, loads
from claude_codex.plugins.backends.claude.conversation.session_processes import iter_process_records
from claude_codex.plugins.backends.claude.process.launch import FIXED_ENV
from claude_codex.plugins.backends.claude.terminal import sdk_sessions

_TRANSCRIPT_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl")
MAX_TRANSCRIPT_BYTES = 1 << 30
ENTRYPOINT = FIXED_ENV["CLAUDE_CODE_ENTRYPOINT"]


class TranscriptFile(NamedTuple):
    session: str
    path: str
    size: int
    modified_ms: int


@dataclass(frozen=True)
class SessionSummary:
    title: str | None
    preview: str
    cwd: str
    branch: str | None
    created_ms: int
    is_from_sdk: bool
    """Whether the last writer was a Claude Code started through the SDK entry point."""


def get_config_directory(app: App) -> Path:
    return Path(app.env.variables.get("CLAUDE_CONFIG_DIR") or app.env.user_home / ".claude")


def read_change_signature(config_directory: Path) -> dict[str, int]:
    """Return ctimes that change when a session or one of its turns starts or ends.

    They are those of the project directories, and of each running Claude Code's status file.
    """
    times = {}
    for directory in (config_directory / "projects", config_directory / "sessions"):
        with suppress(OSError), os.scandir(directory) as entries:
            times[directory.name] = directory.stat().st_ctime_ns
            for entry in entries:
                with suppress(OSError):
                    times[entry.path] = entry.stat().st_ctime_ns
    return times


def scan_transcripts(config_directory: Path, handed_over: Container[str]) -> list[TranscriptFile]:
    """List the sessions that claude-codex did not start or has handed over, newest first."""
    files: dict[str, TranscriptFile] = {}
    for project in config_directory.glob("projects/*/"):
        with suppress(OSError), os.scandir(project) as entries:
            for entry in entries:
                session = entry.name.removesuffix(".jsonl")
                is_listed = not session.endswith(MANAGED_SESSION_SUFFIX) or session in handed_over
                if is_listed and _TRANSCRIPT_NAME.fullmatch(entry.name):
                    with suppress(OSError):
                        status = entry.stat()
                        file = TranscriptFile(
                            session, entry.path, status.st_size, int(status.st_mtime * 1e3)
                        )
                        files[session] = max(file, files.get(session, file), key=_get_modified_time)
    return sorted(files.values(), key=_get_modified_time, reverse=True)


def _get_modified_time(file: TranscriptFile) -> int:
    return file.modified_ms


def find_transcript(config_directory: Path, session: str) -> str | None:
    return next(map(str, config_directory.glob(f"projects/*/{session}.jsonl")), None)


def read_summary(file: TranscriptFile) -> SessionSummary | None:
    """Summarize from the head and tail. None if there is no message; `ValueError` if corrupt."""
    if (excerpt := sdk_sessions.read_excerpt(file.path, file.session)) is None:
        raise ValueError("it cannot be read")
    if not excerpt.head.lstrip("\ufeff").startswith("{"):
        raise ValueError("it is not JSON Lines")
    if (info := excerpt.info) is None:
        return None
    # A long first message can push the directory out of the head.
    cwd = info.cwd or sdk_sessions.extract_last_field(excerpt.tail, "cwd")
    if not cwd or not os.path.isabs(cwd):
        raise ValueError("it names no directory")
    branch = None if info.git_branch == "HEAD" else info.git_branch
    preview, created = info.first_prompt or info.summary, info.created_at or file.modified_ms
    is_from_sdk = sdk_sessions.extract_last_field(excerpt.tail, "entrypoint") == ENTRYPOINT
    # Claude Code can cut a title or prompt in the middle of an emoji, which SQLite would refuse.
    title, preview = loads(dumps([info.custom_title, preview]))
    return SessionSummary(title, preview, cwd, branch, created, is_from_sdk)


def read_entries(path: str, offset: int, after: str | None) -> tuple[list[Json], int]:
    """Return the conversation from byte `offset`, past the entry `after`, and the end offset."""
    entries_by_uuid: dict[str, Json] = {}
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size - offset > MAX_TRANSCRIPT_BYTES:
            raise ValueError(f"it is larger than {MAX_TRANSCRIPT_BYTES >> 30} GiB")
        end = file.seek(offset if offset <= size else 0)
        for line in file:
            if not line.endswith(b"\n"):  # It is still being written.
                break
            end += len(line)
            with suppress(ValueError, KeyError, TypeError):
                _add_entry(entries_by_uuid, loads(line.removeprefix(b"\xef\xbb\xbf")), after)
    if not any(entry.get("type") in ("user", "assistant") for entry in entries_by_uuid.values()):
        return [], end
    return sdk_sessions.build_conversation_chain(list(entries_by_uuid.values())), end


def _add_entry(entries_by_uuid: dict[str, Json], entry: Json, after: str | None) -> None:
    if after in (entry["uuid"], (entry.get("attachment") or {}).get("source_uuid", "")):
        entries_by_uuid.clear()
    elif not entry.get("isSidechain"):
        # Link across a compaction or a corrupt line to the preceding entry.
        parent = entry["parentUuid"] or entry.get("logicalParentUuid")
        is_lost = parent and parent not in entries_by_uuid
        entry["parentUuid"] = next(reversed(entries_by_uuid), None) if is_lost else parent
        entries_by_uuid.setdefault(entry["uuid"], entry)


def find_external_writer(config_directory: Path, session: str) -> Json | None:
    """Return the status record of an external process that has `session` open, or None."""
    import psutil

    for record in iter_process_records(config_directory, session):
        with suppress(psutil.Error):
            if not _is_managed_process(record):
                return record
    return None


def _is_managed_process(record: Json) -> bool:
    import psutil

    # A `claude` that the user ran in a client's own terminal is a descendant too.
    is_descendant = any(
        parent.pid == os.getpid() for parent in psutil.Process(record["pid"]).parents()
    )
    return is_descendant and record.get("entrypoint") == ENTRYPOINT
