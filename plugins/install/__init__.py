"""The `install` and `uninstall` commands, which add and remove the `codex` shim."""

import shlex
import shutil
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from claude_codex.core.api import App, Command, Daemon, Shim, hookimpl


@hookimpl
def commands() -> list[Command]:
    return [
        Command(
            "install",
            "put the `codex` shim on this host",
            install_shim,
            _add_arguments,
            repairs=True,
        ),
        Command(
            "uninstall",
            "remove the shim, and put back what was there",
            uninstall_shim,
            _add_arguments,
            repairs=True,
        ),
    ]


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bin-dir",
        type=Path,
        metavar="DIR",
        help="the shim's directory (default: $CODEX_INSTALL_DIR or ~/.local/bin, "
        "which the App puts first on PATH)",
    )


def install_shim(app: App, args: Namespace) -> int:
    variables = app.env.variables
    shim, default_shim = Shim(variables, args.bin_dir), Shim(variables)
    shim.install()
    print(f"Installed {shim.path}")
    if real_codex := shim.find_real_codex():
        print(f"Commands other than `codex app-server` go to the real Codex, {real_codex}")
    if (
        shim.path != default_shim.path
        and default_shim.path.exists()
        and not default_shim.is_installed
    ):
        print(
            f"The App will run {default_shim.path} instead. "
            "Install without --bin-dir to come first."
        )
    if _find_codex_directory(app) != shim.directory:
        callers = (
            "terminals and SDKs"
            if shim.path == default_shim.path
            else "the App, terminals and SDKs"
        )
        print(f"For {callers} to find it, add this to your login profile:")
        print(f'  export PATH={shlex.quote(str(shim.directory))}:"$PATH"')
    with suppress(OSError):  # `doctor` reports an unusable socket.
        daemon = Daemon(variables)
        if (
            (record := daemon.read_record())
            and record.is_outdated
            and daemon.request_idle_shutdown()
        ):
            print("The daemon from before will exit once its work is done.")
    print("\nNext:")
    print("  1. Run `claude-codex doctor`. If Claude Code is signed out, it says how to sign in.")
    print("  2. In the Codex App, add this host as a Remote connection.")
    return 0


def uninstall_shim(app: App, args: Namespace) -> int:
    variables = app.env.variables
    directories = [args.bin_dir] if args.bin_dir else [None, _find_codex_directory(app)]
    shims = [Shim(variables, directory) for directory in directories]
    if (shim := next((shim for shim in shims if shim.is_installed), None)) is None:
        print(f"No shim is installed in {shims[0].directory}; nothing was changed.")
        return 0
    shim.uninstall()
    print(f"Put the earlier {shim.path} back" if shim.path.exists() else f"Removed {shim.path}")
    with suppress(OSError):
        if Daemon(variables).request_idle_shutdown():
            print("The daemon will exit once its work is done.")
    print(f"Your threads stay in {app.env.home}")
    return 0


def _find_codex_directory(app: App) -> Path | None:
    """Return the directory of the first `codex` on PATH."""
    codex_path = shutil.which("codex", path=app.env.variables.get("PATH"))
    return Path(codex_path).parent if codex_path else None
