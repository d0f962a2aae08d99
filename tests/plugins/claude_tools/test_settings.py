import pytest

from claude_codex.core.api import App, SetupError
from claude_codex.core.testing import Use, wait_until

pytestmark = pytest.mark.anyio


async def test_allowed_tools_and_added_directories_apply(server, model, scratch):
    extra = scratch.home / "extra"
    extra.mkdir()
    claude = await server.start(ALLOWED_TOOLS="*, Bash(touch a,b)", ADD_DIRS='["~/extra"]')
    write = Use("Write", {"file_path": str(extra / "f"), "content": ""})
    model.script("approved, please", Use("Bash", {"command": "touch a,b"}))
    model.script("added, please", write, Use("Bash", {"command": f"touch {extra}/g"}))

    await claude.run(await claude.start_thread(), "approved, please")
    await claude.run(
        await claude.start_thread(approvalPolicy="never", sandbox="workspace-write"),
        "added, please",
    )

    assert (scratch.project / "a,b").exists()
    assert {"f", "g"} <= {path.name for path in extra.iterdir()}
    await wait_until(lambda: len(list(extra.iterdir())) == 2)  # Sandbox placeholders are removed.


def test_unknown_permission_mode_fails_startup(scratch):
    with pytest.raises(SetupError, match="CLAUDE_CODEX_PERMISSION_MODE"):
        App(scratch.env | {"CLAUDE_CODEX_PERMISSION_MODE": "yolo"})
