import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.api import SetupError
from claude_codex.plugins.app_compat.upgrade import asar

FILES = {"a.js": b"one", "deep/é 中/b.js": bytes(range(256)), "empty": b"", "files": b"named so"}
SEEDED_SETTINGS = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.fixture(scope="module")
def archive(pack_asar, tmp_path_factory):
    root = tmp_path_factory.mktemp("asar")
    for name, data in (FILES | {"native.node": b"kept outside"}).items():
        (root / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "in" / name).write_bytes(data)
    (root / "in/link.js").symlink_to("a.js")
    return pack_asar(root / "in", root / "app.asar", "--unpack", "*.node")


def read_archive(archive, data):
    path = archive.with_name("changed.asar")
    path.write_bytes(data)
    return dict(asar.read_files(path, lambda name: True))


def build_archive(index, body=b"0123456789"):
    text = index if isinstance(index, bytes) else json.dumps(index).encode()
    return struct.pack("<4I", 4, len(text) + 8, len(text) + 4, len(text)) + text + body


def make_file_entry(offset, size):
    return {"offset": str(offset), "size": size}


def test_reads_archive_packed_by_electron(archive):
    assert read_archive(archive, archive.read_bytes()) == FILES
    assert dict(asar.read_files(archive, lambda name: name == "a.js")) == {"a.js": b"one"}


def test_truncated_archive_is_rejected(archive):
    content = archive.read_bytes()
    for length in range(0, len(content), 7):
        with pytest.raises(SetupError, match="is not a readable asar archive"):
            read_archive(archive, content[:length])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"PK\3\4" + bytes(60), "header is damaged"),
        (build_archive({"files": {"a": make_file_entry(5, 6)}}), "'a' is out of bounds"),
        (build_archive({"files": {"a": make_file_entry(-1, 1)}}), "invalid entry at '/a'"),
        (build_archive({"files": {"a": make_file_entry(1, -1)}}), "invalid entry at '/a'"),
        (build_archive({"files": {"a" * 5000: make_file_entry(0, 1)}}), "a path is over"),
        (
            build_archive({"files": {n: make_file_entry(n, 900) for n in range(9)}}, bytes(999)),
            "overlap",
        ),
        (build_archive(b'{"files":{"a":' * 50_000), "asar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_corrupt_archive_error_names_cause(archive, data, reason):
    with pytest.raises(SetupError, match=reason):
        read_archive(archive, data)


def parses_or_raises_setup_error(archive, data):
    try:
        files = read_archive(archive, data)
    except SetupError as error:
        return str(error).startswith(f"{archive.parent}/changed.asar is not a readable asar")
    return all(content in data for content in files.values())


@SEEDED_SETTINGS
@given(st.data())
def test_mutated_archive_parses_or_raises_setup_error(archive, draw):
    data = bytearray(archive.read_bytes())
    positions = st.integers(0, 15) | st.integers(0, len(data) - 1)
    for position, replacement in draw.draw(
        st.lists(st.tuples(positions, st.binary(max_size=3)), max_size=3)
    ):
        data[position : position + 1] = replacement
    assert parses_or_raises_setup_error(archive, bytes(data))


INVALID_VALUES = (
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", "٣", "²", []])
)
NUMBER = st.integers(-1, 12)
FILE_ENTRIES = st.fixed_dictionaries(
    {"offset": NUMBER.map(str) | INVALID_VALUES, "size": NUMBER | INVALID_VALUES}
)
NAMES = st.sampled_from(["a", "", "..", "files", "\0", "\ud800"])
INDEXES = st.recursive(
    FILE_ENTRIES | INVALID_VALUES,
    lambda node: st.fixed_dictionaries(
        {"files": st.dictionaries(NAMES, node, max_size=2) | INVALID_VALUES}
    ),
    max_leaves=8,
)


@SEEDED_SETTINGS
@given(INDEXES)
def test_arbitrary_index_parses_or_raises_setup_error(archive, index):
    assert parses_or_raises_setup_error(archive, build_archive(index))
