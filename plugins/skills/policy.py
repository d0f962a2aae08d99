"""Reads the invocation policy that Codex's skills declare beside their SKILL.md."""

from claude_codex.core.api import ParseError, get_nested_value

POLICY_FILE = "agents/openai.yaml"


def parse_implicit_invocation(text: str) -> bool:
    """Return whether the model may use the skill although the user has not named it."""
    import yaml

    try:
        allowed = get_nested_value(yaml.safe_load(text), ("policy", "allow_implicit_invocation"))
    except yaml.YAMLError, ValueError:
        raise ParseError("not valid YAML") from None
    if not isinstance(allowed, bool | None):
        raise ParseError("`policy.allow_implicit_invocation` must be true or false")
    return allowed is not False
