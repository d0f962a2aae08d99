"""The `codex` shell script, and the settings file that it reads."""

import os
import shutil
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claude_codex.core.api import RuntimeEnv, SetupError, Shim
from claude_codex.core.installation import COMPAT_VERSION


def write_script(path, text='echo "real $*"'):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def real_codex_stub(host):
    path = write_script(host.scratch.root / "real" / "codex")
    host.env["PATH"] += f":{path.parent}"
    return path


@pytest.fixture
def runtime_env_file(host):
    path = RuntimeEnv(host.env).path
    path.parent.mkdir(0o700)
    path.touch(0o600)
    return path


@pytest.mark.parametrize("args", ["--version", "-V", "version", "-c a=b --version"])
def test_version_requires_only_shell(host, args):
    host.shim.write_text(host.shim.read_text().replace(sys.executable, "/gone"))

    result = host.codex(*args.split(), env=host.env | {"PATH": "/nowhere"})

    assert (result.stdout, result.stderr) == (f"codex-cli {COMPAT_VERSION} (claude-codex)\n", "")


def test_missing_installation_is_reported(host):
    host.shim.write_text(host.shim.read_text().replace(sys.executable, "/gone"))

    result = host.codex("app-server")

    assert result.returncode == 127
    assert "run `claude-codex install`" in result.stderr


@pytest.mark.anyio
async def test_shim_and_server_report_same_version(host):
    host.env |= {"CODEX_SHIM_COMPAT_VERSION": "0.170.0", "CLAUDE_CODEX_VERSION_SUFFIX": ""}
    host.configure(MOCK=1)

    assert host.codex("--version").stdout == "codex-cli 0.170.0\n"
    async with host.stdio() as client:
        assert (await client.initialize())["userAgent"].startswith("test/0.170.0 ")


@pytest.mark.parametrize(
    "args",
    [
        "",
        "exec app-server",
        "-m app-server",
        "-c app-server login",
        "-- app-server",
        "exec --version",
        "app-server generate-ts",
        "-c a=b app-server --enable x generate-json-schema --out d",
    ],
)
def test_other_commands_are_forwarded_to_real_codex(host, real_codex_stub, args):
    assert host.codex(*args.split()).stdout == f"real {args}\n"


@pytest.mark.parametrize(
    ("variables", "passes_through"),
    [
        ({"RUNTIME_TYPE": " Codex "}, True),
        ({"RUNTIME_TYPE": "real-codex"}, False),
        ({"ROUTE": "codex", "RUNTIME_TYPE": "claude-p"}, True),
        ({"ROUTE": "claude-p", "RUNTIME_TYPE": "codex"}, False),
        ({"RUNTIME_TYPE": "codex-proxy"}, False),
        ({"RUNTIME_TYPE": "codex", "MOCK": "Yes "}, False),
    ],
)
def test_passthrough_forwards_all_commands(host, real_codex_stub, variables, passes_through):
    host.configure(**variables)

    assert (host.codex("--version").stdout == "real --version\n") == passes_through
    assert host.codex("app-server", "--listen", "off").stdout.startswith("real") == passes_through
    assert Shim(host.env).is_passthrough() == passes_through


def test_real_codex_lookup_skips_shims_and_working_directory(host, real_codex_stub):
    root = host.scratch.root
    (root / "link").symlink_to(host.shim.parent)
    shutil.copytree(host.shim.parent, root / "copy")
    write_script(root / "other" / "codex", 'exec node "$CLAUDE_CODEX_ADAPTER"')
    write_script(root / "manager" / "codex", f'exec {host.shim} "$@"')
    write_script(host.scratch.project / "codex", "echo from the repository")
    host.env["PATH"] = f".::{root}/link:{root}/copy:{root}/other:{host.env['PATH']}"
    host.env["CODEX_REAL"] = str(root / "copy" / "codex")

    assert Shim(host.env).find_real_codex() == real_codex_stub
    host.env["PATH"] = f"{root}/manager:{host.env['PATH']}"
    assert host.codex("login").stdout == "real login\n"


def test_codex_real_takes_precedence_and_must_exist(host, real_codex_stub):
    host.env["CODEX_REAL"] = str(
        explicit_codex := write_script(real_codex_stub.with_name("my codex"), "echo named")
    )
    assert host.codex("login").stdout == "named\n"

    explicit_codex.unlink()
    result = host.codex("login")

    assert result.returncode == 127
    assert "set CODEX_REAL" in result.stderr


def test_python_imports_nothing_from_working_directory(host):
    project = host.scratch.project
    for name in ("json", "argparse", "sitecustomize", "claude_codex", "transport", "stat"):
        (project / f"{name}.py").write_text("open('imported', 'w')")
    host.env["PYTHONPATH"] = "."
    host.configure(MOCK=1)
    host.start_daemon()

    assert "userAgent" in host.daemon.send_request()
    assert host.codex("app-server", "proxy").returncode == 0
    assert not (project / "imported").exists()


