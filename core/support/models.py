"""Model helpers shared by backends."""

import re
from collections.abc import Sequence

from claude_codex.core.protocol import types as wire


def is_codex_model(model: str) -> bool:
    return re.match(r"gpt[-_]|o[0-9]|codex-", model) is not None


def build_picker_entry(
    id: str, name: str, description: str, efforts: Sequence[str] = (), default: bool = False
) -> wire.Model:
    """Build a model in the format of `model/list`."""
    return {
        "id": id,
        "model": id,
        "displayName": name,
        "description": description,
        "hidden": False,
        "isDefault": default,
        "defaultReasoningEffort": "medium" if "medium" in efforts else next(iter(efforts), "none"),
        "supportedReasoningEfforts": [
            {"reasoningEffort": effort, "description": f"{effort.title()} effort"}
            for effort in efforts
        ],
    }
