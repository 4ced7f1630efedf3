"""The code blocks of the README and the docs, and how to run them.

`python`, `bash` and `js` blocks run as they stand, but for the server's port. `sh` blocks install or deploy, and `py`
blocks are edits to the source; each has a test of its own.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.servers import ROOT, clean_environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_COMMANDS = {"python": [sys.executable, "-c"], "bash": ["bash", "-euc"], "js": ["node", "--input-type=module", "-e"]}
_PROMISES = {"python": r"print\(.*\)  # (.*)", "bash": r"^# (.*)", "js": r"; // (.*)"}


def blocks(*languages):
    """(language, code) for each block."""
    found = [
        match for page in PAGES for match in re.findall(r"^( *)```(\w+)\n(.*?)^\1```", page.read_text(), re.S | re.M)
    ]
    return [(language, re.sub(f"(?m)^{indent}", "", code)) for indent, language, code in found if language in languages]


def needs_heavy_tools(language, code):
    return language == "js" or "tritonclient" in code


def check(language, code, server, folder):
    """Runs a block, and looks in its output for what its comments promise."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [*_COMMANDS[language], code.replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")]
    environment = clean_environment(OPWIRE_URL=server.url, PATH=path, no_proxy="127.0.0.1")
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    for promise in re.findall(_PROMISES[language], code, re.M):
        assert promise in done.stdout
