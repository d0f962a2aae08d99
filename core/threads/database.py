"""The SQLite connection. One worker thread owns it, so the event loop never blocks on disk."""

import asyncio
import logging
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from claude_codex.core.errors import SetupError
from claude_codex.core.threads.disk_space import (
    DiskFullError,
    ReserveFile,
    is_disk_full,
    require_free_space,
)
from claude_codex.core.threads.sqlite_pages import (
    get_database_size,
    get_pragma,
    has_auto_vacuum,
    run_vacuum_step,
)
from claude_codex.core.util.tasks import Tasks

log = logging.getLogger(__name__)

CHECKPOINT_RETRY_SECONDS = 0.02
VACUUM_IDLE_SECONDS = 5.0
MAX_IDLE_VACUUM_BYTES = 256 << 20
"""A larger file would hold the write lock for too long for other servers."""
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_NETWORK_FILESYSTEMS = (
    *("9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "fuse.", "glusterfs", "gpfs", "lustre"),
    *("nfs", "smb", "virtiofs", "webdav"),
)


def is_network_filesystem(directory: Path) -> bool:
    """Return whether other hosts may share `directory`, which precludes WAL's shared memory."""
    if sys.platform == "linux" and os.major(directory.stat().st_dev):
        return False  # A block device. This check avoids the psutil import on most starts.
    import psutil

    real_path = directory.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if real_path.is_relative_to(m.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype.startswith(_NETWORK_FILESYSTEMS)


def casefold(text: str) -> str:
    """Normalize `text` for case-insensitive comparison. The four Turkish i's compare equal."""
    normalized = text.replace("\u0130", "i").replace("\u0131", "i")
    return normalized.casefold().replace("\0", "\ufffd")  # SQLite text ends at a NUL.


class Database:
    """Runs operations in submission order, so a read sees every earlier write.

    `casefold` is registered as an SQL function for Unicode case-insensitive matching.
    """

    def __init__(self, path: Path, timeout: float) -> None:
        self.path = path
        self._timeout = timeout
        self._corruption_marker = path.with_suffix(".suspect")
        self._reserve = ReserveFile(path.with_suffix(".reserve"))
        self._vacuum_request = path.with_suffix(".vacuum")
        self._is_vacuum_scheduled = False
        self._job_count = 0
        self._tasks = Tasks()
        self._worker = ThreadPoolExecutor(1, "database")
        self._connection: sqlite3.Connection | None = None

    def write[T](self, operation: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        """Queue a write transaction immediately. It commits even if the caller is cancelled."""

        def run_and_reserve(db: sqlite3.Connection) -> T:
            change_count = db.total_changes
            result = operation(db)
            if db.total_changes != change_count:
                self._resize_reserve(db)
            return result

        return self._submit_transaction(lambda db: _run_transaction(db, run_and_reserve))

    def write_with_reserve[T](
        self, operation: Callable[[sqlite3.Connection], T]
    ) -> asyncio.Future[T]:
        """As `write`, but on a full disk release the reserved space and run ``job`` again.

        Use it only for a small ``job`` that frees space or recovers from a crash.
        """
        return self._submit_transaction(lambda db: self._run_with_reserve(db, operation))

    def delete_rows[T](self, operation: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        """As `write_with_reserve`, but pages that ``job`` frees are erased by `reclaim_space`.

        Zeroing them now would need as much write-ahead log as the deleted rows had bytes.
        """

        def run(db: sqlite3.Connection) -> T:
            if has_auto_vacuum(db):
                db.execute("PRAGMA secure_delete=FAST")
            try:
                return self._run_with_reserve(db, operation)
            finally:
                # A freed page that is reused from the cache would keep part of its content.
                db.executescript("PRAGMA secure_delete=ON; PRAGMA shrink_memory")

        return self._submit_transaction(run)

    async def reclaim_space(self) -> None:
        """Remove free pages from the file and truncate the write-ahead log, in short steps."""
        while await self.write_with_reserve(run_vacuum_step):
            pass
        await self._submit_transaction(lambda db: self._vacuum_request.touch(0o600))
        self._schedule_vacuum()
        deadline = time.monotonic() + self._timeout
        while (  # noqa: ASYNC110
            not await self._submit_transaction(self._truncate_log) and time.monotonic() < deadline
        ):
            await anyio.sleep(CHECKPOINT_RETRY_SECONDS)

    def read[T](self, operation: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        """Queue a read transaction, which sees one consistent snapshot."""
        return self._submit_transaction(lambda db: _run_transaction(db, operation, "BEGIN"))

    async def execute(self, sql: str, *args: Any) -> int:
        """Run one write statement and return the number of changed rows."""
        return await self.write(lambda db: db.execute(sql, args).rowcount)

    async def rows(self, sql: str, *args: Any) -> list[sqlite3.Row]:
        return await self.read(lambda db: db.execute(sql, args).fetchall())

    async def fetch_row(self, sql: str, *args: Any) -> sqlite3.Row | None:
        return next(iter(await self.rows(sql, *args)), None)

    async def poll_row(self, sql: str, *args: Any) -> sqlite3.Row | None:
        """As `fetch_row`, for a periodic query: it neither postpones nor cancels an idle VACUUM."""
        return await self._submit_transaction(
            lambda db: next(iter(db.execute(sql, args).fetchall()), None), is_activity=False
        )

    async def _run_migrations(self, migrations_by_owner: Mapping[str, Sequence[str]]) -> None:
        """Run every pending migration script in one transaction."""
        await self.write_with_reserve(lambda db: self._apply_migrations(db, migrations_by_owner))
        await self._submit_transaction(self._enable_auto_vacuum)
        if self._vacuum_request.exists():
            self._schedule_vacuum()

    async def open(self, migrations_by_owner: Mapping[str, Sequence[str]]) -> Path | None:
        """Open and migrate the database. If it was corrupt, return the path that it was
        moved to.
        """
        try:
            await self._run_migrations(migrations_by_owner)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _CORRUPTION_CODES:
                raise SetupError(f"cannot open {self.path}: {error}") from error
            damaged_path = await asyncio.wrap_future(self._worker.submit(self._quarantine_files))
            await self._run_migrations(migrations_by_owner)
            return damaged_path
        except OSError as error:
            raise SetupError(f"cannot open {self.path}: {error.strerror}") from error
        return None

    async def close(self) -> None:
        await self._tasks.close()
        if self._is_vacuum_scheduled:
            await self._submit_vacuum()
        await asyncio.wrap_future(self._worker.submit(self._disconnect))
        self._worker.shutdown()

    def _submit_transaction[T](
        self, operation: Callable[[sqlite3.Connection], T], is_activity: bool = True
    ) -> asyncio.Future[T]:
        def run() -> T:
            with self._use_connection() as db:
                try:
                    return operation(db)
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _CORRUPTION_CODES:
                        # Triggers an integrity check, which is too slow for every start.
                        self._corruption_marker.touch()
                    raise

        self._job_count += is_activity
        execution = self._worker.submit(run)

        def log_disk_full(result: asyncio.Future[T]) -> None:
            """Retrieve the error, or asyncio prints a traceback for each write with no awaiter."""
            if not result.cancelled() and (error := execution.exception()) and is_disk_full(error):
                log.info("a job on %s failed: %s", self.path, result.exception())

        result = asyncio.shield(asyncio.wrap_future(execution))
        result.add_done_callback(log_disk_full)
        return result

    @contextmanager
    def _use_connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._connection = self._connection or self._connect("NORMAL")
        except sqlite3.OperationalError as error:
            if not is_disk_full(error):
                raise
        if self._connection:
            yield self._connection
            return
        # There is no space for the log's shared index. An exclusive connection keeps the index in
        # memory, but locks out other servers, so it lasts for one operation.
        with closing(self._connect("EXCLUSIVE")) as db:
            yield db

    def _connect(self, locking_mode: str) -> sqlite3.Connection:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.parent.chmod(0o700)
        if not self.path.exists():
            self.path.touch(0o600)
        db = sqlite3.connect(self.path, timeout=self._timeout, isolation_level=None)
        try:
            self._configure(db, locking_mode)
        except sqlite3.OperationalError:
            db.close()
            raise
        return db

    def _configure(self, db: sqlite3.Connection, locking_mode: str) -> None:
        db.row_factory = sqlite3.Row
        db.create_function("casefold", 1, lambda text: text and casefold(text), deterministic=True)
        db.execute(f"PRAGMA locking_mode={locking_mode}")
        if not self.path.stat().st_size:
            db.execute("PRAGMA auto_vacuum=INCREMENTAL")
        # In WAL mode, NORMAL loses no data on SIGKILL and avoids an fsync per commit.
        journal, sync = (
            ("DELETE", "FULL") if is_network_filesystem(self.path.parent) else ("WAL", "NORMAL")
        )
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                db.execute(f"PRAGMA journal_mode={journal}")
                break
            except sqlite3.OperationalError as error:
                # The busy timeout does not cover this lock, and concurrent starts contend for it.
                if is_disk_full(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        db.executescript(
            f"PRAGMA synchronous={sync}; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON"
        )

    def _run_with_reserve[T](
        self, db: sqlite3.Connection, operation: Callable[[sqlite3.Connection], T]
    ) -> T:
        try:
            return _run_transaction(db, operation)
        except sqlite3.OperationalError as error:
            if not is_disk_full(error):
                raise
        self._reserve.release()
        try:
            self._checkpoint(db)
            return _run_transaction(db, operation)
        finally:
            self._truncate_log(db)

    def _resize_reserve(self, db: sqlite3.Connection) -> None:
        self._reserve.resize(max(0, get_database_size(db) - self.path.stat().st_size))

    def _checkpoint(self, db: sqlite3.Connection) -> bool:
        """Copy the log into the database file and truncate it. Return whether that succeeded."""
        for _ in range(2):
            try:
                return not get_pragma(db, "wal_checkpoint(TRUNCATE)")
            except sqlite3.OperationalError as error:
                if not is_disk_full(error):
                    raise
                self._reserve.release()
        return False

    def _truncate_log(self, db: sqlite3.Connection) -> bool:
        """As `_checkpoint`, but do not wait for readers. Restore the reserve if there is space."""
        db.execute("PRAGMA busy_timeout=0")
        try:
            is_truncated = self._checkpoint(db)
        finally:
            db.execute(f"PRAGMA busy_timeout={int(self._timeout * 1000)}")
        with suppress(DiskFullError):
            self._resize_reserve(db)
        return is_truncated

    def _enable_auto_vacuum(self, db: sqlite3.Connection) -> None:
        """Rewrite a file from 0.1.0 once: it cannot shrink, and its unused bytes hold old text."""
        if not has_auto_vacuum(db):
            self._vacuum(db)

    def _vacuum(self, db: sqlite3.Connection) -> None:
        """Rewrite the whole file. A failure changes nothing, and leaves the request pending."""
        try:
            require_free_space(self.path.parent, 2 * get_database_size(db))
            if not has_auto_vacuum(db):
                db.execute("PRAGMA auto_vacuum=INCREMENTAL")
            db.execute("VACUUM")
            db.set_progress_handler(None, 0)
            if self._truncate_log(db):
                self._vacuum_request.unlink(missing_ok=True)
        except sqlite3.OperationalError as error:
            log.info("VACUUM of %s was deferred: %s", self.path, error)

    def _vacuum_if_requested(self, db: sqlite3.Connection, job_count: int) -> None:
        """Stop as soon as more than ``job_count`` jobs have been submitted."""
        if self._vacuum_request.exists() and get_database_size(db) <= MAX_IDLE_VACUUM_BYTES:
            db.set_progress_handler(lambda: self._job_count > job_count, 1000)
            try:
                self._vacuum(db)
            finally:
                db.set_progress_handler(None, 0)

    def _schedule_vacuum(self) -> None:
        """Run VACUUM once no job has been submitted for `VACUUM_IDLE_SECONDS`.

        When SQLite moves a row between pages it can leave a copy in the old page's unused bytes,
        even with ``secure_delete``. Only VACUUM removes such a copy of a deleted row.
        """

        async def vacuum_when_idle() -> None:
            while True:
                job_count = self._job_count
                await anyio.sleep(VACUUM_IDLE_SECONDS)
                if self._job_count == job_count:
                    await self._submit_vacuum()
                    if self._job_count == job_count + 1:
                        return

        self._is_vacuum_scheduled = True
        if not self._tasks:
            self._tasks.spawn(vacuum_when_idle())

    def _submit_vacuum(self) -> asyncio.Future[None]:
        return self._submit_transaction(
            partial(self._vacuum_if_requested, job_count=self._job_count + 1)
        )

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _quarantine_files(self) -> Path:
        directory = self.path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")
        directory.mkdir(0o700)
        # Move first: closing would write the journal into the file, or remove it.
        for path in [*self.path.parent.glob(f"{self.path.name}*"), self._corruption_marker]:
            with suppress(FileNotFoundError):
                path.rename(directory / path.name)
        self._disconnect()
        return directory / self.path.name

    def _apply_migrations(
        self, db: sqlite3.Connection, migrations_by_owner: Mapping[str, Sequence[str]]
    ) -> None:
        if self._corruption_marker.exists():
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                error = sqlite3.DatabaseError("database disk image is malformed")
                error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
                raise error
            self._corruption_marker.unlink()
        db.execute("CREATE TABLE IF NOT EXISTS migrations (owner TEXT PRIMARY KEY, version INT)")
        versions = dict(db.execute("SELECT owner, version FROM migrations").fetchall())
        for owner, scripts in migrations_by_owner.items():
            version = versions.get(owner, 0)
            if version > len(scripts):
                raise SetupError(
                    f"{self.path} was written by a newer release ({owner} format {version}; "
                    f"this one reads up to {len(scripts)}). Upgrade to open it."
                )
            for number, script in enumerate(scripts[version:], version + 1):
                try:
                    _run_script(db, script)
                except sqlite3.OperationalError as error:
                    # For example, a lock or I/O error.
                    if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                        raise
                    raise SetupError(f"migration {number} of {owner} failed: {error}") from None
                db.execute("INSERT OR REPLACE INTO migrations VALUES (?, ?)", (owner, number))


def _run_transaction[T](
    db: sqlite3.Connection,
    operation: Callable[[sqlite3.Connection], T],
    begin: str = "BEGIN IMMEDIATE",
) -> T:
    with db:
        db.execute(begin)
        return operation(db)


def _run_script(db: sqlite3.Connection, script: str) -> None:
    """Run `script` statement by statement: `executescript` would commit the open transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
