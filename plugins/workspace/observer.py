"""Watches paths through file system events, including across deletion and recreation."""

import asyncio
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from claude_codex.core.api import App

CHANGE_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


@dataclass
class _Watch:
    handle: ObservedWatch
    inode: int | None
    """None once the directory is removed, since a new one may reuse the inode."""


class DirectoryWatcher(events.FileSystemEventHandler):
    """The server's single observer, with one watch per directory. Linux allows 128 per user."""

    def __init__(self, app: App) -> None:
        self.lock = threading.Lock()
        self._observer: BaseObserver | None = None
        self._watches: dict[Path, _Watch] = {}
        self._subscriptions: dict[PathObserver, list[Path]] = {}

    def set_subscription(self, subscriber: PathObserver, directories: list[Path]) -> None:
        """Set the directories whose events `subscriber` receives. Blocks; hold `lock`."""
        self._subscriptions = {
            k: v for k, v in (self._subscriptions | {subscriber: directories}).items() if v
        }
        if self._observer is None:
            self._observer = Observer()
            self._observer.start()
        inodes = {directory: directory.stat().st_ino for directory in directories}
        subscribed = {
            directory for subscription in self._subscriptions.values() for directory in subscription
        }
        for directory, watch in list(self._watches.items()):
            if directory not in subscribed or inodes.get(directory, watch.inode) != watch.inode:
                self._observer.unschedule(self._watches.pop(directory).handle)
        for directory in inodes.keys() - self._watches.keys():
            handle = self._observer.schedule(self, str(directory), event_filter=CHANGE_EVENTS)
            self._watches[directory] = _Watch(handle, inodes[directory])
        if not subscribed:
            self._observer.stop()
            self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(name)) for name in (event.src_path, event.dest_path) if name]
        if event.event_type in ("deleted", "moved") and (watch := self._watches.get(paths[0])):
            watch.inode = None
        for subscriber, directories in self._subscriptions.items():
            for path in paths:
                if path in directories or path.parent in directories:
                    subscriber.handle_event(path)


class PathObserver:
    """Watches the path if it is a directory, and always its nearest existing ancestor.

    Editors save by replacing a file, which would end a watch on the file itself.
    """

    def __init__(self, app: App, path: str) -> None:
        self.has_changes = asyncio.Event()
        self._watcher = app.service(DirectoryWatcher)
        self._path = self._real_path = Path(path)
        self._loop = asyncio.get_running_loop()
        self._changed: set[Path] = set()
        self._existed = self._stopped = False

    def update_watches(self) -> None:
        """Watch the directories that exist now. Blocks."""
        with self._watcher.lock:
            self._real_path = Path(os.path.realpath(self._path))
            watched = None
            # `mkdir -p` may create a child before the watch on its parent is active.
            while not self._stopped and watched != (directories := self._list_watch_directories()):
                with suppress(FileNotFoundError):
                    self._watcher.set_subscription(self, directories)
                    watched = directories
            self._existed = os.path.exists(self._real_path)

    def stop(self) -> None:
        """Remove this observer's watches. Blocks."""
        with self._watcher.lock:
            self._stopped = True
            self._watcher.set_subscription(self, [])

    async def pop_changes(self) -> list[str]:
        """Return the paths changed since the last call, under the client's unresolved path."""
        self.has_changes.clear()
        changed, self._changed = self._changed, set()
        real_path, existed = self._real_path, self._existed
        paths = {self._path / path.name for path in changed if path.parent == real_path}
        if any(real_path.is_relative_to(path) for path in changed):
            await anyio.to_thread.run_sync(self.update_watches)
            if existed or self._existed:
                paths.add(self._path)
        return sorted(map(str, paths))

    def handle_event(self, path: Path) -> None:
        """Called on the observer's thread."""
        if path.parent == self._real_path or self._real_path.is_relative_to(path):
            self._loop.call_soon_threadsafe(self._record_change, path)

    def _record_change(self, path: Path) -> None:
        self._changed.add(path)
        self.has_changes.set()

    def _list_watch_directories(self) -> list[Path]:
        ancestor = next(filter(os.path.isdir, self._real_path.parents), self._real_path)
        return [
            f for f in (self._real_path, ancestor) if os.path.isdir(f) and os.access(f, os.R_OK)
        ]
