"""Rules files and command extraction, with ``codex execpolicy check`` as the oracle."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from claude_codex.core.api import FileError, ParseError, ToolCall, parse_file
from claude_codex.plugins.codex_rules import decide_call
from claude_codex.plugins.codex_rules.parser import parse_required_rules, parse_rules_file
from claude_codex.plugins.codex_rules.rules import select_strictest

RULES = """
# A comment.
def forbid(*pattern):
    prefix_rule(list(pattern), "forbidden", justification="Not " + pattern[0])

for program in ["touch", "shred"]:
    forbid(program)

prefix_rule(pattern=["git"])
prefix_rule(
    pattern=["git", ["push", "tag"]],
    decision="prompt",
    match=["git push origin", ["git", "tag"]],
    not_match=["git pull"],
)
forbid("git", "push", "--force")
prefix_rule(pattern=[["npm", "pnpm"], "run", "a b"], decision="allow")
prefix_rule(pattern=["Stra\u00dfe", "GO"], decision="prompt", canonical_matching=True)
host_executable(name="git", paths=["/usr/bin/git"])
network_rule(host="Example.COM.:443", protocol="https", decision="deny")
network_rule(host="[::1]:80", protocol="http", decision="prompt")
"""
RULE_SET = parse_rules_file(RULES)


@pytest.fixture
def check_with_codex(newest_codex, tmp_path):
    def check(text, *argv):
        (tmp_path / "test.rules").write_text(text)
        options = ["--resolve-host-executables", "--rules", tmp_path / "test.rules"]
        command = [newest_codex, "execpolicy", "check", *options, "--", *argv]
        return subprocess.run(command, env={"HOME": str(tmp_path)}, capture_output=True, text=True)

    return check


def decide_script(script):
    verdict = decide_call(RULE_SET, ToolCall("id", "Bash", {"command": script}, "command", script))
    return verdict and verdict.outcome


@pytest.mark.parametrize(
    "command",
    [
        *("touch", "shred -u x", "touchy", "TOUCH x", "/bin/touch x", "echo touch", "git"),
        *("git status", "git tag v1", "git push --force", "git push origin --force"),
        *("/usr/bin/git push", "/opt/git push", "pnpm run 'a b'", "npm run a b", "STRASSE go"),
    ],
)
def test_decision_equals_that_of_codex(check_with_codex, command):
    argv = shlex.split(command)
    expected = json.loads(check_with_codex(RULES, *argv).stdout)

    matches = RULE_SET.match_command(argv)

    assert len(matches) == len(expected["matchedRules"])
    assert getattr(select_strictest(matches), "decision", None) == expected.get("decision")
    if expected.get("decision") in ("prompt", "forbidden"):
        assert select_strictest(RULE_SET.match_restrictions(argv)).decision == expected["decision"]


@pytest.mark.parametrize(
    "statement",
    [
        'prefix_rule(pattern=["a"] decision="allow")',
        'prefix_rul(pattern=["a"])',
        'prefix_rule(pattern="a")',
        "prefix_rule(pattern=[])",
        'prefix_rule(pattern=["a", []])',
        "prefix_rule(pattern=[1])",
        "prefix_rule(pattern=[len])",
        'prefix_rule(pattern=["a"], decision="Forbidden")',
        'prefix_rule(pattern=["a"], decison="forbidden")',
        'prefix_rule(pattern=["a"], justification=" ")',
        'prefix_rule(pattern=["a"], match=["b"])',
        'prefix_rule(pattern=["a"], not_match=["a b"])',
        'prefix_rule(pattern=["a"], match=["a \'"])',
        'network_rule(host="*.a.com", protocol="https", decision="deny")',
        'network_rule(host="a.com", protocol="ftp", decision="deny")',
        'host_executable(name="git", paths=["bin/git"])',
        'load("other.rules", "a")',
        "a = 1 // 0",
    ],
)
def test_invalid_file_is_rejected_with_its_line(check_with_codex, statement):
    text = f'prefix_rule(pattern=["ok"])\n\n{statement}\nb = 1\n'

    with pytest.raises(FileError, match=r"^test\.rules:3: "):
        parse_file(Path("test.rules"), text.encode(), parse_rules_file)

    assert check_with_codex(text, "a").returncode != 0


def test_byte_order_mark_and_crlf_give_the_same_rules():
    data = RULES.replace("\n", "\r\n").encode("utf-8-sig")

    assert parse_file(Path("test.rules"), data, parse_rules_file) == RULE_SET


@pytest.mark.parametrize(
    "script",
    [
        *("ls && touch a", "ls | touch a", "ls\ntouch a", "(touch a) &", "A=1 touch a >b"),
        *("echo $(touch a)", 'echo "`touch a`"', "cat <(touch a)", "f() { touch a; }"),
        *("for a in b; do touch $a; done", "if touch a; then :; fi", "! touch a", "time touch a"),
        *("'touch' a", 'to"u"ch a', r"\touch a", "tou\\\nch a", r"$'\x74ouch' a", "./touch a"),
        *("git >/dev/null push --force", "ls && git 2>&1 push --force", "/opt/git push --force"),
        *("bash -lc 'ls; touch a'", 'sh -c "touch $HOME"', "/bin/zsh -o errexit -c -- 'touch a'"),
        *("bash <<EOF\ntouch a\nEOF", "ls && sh <<'E'\ntouch a\nE", "sh <<< 'touch a'"),
        *("eval touch a", "eval 'ls; touch a'", "trap 'touch a' EXIT", "watch -n 1 'touch a'"),
        *("env -u A B=1 touch a", "env -S 'touch a'", "sudo -Eu root touch a", "command touch"),
        *("timeout -s KILL 5 nice -n 5 touch a", "ls | xargs -I {} touch {}", "xargs -n1 touch"),
        *(r"find . -exec ls {} \; -exec touch {} +", "flock f -c 'touch a'", "nohup touch a"),
        *("sudo sh -c \"bash -c 'touch a'\"", "cat <<EOF\n$(touch a)\nEOF", "touch a; if ("),
        "env " * 20 + "ls",
    ],
)
def test_forbidden_command_is_found(script):
    assert decide_script(script) == "refuse"


@pytest.mark.parametrize(
    "script",
    [
        *("echo touch", "echo 'a; touch b'", "grep touch a # touch", "cat <<'E'\n$(touch a)\nE"),
        *("command -v touch", "xargs -0 grep touch", "sudo -u touch ls", "find . -name touch"),
        *("bash script.sh touch", "git commit -m 'git push'", "git status", "", "a=touch"),
    ],
)
def test_mention_of_a_forbidden_command_is_ignored(script):
    assert decide_script(script) is None


def test_strictest_decision_of_a_script_wins():
    assert decide_script("git status && git push") == "ask"
    assert decide_script("git push; touch a") == "refuse"


@pytest.mark.parametrize(
    ("arguments", "host", "expected"),
    [
        ({"url": "https://EXAMPLE.com./a"}, None, "refuse"),
        ({}, "example.com", "refuse"),
        ({"url": "http://[::1]/"}, None, "ask"),
        ({"url": "https://example.org/example.com"}, None, None),
    ],
)
def test_network_rules_match_the_host(arguments, host, expected):
    verdict = decide_call(RULE_SET, ToolCall("id", "WebFetch", arguments, "network", host=host))

    assert (verdict and verdict.outcome) == expected


def test_allow_rule_never_becomes_a_wider_pattern():
    rule_set = parse_rules_file('prefix_rule(["rm", ["*", "a)", "a b"]])')

    assert rule_set.claude_allow_rules == ["Bash(rm 'a b' *)"]


def test_requirements_cannot_allow():
    rule = {"pattern": [{"token": "rm"}], "decision": "allow"}

    with pytest.raises(ParseError, match=r"rules\.prefix_rules.*decision"):
        parse_required_rules({"prefix_rules": [rule]})
