"""Runs processes in a private mount namespace, so that tests never write to the real /etc."""

import shlex
import shutil
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from claude_codex.core.testing import Client
from claude_codex.core.testing.schema import find_schema_violation

UNSHARE_COMMAND = ("unshare", "--map-root-user", "--mount")
POLICY_DIRECTORY_NAMES = ("claude-code", "codex")


class MountNamespace:
    """Each process started through this class gets a new namespace with the same mounts.

    /etc/claude-code and /etc/codex are bind mounts of scratch directories, so a running process
    sees later changes to their files. The rest of /etc is read-only.
    """

    def __init__(self, host):
        if not shutil.which("unshare") or subprocess.run([*UNSHARE_COMMAND, "true"]).returncode:
            pytest.skip("needs unshare and user namespaces")
        self.host = host
        self.etc_directory = host.scratch.root / "etc"
        overlay_options = f"lowerdir={self.etc_directory}:/etc"
        self._mount_arguments = [["-t", "overlay", "-o", overlay_options, "overlay", "/etc"]]
        for name in POLICY_DIRECTORY_NAMES:
            (self.etc_directory / name).mkdir(parents=True)
            self._mount_arguments.append(["--bind", str(self.etc_directory / name), f"/etc/{name}"])

    def write_etc_file(self, relative_path, content):
        """Write /etc/``relative_path`` and return its scratch path. Non-text content is JSON."""
        assert Path(relative_path).parts[0] in POLICY_DIRECTORY_NAMES
        return self.host.scratch.write(self.etc_directory / relative_path, content)

    def add_tmpfs(self, mount_point, size_bytes):
        """Mount an empty tmpfs at ``mount_point`` for each process started after this call."""
        mount_point.mkdir(parents=True, exist_ok=True)
        options = f"size={size_bytes},mode=700"
        self._mount_arguments.append(["-t", "tmpfs", "-o", options, "tmpfs", str(mount_point)])

    def wrap_command(self, *argv):
        """Return a command line that runs ``argv`` in a namespace, with the same process id.

        Other processes reach the namespace's files through /proc/<pid>/root.
        """
        mounts = [shlex.join(["mount", *arguments]) for arguments in self._mount_arguments]
        script = " && ".join([*mounts, 'exec "$@"'])
        return [*UNSHARE_COMMAND, "sh", "-c", script, "sh", *map(str, argv)]

    @asynccontextmanager
    async def start_server(self, *arguments):
        """Run ``codex <arguments>`` (default: ``app-server``) and yield an initialized client."""
        host = self.host
        argv = self.wrap_command(host.shim, *(arguments or ["app-server"]))
        async with Client.stdio(
            argv, host.env, find_schema_violation, host.scratch.project
        ) as client:
            host.clients.append(client)
            await client.initialize()
            yield client
