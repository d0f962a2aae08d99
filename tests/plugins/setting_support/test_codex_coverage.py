"""The tables classify every key that the newest Codex knows. The keys come from its executable."""

import json
import mmap
import re
import subprocess
import tomllib

import pytest
import tomli_w

from claude_codex.core.api import Edit, split_key
from claude_codex.core.testing import Client
from claude_codex.plugins.setting_support.table import UNKNOWN_ROW, load_table

PERMISSION_FIELD = re.compile(
    r"(?i)sandbox|permission|approval|trust|isolat|network|disable.*(mcp|plugin)"
    r"|(workspace|capability)Roots|^environments$"
)


def find_unknown_keys(table_name, values):
    settings = load_table(table_name).classify(values, "")
    return [setting.key for setting in settings if setting.row is UNKNOWN_ROW]


def replace_nulls(value):
    if isinstance(value, dict):
        return {key: replace_nulls(inner) for key, inner in value.items()}
    return True if value is None else value


def run_codex(codex, scratch, *arguments):
    options = {"env": scratch.env, "check": True, "capture_output": True, "text": True}
    return subprocess.run([codex, *arguments], **options).stdout


def count_struct_fields(codex, struct_name):
    """The executable has the text "struct NAME with N elements" for its deserializer's errors."""
    with codex.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as data:
        prefix = f"struct {struct_name} with ".encode()
        data.seek(data.find(prefix) + len(prefix))
        return int(data.read(8).split()[0])


@pytest.mark.anyio
async def test_every_config_key_is_classified(newest_codex, scratch, codex_model):
    """`config/read` lists the unset fields of each table that exists, so each is made to exist."""
    rows = load_table("codex_config").rows
    paths = [split_key(key.replace("*", "example")) for key in rows]
    tables = [path[:-1] for path in paths if len(path) > 1]
    tables += [path for path, row in zip(paths, rows.values(), strict=True) if row.children]
    config = {"default_permissions": ":workspace", "mcp_servers": {"example": {"command": "true"}}}
    for path in tables:
        config = Edit(path, {}, upsert=True).apply_to(config)
    user_file = scratch.codex_home / "config.toml"
    user_file.write_text(tomli_w.dumps(config | tomllib.loads(user_file.read_text())))

    async with Client.stdio([str(newest_codex), "app-server"], scratch.env) as codex:
        await codex.initialize()
        reported = (await codex.request("config/read"))["config"]

    assert len(reported) == count_struct_fields(newest_codex, "ConfigToml")
    assert "consolidation_model" in reported["memories"]
    assert find_unknown_keys("codex_config", replace_nulls(reported)) == []


def test_every_feature_is_classified(newest_codex, scratch):
    listing = run_codex(newest_codex, scratch, "features", "list")
    features = dict.fromkeys(re.findall(r"(?m)^\w+", listing), True)

    assert "shell_tool" in features
    assert find_unknown_keys("codex_config", {"features": features}) == []


def test_every_requirement_is_classified(newest_codex):
    """No request lists these keys, so this compares their number, and finds each in the program."""
    keys = {split_key(key)[0] for key in load_table("codex_requirements").rows}

    assert len(keys) == count_struct_fields(newest_codex, "ConfigRequirementsToml")
    with newest_codex.open("rb") as stream:
        data = mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ)
    with data:
        assert [key for key in keys if data.find(key.encode()) < 0] == []


def test_every_permission_field_is_classified(newest_codex, scratch):
    arguments = ("app-server", "generate-json-schema", "--experimental", "--out", scratch.root)
    run_codex(newest_codex, scratch, *arguments)
    definitions = json.loads((scratch.root / "ClientRequest.json").read_text())["definitions"]
    fields = {
        field: True
        for name, schema in definitions.items()
        if name.endswith("Params")
        for field in schema.get("properties", ())
        if PERMISSION_FIELD.search(field)
    }

    assert "sandboxPolicy" in fields
    assert find_unknown_keys("request_fields", fields) == []
