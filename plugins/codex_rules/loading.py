"""Loads the rules that apply in a directory. The parser is imported only if there are rules."""

from pathlib import Path

import anyio

from claude_codex.core.api import (
    App,
    FileError,
    Json,
    ParseError,
    list_config_directories,
    list_rule_files,
)
from claude_codex.plugins.codex_rules.rules import RuleSet


def _parse_rules_file(text: str) -> RuleSet:
    from claude_codex.plugins.codex_rules.parser import parse_rules_file

    return parse_rules_file(text)


class RuleLoader:
    def __init__(self, app: App) -> None:
        self._app = app
        self._required: tuple[Json | None, RuleSet] = None, RuleSet()

    async def load_rule_sets(self, cwd: str) -> list[RuleSet]:
        """The rules of requirements.toml, then of each file. Raises `FileError`."""
        directories = await list_config_directories(self._app, cwd)
        requirements = await self._app.config.load_requirements()

        def load() -> list[RuleSet]:
            required = self._parse_required(requirements.path, requirements.values.get("rules"))
            read = self._app.files.read
            from_files = (read(path, _parse_rules_file) for path in list_rule_files(directories))
            return [required, *filter(None, from_files)]

        return await anyio.to_thread.run_sync(load)

    def _parse_required(self, path: Path, table: Json | None) -> RuleSet:
        if table is None:
            return RuleSet()
        cached_table, rule_set = self._required
        if table != cached_table:
            from claude_codex.plugins.codex_rules.parser import parse_required_rules

            try:
                rule_set = parse_required_rules(table)
            except ParseError as error:
                raise FileError(path, str(error)) from None
            self._required = table, rule_set
        return rule_set
