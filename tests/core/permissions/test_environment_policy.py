import pytest

from claude_codex.core.api import EnvironmentPolicy

pytestmark = pytest.mark.anyio

VARIABLES = dict.fromkeys(["HOME", "DB_URL", "db_key", "LC_TIME", "ANTHROPIC_API_KEY"], "value")


@pytest.mark.parametrize(
    ("tables", "expected_names"),
    [
        ([], "HOME DB_URL db_key LC_TIME"),
        ([{"inherit": "core"}], "HOME"),
        ([{"inherit": "none", "set": {"NEW": "1"}}], "NEW"),
        ([{"exclude": ["D?_*", "[H]OME"]}], "HOME LC_TIME"),
        ([{"ignore_default_excludes": False}], "HOME DB_URL LC_TIME"),
        ([{"include_only": ["db_*"], "set": {"NEW": "1", "DB_NEW": "1"}}], "DB_URL db_key DB_NEW"),
        ([{"include_only": ["*KEY"]}], "db_key"),
        ([{"include_only": ["HOME", "anthropic_api_key"]}], "HOME ANTHROPIC_API_KEY"),
        ([{"filters": {"*": "include", "ANTHROPIC_API_KEY": "include"}}], " ".join(VARIABLES)),
        ([{"exclude": ["DB_*"]}, {"exclude": ["HOME"]}], "DB_URL db_key LC_TIME"),
        ([{"exclude": ["DB_*"]}, {"exclude": None}], "HOME LC_TIME"),
        ([{"exclude": ["DB_*"]}, {"filters": {"HOME": "exclude"}}], "DB_URL db_key LC_TIME"),
        ([{"filters": {"HOME": "exclude"}}, {"exclude": ["DB_*"]}], "HOME LC_TIME"),
        ([{"filters": {"db_*": "exclude"}}, {"filters": {"DB_*": "include"}}], "DB_URL db_key"),
    ],
)
def test_layers_merge_and_filter_variables(tables, expected_names):
    environment = EnvironmentPolicy.from_tables(tables).build_environment(VARIABLES)

    assert set(environment) == set(expected_names.split())


async def test_client_commands_follow_the_policy(server, scratch):
    scratch.env |= {"USER_SECRET": "1", "THREAD_SECRET": "1"}
    client = await server.start(
        MOCK=1, overrides=['shell_environment_policy.filters={"USER_*"="exclude"}']
    )
    config = {"shell_environment_policy.filters": {"THREAD_*": "exclude"}}
    thread = await client.start_thread(config=config)

    await client.request("thread/shellCommand", threadId=thread, command="env")
    shell_output = (await client.finish(thread)).items()[0]["aggregatedOutput"]
    result = await client.request(
        "command/exec", command=["env"], sandboxPolicy={"type": "dangerFullAccess"}
    )

    names = ("CODEX_HOME", "USER_SECRET", "THREAD_SECRET", "ANTHROPIC_API_KEY")
    assert [name for name in names if name in shell_output] == ["CODEX_HOME"]
    assert [name for name in names if name in result["stdout"]] == ["CODEX_HOME", "THREAD_SECRET"]


async def test_backend_that_ignores_the_policy_refuses_the_turn(server, model):
    client = await server.start(RUNTIME_TYPE="claude-p")
    thread = await client.start_thread(
        sandbox="danger-full-access", config={"shell_environment_policy.inherit": "core"}
    )

    outcome = await client.run(thread, "hello")

    assert "cannot enforce `shell_environment_policy`" in outcome.error
    assert not model.requests
