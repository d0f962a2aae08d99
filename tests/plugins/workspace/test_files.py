import asyncio
import base64
import os
import shutil
import threading

import pytest
from watchdog.observers.api import EventEmitter

from claude_codex.core.api import RpcError
from claude_codex.plugins.workspace.files import MAX_READ_BYTES

pytestmark = pytest.mark.anyio


async def test_file_write_read_stat_list_copy_and_remove(client, scratch):
    directory = scratch.project / "a b" / "ü"
    file, copy = str(directory / "f"), scratch.project / "copy"
    await client.request("fs/createDirectory", path=str(directory))
    await client.request("fs/writeFile", path=file, dataBase64="aGk=")
    (directory / "link").symlink_to("f")
    (directory / "broken").symlink_to("nothing")

    assert await client.request("fs/readFile", path=file) == {"dataBase64": "aGk="}
    link = await client.request("fs/getMetadata", path=str(directory / "link"))
    assert (link["isFile"], link["isSymlink"], link["sizeBytes"]) == (True, True, 2)
    listing = await client.request("fs/readDirectory", path=str(directory))
    assert sorted(entry["fileName"] for entry in listing["entries"]) == ["f", "link"]

    os.chmod(file, 0o750)
    await client.request(
        "fs/copy", sourcePath=str(directory), destinationPath=str(copy), recursive=True
    )
    assert os.readlink(copy / "link") == "f"
    assert (copy / "f").stat().st_mode & 0o777 == 0o750
    for _ in range(2):
        await client.request("fs/remove", path=str(copy))
    assert not copy.exists()


async def test_self_copy_and_symlink_removal_lose_no_data(client, scratch):
    file, link = scratch.project / "f", scratch.home / "link"
    file.write_text("kept")
    link.symlink_to(scratch.project)

    await client.request("fs/copy", sourcePath=str(file), destinationPath=str(link / "f"))
    await client.request("fs/remove", path=f"{link}/")

    assert file.read_text() == "kept"
    assert not link.is_symlink()


async def test_multi_chunk_file_round_trips(client, scratch):
    path, data = scratch.project / "large", bytes(range(256)) * 2000 + b"!"
    encoded = base64.b64encode(data).decode()

    await client.request("fs/writeFile", path=str(path), dataBase64=encoded)

    assert path.read_bytes() == data
    assert await client.request("fs/readFile", path=str(path)) == {"dataBase64": encoded}


async def test_non_utf8_name_is_listed(client, scratch):
    (scratch.project / os.fsdecode(b"caf\xe9")).touch()

    listing = await client.request("fs/readDirectory", path=str(scratch.project))

    assert listing["entries"] == [{"fileName": "caf\ufffd", "isDirectory": False, "isFile": True}]


@pytest.mark.parametrize(
    ("method", "params", "code", "message"),
    [
        ("readFile", {"path": "relative"}, -32600, "without a base path"),
        ("readFile", {"path": "@no"}, -32603, "No such file or directory (os error 2)"),
        ("readFile", {"path": "@pipe"}, -32600, "is not a file"),
        ("readFile", {"path": "@huge"}, -32600, "too large"),
        ("writeFile", {"path": "@f", "dataBase64": "a!"}, -32600, "Invalid symbol 33, offset 1."),
        ("writeFile", {"path": "@no/f", "dataBase64": ""}, -32603, "(os error 2)"),
        ("writeFile", {"path": "@pipe", "dataBase64": ""}, -32603, "(os error 6)"),
        ("createDirectory", {"path": "@", "recursive": False}, -32603, "File exists"),
        ("createUniqueDirectory", {"path": "@d", "subdirectories": ["../x"]}, -32600, "distinct"),
        ("remove", {"path": "@", "recursive": False}, -32603, "Directory not empty"),
        ("remove", {"path": "@no", "force": False}, -32603, "(os error 2)"),
        ("copy", {"sourcePath": "@", "destinationPath": "@../x"}, -32600, "requires recursive"),
        ("copy", {"sourcePath": "@", "destinationPath": "@x", "recursive": True}, -32600, "itself"),
        ("copy", {"sourcePath": "@pipe", "destinationPath": "@x"}, -32600, "only supports"),
    ],
)
async def test_errors_name_their_cause(client, scratch, method, params, code, message):
    os.mkfifo(scratch.project / "pipe")
    with (scratch.project / "huge").open("wb") as sparse:
        sparse.truncate(MAX_READ_BYTES + 1)
    params = {
        name: value.replace("@", f"{scratch.project}/") if isinstance(value, str) else value
        for name, value in params.items()
    }

    with pytest.raises(RpcError) as error_info:
        await client.request(f"fs/{method}", **params)

    assert error_info.value.code == code
    assert message in str(error_info.value)
    assert sorted(os.listdir(scratch.project)) == ["huge", "pipe"]


