"""`check-app-upgrade`, on fake Apps: scripts with the App's structure in real archives."""

import json
import os
import shutil
from collections import namedtuple

import pytest

from claude_codex.core.cli import subcommands
from claude_codex.plugins.app_compat import builds, registry
from claude_codex.plugins.app_compat.upgrade.cli import BASELINE_PATH
from claude_codex.plugins.app_compat.upgrade.protocol import MESSAGE_KINDS, RUST_SOURCE_PATH
from claude_codex.plugins.app_compat.upgrade.snapshot import Snapshot

BASELINE_SNAPSHOT = Snapshot.load(BASELINE_PATH)
CheckResult = namedtuple("Outcome", "code sections error")


def create_extracted_app(
    directory,
    version=BASELINE_SNAPSHOT.version,
    gates=BASELINE_SNAPSHOT.gates,
    minimum=BASELINE_SNAPSHOT.minimum,
    **options,
):
    """Write a fake App. `options` may set `client`, referenced method `names` and `quote`."""
    table = ",".join(f"{gate}:`{since}`" for gate, since in gates.items())
    names = ["thread/start", "getAuthStatus", "thread/stop", "text/html", *options.get("names", ())]
    files = {
        "package.json": "\ufeff" + json.dumps({"version": version}),
        ".vite/build/main.js": f"var a=`{minimum}`,$b=`codex-app-server-version-unsupported:`;"
        f"f({{clientInfo:{{name:`{options.get('client', 'codex_desktop')}`,title:`é`}}}})",
        "webview/assets/app.js": f"let t={{{table}}};" + "".join(f"g(`{n}`);" for n in names),
        "node_modules/other/index.js": "g(`thread/prediction/request`)",
    }
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text.replace("`", options.get("quote", "`")), "utf-8")
    return directory


def create_checkout(directory, add=(), drop=()):
    """Write a checkout that declares the baseline's methods in all three syntaxes."""
    rust = "macro_rules! client_request_definitions { ($($v:ident),*) => {} }\n"
    for kind, (_, macro, _) in MESSAGE_KINDS.items():
        names = {
            *BASELINE_SNAPSHOT.protocol.methods[kind],
            *(add if kind == "client requests" else ()),
        }
        rust += f"{macro}! {{\n"
        for number, name in enumerate(sorted(names - {*drop})):
            rust += f'    /// Not "a/method", {{ nor this.\n    #[experimental("x{number}")]\n'
            if "/" not in name:
                rust += f"    {name[0].upper()}{name[1:]} {{ params: Map<A, B> }},\n"
            elif number % 2:
                rust += f'    V{number} => "{name}" {{ params: #[serde(rename = "p")] P }},\n'
            else:
                rust += f'    #[serde(rename = "{name}")]\n    #[ts(rename = "{name}")]\n'
                rust += f"    V{number}(v2::P),\n"
        rust += "}\n"
    (directory / "codex-rs" / RUST_SOURCE_PATH).parent.mkdir(parents=True)
    (directory / "codex-rs" / RUST_SOURCE_PATH).write_text(rust, newline="\r\n")
    (directory / "codex-rs/Cargo.toml").write_text('[workspace.package]\nversion = "0.170.0"')
    return directory


@pytest.fixture(scope="module")
def app(pack_asar, tmp_path_factory, oldest_codex):
    """A macOS App whose `codex` is a shim, with the real one beside it."""
    root = tmp_path_factory.mktemp("app")
    resources = root / "Codex.app/Contents/Resources"
    pack_asar(create_extracted_app(root / "source"), resources / "app.asar")
    (resources / "codex.real").write_text("#!/bin/sh\nexit 1")
    (resources / "codex").symlink_to(oldest_codex)
    return root / "Codex.app"


@pytest.fixture
def run_check(scratch, mocker, capsys):
    def run(app, *options, **settings):
        settings = {f"CLAUDE_CODEX_{name}": value for name, value in settings.items()}
        mocker.patch.object(os, "environ", scratch.env | settings)
        code = subcommands.run_subcommand(
            ["check-app-upgrade", "--app", *map(str, (app, *options))]
        )
        out, error = capsys.readouterr()
        blocks = [[line.strip() for line in block.splitlines()] for block in out.split("\n\n")]
        return CheckResult(code, {b[0].split()[0]: b[1:] for b in blocks if b}, error)

    return run


