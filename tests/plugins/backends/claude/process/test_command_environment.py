"""``shell_environment_policy`` and credential filtering on the real Claude Code."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.api import EnvironmentPolicy, TurnFailed
from claude_codex.core.testing import Use
from claude_codex.plugins.backends.claude.process.command_environment import render_script
from tests.mount_namespace import MountNamespace

pytestmark = pytest.mark.anyio

LITERAL_VALUE = 'it\'s $(touch injected) `touch injected` \\ {0}\n"private-value"'
VARIABLES = dict.fromkeys(["DB_URL", "db_key", "HOME", "A1", "ANTHROPIC_API_KEY"], "value")
PATTERNS = st.lists(
    st.sampled_from([*VARIABLES, "*", "d?_*", "*Key", "[A]1", "A1|HOME", "a) exit;;", "", "1*"]),
    max_size=3,
)
POLICY_TABLES = st.fixed_dictionaries(
    {"set": st.just({"A1": LITERAL_VALUE}) | st.just({})},
    optional={
        "inherit": st.sampled_from(["all", "core", "none"]),
        "ignore_default_excludes": st.booleans(),
        "exclude": PATTERNS,
        "include_only": PATTERNS,
    },
)


def parse_environment(text):
    return dict(entry.split("=", 1) for entry in text.split("\0") if "=" in entry)


def dump_environment(name, **arguments):
    return Use("Bash", {"command": f"env -0 > {name}.tmp; mv {name}.tmp {name}", **arguments})


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@settings(max_examples=40)
@given(table=POLICY_TABLES)
def test_script_is_equivalent_to_the_policy(shell, table):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    policy = EnvironmentPolicy.from_tables([table])
    script = render_script(policy, None, ()) + "/usr/bin/env -0"

    argv = [shutil.which(shell), "-c", script]
    result = subprocess.run(argv, env=VARIABLES, capture_output=True, text=True, check=True)

    actual = {k: v for k, v in parse_environment(result.stdout).items() if k in VARIABLES}
    assert (actual, result.stderr) == (policy.build_environment(VARIABLES), "")


@pytest.mark.parametrize("assignments", [{"a;b": "1"}, {"A": "\0"}])
def test_assignment_that_a_shell_cannot_export_is_refused(assignments):
    with pytest.raises(TurnFailed, match="cannot export"):
        render_script(EnvironmentPolicy(assignments=assignments), None, ())


@pytest.mark.parametrize(
    ("sandbox", "shell"), [("workspace-write", "bash"), ("danger-full-access", "zsh")]
)
async def test_policy_applies_to_every_command(server, scratch, model, sandbox, shell):
    scratch.env["SHELL"] = shutil.which(shell) or pytest.skip(f"needs {shell}")
    scratch.env |= {"MY_DB_URL": "secret", "my_db_a.b": "secret", "KEPT": "1"}
    scratch.env |= {"ANTHROPIC_AUTH_TOKEN": "secret", "ANTHROPIC_CUSTOM_HEADERS": "X-A: secret"}
    scratch.write(scratch.home / f".{shell}rc", "export MY_DB_FROM_PROFILE=secret")
    env_file = scratch.write(scratch.root / "it's.sh", "export FROM_ENV_FILE=1")
    hook = {"type": "command", "command": 'echo export FROM_HOOK=1 >> "$CLAUDE_ENV_FILE"'}
    user_settings = {
        "env": {"CLAUDE_ENV_FILE": str(env_file), "MY_DB_FROM_SETTINGS": "secret"},
        "hooks": {"SessionStart": [{"hooks": [hook]}]},
    }
    scratch.write(scratch.claude_home / "settings.json", user_settings)
    skill = "---\ndescription: d\nallowed-tools: Bash\n---\n!`env -0 > skill`"
    scratch.write(scratch.claude_home / "skills/dump/SKILL.md", skill)
    policy = '[shell_environment_policy]\nexclude = ["MY_DB_*"]'
    scratch.write(scratch.codex_home / "config.toml", policy)
    model.script("inner job", dump_environment("subagent"), "Done.")
    model.script(
        "dump everything",
        Use("Skill", {"skill": "dump"}),
        dump_environment("background", run_in_background=True),
        Use("Agent", {"description": "d", "prompt": "inner job", "run_in_background": False}),
        dump_environment("main"),
        Use("Bash", {"command": "cat /proc/$$/cmdline > argv; cat /proc/$$/environ > initial"}),
        Use("Bash", {"command": "until [ -e background ]; do sleep 0.05; done"}),
        "Done.",
    )
    client = await server.start()
    config = {"shell_environment_policy.set": {"LITERAL": LITERAL_VALUE}}
    thread = await client.start_thread(approvalPolicy="never", sandbox=sandbox, config=config)

    await client.run(thread, "dump everything")

    expected = {"KEPT": "1", "FROM_ENV_FILE": "1", "FROM_HOOK": "1", "LITERAL": LITERAL_VALUE}
    for name in ("skill", "background", "subagent", "main"):
        assert (scratch.project / name).exists(), model.requests[-1].text[-3000:]
        environment = parse_environment((scratch.project / name).read_text())
        assert expected.items() <= environment.items(), name
        assert not [key for key, value in environment.items() if "secret" in value], name
        assert "ANTHROPIC_API_KEY" not in environment
    assert "private-value" not in (scratch.project / "argv").read_text()
    assert not (scratch.project / "injected").exists()
    if sandbox == "workspace-write":
        initial_environment = parse_environment((scratch.project / "initial").read_text())
        assert not {"MY_DB_URL", "ANTHROPIC_API_KEY"} & initial_environment.keys()


async def test_changed_policy_applies_to_the_next_command(server, scratch, model, run_git):
    run_git("init")
    scratch.trust()
    env_file = scratch.write(scratch.root / "env.sh", "export FROM_ENV_FILE=1")
    scratch.env |= {"CLAUDE_ENV_FILE": str(env_file), "OTHER": "1"}
    client = await server.start()
    config = {"sandbox_workspace_write.network_access": True}
    thread = await client.start_thread(approvalPolicy="never", config=config)
    retry = "--retry-connrefused --retry 30 --retry-delay 1"
    request = f"curl -s -m 50 {retry} --noproxy '' -d '{{}}' {model.url}/count_tokens"
    model.script("first dump", dump_environment("first"), "Done.")
    model.script(
        "second dump",
        dump_environment("second"),
        Use("Bash", {"command": f"git add -A && {request}"}),
        "Done.",
    )

    await client.run(thread, "first dump")
    scratch.write(".codex/config.toml", '[shell_environment_policy]\ninherit = "none"')
    outcome = await client.run(thread, "second dump")

    names = {"OTHER", "HOME", "PATH", "FROM_ENV_FILE", "ANTHROPIC_API_KEY"}
    first, second = ((scratch.project / name).read_text() for name in ("first", "second"))
    assert parse_environment(first).keys() & names == names - {"ANTHROPIC_API_KEY"}
    assert parse_environment(second).keys() & names == {"FROM_ENV_FILE"}
    assert "input_tokens" in outcome.items("commandExecution")[-1]["aggregatedOutput"]


async def test_managed_env_file_refuses_commands(host, scratch, model):
    namespace = MountNamespace(host)
    managed_settings = {"env": {"CLAUDE_ENV_FILE": "/dev/null"}}
    namespace.write_etc_file("claude-code/managed-settings.json", managed_settings)
    model.script("dump it", dump_environment("main"), "Done.")

    async with namespace.start_server() as client:
        thread = await client.start_thread(approvalPolicy="never", sandbox="danger-full-access")
        await client.run(thread, "dump it")

    assert "managed settings set `env.CLAUDE_ENV_FILE`" in model.requests[-1].text
    assert not (scratch.project / "main").exists()
