"""The entry point. It has few imports, so that the daemon binds its socket early."""

import os
import sys

from claude_codex.core.errors import SetupError


def main() -> int:
    if sys.getfilesystemencoding() != "utf-8":  # An installed script cannot pass Python flags.
        from claude_codex.core.installation import PYTHON_COMMAND

        os.execv(sys.executable, [*PYTHON_COMMAND, *sys.argv[1:]])
    try:
        exit_code = _dispatch_command(sys.argv[1:])
        sys.stdout.flush()  # Flushing a closed pipe at interpreter exit would print a traceback.
        return exit_code
    except BrokenPipeError:  # For example, the output was piped into `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SetupError, OSError) as error:
        print(f"claude-codex: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def mode() -> int:
    """The entry point of ``claude-codex-mode``."""
    sys.argv.insert(1, "mode")
    return main()


def _dispatch_command(argv: list[str]) -> int:
    if is_from_shim := argv[:1] == ["codex"]:  # The shim has already loaded runtime.env.
        del argv[0]
    if argv[:1] == ["app-server"] or (argv and argv[0].startswith("-") and "app-server" in argv):
        if not is_from_shim:
            _load_runtime_env()
    else:
        from claude_codex.core.standalone import list_standalone_commands, load_standalone_command

        if argv and (entry_point := list_standalone_commands().get(argv[0])):
            if not is_from_shim:
                _load_runtime_env()
            return load_standalone_command(entry_point)(argv[1:])
        from claude_codex.core.cli import subcommands

        return subcommands.run_subcommand(argv)
    from claude_codex.core.cli import app_server

    return app_server.run_app_server(argv)


def _load_runtime_env() -> None:
    from claude_codex.core.shim.runtime_env import RuntimeEnv

    variables = RuntimeEnv(os.environ).load()
    os.environ.clear()  # The file may unset a variable, such as a key.
    os.environ.update(variables)
