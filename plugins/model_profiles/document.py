"""The schema and loader of the profiles document."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from claude_codex.core.api import checked, parse_file, parse_json
from claude_codex.plugins.model_profiles.env_file import NAME_PATTERN
from claude_codex.plugins.model_profiles.private_file import OTHERS_WRITE, read_private_file

VARIABLE_REFERENCE = re.compile(rf"\$\{{({NAME_PATTERN})\}}")
INLINE_SOURCE = Path("CLAUDE_CODEX_MODEL_PROFILES")


def is_secret(name: str) -> bool:
    """Return whether the variable `name` holds a secret. ``MAX_OUTPUT_TOKENS`` does not."""
    words = re.sub(r"TOKENS(?![A-Z0-9])", "", name.upper())
    return bool(re.search("TOKEN|KEY|SECRET|PASSWORD|AUTH|^ANTHROPIC_CUSTOM_HEADERS$", words))


class _StrictModel(BaseModel):
    """Rejects unknown fields, since a misspelled one could select the wrong provider."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)


Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Profile(_StrictModel):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$")
    sdk_model: Text | None = None
    display_name: str | None = None
    description: str | None = None
    is_default: bool = False
    executable: Text | None = None
    env_file: Text | None = None
    env: dict[Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")], Text] = {}
    inherit_env: list[Annotated[str, Field(pattern=rf"^(\*|{NAME_PATTERN})$")]] | None = None

    @property
    def model(self) -> str:
        return self.sdk_model or self.id

    @model_validator(mode="after")
    def _validate_env(self) -> Self:
        if "*" in (self.inherit_env or ()) and self.inherit_env != ["*"]:
            raise ValueError('`inheritEnv` takes names, or "*" alone')
        for name, value in self.env.items():
            if is_secret(name) and not VARIABLE_REFERENCE.fullmatch(value):
                raise ValueError(f"{name} is a secret, so its value must be one ${{VARIABLE}}")
        return self


class Document(_StrictModel):
    default_model: str | None = None
    models: list[Profile] = Field(min_length=1)

    @property
    def default_ids(self) -> set[str]:
        return {p.id for p in self.models if p.is_default or p.id == self.default_model}

    @model_validator(mode="after")
    def _validate_ids(self) -> Self:
        ids = {profile.id for profile in self.models}
        if len(ids) < len(self.models):
            raise ValueError("two profiles have the same `id`")
        if self.default_model is not None and self.default_model not in ids:
            raise ValueError("`defaultModel` names no profile")
        if len(self.default_ids) > 1:
            raise ValueError("more than one profile is the default")
        return self


@dataclass(frozen=True)
class Profiles:
    by_id: dict[str, Profile]
    default: str
    source: Path
    """Relative paths are resolved against its directory."""


def load_profiles(path: Path | None, inline: str | None) -> Profiles:
    """Load the profiles from `path` or `inline`. Blocks, and may raise `FileError`."""
    if path:
        source = path.absolute()
        document = read_private_file(source, OTHERS_WRITE, _parse_document)
    else:
        source, document = (
            INLINE_SOURCE,
            parse_file(INLINE_SOURCE, (inline or "").encode(), _parse_document),
        )
    default = next(iter(document.default_ids), document.models[0].id)
    return Profiles({profile.id: profile for profile in document.models}, default, source)


def _parse_document(text: str) -> Document:
    text = f'{{"models": {text}}}' if text.lstrip().startswith("[") else text
    return checked(Document, parse_json(text), text)
