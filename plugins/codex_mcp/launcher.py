"""Starts a stdio MCP server with only the listed variables: ``launcher.py NAMES CWD COMMAND...``.

Claude Code adds its own environment to a server's ``env``, and ``env -i NAME=value`` would put
values on a command line. ``NAMES`` is a JSON array. This runs as a script, without site packages.
"""

import json
import os
import signal
import sys

START_FAILURE_EXIT_CODE = 127


def exec_server(names_json: str, cwd: str, *argv: str) -> None:
    names = json.loads(names_json)
    env = {name: os.environ[name] for name in names if name in os.environ}
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.chdir(cwd)
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"Cannot start {argv[0]} in {cwd}: {error.strerror}", file=sys.stderr)
        sys.exit(START_FAILURE_EXIT_CODE)


if __name__ == "__main__":
    exec_server(*sys.argv[1:])
