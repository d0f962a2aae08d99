"""Reads and frees the pages of an SQLite file."""

import sqlite3

VACUUM_STEP_PAGES = 64
_AUTO_VACUUM_INCREMENTAL = 2


def get_pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def get_database_size(db: sqlite3.Connection) -> int:
    """The size in bytes that the database file will have after a checkpoint."""
    return get_pragma(db, "page_count") * get_pragma(db, "page_size")


def has_auto_vacuum(db: sqlite3.Connection) -> bool:
    return get_pragma(db, "auto_vacuum") == _AUTO_VACUUM_INCREMENTAL


def run_vacuum_step(db: sqlite3.Connection) -> bool:
    """Remove up to `VACUUM_STEP_PAGES` free pages. Return whether there were any to remove."""
    free_page_count = get_pragma(db, "freelist_count")
    db.execute(f"PRAGMA incremental_vacuum({VACUUM_STEP_PAGES})").fetchall()
    return get_pragma(db, "freelist_count") < free_page_count