@pytest.mark.parametrize(
    "text",
    [
        'export CLAUDE_CODEX_VERSION_SUFFIX="$LANG"\n',
        "\ufeffCLAUDE_CODEX_VERSION_SUFFIX=C.UTF-8\r\n\r\n# a comment\r\n",
        "  export CLAUDE_CODEX_VERSION_SUFFIX = 'C.UTF-8' # spaced",
        "source /dev/null && CLAUDE_CODEX_VERSION_SUFFIX=C.UTF-8",
        "CLAUDE_CODEX_VERSION_SUFFIX=C.UTF-8\nreturn 1\nCLAUDE_CODEX_VERSION_SUFFIX=",
        "set -eu\necho noise\nread -r line || :\nCLAUDE_CODEX_VERSION_SUFFIX=C.UTF-8",
    ],
)
def test_runtime_env_overrides_login_env_in_any_file_format(host, runtime_env_file, text):
    runtime_env_file.write_bytes(text.encode())
    host.configure(VERSION_SUFFIX="login")

    assert host.codex("--version").stdout == f"codex-cli {COMPAT_VERSION} (C.UTF-8)\n"
    assert RuntimeEnv(host.env).load()["CLAUDE_CODEX_VERSION_SUFFIX"] == "C.UTF-8"


@pytest.mark.parametrize(("part", "mode"), [("file", 0o620), ("file", 0o602), ("folder", 0o777)])
def test_runtime_env_writable_by_others_is_never_sourced_or_updated(
    host, runtime_env_file, part, mode
):
    runtime_env_file.write_text("touch ran\n")
    (runtime_env_file if part == "file" else runtime_env_file.parent).chmod(mode)

    for result in (host.codex("--version"), host.claude_codex("app-server")):
        assert (result.returncode, result.stdout) == (1, "")
        assert f"chmod go-w {runtime_env_file.parent}" in result.stderr
    with pytest.raises(SetupError, match="other users can change"):
        RuntimeEnv(host.env).update({"A": "1"})
    assert not (host.scratch.project / "ran").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a file away")
@pytest.mark.parametrize("part", ["file", "folder"])
def test_runtime_env_owned_by_other_user_is_rejected(host, runtime_env_file, part):
    os.chown(runtime_env_file if part == "file" else runtime_env_file.parent, 65534, -1)

    assert "other users can change" in host.codex("--version").stderr


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])  # macOS's sh is Bash.
@pytest.mark.parametrize(
    ("line", "encoding", "expected_error"),
    [
        ("KEY=(hunter2", "utf-8", "not valid POSIX shell"),
        ("KEY='hunter2", "utf-8", "not valid POSIX shell"),
        ("KEY=hunter2\n}", "utf-8", "not valid POSIX shell"),
        ("A=1\rKEY=hunter2", "utf-8", "save it with LF"),
        ("KEY=hunter2", "utf-16", "save it as UTF-8"),
    ],
)
def test_invalid_runtime_env_is_reported_without_executing_or_quoting(
    host, runtime_env_file, shell, line, encoding, expected_error
):
    runtime_env_file.write_text(f"touch ran\n{line}\n", encoding)

    result = host.run(*shell, host.shim, "--version")

    assert (result.returncode, result.stdout) == (1, "")
    assert str(runtime_env_file) in result.stderr
    assert expected_error in result.stderr
    assert "hunter2" not in result.stderr
    assert not (host.scratch.project / "ran").exists()


def test_normalized_runtime_env_requires_only_find(host, runtime_env_file):
    runtime_env_file.write_text(
        "# Mine\nexport CLAUDE_CODEX_RUNTIME_TYPE=claude-p\nCLAUDE_CODEX_MOCK=0\n"
    )
    (bin_directory := host.scratch.root / "only").mkdir()
    (bin_directory / "find").symlink_to(shutil.which("find"))

    result = host.codex("--version", env=host.env | {"PATH": str(bin_directory)})

    assert (result.stdout, result.stderr) == (f"codex-cli {COMPAT_VERSION} (claude-codex)\n", "")


def test_update_replaces_only_matching_assignments(host, runtime_env_file):
    runtime_env_file.write_bytes(
        b"\xef\xbb\xbfA=1\r\n# \xff mine\r\nexport AB=2\r\n  export A = 3\r\nC=4"
    )

    RuntimeEnv(host.env).update({"A": "x y", "C": None})

    assert runtime_env_file.read_bytes() == b"# \xff mine\nexport AB=2\nexport A='x y'\n"


@pytest.mark.parametrize("text", ["export A=1 B=2\n", "A='two\nlines'\n", "A=1;B=2\n"])
def test_update_rejects_compound_assignment_line(host, runtime_env_file, text):
    runtime_env_file.write_text(text)

    with pytest.raises(SetupError, match=r"runtime\.env:1"):
        RuntimeEnv(host.env).update({"A": "2"})
    assert runtime_env_file.read_text() == text


@pytest.mark.parametrize("text", ["if true; then\n  A=1\nfi\n", "[ -t 0 ] || return\nA=1\n"])
def test_update_rejects_breaking_or_ineffective_change(host, runtime_env_file, text):
    runtime_env_file.write_text(text)

    with pytest.raises(SetupError, match="changing A: edit it by hand"):
        RuntimeEnv(host.env).update({"A": "2"})
    assert runtime_env_file.read_text() == text


@settings(
    derandomize=True,
    max_examples=15,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(value=st.text(" \t'\"\\$`;#=&(aé\u2028\x85", max_size=12))
def test_saved_value_round_trips(host, runtime_env_file, value):
    RuntimeEnv(host.env).update({"A": value})

    assert RuntimeEnv(host.env).load()["A"] == value
