"""Helpers for the tests that run `codex exec` as a process."""

import json


def parse_events(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def list_items(events, item_type):
    completed = [event["item"] for event in events if event["type"] == "item.completed"]
    return [item for item in completed if item["type"] == item_type]


def run_json(host, *args, **options):
    """Run `claude-codex exec --json`, require exit code 0, and return its events."""
    result = host.claude_codex("exec", "--json", *args, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return parse_events(result.stdout)


def create_repository(host):
    host.run("git", "init", "-q", "-b", "main").check_returncode()
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    host.run("git", *identity, "commit", "-q", "--allow-empty", "-m", "Start").check_returncode()
