import pytest

from claude_codex.core.api import Thread, ThreadKey, copy_data_to_fork

COPIED_KEY = ThreadKey[list[str]]("test_copied", copy_on_fork=True)
LOCAL_KEY = ThreadKey[int]("test_local")


def test_value_is_stored_under_key_name():
    thread = Thread(cwd="/")
    assert (LOCAL_KEY.get(thread), LOCAL_KEY.get(thread, 7)) == (None, 7)

    LOCAL_KEY.set(thread, 0)

    assert thread.data == {"test_local": 0}
    assert (LOCAL_KEY.get(thread, 7), LOCAL_KEY.setdefault(thread, 7)) == (0, 0)
    assert (LOCAL_KEY.pop(thread), LOCAL_KEY.pop(thread)) == (0, None)
    with pytest.raises(KeyError, match="test_local"):
        LOCAL_KEY.require(thread)


def test_fork_receives_independent_copy_of_marked_keys_only():
    source, fork = Thread(cwd="/", data={"test_copied": ["a"], "test_local": 1}), Thread(cwd="/")

    copy_data_to_fork(source, fork)
    COPIED_KEY.require(source).append("b")

    assert fork.data == {"test_copied": ["a"]}


def test_fork_keeps_its_existing_value():
    source = Thread(cwd="/", data={"test_copied": ["source"]})
    fork = Thread(cwd="/", data={"test_copied": ["fork"]})

    copy_data_to_fork(source, fork)

    assert COPIED_KEY.get(fork) == ["fork"]
