"""`fs/*`: plain file operations, each run in a worker thread."""

import itertools
import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NotRequired, TypedDict

import anyio

from claude_codex.core.api import Json, Methods, Request, RpcError, wire
from claude_codex.plugins.workspace.params import (
    convert_os_error,
    decode_base64,
    encode_base64,
    require_absolute_path,
)

# As base64, a larger file would exceed the 64 MiB message limit.
MAX_READ_BYTES = 47 << 20

methods = Methods()
Operation = Callable[[Any], Json | None]


class FsCreateUniqueDirectoryParams(TypedDict):
    path: str
    subdirectories: NotRequired[list[str] | None]


def register_operation(
    name: str, params_type: type | None = None, ordered: bool = False
) -> Callable[[Operation], Operation]:
    """Register a blocking function of the params as the handler of method `name`."""

    def register(function: Operation) -> Operation:
        @methods.add(name, params_type, ordered=ordered)
        async def handle_request(request: Request, params: Json) -> Json:
            try:
                return await anyio.to_thread.run_sync(function, params) or {}
            except OSError as error:
                raise convert_os_error(error) from None

        return function

    return register


@register_operation("fs/readFile")
def read_file(params: wire.FsReadFileParams) -> Json:
    path = require_absolute_path(params["path"])
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise RpcError(f"path `{path}` is not a file")
    if status.st_size > MAX_READ_BYTES:
        raise RpcError(f"file is too large to read: limit is {MAX_READ_BYTES} bytes")
    with open(path, "rb") as file:
        return {"dataBase64": encode_base64(file.read())}


@register_operation("fs/writeFile", ordered=True)  # Concurrent writes would interleave.
def write_file(params: wire.FsWriteFileParams) -> None:
    path = require_absolute_path(params["path"])
    try:
        data = decode_base64(params["dataBase64"])
    except ValueError as error:
        raise RpcError(f"fs/writeFile requires valid base64 dataBase64: {error}") from None
    # Without O_NONBLOCK, a FIFO with no reader would block this thread forever.
    with open(path, "wb", opener=lambda p, flags: os.open(p, flags | os.O_NONBLOCK, 0o666)) as file:
        file.write(data)


@register_operation("fs/createDirectory")
def create_directory(params: wire.FsCreateDirectoryParams) -> None:
    if params.get("recursive") is False:
        os.mkdir(require_absolute_path(params["path"]))
    else:
        os.makedirs(require_absolute_path(params["path"]), exist_ok=True)


@register_operation("fs/createUniqueDirectory", FsCreateUniqueDirectoryParams)
def create_unique_directory(params: FsCreateUniqueDirectoryParams) -> Json:
    requested_path, names = (
        require_absolute_path(params["path"]),
        params.get("subdirectories") or [],
    )
    if not os.path.basename(requested_path):
        raise RpcError("path must have a parent directory")
    if len(names) > 16 or len(set(filter(_is_valid_name, names))) < len(names):
        raise RpcError(
            "subdirectories must contain at most 16 distinct directory names of up to 255 bytes"
        )
    os.makedirs(os.path.dirname(requested_path), exist_ok=True)
    for number in itertools.count(1):
        path = f"{requested_path}-{number}" if number > 1 else requested_path
        with suppress(FileExistsError):
            os.mkdir(path)
            break
    try:
        for name in names:
            os.mkdir(os.path.join(path, name))
    except OSError:
        return {"path": path, "subdirectoriesCreated": False}
    return {"path": path, "subdirectoriesCreated": True}


def _is_valid_name(name: str) -> bool:
    return name not in ("", ".", "..") and not {"/", "\0"} & set(name) and len(name.encode()) < 256


@register_operation("fs/getMetadata")
def get_metadata(params: wire.FsGetMetadataParams) -> Json:
    path = require_absolute_path(params["path"])
    status = os.stat(path)
    is_file = stat.S_ISREG(status.st_mode)
    return {
        "isDirectory": stat.S_ISDIR(status.st_mode),
        "isFile": is_file,
        "isSymlink": os.path.islink(path),
        "createdAtMs": int(getattr(status, "st_birthtime", 0) * 1000),
        "modifiedAtMs": status.st_mtime_ns // 1_000_000,
        "sizeBytes": status.st_size if is_file else None,
    }


@register_operation("fs/readDirectory")
def read_directory(params: wire.FsReadDirectoryParams) -> Json:
    with os.scandir(require_absolute_path(params["path"])) as listing:
        entries = [
            {"fileName": entry.name, "isDirectory": entry.is_dir(), "isFile": entry.is_file()}
            for entry in listing
            if not entry.is_symlink() or os.path.exists(entry)
        ]
    return {"entries": entries}


@register_operation("fs/remove")
def remove_path(params: wire.FsRemoveParams) -> None:
    path = require_absolute_path(params["path"])
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        if params.get("force") is False:
            raise
        return
    if not stat.S_ISDIR(mode):
        os.unlink(path)
    elif params.get("recursive") is False:
        os.rmdir(path)
    else:
        shutil.rmtree(path)


@register_operation("fs/copy")
def copy_path(params: wire.FsCopyParams) -> None:
    source, destination = (
        require_absolute_path(params["sourcePath"]),
        require_absolute_path(params["destinationPath"]),
    )
    if stat.S_ISDIR(os.lstat(source).st_mode):
        if not params.get("recursive"):
            raise RpcError("fs/copy requires recursive: true when sourcePath is a directory")
        real_source = os.path.realpath(source)
        if os.path.commonpath([real_source, os.path.realpath(destination)]) == real_source:
            raise RpcError("fs/copy cannot copy a directory to itself or one of its descendants")
    if not _copy_recursively(source, destination):
        raise RpcError("fs/copy only supports regular files, directories, and symlinks")


def _copy_recursively(source: str, destination: str) -> bool:
    """Return False for a pipe, socket or device. `shutil.copytree` would lose `errno`."""
    mode = os.lstat(source).st_mode
    if stat.S_ISLNK(mode):
        os.symlink(os.readlink(source), destination)
    elif stat.S_ISDIR(mode):
        os.makedirs(destination, exist_ok=True)
        for name in os.listdir(source):
            _copy_recursively(os.path.join(source, name), os.path.join(destination, name))
    elif stat.S_ISREG(mode):
        with suppress(shutil.SameFileError):
            shutil.copyfile(source, destination)
            shutil.copymode(source, destination)
    else:
        return False
    return True
