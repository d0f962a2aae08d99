"""Write the reference pages that come from the code: settings, plugins and hooks.

With --check, write nothing and exit 1 if a page differs from what would be written.
"""

import ast
import importlib
import inspect
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from pydantic.fields import FieldInfo

from claude_codex.core import hookspecs
from claude_codex.core.api import App, BaseSettings, Plugin, get_settings_model
from claude_codex.plugins.setting_support.table import Row, load_table

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = ("configuration.md", "hooks.md", "plugins.md", "setting-support.md")
SETTING_TABLES = {
    "codex_config": "Codex's `config.toml`",
    "codex_requirements": "Codex's `requirements.toml`",
    "request_fields": "Request fields that carry a permission",
    "claude_settings": "Claude Code's settings",
    "claude_variables": "Claude Code's environment variables",
}
GENERATED_SECTION_PATTERN = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def format_table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *([c.replace("|", r"\|") for c in r] for r in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_docstring(documented: object) -> str:
    return (inspect.getdoc(documented) or "").replace("``", "`")


def format_default(field: FieldInfo) -> str:
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"`{value}`" if value or value == 0 else ""


def iter_setting_rows(model: type[BaseSettings]) -> Iterator[list[str]]:
    for name, (variable, *_) in model.get_variable_names().items():
        field = model.model_fields[name]
        if not field.description:
            raise SystemExit(f"{variable} has no description")
        yield [f"`{variable}`", format_default(field), field.description]


def format_settings(plugins: dict[Plugin, ModuleType]) -> str:
    core = [model for model in BaseSettings.__subclasses__() if ".core." in model.__module__]
    owners = {"The core": core} | {
        f"`{plugin.name}`": [model]
        for plugin, module in plugins.items()
        if (model := get_settings_model(module))
    }
    return "".join(
        f"\n### {owner}\n\n"
        + format_table(
            ["Variable", "Default", "Meaning"], (r for m in models for r in iter_setting_rows(m))
        )
        for owner, models in owners.items()
    )


def format_plugin_link(plugin: Plugin) -> str:
    """Format a plugin's name. Link an opt-in plugin to the page that mentions its switch most."""
    pages = [
        page for page in sorted(DOCS.rglob("*.md")) if page.name not in (*PAGES, "migrating.md")
    ]

    def score_page(page: Path) -> tuple[bool, int]:
        mention_count = sum(page.read_text().count(switch) for switch in plugin.switches)
        return mention_count > 0 and page.parent != DOCS, mention_count

    best_page = max(pages, key=score_page)
    if plugin.kind != "opt-in" or not score_page(best_page)[1]:
        return f"`{plugin.name}`"
    return f"[`{plugin.name}`]({best_page.relative_to(DOCS)})"


def format_plugin_table(plugins: dict[Plugin, ModuleType], kind: str) -> str:
    rows = [
        [
            format_plugin_link(p),
            " or ".join(f"`{s}`" for s in p.switches),
            format_docstring(module).split("\n")[0],
        ]
        for p, module in plugins.items()
        if p.kind == kind
    ]
    return format_table(["Plugin", "Switch", "What it does"], rows)


def format_hooks(owner: str, specs: ModuleType) -> str:
    text = f"\n## {owner}\n\n{format_docstring(specs).partition(chr(10) * 2)[2]}\n"
    for node in ast.parse(inspect.getsource(specs)).body:
        if isinstance(node, ast.AsyncFunctionDef) and node.decorator_list and node.returns:
            spec = getattr(specs, node.name)
            signature = f"{node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
            refusable = " *Refusable.*" if hasattr(spec, "refusable") else ""
            text += f"\n### `{node.name}`\n\n```python\n{signature}\n```\n\n"
            text += f"{format_docstring(spec)}{refusable}\n"
    return text


def format_support_row(key: str, row: Row) -> list[str]:
    status = row.status.replace("_", " ")
    if row.values:
        status += " if " + " or ".join(f"`{json.dumps(value)}`" for value in row.values)
    children = ", ".join(f"`{child}`" for child in row.children)
    return [
        f"`{key}`",
        status,
        f"{row.note} {row.remedy} {children and 'Keys: '}{children}".strip(),
    ]


def format_support_tables() -> str:
    names = {path.stem for path in (ROOT / "plugins/setting_support").glob("*.toml")}
    return "".join(
        f"\n## {SETTING_TABLES[name]}\n\n"
        + format_table(
            ["Key", "Status", "Note"],
            (format_support_row(key, row) for key, row in load_table(name).rows.items()),
        )
        for name in sorted(names, key=list(SETTING_TABLES).index)
    )


def build_sections() -> dict[str, str]:
    installed = App({"HOME": str(ROOT / "no-home")}).plugins.installed
    builtin_plugins = [plugin for plugin in installed if plugin.path.startswith("claude_codex.")]
    plugins = {plugin: importlib.import_module(plugin.path) for plugin in builtin_plugins}
    importlib.import_module("claude_codex.core.transport.settings")
    declared = {"The core": hookspecs} | {
        f"The plugin `{plugin.name}`": module.HOOKSPECS
        for plugin, module in plugins.items()
        if hasattr(module, "HOOKSPECS")
    }
    return {
        "settings": format_settings(plugins),
        "default-plugins": format_plugin_table(plugins, "default"),
        "opt-in-plugins": format_plugin_table(plugins, "opt-in"),
        "setting-support": format_support_tables(),
        "hooks": "".join(format_hooks(owner, specs) for owner, specs in declared.items()),
    }


def render_page(page: Path, section_texts: dict[str, str]) -> str:
    link_prefix = "](" if page.parent == DOCS else f"]({DOCS.name}/"
    return GENERATED_SECTION_PATTERN.sub(
        lambda match: match[1] + section_texts[match[2]].replace("](", link_prefix) + match[3],
        page.read_text(),
    )


def main() -> int:
    section_texts = build_sections()
    for page in [ROOT / "README.md", *(DOCS / name for name in PAGES)]:
        text = render_page(page, section_texts)
        if "--check" not in sys.argv:
            page.write_text(text)
        elif text != page.read_text():
            print(f"{page} is out of date: run scripts/generate_docs.py", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
