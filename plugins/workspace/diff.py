"""`gitDiffToRemote`: all of a checkout's changes that no remote has, as one patch."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import anyio

from claude_codex.core.api import (
    Json,
    Methods,
    Request,
    RpcError,
    build_git_config_variables,
    disable_git_filters,
    run_git,
)

MAX_DIFF_BYTES = 32 << 20
GIT_TIMEOUT_SECONDS = 60
# Each flag either stops the repository's config from running a program, or keeps the patch
# applicable.
DIFF_ARGS = (
    *("diff", "--binary", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative"),
    *("--ignore-submodules=dirty", "--submodule=short", "--unified=3"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)

methods = Methods()


class GitDiffToRemoteParams(TypedDict):
    cwd: str


class _DiffError(Exception):
    """The message states why the diff cannot be computed."""


@methods.add("gitDiffToRemote", GitDiffToRemoteParams)
async def diff_to_remote(request: Request, params: GitDiffToRemoteParams) -> Json:
    env, cwd = request.app.env.variables, params["cwd"]
    try:
        if not await anyio.to_thread.run_sync(os.path.isdir, cwd):
            raise _DiffError("it is not a directory")
        repo_root = os.fsdecode(
            await _run_git(env, cwd, "rev-parse", "--show-toplevel")
        ).removesuffix("\n")
        base = await _find_remote_base(env, repo_root)
        return {"sha": base, "diff": await _build_diff(env, repo_root, base)}
    except _DiffError as cause:
        raise RpcError(f'failed to compute git diff to remote for cwd: "{cwd}": {cause}') from None


async def _run_git(env: Mapping[str, str], cwd: str, *args: str, input: bytes = b"") -> bytes:
    if (output := await run_git(env, cwd, *args, input=input, timeout=GIT_TIMEOUT_SECONDS)) is None:
        raise _DiffError(f"`git {' '.join(args)}` failed there")
    return output


async def _find_remote_base(env: Mapping[str, str], repo_root: str) -> str:
    """Return the newest ancestor of ``HEAD`` that a remote has."""
    unpushed = await _run_git(
        env, repo_root, "rev-list", "--boundary", "HEAD", "--not", "--remotes", "--"
    )
    pushed = [line[1:] for line in unpushed.decode().split() if line.startswith("-")]
    if unpushed and not pushed:
        raise _DiffError("no remote has any of its commits")
    newest = await _run_git(env, repo_root, "merge-base", "--independent", *(pushed or ["HEAD"]))
    return newest.decode().split()[0]


async def _build_diff(env: Mapping[str, str], repo_root: str, base: str) -> str:
    """Add untracked files to a copy of the index, so one `git diff` covers them without following
    symbolic links.
    """
    if (safe_env := await disable_git_filters(env, repo_root)) is None:
        raise _DiffError("git cannot read its config")
    # A task group would wrap `_DiffError` in an `ExceptionGroup`.
    index, untracked_output = await asyncio.gather(  # noqa: TID251
        _run_git(safe_env, repo_root, "rev-parse", "--git-path", "index"),
        _run_git(safe_env, repo_root, "ls-files", "-z", "--others", "--exclude-standard"),
    )
    # A name that ends in a slash is a nested repository.
    untracked_names = [
        name for name in untracked_output.split(b"\0") if name and not name.endswith(b"/")
    ]
    # Before git reads them all.
    _check_size(await anyio.to_thread.run_sync(_sum_file_sizes, repo_root, untracked_names))
    # Git reads an entry without timestamps from disk, so its object id is irrelevant.
    entries = [b"100644 %s\t%s\0" % (base.encode(), name) for name in untracked_names]
    with tempfile.TemporaryDirectory() as temporary_directory:
        safe_env["GIT_INDEX_FILE"] = os.path.join(temporary_directory, "index")
        with suppress(FileNotFoundError):
            original = os.path.join(repo_root, os.fsdecode(index).removesuffix("\n"))
            await anyio.to_thread.run_sync(shutil.copy2, original, safe_env["GIT_INDEX_FILE"])
        update_index_args = ("update-index", "--no-split-index", "-z", "--index-info")
        await _run_git(
            safe_env,
            repo_root,
            "-c",
            "core.ignoreStat=false",
            *update_index_args,
            input=b"".join(entries),
        )
        with suppress(UnicodeDecodeError):  # JSON cannot carry these bytes, but a binary patch can.
            return await _read_patch(safe_env, repo_root, base)
        safe_env |= build_git_config_variables(
            safe_env,
            await _build_binary_diff_config(safe_env, repo_root, base, temporary_directory),
        )
        with suppress(UnicodeDecodeError):
            return await _read_patch(safe_env, repo_root, base)
    raise _DiffError("a file that has git's `diff` attribute set is not UTF-8 text")


async def _build_binary_diff_config(
    env: Mapping[str, str], repo_root: str, base: str, temporary_directory: str
) -> dict[str, str]:
    """Return git config that treats changed files as binary, even with ``diff=python``."""
    attributes = Path(temporary_directory, "attributes")
    await anyio.to_thread.run_sync(attributes.write_text, "* -diff\n")
    changed = await _run_git(
        env, repo_root, *DIFF_ARGS, "--name-only", "--no-renames", "-z", base, "--"
    )
    attribute_output = await _run_git(
        env, repo_root, "check-attr", "-z", "--stdin", "diff", input=changed
    )
    drivers = {
        f"diff.{os.fsdecode(name)}.binary": "true" for name in attribute_output.split(b"\0")[2::3]
    }
    return drivers | {"core.attributesFile": str(attributes)}


async def _read_patch(env: Mapping[str, str], repo_root: str, base: str) -> str:
    patch = await _run_git(env, repo_root, "-c", "core.quotePath=true", *DIFF_ARGS, base, "--")
    _check_size(len(patch))
    return patch.decode()


def _sum_file_sizes(repo_root: str, names: list[bytes]) -> int:
    total = 0
    for name in names:
        with suppress(OSError):
            total += os.lstat(os.path.join(repo_root, os.fsdecode(name))).st_size
    return total


def _check_size(size: int) -> None:
    if size > MAX_DIFF_BYTES:
        raise _DiffError(
            f"it is larger than {MAX_DIFF_BYTES >> 20} MiB: push or ignore large files"
        )
