"""Reads and checks the prompt, directories and files of a call, before a thread exists."""

import codecs
import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from claude_codex.plugins.exec_client.errors import ExecError


def resolve_directory(path: str, flag: str) -> str:
    if not os.path.isdir(path):
        raise ExecError(f"{flag}: {path} is not a directory")
    return os.path.realpath(path)


def require_git_repository(cwd: str) -> None:
    if not any((directory / ".git").exists() for directory in (Path(cwd), *Path(cwd).parents)):
        raise ExecError(
            "Not inside a trusted directory and --skip-git-repo-check was not specified."
        )


def build_turn_request(args: Namespace) -> tuple[str, dict[str, Any], str] | None:
    """Return the method and params that start the turn, and the prompt to display.

    None means a fork without a prompt.
    """
    if args.subcommand == "review":
        target, description = _build_review_target(args)
        return "review/start", {"target": target}, description
    if args.subcommand == "fork" and args.prompt is None:
        if args.image or args.output_schema or args.output_last_message or args.ephemeral:
            raise ExecError("fork requires a prompt with -i, -o, --output-schema or --ephemeral")
        return None
    items = [{"type": "localImage", "path": _resolve_image(path)} for path in args.image]
    schema = _load_schema(args.output_schema) if args.output_schema else None
    prompt = read_prompt(args.prompt, append_stdin=True)
    items.append({"type": "text", "text": prompt})
    return "turn/start", {"input": items, "outputSchema": schema}, prompt


def read_prompt(argument: str | None, append_stdin: bool) -> str:
    """Return `argument`, or stdin if it is None or ``-``."""
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    if argument is None or argument == "-":
        if argument is None and not is_piped:
            raise ExecError("No prompt provided. Pass one as an argument, or pipe it into stdin.")
        if argument is None:
            print("Reading prompt from stdin...", file=sys.stderr)
        if not (text := _read_stdin()).strip():
            raise ExecError("No prompt provided via stdin.")
        return text
    prompt = _decode_text(os.fsencode(argument), "the prompt")
    if append_stdin and is_piped:
        print(
            "Reading additional input from stdin. Close stdin to start the turn.", file=sys.stderr
        )
        if (text := _read_stdin()).strip():
            return f"{prompt}\n\n<stdin>\n{text.removesuffix('\n')}\n</stdin>"
    if not prompt.strip():
        raise ExecError("The prompt is empty.")
    return prompt


def _read_stdin() -> str:
    return _decode_text(sys.stdin.buffer.read(), "stdin") if sys.stdin else ""


def _decode_text(data: bytes, source: str) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark, as Codex does."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ExecError(
            f"{source} is not valid {error.encoding.upper()} (byte offset {error.start}). "
            "Convert it to UTF-8."
        ) from None


def _resolve_image(path: str) -> str:
    if not os.path.isfile(path):
        raise ExecError(f"--image: {path} is not a file. Put `--` before a prompt that follows it.")
    return os.path.abspath(path)


def _load_schema(path: str) -> dict[str, Any]:
    try:
        schema = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise ExecError(f"Failed to read output schema file {path}: {error.strerror}") from None
    except ValueError as error:
        raise ExecError(f"Output schema file {path} is not valid JSON: {error}") from None
    if not isinstance(schema, dict):
        raise ExecError(f"Output schema file {path} must contain a JSON object")
    return schema


def _build_review_target(args: Namespace) -> tuple[dict[str, Any], str]:
    if args.uncommitted:
        return {"type": "uncommittedChanges"}, "current changes"
    if args.base:
        return {"type": "baseBranch", "branch": args.base}, f"changes against '{args.base}'"
    if args.commit:
        return {"type": "commit", "sha": args.commit, "title": args.title}, f"commit {args.commit}"
    if args.prompt is None:
        raise ExecError("Specify --uncommitted, --base, --commit, or custom review instructions")
    instructions = read_prompt(args.prompt, append_stdin=False).strip()
    return {"type": "custom", "instructions": instructions}, instructions
