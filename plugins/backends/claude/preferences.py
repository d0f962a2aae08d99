"""The model and effort that Claude Code's own settings and variables choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from claude_codex.core.api import Json, get_nested_value

EFFORTS = ["low", "medium", "high", "xhigh", "max"]


def restricts_models(values: Json) -> bool:
    return "availableModels" in values or bool(values.get("deniedModels"))


@dataclass(frozen=True)
class Preferences:
    values: Json = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def get_model(self) -> str | None:
        model = self._get_variable("ANTHROPIC_MODEL") or self.values.get("model")
        return (model.strip() or None) if isinstance(model, str) else None

    def get_effort(self, resolved_model: str) -> str | None:
        """``resolved_model`` is a full model id, as in the keys of ``modelSettings``."""
        model_key = resolved_model.removesuffix("[1m]")
        candidates = (
            str(self._get_variable("CLAUDE_CODE_EFFORT_LEVEL")).strip().lower(),
            get_nested_value(self.values, ("modelSettings", model_key, "effortLevel")),
            self.values.get("effortLevel"),
        )
        return next((str(effort) for effort in candidates if effort in EFFORTS), None)

    def _get_variable(self, name: str) -> object:
        """The settings' ``env`` overrides the process environment, as in Claude Code."""
        return get_nested_value(self.values, ("env", name)) or self.variables.get(name)
