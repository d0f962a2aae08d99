"""The mock backend's structured output. `test_contract.py` covers its directives."""

import json

import pytest

pytestmark = pytest.mark.anyio


async def test_response_is_minimal_instance_of_output_schema(client):
    properties = {
        "level": {"enum": ["low", "high"]},
        "tags": {"type": "array"},
        "author": {"type": "object", "properties": {"age": {"type": "integer"}}},
    }
    schema = {"type": "object", "properties": properties}

    turn = await client.run(await client.start_thread(), "hello", outputSchema=schema)

    assert json.loads(turn.text) == {"level": "low", "tags": [], "author": {"age": 0}}
