"""The `exec` command: a client of the `exec` plugin.

Scripts wait for its startup on every call, so it imports `claude_codex.core.client_api` and never
`claude_codex.core.api`.
"""

import sys
from collections.abc import Sequence

from claude_codex.plugins.exec_client.arguments import parse_arguments
from claude_codex.plugins.exec_client.errors import ExecError
from claude_codex.plugins.exec_client.runner import run_command


def main(argv: Sequence[str]) -> int:
    """run one prompt non-interactively, as `codex exec` does"""
    try:
        return run_command(parse_arguments(argv))
    except ExecError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
