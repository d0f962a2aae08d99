"""A fake claude-p: accepts its published command line, and runs the real Claude Code."""

import argparse
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ("--cwd", "--input-file", "--timeout"):
    parser.add_argument(flag, required=True)
parser.add_argument("--dangerously-skip-permissions", action="store_true")
args, forwarded = parser.parse_known_args()
if args.dangerously_skip_permissions:  # Claude Code refuses that flag to root, as in a container.
    forwarded += ["--allowedTools", "Bash,Edit,Write"]
claude = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
os.chdir(args.cwd)
with open(args.input_file) as prompt:
    sys.exit(subprocess.run([claude, "-p", *forwarded], stdin=prompt).returncode)
