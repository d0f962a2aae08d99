"""Loads `rules.toml`: App behaviour that the protocol does not specify."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Rule:
    id: str
    topic: str
    app: str
    """What the App does."""
    ours: str
    """What claude-codex does because of it."""
    check: str
    """How to verify the rule with the App connected."""


def load_rules() -> list[Rule]:
    topics = tomllib.loads(Path(__file__).with_name("rules.toml").read_text("utf-8"))
    return [Rule(id, topic, **text) for topic in topics for id, text in topics[topic].items()]
