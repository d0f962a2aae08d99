"""Recognizes shell commands that only read, and lists what they read.

Permissions depend on this, so it uses allowlists of syntax, programs and each program's options.
Anything else, including an abbreviated option, is unrecognized.
"""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from claude_codex.core.api import wire

MAX_COMMAND_CHARS = 20_000

# Nothing here expands in bash or zsh. `$` is literal only before a closing quote, and `~` only
# inside a word. The only redirections are those that discard or merge error output.
_WORD_PART = r"""[\w@%+=:,./-]|(?<=\w)~|\\[^\n]|'[^']*+'|"(?:[^"\\$`]|\\[^\n]|\$(?="))*+\""""
_TOKEN = re.compile(
    r"[ \t]*+(?:(?P<operator>&&|\|\||[|;\n]|\Z)"
    r"|2>(?:&1|[ ]?/dev/null)(?=[ \t\n|;]|&&|\Z)"
    rf"|(?P<word>(?!=)(?:{_WORD_PART})++)(?![<>]))"
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)\"""", re.DOTALL)
_PRINT_LINES = re.compile(r"(?:(?:\d+|\$)(?:,(?:\d+|\$))?p(?:; ?|\Z))+")


class _UnrecognizedCommandError(Exception):
    """The command may do more than read."""


class _AllowedOptions(NamedTuple):
    """The options with which a program only reads. A long one that takes a value ends in ``=``."""

    flags: str = ""
    value_flags: str = ""
    long_options: str = ""


_DIGITS = "0123456789"
_MATCH_OPTIONS = (
    "ignore-case line-number count files-with-matches files-without-match fixed-strings "
    "word-regexp invert-match only-matching no-filename with-filename regexp= max-count= "
    "context= after-context= before-context= color="
)
_GREP = _AllowedOptions(
    "EFGHILPRabchilnoqrsvwx",
    "ABCem",
    f"{_MATCH_OPTIONS} recursive extended-regexp include= exclude= exclude-dir=",
)
_READERS = {
    "cat": _AllowedOptions("AETbenstuv"),
    "head": _AllowedOptions(f"{_DIGITS}qv", "cn", "lines= bytes="),
    "tail": _AllowedOptions(f"{_DIGITS}qv", "cn", "lines= bytes="),
    "nl": _AllowedOptions("", "bnsvw"),
    "wc": _AllowedOptions("Lclmw", "", "lines words bytes"),
    "cut": _AllowedOptions("s", "bcdf"),
    "sort": _AllowedOptions("MVbdfghnrsu", "kt"),
    "sed": _AllowedOptions("n"),
}
_LISTERS = {
    "ls": _AllowedOptions("1AFGLRSacdfghilnoprstu", "", "all almost-all recursive color="),
    "tree": _AllowedOptions("Fadfi", "ILP", "dirsfirst gitignore noreport"),
    "du": _AllowedOptions("achkms", "d", "max-depth="),
}
_SEARCHERS = {
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    "rg": _AllowedOptions(
        "FHILNPSUabcilnoqsuvwx",
        "ABCMTdegmt",
        f"{_MATCH_OPTIONS} files hidden no-ignore no-heading heading smart-case multiline json "
        "glob= iglob= type= type-not= max-depth= max-columns= sort=",
    ),
    "fd": _AllowedOptions("FHILaigpsu", "Edet", "hidden no-ignore glob type= extension= exclude="),
}
_FIND_FLAGS = "! ( ) -not -o -or -a -and -print -print0 -prune -empty -ls".split()  # noqa: SIM905
_FIND_NAMES = "-name -iname -path -ipath -regex -iregex".split()  # noqa: SIM905
_FIND_VALUE_OPTIONS = [*_FIND_NAMES, "-type", "-maxdepth", "-mindepth", "-size", "-mtime", "-mmin"]

# A repository's config can make almost any git command run a program: `status` and `ls-files`
# its file monitor, `diff` and `show` its filters, `log` its gpg, any object lookup its remote.
_COMMANDS_WITHOUT_ACTIONS = {
    ("pwd",),
    ("true",),
    ("git", "branch", "--show-current"),
    ("git", "rev-parse", "--show-toplevel"),
    ("git", "rev-parse", "--is-inside-work-tree"),
}


def is_read_only(command: str) -> bool:
    """Return whether `command` certainly writes no file and starts no other program."""
    return _parse_actions(command, "/") is not None


def list_command_actions(command: str, cwd: str) -> list[wire.CommandAction]:
    """Return what `command` reads, lists and searches, or one ``unknown`` action."""
    # App rule: explored-commands
    return _parse_actions(command, cwd) or [{"type": "unknown", "command": command}]


def list_read_paths(command: str, cwd: str) -> list[str]:
    """The files and directories whose contents a command that `is_read_only` may print."""
    paths = []
    for words, piped in _split_simple_commands(command.strip(" \t\n")):
        program = words[0]
        if program == "cd":
            cwd = os.path.join(cwd, words[1])
        elif program in _READERS:
            paths += [
                os.path.join(cwd, file) for file in _parse_options(words, _READERS[program])[1]
            ]
        elif program in _SEARCHERS and program != "fd":
            options, operands = _parse_options(words, _SEARCHERS[program])
            files = operands if options.keys() & {"e", "regexp"} else operands[1:]
            paths += [os.path.join(cwd, file) for file in files or ([] if piped else ["."])]
    return paths


def _parse_actions(command: str, cwd: str) -> list[wire.CommandAction] | None:
    if len(command) > MAX_COMMAND_CHARS or "\0" in command:
        return None
    actions: list[wire.CommandAction] = []
    try:
        for words, piped in _split_simple_commands(command.strip(" \t\n")):
            if words[0] == "cd" and len(words) == 2 and not words[1].startswith("-"):
                cwd = os.path.join(cwd, words[1])
            else:
                actions += _classify_command(words, cwd, piped)
    except _UnrecognizedCommandError:
        return None
    return actions


def _split_simple_commands(line: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether its input is a pipe."""
    words: list[str] = []
    offset, piped = 0, False
    while token := _TOKEN.match(line, offset):
        offset, operator = token.end(), token["operator"]
        if token["word"]:
            words.append(_QUOTED.sub(_unquote_match, token["word"]))
        elif operator is not None:
            if not words:
                break
            yield words, piped
            if not operator:
                return
            words, piped = [], operator == "|"
    raise _UnrecognizedCommandError


