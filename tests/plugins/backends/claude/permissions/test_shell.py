"""Classification of shell commands as read-only."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.plugins.backends.claude import shell_parser


def summarize_actions(command):
    parsed_actions = shell_parser.list_command_actions(command, "/p")
    return [(action["type"], action.get("query"), action.get("path")) for action in parsed_actions]


@pytest.mark.app_rule("explored-commands")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.txt 'b c'", [("read", None, "/p/a.txt"), ("read", None, "/p/b c")]),
        ("cd src && sed -n '1,20p' ../m.py", [("read", None, "/p/m.py")]),
        ("nl -ba é.py | sed -n 3,9p", [("read", None, "/p/é.py")]),
        ("head -20 a; tail -n 5 /b\n", [("read", None, "/p/a"), ("read", None, "/b")]),
        ('grep -rn "a\\|b$" src 2>/dev/null | head', [("search", "a\\|b$", "src")]),
        ("rg -g '*.py' -e x -C2 | sort | uniq -c", [("search", "x", None)]),
        ("rg --files docs | grep md", [("listFiles", None, "docs")]),
        ("ls -la && echo ---", [("listFiles", None, None)]),
        (r"find . \( -name '*.c' -o -type d \) 2>&1", [("search", "*.c", ".")]),
        ("fd -e py main", [("search", "main", None)]),
    ],
)
def test_reads_and_searches_are_described(command, expected):
    assert summarize_actions(command) == expected
    assert shell_parser.is_read_only(command)


@pytest.mark.parametrize(
    "command",
    [
        *("", "cat a >b", "cat a 2>b", "cat a2>/dev/null", "cat a 2>/dev/nullx", "cat <(id)"),
        *("cat a 2>&1x", "cat a &", "cat a |& ls", "cat $x", 'cat "$(id)"', "cat `id`", "ls *"),
        *("ls {a,b}", "ls ~", "ls =id", "X=1 ls", "./ls", "ls\ntouch x", "ls\rx", "ls # x"),
        *("ls 'a", "ls \\\nx", "ls &&", "(ls)", "cat a | tee b", "ls | xargs rm", "cd - && ls"),
        *("find . -delete", "find . -exec id ';'", "find -fprint x", "fd -x rm", "fd -Hx rm"),
        *("rg --pre id x", "rg --pre=id x", "rg -z x", "rg --color --pre=id x", "grep -Q x"),
        *("grep --filter=*:id x", "sort -o a b", "sort -ro a", "sort --out=a", "uniq a b"),
        *("sed -i 1p a", "sed -n 'w x' a", "sed -n '1p;e id' a", "sed -n 1p -e e", "tree -o x"),
        *("awk 'BEGIN{system(1)}'", "git status", "git diff", "git log", "git ls-files"),
        *("git branch x", "tail -f a", "cat " + "a" * 30_000),
    ],
    ids=lambda command: command[:30],
)
def test_command_that_can_write_execute_or_expand_is_unknown(command):
    assert not shell_parser.is_read_only(command)
    assert shell_parser.list_command_actions(command, "/p") == [
        {"type": "unknown", "command": command}
    ]


def test_read_only_command_without_file_access_has_unknown_action():
    assert shell_parser.is_read_only("git branch --show-current")
    assert summarize_actions("git branch --show-current") == [("unknown", None, None)]


SYNTAX_FRAGMENTS = [
    *"ab  '\"\\$`~=*;|&<>#(){}!\n",
    "2>&1",
    "2>/dev/null",
    '$"',
    "touch x",
    "'q r'",
    '"s"',
]


@settings(derandomize=True, max_examples=3000, deadline=None, database=None)
@given(st.lists(st.sampled_from(SYNTAX_FRAGMENTS), min_size=1, max_size=7).map("".join))
def test_parsed_words_match_bash_for_accepted_commands(tmp_path_factory, text):
    command = f"cat -- f {text}"
    if not shell_parser.is_read_only(command):
        return
    directory = tmp_path_factory.getbasetemp()
    result = subprocess.run(
        ["/bin/bash", "-c", f"cat() {{ printf '%s\\0' cat \"$@\"; }}; {command}"],
        cwd=directory,
        env={"PATH": "/nowhere", "HOME": "/expanded"},
        capture_output=True,
        check=True,
    )
    parsed_words = shlex.split(shell_parser.list_command_actions(command, "/p")[0]["command"])
    assert result.stdout.decode().split("\0")[:-1] == parsed_words
