import subprocess

import pytest

from claude_codex.core.api import DESKTOP_APP_NAME
from claude_codex.plugins.app_compat.builds import KNOWN_BUILDS

OPT_OUTS = """turn/diff/updated warning thread/compacted thread/closed project/changed
    thread/project/updated command/exec/outputDelta"""


@pytest.fixture
def connect_app(server):
    """Return a function that connects a client with the App's name and opt-outs."""

    async def connect(build=KNOWN_BUILDS[-1], **capabilities):
        return await server.connect(
            DESKTOP_APP_NAME, build, optOutNotificationMethods=OPT_OUTS.split(), **capabilities
        )

    return connect


@pytest.fixture(scope="session")
def pack_asar(npm_install):
    """Return a function that packs a directory with Electron's asar CLI."""
    asar_cli = npm_install("@electron/asar", "3.4.1") / "node_modules/.bin/asar"

    def pack(directory, archive, *options):
        archive.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([asar_cli, "pack", *options, directory, archive], check=True)
        return archive

    return pack
