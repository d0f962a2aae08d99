import subprocess
import sys


def test_protocol_page_matches_registered_methods(pytestconfig):
    script = pytestconfig.rootpath / "scripts/generate_protocol_docs.py"
    check = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
