"""The state transitions of tasks. Performs no I/O."""

from collections import Counter
from datetime import datetime, timedelta
from typing import get_args

from claude_codex.core.api import Json, SetupError
from claude_codex.plugins.workflow_queue.state import (
    Lease,
    QueueState,
    Status,
    Task,
    format_timestamp,
)

ALLOWED_TRANSITIONS: dict[Status, tuple[Status, ...]] = {
    "queued": get_args(Status),
    "running": get_args(Status),
    "blocked": ("queued", "failed"),
}


class TaskQueue:
    """The tasks at time `now`. An invalid operation raises `SetupError`."""

    def __init__(self, state: QueueState, now: datetime) -> None:
        self._state, self._now = state, now
        self._tasks = {task.id: task for task in state.tasks}

    def __contains__(self, id: str) -> bool:
        return id in self._tasks

    def enqueue(self, id: str, prompt: str, priority: int = 0, max_attempts: int = 3) -> Task:
        if id in self:
            raise SetupError(f"the task {id} exists already and is {self._tasks[id].status}")
        task = self._tasks[id] = Task(
            id=id,
            status="queued",
            updated_at=self._now,
            prompt=prompt,
            priority=priority,
            attempts=0,
            max_attempts=max_attempts,
        )
        self._state.tasks.append(task)
        return task

    def lease_next_task(self, worker: str, ttl: timedelta) -> Task | None:
        """Lease the task with the highest priority; on a tie, the least recently updated."""
        available = [t for t in self._state.tasks if t.status == "queued" or self._is_stale(t)]
        for task in available:
            if task.attempts >= task.max_attempts:
                self._set_status(task, "failed")
                task.last_error = "its last attempt did not finish"
        runnable = (task for task in available if task.status != "failed")
        next_task = min(runnable, key=lambda task: (-task.priority, task.updated_at), default=None)
        if next_task:
            next_task.attempts += 1
            self._grant_lease(next_task, worker, ttl)
        return next_task

    def renew_lease(self, id: str, worker: str, ttl: timedelta) -> None:
        self._grant_lease(self._get_task(id, worker), worker, ttl)

    def complete_task(self, id: str, worker: str | None) -> None:
        self._set_status(self._get_task(id, worker), "done")

    def fail_task(self, id: str, worker: str | None, error: str) -> None:
        task = self._get_task(id, worker)
        self._set_status(task, "queued" if task.attempts < task.max_attempts else "failed")
        task.last_error = error

    def block_task(self, id: str, worker: str | None, reason: str) -> None:
        task = self._get_task(id, worker)
        self._set_status(task, "blocked")
        task.blocked_reason = reason

    def get_health(self) -> Json:
        counts = Counter(task.status for task in self._state.tasks)
        running = [task for task in self._state.tasks if task.status == "running"]
        stale = [task.id for task in running if self._is_stale(task)]
        expiry_times = [
            task.lease.expires_at for task in running if task.lease and not self._is_stale(task)
        ]
        return {
            "status": "failed" if counts["failed"] else "stalled" if stale else "healthy",
            "counts": {status: counts[status] for status in get_args(Status)},
            "runningTaskIds": [task.id for task in running],
            "staleLeaseTaskIds": stale,
            "nextLeaseExpiresAt": format_timestamp(min(expiry_times)) if expiry_times else None,
        }

    def _is_stale(self, task: Task) -> bool:
        return task.status == "running" and (not task.lease or task.lease.expires_at <= self._now)

    def _get_task(self, id: str, worker: str | None) -> Task:
        """Return task `id`. If `worker` is given, it must hold a valid lease on it."""
        if (task := self._tasks.get(id)) is None:
            raise SetupError(f"there is no task {id}")
        if worker is None:
            return task
        if task.status != "running" or task.lease is None:
            raise SetupError(f"{worker} holds no lease on {id}, which is {task.status}")
        if task.lease.worker_id != worker:
            raise SetupError(f"{worker} holds no lease on {id}: {task.lease.worker_id} has it")
        if self._is_stale(task):
            raise SetupError(
                f"the lease of {worker} on {id} ended at {format_timestamp(task.lease.expires_at)}"
            )
        return task

    def _grant_lease(self, task: Task, worker: str, ttl: timedelta) -> None:
        self._set_status(task, "running")
        task.lease = Lease(worker_id=worker, renewed_at=self._now, expires_at=self._now + ttl)

    def _set_status(self, task: Task, status: Status) -> None:
        if status not in ALLOWED_TRANSITIONS.get(task.status, ()):
            raise SetupError(f"the task {task.id} is {task.status}, and cannot become {status}")
        task.status, task.updated_at = status, self._now
        task.lease = task.blocked_reason = None
