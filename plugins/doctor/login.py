"""Reproduces the App's login in the user's shell, and checks its output and environment."""

import getpass
import marshal
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from claude_codex.core.api import Finding, RuntimeEnv, SetupError, Shim

LOGIN_TIMEOUT_SECONDS = 30
VERSION_TIMEOUT_SECONDS = 30
SSH_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
OUTPUT_MARKER = "claude-codex-doctor-mark"
# Like the App, print a marker that ends the ignored output, then prepend the install directory to
# PATH.
PAYLOAD = (
    f'printf {OUTPUT_MARKER}; PATH="${{CODEX_INSTALL_DIR:-$HOME/.local/bin}}:$PATH"; export PATH; '
)
DUMP_ENV_SCRIPT = "import marshal, os, sys; marshal.dump(dict(os.environ), open(sys.argv[1], 'wb'))"
# The variables that affect where threads are stored, how they run or which account is billed.
RELEVANT_VARIABLES = re.compile(
    r"CLAUDE_CODEX_(?!CHILD_ID).*|ANTHROPIC_.*|CLAUDE_CODE_(USE_.*|OAUTH_TOKEN)"
    r"|CLAUDE_CONFIG_DIR|CODEX_(HOME|REAL)"
)
INSTALL_REMEDY = "Run `claude-codex install`."


def check_login(variables: Mapping[str, str]) -> Iterator[Finding]:
    shell = variables.get("SHELL") or "/bin/sh"
    try:
        login_output, login_env = _run_login_shell(shell, variables)
    except (OSError, SetupError) as error:
        remedy = "Its start-up files must not wait for input, exit or `exec` another shell."
        yield Finding("fail", "login", f"{shell}: {error}", remedy)
        return
    if login_output:
        detail = f"the start-up files of {shell} print {len(login_output)} bytes to standard output"
        remedy = "The App skips what comes early, but one late byte ends its connection. "
        yield Finding("warn", "login", detail, remedy + "Print only `if [ -t 1 ]`.")
    else:
        yield Finding("ok", "login", f"{shell} starts quietly")
    yield _check_shim(variables, login_env)
    yield from _check_variables(variables, login_env)


def _build_shell_arguments(shell: str) -> list[str]:
    """Return the arguments with which the App makes `shell` log in and run the payload."""
    exec_command = 'exec /bin/sh -c "$CODEX_REMOTE_PAYLOAD"'
    if (name := Path(shell).name) in ("csh", "tcsh"):  # These accept -l only as their sole flag.
        files = (f"if ( -r {file} ) source {file}" for file in ("/etc/csh.login", "~/.login"))
        return ["-i", "-c", "; ".join(["set loginsh=1", *files, exec_command])]
    return [
        "-l",
        "-i",
        "-c",
        "exec /bin/sh -c $env.CODEX_REMOTE_PAYLOAD" if name == "nu" else exec_command,
    ]


