"""The pairs of provider and agent loop that have a backend."""

from typing import NamedTuple

from claude_codex.core.api import Json


class Provider(NamedTuple):
    id: str
    loop: str
    runtime: str
    name: str
    family: str

    def describe(self) -> Json:
        return {
            "id": self.id,
            "displayName": self.name,
            "status": "stable",
            "providerFamily": self.family,
            "loopId": self.loop,
            "eventFidelity": "native",
            "approvalFidelity": "native",
            "supportsSteer": True,
            "supportsInterrupt": True,
            "supportsResume": True,
            "allowedCredentialSources": ["api-key", "cloud-provider", "local-cli", "gateway"],
            "gatewayPolicy": "organization-managed",
            "complianceNotes": [f"{self.name} signs in by itself, with the user's credentials."],
        }


PROVIDERS = (
    Provider(
        "claude-code", "native-claude-code-sdk", "agent-sdk-sidecar", "Claude Code", "anthropic"
    ),
    Provider("codex", "codex-jsonl-proxy", "codex-proxy", "Codex", "openai"),
)


class SelectionError(Exception):
    """An invalid selection. Never quotes the value, which may be a pasted API key."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def resolve_provider(
    provider: object, loop: object, setting_names: tuple[str, str]
) -> Provider | None:
    """Return the provider that `provider` and `loop` select. Errors cite `setting_names`."""
    by_id = _find_provider(
        provider, {p.id: p for p in PROVIDERS}, setting_names[0], "unknown-provider"
    )
    by_loop = _find_provider(loop, {p.loop: p for p in PROVIDERS}, setting_names[1], "unknown-loop")
    if by_id and by_loop and by_id != by_loop:
        raise SelectionError(
            "mismatch", f"{setting_names[1]}: the loop of {by_id.id} is {by_id.loop}"
        )
    return by_id or by_loop


def _find_provider(
    value: object, providers: dict[str, Provider], name: str, code: str
) -> Provider | None:
    text = "" if value is None else str(value).strip().lower()
    if text and text not in providers:
        raise SelectionError(code, f"{name}: use {' or '.join(providers)}")
    return providers.get(text)
