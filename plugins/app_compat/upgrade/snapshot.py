"""The data extracted from one App build. The baseline is a serialized snapshot."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from claude_codex.core.api import SetupError, replace_file
from claude_codex.plugins.app_compat.upgrade.bundle import Bundle
from claude_codex.plugins.app_compat.upgrade.protocol import MESSAGE_KINDS, Protocol


class Snapshot(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str
    """The origin of this data."""
    version: str
    minimum: str | None
    client_names: list[str]
    gates: dict[str, str]
    named_requests: list[str] | None
    """The client requests that the scripts reference; None if they were not read."""
    other_methods: list[str]
    """Other referenced names in the protocol's namespaces. ``*`` is a wildcard."""
    protocol: Protocol

    @field_validator("protocol")
    @classmethod
    def _validate_message_kinds(cls, protocol: Protocol) -> Protocol:
        if protocol.methods.keys() != MESSAGE_KINDS.keys():
            raise ValueError(f"its methods must be {', '.join(MESSAGE_KINDS)}")
        return protocol

    @classmethod
    def from_bundle(cls, bundle: Bundle, protocol: Protocol) -> Snapshot:
        protocol_methods = {name for names in protocol.methods.values() for name in names}
        namespaces = tuple(
            {name.partition("/")[0] + "/" for name in protocol_methods if "/" in name}
        )
        return cls(
            source="Read from the App's bundle and its Codex.",
            version=bundle.version,
            minimum=bundle.minimum_version,
            client_names=sorted(bundle.client_names),
            gates=dict(sorted(bundle.gates.items())),
            named_requests=sorted(bundle.method_candidates & protocol.requests),
            other_methods=sorted(
                w for w in bundle.method_candidates - protocol_methods if w.startswith(namespaces)
            ),
            protocol=protocol,
        )

    @classmethod
    def load(cls, path: Path) -> Snapshot:
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig", "replace"))
        except ValidationError as error:
            problem = error.errors()[0]
            location = ".".join(map(str, problem["loc"])) or "the file"
            raise SetupError(f"{path} is not a baseline: {location}: {problem['msg']}") from None

    def save(self, path: Path) -> None:
        replace_file(path, self.model_dump_json(indent=2) + "\n", 0o644)
