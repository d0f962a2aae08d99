"""Extracts every command that a shell script visibly runs, including those inside wrappers."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from claude_codex.plugins.codex_rules.rules import Argv

MAX_NESTING_DEPTH = 16
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"})
WRAPPER_VALUE_OPTIONS = {
    **dict.fromkeys(("builtin", "busybox", "command", "coproc", "noglob", "nohup", "setsid"), ""),
    "doas": "-C -u",
    "env": "-C -u --chdir --unset",
    "exec": "-a",
    "flock": "-E -w --conflict-exit-code --timeout",
    "ionice": "-c -n --class --classdata",
    "nice": "-n --adjustment",
    "stdbuf": "-e -i -o --error --input --output",
    "sudo": "-C -D -R -T -U -g -h -p -r -t -u --chdir --group --host --prompt --user",
    "time": "-f -o --format --output",
    "timeout": "-k -s --kill-after --signal",
    "watch": "-n --interval",
    "xargs": "-E -I -L -P -a -d -n -s --arg-file --delimiter --max-args --max-procs",
}
"""Programs that run their operands as a command, and their options that take a separate value."""
WRAPPERS_WITH_OPERAND = ("flock", "timeout")
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
UNKNOWN_VALUE = "${unknown}"

_LANGUAGE = Language(tree_sitter_bash.language())


class NestingError(Exception):
    """Wrappers are nested deeper than `MAX_NESTING_DEPTH`."""


def extract_commands(script: str, depth: int = 0) -> Iterator[Argv]:
    # The grammar splits a word at a line continuation, whereas a shell joins it.
    for source in dict.fromkeys([script, script.replace("\\\n", "")]):
        root = Parser(_LANGUAGE).parse(source.encode(errors="replace")).root_node
        nodes = [(root, list[Node]())]
        while nodes:
            node, redirects = nodes.pop()
            own_redirects = node.children_by_field_name("redirect")
            if node.type == "command":
                yield from _extract_from_command(node, own_redirects + redirects, depth)
            # The grammar attaches the last command's redirects to its whole pipeline or list.
            last = node.child_by_field_name("body") or next(reversed(node.named_children), None)
            inherited = own_redirects or (redirects if node.type in ("pipeline", "list") else [])
            nodes += [(child, inherited if child == last else []) for child in node.named_children]
        if root.has_error:  # A shell may accept what this grammar does not.
            for fragment in re.split(r"[;&|(){}`\n]", source):
                yield from _unwrap_command(re.sub(r"""['"\\]""", "", fragment).split(), depth)


def _extract_from_command(node: Node, redirects: list[Node], depth: int) -> Iterator[Argv]:
    words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    input_texts = []
    for redirect in redirects:
        # The grammar also takes the arguments after a redirect for more destinations.
        words += redirect.children_by_field_name("destination")[1:]
        for child in redirect.named_children:
            if child.type == "heredoc_body":
                input_texts.append(_get_text(child))
            elif redirect.type == "herestring_redirect":
                input_texts.append(_evaluate_word(child))
    words.sort(key=lambda word: word.start_byte)
    for argv in _unwrap_command([_evaluate_word(word) for word in words], depth):
        yield argv
        if argv and os.path.basename(argv[0] or "") in SHELLS:
            for text in input_texts:
                yield from extract_commands(text, depth + 1)


def _get_text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _evaluate_word(node: Node) -> str:
    """A word after quote removal, with `UNKNOWN_VALUE` for each expansion."""
    text = _get_text(node)
    match node.type:
        case "command_name" | "concatenation":
            return "".join(map(_evaluate_word, node.children))
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            with suppress(UnicodeError):
                return text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
        case "string":
            source, parts, offset = node.text or b"", [], 1
            for child in node.named_children:
                if child.type != "string_content":
                    parts.append(source[offset : child.start_byte - node.start_byte])
                    offset = child.end_byte - node.start_byte
            text = UNKNOWN_VALUE.encode().join([*parts, source[offset:-1]]).decode(errors="replace")
            return re.sub(r'\\([$`"\\])', r"\1", text)
        case _ if not node.named_children:
            return re.sub(r"\\(.)", r"\1", text)
    return UNKNOWN_VALUE


def _unwrap_command(argv: list[str], depth: int) -> Iterator[Argv]:
    """``argv`` itself, and each command that it runs as a wrapper."""
    if depth > MAX_NESTING_DEPTH:
        raise NestingError
    if not argv:
        return
    yield argv
    program, arguments = os.path.basename(argv[0]), argv[1:]
    if program == "eval":
        yield from extract_commands(" ".join(arguments), depth + 1)
    elif program == "trap" and arguments:
        yield from extract_commands(arguments[0], depth + 1)
    elif program == "find":
        command: list[str] | None = None
        for argument in [*arguments, ";"]:
            if command is None:
                command = [] if argument in FIND_ACTIONS else None
            elif argument in (";", "+"):
                yield from _unwrap_command(command, depth + 1)
                command = None
            else:
                command.append(argument)
    elif program in SHELLS or (program == "flock" and "-c" in arguments):
        yield from extract_commands(_find_shell_script(arguments), depth + 1)
    elif program == "watch":
        yield from extract_commands(" ".join(_skip_wrapper_options(program, arguments)), depth + 1)
    elif program in WRAPPER_VALUE_OPTIONS:
        yield from _unwrap_command(_skip_wrapper_options(program, arguments), depth + 1)


def _find_shell_script(arguments: list[str]) -> str:
    """The first operand after a ``-c`` option."""
    has_script_option, remaining = False, iter(arguments)
    for argument in remaining:
        has_script_option |= bool(re.fullmatch(r"-[A-Za-z]*c[A-Za-z]*|--command", argument))
        if re.fullmatch(r"[-+][A-Za-z]*[oO]", argument):
            next(remaining, None)
        elif has_script_option and not argument.startswith(("-", "+")):
            return argument
    return ""


def _skip_wrapper_options(program: str, arguments: list[str]) -> list[str]:
    """The wrapped command."""
    value_options, remaining = WRAPPER_VALUE_OPTIONS[program].split(), iter(arguments)
    for argument in remaining:
        if program == "command" and argument in ("-v", "-V"):
            break
        if program == "env" and argument in ("-S", "--split-string"):
            with suppress(ValueError):
                return [program, *shlex.split(next(remaining, "")), *remaining]
        elif argument.startswith("--"):
            if argument in value_options:
                next(remaining, None)
        elif argument.startswith("-"):
            # In a group of short options, the first that takes a value ends the group.
            indexes = (i for i, letter in enumerate(argument) if f"-{letter}" in value_options)
            if next(indexes, None) == len(argument) - 1:
                next(remaining, None)
        elif program in WRAPPERS_WITH_OPERAND:
            return [*remaining]
        elif "=" not in argument:
            return [argument, *remaining]
    return []