def _run_login_shell(shell: str, variables: Mapping[str, str]) -> tuple[bytes, dict[str, str]]:
    """Run `shell` in SSH's initial environment. Return its stdout and final environment."""
    user, home = variables.get("USER") or getpass.getuser(), variables.get("HOME") or Path.home()
    with tempfile.NamedTemporaryFile() as dump, tempfile.TemporaryFile() as output:
        env = {"HOME": str(home), "USER": user, "LOGNAME": user, "SHELL": shell, "PATH": SSH_PATH}
        dump_command = shlex.join(
            [sys.executable, "-I", "-S", "-Xutf8", "-c", DUMP_ENV_SCRIPT, dump.name]
        )
        try:
            subprocess.run(
                [shell, *_build_shell_arguments(shell)],
                env=env | {"CODEX_REMOTE_PAYLOAD": PAYLOAD + dump_command},
                cwd=home,
                stdin=subprocess.DEVNULL,
                # Not a pipe, since a program that the login starts may keep it open.
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=LOGIN_TIMEOUT_SECONDS,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            raise SetupError(f"still starting after {LOGIN_TIMEOUT_SECONDS} s") from None
        output.seek(0)
        login_output, dumped = output.read(), dump.read()
    if OUTPUT_MARKER.encode() not in login_output or not dumped:
        raise SetupError("it never ran the App's command")
    return login_output.replace(OUTPUT_MARKER.encode(), b""), marshal.loads(dumped)


def _check_shim(variables: Mapping[str, str], login_env: Mapping[str, str]) -> Finding:
    codex_path = shutil.which("codex", path=login_env["PATH"])
    if codex_path and (shim := Shim(login_env, Path(codex_path).resolve().parent)).is_installed:
        return _check_installed(shim, login_env)
    for path, source in ((login_env["PATH"], "login"), (variables.get("PATH", ""), "terminal")):
        shims = (
            Shim(login_env, Path(directory)) for directory in path.split(os.pathsep) if directory
        )
        if not (shim_path := next((shim.path for shim in shims if shim.is_installed), None)):
            continue
        remedy = (
            "Run `claude-codex install` without --bin-dir: the App looks in that directory first."
        )
        if source == "login":
            return Finding(
                "fail", "shim", f"{codex_path} comes before {shim_path} on the App's PATH", remedy
            )
        return Finding(
            "fail", "shim", f"{shim_path} is on this terminal's PATH, not the App's", remedy
        )
    detail = (
        f"the App would run {codex_path}, which is not the shim" if codex_path else "not installed"
    )
    return Finding("fail", "shim", detail, INSTALL_REMEDY)


def _check_installed(shim: Shim, login_env: Mapping[str, str]) -> Finding:
    if not shim.is_current:
        return Finding("fail", "shim", f"{shim.path} is from another installation", INSTALL_REMEDY)
    try:
        probe = subprocess.run(
            [shim.path, "--version"],
            env=login_env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=VERSION_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        detail = f"`codex --version` did not finish within {VERSION_TIMEOUT_SECONDS} s"
        remedy = f"Remove the command that blocks from {RuntimeEnv(login_env).path}."
        return Finding("fail", "shim", detail, remedy)
    if probe.returncode:
        reason = probe.stderr.strip().rpartition("\n")[2].removeprefix("claude-codex: ")
        return Finding("fail", "shim", "`codex --version` fails", reason)
    if Shim(RuntimeEnv(login_env).load()).is_passthrough():
        remedy = "For Claude Code, unset CLAUDE_CODEX_ROUTE and CLAUDE_CODEX_RUNTIME_TYPE."
        return Finding("warn", "shim", "it forwards every command to the real Codex", remedy)
    if probe.stderr:  # Do not print stderr: it may quote a secret.
        detail = (
            f"{RuntimeEnv(login_env).path} prints something, so one of its lines may have failed"
        )
        remedy = "`codex --version` shows it. A value with spaces needs quotes."
        return Finding("warn", "shim", detail, remedy)
    return Finding("ok", "shim", f"the App runs {shim.path}: {probe.stdout.strip()}")


def _check_variables(
    variables: Mapping[str, str], login_env: Mapping[str, str]
) -> Iterator[Finding]:
    """Report where the App's environment differs from `variables`, which the other checks use."""
    file = RuntimeEnv(login_env)
    try:
        app_env = file.load()
    except SetupError:
        return  # `_check_shim` has reported the error.
    defaults = {"CODEX_HOME": f"{login_env['HOME']}/.codex"}
    terminal_env, app_env = defaults | dict(variables), defaults | app_env
    names = sorted(
        n
        for n in terminal_env | app_env
        if RELEVANT_VARIABLES.fullmatch(n) and terminal_env.get(n) != app_env.get(n)
    )
    if names:
        detail = f"the App's login differs from this terminal in {', '.join(names)}"
        yield Finding("warn", "environment", detail, f"Set in {file.path} what both should see.")
