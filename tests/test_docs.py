"""Checks that the documentation matches the code."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from claude_codex.core import hookspecs
from claude_codex.core.api import App

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]}
MANUAL = "\n".join(PAGES.values())
VARIABLE_PATTERN = r"CLAUDE_CODEX_[A-Z0-9_]*[A-Z0-9]\b"


def read_sources(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_generated_pages_are_current():
    script = [sys.executable, ROOT / "scripts/generate_docs.py", "--check"]
    result = subprocess.run(script, capture_output=True, text=True)

    assert (result.returncode, result.stderr) == (0, "")


def test_every_variable_in_source_is_documented():
    variables = set(
        re.findall(
            VARIABLE_PATTERN, read_sources("core/**/*.py", "core/**/*.sh", "plugins/**/*.py")
        )
    )

    assert variables - set(re.findall(VARIABLE_PATTERN, MANUAL)) == set()


def test_every_hook_is_documented_and_in_use():
    hooks = [name for name, _ in inspect.getmembers(hookspecs, inspect.iscoroutinefunction)]
    code = read_sources("plugins/**/*.py", "tests/**/*.py")

    assert [hook for hook in hooks if f"### `{hook}`" not in PAGES[ROOT / "docs/hooks.md"]] == []
    assert [hook for hook in hooks if f"def {hook}(" not in code] == []


@pytest.mark.anyio
async def test_every_command_is_documented(scratch, opt_in_env):
    app = App(scratch.env | opt_in_env)
    groups = await app.hooks.collect(hookspecs.commands)
    names = [command.name for group in groups for command in group]

    assert "resume" in names  # An opt-in plugin's command.
    assert [
        n
        for n in names
        if not re.search(rf"`(claude-codex )?{n}\b", PAGES[ROOT / "docs/commands.md"])
    ] == []


def test_every_link_resolves_and_every_page_is_linked():
    links = {
        (page.parent / target).resolve()
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", re.sub(r"`[^`]*`", "", text))
    }

    assert [link for link in links if not link.exists()] == []
    assert set(PAGES) - links == {ROOT / "README.md"}


def test_every_page_has_title_and_body():
    assert [page for page, text in PAGES.items() if not re.search(r"(?m)^# .+\n\n.", text)] == []


def test_plugin_guide_example_passes_its_test(tmp_path, scratch):
    guide = PAGES[ROOT / "docs/writing-a-plugin.md"].partition("## 3. Install it")[0]
    files = ("pyproject.toml", "glossary.py", "test_glossary.py")
    for name, code in zip(
        files, re.findall(r"```(?:toml|python)\n(.*?)```", guide, re.S), strict=True
    ):
        (scratch.project / name).write_text(code)
    site = tmp_path / "site"
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*install, "--quiet", "--target", site, scratch.project], check=True)

    env = scratch.env | {"PYTHONPATH": str(site)}
    result = subprocess.run(
        [sys.executable, "-m", "pytest"], env=env, capture_output=True, text=True
    )

    assert "2 passed" in result.stdout, result.stdout