@pytest.fixture
def baseline(tmp_path):
    return shutil.copy(BASELINE_PATH, tmp_path / "baseline.json")


@pytest.mark.app_rule("client-info", "feature-gates")
def test_known_build_has_no_problems_with_bundled_codex(host, app):
    result = host.claude_codex("check-app-upgrade", "--app", str(app))

    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith("Notes\n  none\n\nProblems\n  none\n")
    protocol, rest = result.stdout.split("Methods that the App names")
    assert "added:" not in protocol  # So the baseline's protocol is that of the oldest Codex.
    assert "removed:" not in protocol
    assert protocol.count("answered with -32601") == 2
    assert "2 client requests\n  outside the protocol: thread/stop\n" in rest
    assert rest.count("\n  on  ") == len(BASELINE_SNAPSHOT.gates)
    assert all(f"[ ] {rule.id}: {rule.check}" in rest for rule in registry.load_rules())


def test_all_app_layouts_produce_same_report(run_check, app, tmp_path):
    archive = app / "Contents/Resources/app.asar"
    (tmp_path / "linux/resources").mkdir(parents=True)
    shutil.copy(archive, tmp_path / "linux/resources")
    forms = [
        archive,
        archive.parent,
        tmp_path / "linux",
        create_extracted_app(tmp_path / "x", quote='"'),
    ]

    expected = run_check(app, "--bundle-only")

    assert (expected.code, "Protocol" in expected.sections) == (0, False)
    assert [run_check(form, "--bundle-only") for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"names": ["thread/prediction/request"]}, "the App names thread/prediction/request,"),
        ({"names": ["thread/teleport", "account/sessions/x"]}, "newly names thread/teleport"),
        ({"minimum": "0.163.0"}, "refuses a server below 0.163.0"),
        ({"minimum": "none"}, "found no minimum"),
        ({"gates": {"threadQueue": "0.1.0"}}, "found no gate table"),
        ({"client": "chatgpt"}, "no longer calls itself codex_desktop"),
    ],
)
def test_problem_exits_1(run_check, tmp_path, change, problem):
    code, sections, _ = run_check(create_extracted_app(tmp_path / "x", **change), "--bundle-only")

    (reported_problem,) = sections["Problems"]
    assert (code, problem in reported_problem) == (1, True)


def test_gates_are_evaluated_at_reported_version(run_check, app):
    unhandled = run_check(app, "--bundle-only", MESSAGE_QUEUE="0")
    gate_disabled = run_check(
        app, "--bundle-only", MESSAGE_QUEUE="0", COMPAT_VERSION="0.148.0-alpha.7"
    )

    problem = "the gate threadQueue is on, but thread/queue/add is answered with -32601"
    assert (unhandled.code, unhandled.sections["Problems"][0]) == (1, problem)
    gates = {"on  appReadThreadId 0.148.0-alpha.7", "off threadQueue 0.148.0-alpha.14"}
    assert (gate_disabled.code, gates <= {*gate_disabled.sections["Feature"]}) == (0, True)
    assert gate_disabled.sections["Notes"][0].startswith("threadQueue is off")


def test_new_build_is_compared_with_old_build(run_check, app, tmp_path, oldest_codex):
    gates = BASELINE_SNAPSHOT.gates | {
        "fresh": "0.150.0",
        "later": "0.999.0",
        "projects": "0.149.0",
    }
    del gates["appRead"]
    new = create_extracted_app(
        tmp_path / "x", "27.1.1", gates, "0.142.0", names=["fs/copy", "turn/warp"]
    )

    code, sections, _ = run_check(new, "--old", app, "--codex", oldest_codex)

    assert code == 0
    assert "added: fs/copy" in sections["Methods"]
    assert [line for line in sections["Feature"] if "(" in line or "removed" in line] == [
        "minimum version: 0.142.0 (was 0.141.0)",
        "on  fresh 0.150.0 (new)",
        "off later 0.999.0 (new)",
        "on  projects 0.149.0 (was 0.148.0-alpha.21)",
        "removed: appRead",
    ]
    assert sections["Notes"] == [
        "the App newly names turn/warp, which its protocol does not have",
        "the gate fresh is on and unknown: add it to GATED_METHODS",
        "build 27.1.1 is not listed, so the App gets a warning",
    ]


