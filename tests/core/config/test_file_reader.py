import asyncio
import os
from threading import Event

import pytest

from claude_codex.core.api import (
    FileError,
    MarkdownDocument,
    parse_json,
    parse_markdown,
    parse_toml,
)
from claude_codex.core.config import file_reader
from claude_codex.core.rpc.clients import ClientRegistry

VALID_FILES = [
    (parse_json, '{\n"a": 1\n}\n', {"a": 1}),
    (parse_toml, 'a = """x\ny"""\n', {"a": "x\ny"}),
    (
        parse_markdown,
        "---\nname: n\n---\nOne\nTwo\n",
        MarkdownDocument({"name": "n"}, "One\nTwo\n"),
    ),
]


@pytest.fixture
def reader():
    return file_reader.FileReader(ClientRegistry())


@pytest.mark.parametrize(("parse", "text", "value"), VALID_FILES)
def test_bom_crlf_and_blank_lines_are_ignored(reader, tmp_path, parse, text, value):
    (tmp_path / "f").write_bytes(("\ufeff\n" + text).replace("\n", "\r\n").encode())

    assert reader.read(tmp_path / "f", parse) == value


@pytest.mark.parametrize(
    ("parse", "data", "line"),
    [
        (parse_json, b'{\n"key": hunter2\n}', 2),
        (parse_json, b'["hunter2"]', 1),
        (parse_toml, b"[hunter2]\n[hunter2]\n", 2),
        (parse_toml, b'a = 1\nb = "hunter2', 2),
        (parse_markdown, b'---\nname: n\nkey: "hunter2" x\n---\n', 3),
        (parse_toml, b"one\nhunter2\xff", 2),
    ],
)
def test_parse_error_reports_line_without_file_content(reader, tmp_path, parse, data, line):
    (tmp_path / "f").write_bytes(data)

    with pytest.raises(FileError, match=f"f:{line}: ") as exc_info:
        reader.read(tmp_path / "f", parse)

    assert "hunter2" not in exc_info.value.reason


def test_front_matter_accepts_unquoted_text_invalid_in_yaml():
    text = "---\ndescription: Use when: it rains\ntools: [Read]\npaths: **/*.py\n---\n"

    meta = parse_markdown(text).meta

    assert meta == {"description": "Use when: it rains", "tools": ["Read"], "paths": "**/*.py"}


def test_fifo_is_rejected_without_blocking(reader, tmp_path):
    os.mkfifo(tmp_path / "f")

    with pytest.raises(FileError, match="not a regular file"):
        reader.read(tmp_path / "f", str)


def test_file_is_reparsed_only_after_change(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(file_reader, "MIN_CACHEABLE_AGE_NS", -file_reader.MIN_CACHEABLE_AGE_NS)
    file = tmp_path / "f"
    assert reader.read(file, parse_json) is None
    file.write_text('{"a": 1}')
    assert reader.read(file, parse_json) is reader.read(file, parse_json)

    file.write_text('{"a": 22}')

    assert reader.read(file, parse_json) == {"a": 22}


@pytest.mark.anyio
@pytest.mark.parametrize(("old", "new", "warning_count"), [("{}", "{", 1), ("{", "{}", 0)])
async def test_slow_read_does_not_override_newer_warnings(tmp_path, old, new, warning_count):
    clients, path, has_read, may_continue = ClientRegistry(), tmp_path / "f", Event(), Event()
    reader = file_reader.FileReader(clients)

    def read_and_block(read):
        read(path, parse_json)
        has_read.set()
        may_continue.wait(60)

    path.write_text(old)
    await reader.load(path, parse_json)
    slow_task = asyncio.create_task(reader.batch(read_and_block))
    await asyncio.to_thread(has_read.wait, 60)
    path.write_text(new)
    await reader.load(path, parse_json)
    may_continue.set()
    await slow_task

    assert len(clients.warnings) == warning_count
