"""The product installed from a wheel, outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from claude_codex.core.installation import CORE_DIRECTORY

pytestmark = pytest.mark.anyio


async def test_shim_from_installed_wheel_runs_turn(host, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "a venv"
    for directory in ("core", "plugins"):
        shutil.copytree(
            CORE_DIRECTORY.with_name(directory),
            source / directory,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(CORE_DIRECTORY.with_name(file), source)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", source, "--out-dir", tmp_path], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([*uv, "pip", "install", "--no-deps", "--python", venv, wheel], check=True)
    shutil.rmtree(source)
    # Reuse this environment's dependencies. This skips the checkout's editable install hook.
    site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    host.shim.unlink()

    assert host.run(venv / "bin" / "claude-codex", "install").returncode == 0

    assert str(CORE_DIRECTORY.parent) not in host.shim.read_text()
    host.start_daemon()
    async with host.proxy() as client:
        await client.initialize()
        assert (await client.run(await client.start_thread(), "hello")).text == "Scripted reply."
