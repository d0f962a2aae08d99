import os
from pathlib import Path

from tests.mount_namespace import MountNamespace


def test_mounts_are_visible_only_inside_the_namespace(host, scratch):
    mount_namespace = MountNamespace(host)
    name = f"codex/{scratch.root.name}-{os.getpid()}"
    mount_namespace.write_etc_file(name, "policy")
    mount_namespace.add_tmpfs(scratch.root / "disk", 4096)
    script = f"cat /etc/{name}; head -c 8192 /dev/zero > {scratch.root}/disk/file"

    result = host.run(*mount_namespace.wrap_command("sh", "-c", script))

    assert result.stdout == "policy"
    assert "No space left" in result.stderr
    assert not Path("/etc", name).exists()
    assert not (scratch.root / "disk/file").exists()
