"""The limit on the number of JSON values in a message."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_codex.core.rpc import value_limit
from claude_codex.core.rpc.value_limit import has_too_many_values, parse_envelope

TEXT = st.text('\\",[]{} a\n', max_size=8)
DOCUMENTS = st.recursive(
    st.none() | st.integers(0, 99) | TEXT,
    lambda values: st.lists(values, max_size=4) | st.dictionaries(TEXT, values, max_size=4),
    max_leaves=12,
)


def count_values(document):
    if isinstance(document, dict):
        document = list(document.values())
    return len(document) + sum(map(count_values, document)) if isinstance(document, list) else 0


@given(DOCUMENTS, st.integers(1, 12), st.sampled_from([None, 1]))
def test_count_is_exact_for_any_chunk_size(document, chunk_bytes, indent):
    data, value_count = json.dumps([document], indent=indent).encode(), count_values([document])

    with patch.object(value_limit, "CHUNK_BYTES", chunk_bytes):
        assert not has_too_many_values(data, value_count)
        assert has_too_many_values(data, value_count - 1)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ('{"id": 7, "method": "a", "params": %s}', {"id": 7, "method": "a", "params": None}),
        ('{"params":%s,"method":"a","id":"x\\"y"}\n', {"id": 'x"y', "method": "a", "params": None}),
        ('{"result":%s,"id":-1}', {"id": -1, "result": None}),
        ("[%s]", {}),
    ],
)
def test_envelope_has_only_top_level_members(template, expected):
    body = json.dumps({"id": 1, "values": [{"a": 0, "id": 2}] * 500, "b": 0, "method": "nested"})

    assert parse_envelope((template % body).encode()) == expected