async def test_unique_directory_uses_next_free_suffix(client, scratch):
    path = str(scratch.project / "new" / "chat")

    first = await client.request("fs/createUniqueDirectory", path=path)
    second = await client.request("fs/createUniqueDirectory", path=path, subdirectories=["out"])

    assert first["path"] == path
    assert second == {"path": f"{path}-2", "subdirectoriesCreated": True}
    assert os.path.isdir(f"{path}-2/out")


async def wait_for_change(client, path):
    return await client.next("fs/changed", lambda params: str(path) in params["changedPaths"])


async def test_file_watch_survives_atomic_replacement(client, scratch):
    file, temporary_file = scratch.project / "notes", scratch.project / "draft"
    file.touch()
    await client.request("fs/watch", path=str(file), watchId="w")

    for text in ("one", "two"):
        temporary_file.write_text(text)
        temporary_file.replace(file)
        assert (await wait_for_change(client, file))["params"]["changedPaths"] == [str(file)]


async def test_directory_watch_survives_deletion_and_recreation(client, scratch):
    (scratch.home / "link").symlink_to(scratch.project)
    directory = scratch.home / "link" / "a" / "b"
    await client.request("fs/watch", path=str(directory), watchId="w")

    for name in ("first", "second"):
        directory.mkdir(parents=True)
        await wait_for_change(client, directory)
        (directory / name).touch()
        assert await wait_for_change(client, directory / name)
        shutil.rmtree(directory.parent)
        await wait_for_change(client, directory)


async def test_many_watches_share_one_observer(client, scratch):
    def list_emitters():
        """Each emitter holds one of the system's observer instances."""
        return {thread for thread in threading.enumerate() if isinstance(thread, EventEmitter)}

    files, existing_emitters = (
        [scratch.write(str(number)) for number in range(150)],
        list_emitters(),
    )
    await client.request("fs/watch", path=str(files[0]), watchId="first")
    for file in files:
        await client.request("fs/watch", path=str(file), watchId=file.name)
    assert len(list_emitters() - existing_emitters) == 1

    await client.request("fs/unwatch", watchId="first")
    files[0].write_text("new")

    assert (await wait_for_change(client, files[0]))["params"]["watchId"] == "0"


async def test_immediately_replaced_directory_is_still_watched(client, scratch):
    directory = scratch.write("a/old").parent
    await client.request("fs/watch", path=str(directory), watchId="w")

    shutil.rmtree(directory)
    directory.mkdir()
    await wait_for_change(client, directory)
    (directory / "new").touch()

    assert await wait_for_change(client, directory / "new")


async def test_watches_are_per_client_and_end_on_unwatch(server, client, scratch):
    other_client, path = await server.connect(), str(scratch.project)
    await client.request("fs/watch", path=path, watchId="w")
    await other_client.request("fs/watch", path=path, watchId="w")
    with pytest.raises(RpcError, match="watchId already exists: w"):
        await client.request("fs/watch", path=path, watchId="w")

    await client.request("fs/unwatch", watchId="w")
    (scratch.project / "new").touch()

    await wait_for_change(other_client, scratch.project / "new")
    assert client.params("fs/changed") == []


async def test_later_of_two_concurrent_writes_wins(client, scratch):
    file = scratch.project / "file"

    await asyncio.gather(
        *(
            client.request("fs/writeFile", path=str(file), dataBase64=data)
            for data in ("YWFh" * 500_000, "Yg==")
        )
    )

    assert file.read_bytes() == b"b"
