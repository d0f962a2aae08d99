"""The state file's format, and locked updates of it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
)
from pydantic.alias_generators import to_camel

from claude_codex.core.api import FileError, Json, ParseError, parse_file, parse_json, replace_file

Status = Literal["queued", "running", "blocked", "done", "failed"]


def format_timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Timestamp = Annotated[AwareDatetime, PlainSerializer(format_timestamp)]


class Record(BaseModel):
    """Preserves fields that other tools have added."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="allow",
        defer_build=True,
    )


class Lease(Record):
    worker_id: str
    renewed_at: Timestamp
    expires_at: Timestamp


class Task(Record):
    id: str = Field(min_length=1)
    status: Annotated[Status, BeforeValidator(lambda value: str(value).strip().lower())]
    updated_at: Timestamp
    prompt: str
    priority: int = 0
    attempts: int = Field(0, ge=0)
    max_attempts: int = Field(3, ge=1)
    lease: Lease | None = None
    blocked_reason: str | None = None
    last_error: str | None = None


class QueueState(Record):
    version: Literal[1]
    tasks: list[Task]


def _parse_state(text: str) -> QueueState:
    try:
        state = QueueState.model_validate(parse_json(text))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        location = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]
        )
        raise ParseError(f"{location.lstrip('.')}: {problem['msg']}") from None
    index_by_id: dict[str, int] = {}
    for index, task in enumerate(state.tasks):
        if index_by_id.setdefault(task.id, index) != index:
            raise ParseError(
                f"tasks[{index}].id: the same as that of tasks[{index_by_id[task.id]}]"
            )
    return state


def read_state(path: Path) -> QueueState:
    """A missing file is an empty queue. Reading needs no lock, as a write is one rename."""
    try:
        return parse_file(path, path.read_bytes(), _parse_state)
    except FileNotFoundError:
        return QueueState(version=1, tasks=[])
    except OSError as error:
        raise FileError(path, error.strerror or "cannot be read") from None


@contextmanager
def edit_state(path: Path) -> Iterator[QueueState]:
    """Yield the state under an exclusive lock, and save it unless the block raises."""
    path = path.resolve()  # Workers that use different symbolic links must share one lock.
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(f"{path}.lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = read_state(path)
            before = state.model_dump_json(indent=2)
            yield state
            if (after := state.model_dump_json(indent=2)) != before:
                replace_file(path, after + "\n", 0o600)
    except OSError as error:
        raise FileError(path, error.strerror or "cannot be written") from None


def to_json(record: Record) -> Json:
    return record.model_dump(mode="json")