def _unquote_match(match: re.Match[str]) -> str:
    return match[1] or match[2] or re.sub(r'\\([$`"\\])', r"\1", match[3] or "")


def _classify_command(words: list[str], cwd: str, piped: bool) -> list[wire.CommandAction]:
    program, command = words[0], shlex.join(words)
    if tuple(words) in _COMMANDS_WITHOUT_ACTIONS or program in ("echo", "tr"):
        return []
    # It writes to an operand.
    if program == "uniq" and not _parse_options(words, _AllowedOptions("cdiu"))[1]:
        return []
    if program == "find":
        return [_classify_find(words, command)]
    if program in _SEARCHERS:
        return _classify_search(words, command, piped)
    if program in _LISTERS:
        directories = _parse_options(words, _LISTERS[program])[1]
        return [{"type": "listFiles", "command": command, "path": next(iter(directories), None)}]
    if program not in _READERS:
        raise _UnrecognizedCommandError
    files = _parse_options(words, _READERS[program])[1]
    if program == "sed" and not (files and _PRINT_LINES.fullmatch(files.pop(0))):
        raise _UnrecognizedCommandError
    paths = [os.path.normpath(os.path.join(cwd, file)) for file in files if file != "-"]
    return [
        {"type": "read", "command": command, "name": os.path.basename(path), "path": path}
        for path in paths
    ]


def _classify_search(words: list[str], command: str, piped: bool) -> list[wire.CommandAction]:
    program = words[0]
    options, operands = _parse_options(words, _SEARCHERS[program])
    query = options.get("regexp") or (options.get("e") if program != "fd" else None)
    if query is None and operands and "files" not in options:
        query = operands.pop(0)
    path = next(iter(operands), None)
    if piped and path is None:
        return []
    if query is None:
        return [{"type": "listFiles", "command": command, "path": path}]
    return [{"type": "search", "command": command, "query": query, "path": path}]


def _classify_find(words: list[str], command: str) -> wire.CommandAction:
    remaining_words = iter(words[1:])
    path = query = None
    for word in remaining_words:
        if word in _FIND_VALUE_OPTIONS:
            value = next(remaining_words, None)
            query = query or (value if word in _FIND_NAMES else None)
        elif word not in _FIND_FLAGS:
            if word.startswith("-"):
                raise _UnrecognizedCommandError
            path = path or word
    if query is None:
        return {"type": "listFiles", "command": command, "path": path}
    return {"type": "search", "command": command, "query": query, "path": path}


def _parse_options(words: list[str], allowed: _AllowedOptions) -> tuple[dict[str, str], list[str]]:
    """Return options and operands. `getopt` would accept ``--pre`` as short for ``--pretty``."""
    options: dict[str, str] = {}
    operands: list[str] = []
    long_options, remaining_words = allowed.long_options.split(), iter(words[1:])
    for word in remaining_words:
        if word == "--":
            operands += remaining_words
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            if f"{name}=" in long_options:
                options[name] = value if equals else _take_option_value(remaining_words)
            elif word[2:] in long_options:
                options[name] = ""
            else:
                raise _UnrecognizedCommandError
        elif word.startswith("-") and word != "-":
            if value_flags := word[1:].lstrip(allowed.flags):
                if value_flags[0] not in allowed.value_flags:
                    raise _UnrecognizedCommandError
                options[value_flags[0]] = value_flags[1:] or _take_option_value(remaining_words)
        else:
            operands.append(word)
    return options, operands


def _take_option_value(remaining_words: Iterator[str]) -> str:
    """Consume an option's value. Another build of the program might parse ``-x`` as an option."""
    value = next(remaining_words, "-")
    if value.startswith("-"):
        raise _UnrecognizedCommandError
    return value