def test_protocol_is_read_from_checkout(run_check, app, tmp_path):
    source = create_checkout(tmp_path / "codex", ["thread/warp"], ["fs/copy", "turn/plan/updated"])

    code, sections, _ = run_check(app, "--protocol-source", source)

    assert [line for line in sections["Protocol"] if ": " in line] == [
        "added: thread/warp",
        "removed: fs/copy",
        "removed: turn/plan/updated",
        "answered with -32601: mock/experimentalMethod",
        "answered with -32601: thread/prediction/request",
        "answered with -32601: thread/warp",
    ]
    problem = "claude-codex sends turn/plan/updated, which the protocol no longer has"
    assert (code, sections["Problems"]) == (1, [problem])


def test_baseline_is_written_only_for_known_build_without_problems(
    run_check, tmp_path, baseline, mocker
):
    options = ["--baseline", baseline, "--write-baseline"]
    source = ["--protocol-source", create_checkout(tmp_path / "codex", ["thread/warp"])]
    new = create_extracted_app(tmp_path / "new", "27.1.1", names=["turn/warp"])
    for app, protocol, code, reason in [
        (new, ["--bundle-only"], 2, "drop --bundle-only"),
        (new, source, 1, "add 27.1.1 to KNOWN"),
        (create_extracted_app(tmp_path / "bad", client="x"), source, 1, "fix the problems first"),
    ]:
        refused = run_check(app, *options, *protocol)
        assert (refused.code, reason in refused.error) == (code, True)
        assert baseline.read_bytes() == BASELINE_PATH.read_bytes()
    mocker.patch.object(builds, "KNOWN_BUILDS", ("27.1.1",))

    assert run_check(new, *options, *source).code == 0

    written = Snapshot.load(baseline)
    assert (written.version, written.protocol.version) == ("27.1.1", "0.170.0")
    assert "thread/warp" in written.protocol.requests
    second_result = run_check(new, "--baseline", baseline, "--bundle-only")
    assert (second_result.code, second_result.sections["Notes"]) == (0, ["none"])


def test_invalid_input_exits_2_with_cause(run_check, app, tmp_path, scratch, oldest_codex):
    directory, invalid_file = (
        create_extracted_app(tmp_path / "x"),
        scratch.write("junk", "no archive, and no baseline"),
    )
    (tmp_path / "codex").symlink_to(oldest_codex)  # Unrelated to the extracted App.
    changed = create_checkout(
        tmp_path / "changed", drop=BASELINE_SNAPSHOT.protocol.methods["server requests"]
    )
    for arguments, cause in [
        ([tmp_path / "missing"], "is neither an App"),
        ([invalid_file], "is not a readable asar archive"),
        ([scratch.write("a/package.json", "{").parent], "package.json is not JSON"),
        ([scratch.write("b/package.json", "[]").parent], "no package.json with a version"),
        ([directory], "found no codex"),
        ([app, "--old", directory], "found no codex"),
        ([app, "--codex", invalid_file], f"cannot run {invalid_file}"),
        ([app, "--codex", shutil.which("true")], "found only 0 client requests"),
        ([app, "--protocol-source", directory], "is not a checkout of Codex"),
        ([app, "--protocol-source", changed], "found only 0 server requests"),
        ([app, "--baseline", invalid_file], "is not a baseline"),
        ([app, "--baseline", tmp_path / "missing"], "No such file"),
    ]:
        code, sections, error = run_check(*arguments)
        assert (code, sections, cause in error) == (2, {}, True), error
    code, _, error = run_check(app, COMPAT_VERSION="new")
    assert (code, "CLAUDE_CODEX_COMPAT_VERSION" in error) == (2, True)
