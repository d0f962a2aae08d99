import pytest

from claude_codex.core.api import RuntimeEnv


@pytest.fixture
def host_without_shim(host):
    host.shim.unlink()
    return host


def install_real_codex(host, name):
    """Replace the shim with a symlink to a script, as Codex's installer would."""
    target = host.scratch.write(host.scratch.root / name, f"#!/bin/sh\necho {name}\n")
    target.chmod(0o755)
    host.shim.unlink(missing_ok=True)
    host.shim.symlink_to(target)
    return target


def test_real_codex_stays_reachable_and_is_restored_on_uninstall(host_without_shim):
    target = install_real_codex(host_without_shim, "real")

    for _ in range(2):
        assert "claude-codex doctor" in host_without_shim.claude_codex("install").stdout

    assert "(claude-codex)" in host_without_shim.codex("--version").stdout
    assert host_without_shim.codex("login").stdout == "real\n"
    assert host_without_shim.claude_codex("uninstall").returncode == 0
    assert list(host_without_shim.shim.parent.iterdir()) == [host_without_shim.shim]
    assert host_without_shim.shim.readlink() == target
    assert "nothing was changed" in host_without_shim.claude_codex("uninstall").stdout
    assert host_without_shim.codex("--version").stdout == "real\n"


def test_reinstall_uses_newer_codex_and_keeps_older_backup(host_without_shim):
    for name in ("older", "newer"):
        install_real_codex(host_without_shim, name)
        host_without_shim.claude_codex("install")

    assert host_without_shim.codex("login").stdout == "newer\n"
    assert {path.resolve().name for path in host_without_shim.shim.parent.iterdir()} == {
        "codex",
        "older",
        "newer",
    }


def test_custom_bin_dir_prints_path_and_precedence_advice(host_without_shim):
    install_real_codex(host_without_shim, "real")
    directory = host_without_shim.scratch.home / "it's my bin"

    stdout = host_without_shim.claude_codex("install", "--bin-dir", str(directory)).stdout

    assert f"The App will run {host_without_shim.shim} instead" in stdout
    assert "export PATH=" in stdout
    assert host_without_shim.run(directory / "codex", "login").stdout == "real\n"
    host_without_shim.claude_codex("uninstall", "--bin-dir", str(directory))
    assert list(directory.iterdir()) == []


def test_install_and_uninstall_work_with_invalid_settings(host_without_shim):
    RuntimeEnv(host_without_shim.env).update(
        {"CLAUDE_CODEX_MOCK": "maybe", "CLAUDE_CODEX_SOCKET_PATH": "x"}
    )

    assert host_without_shim.claude_codex("install").returncode == 0
    assert "CLAUDE_CODEX_MOCK" in host_without_shim.claude_codex("status").stderr
    assert host_without_shim.claude_codex("uninstall").returncode == 0
    assert not host_without_shim.shim.exists()


def test_uninstall_stops_daemon(host):
    host.configure(MOCK=1)
    daemon = host.start_daemon()
    host.daemon.send_request()

    host.claude_codex("uninstall")

    assert daemon.wait(60) == 0
