def test_demo_prints_full_turn_and_leaves_no_files(host, model):
    initial_paths = set(host.scratch.root.rglob("*"))

    result = host.claude_codex("demo")

    assert (result.returncode, result.stderr) == (0, "")
    for expected in (
        "The model is scripted",
        'Claude: "Helo" is missing a letter.',
        "Approval asked: edit a file",
        '+echo "Hello, world"',
        "run `sh greet.sh`. The demo accepts.\n    Hello, world",
    ):
        assert expected in result.stdout
    assert set(host.scratch.root.rglob("*")) == initial_paths
    assert model.requests == []
