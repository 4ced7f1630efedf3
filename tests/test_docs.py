"""The docs are true: snippets run, links lead somewhere, and generated files are current."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from scripts.generate import FILES
from tests import snippets
from tests.servers import ROOT

LIGHT = [block for block in snippets.blocks("python", "bash") if not snippets.needs_heavy_tools(*block)]


@pytest.mark.parametrize(("language", "code"), LIGHT, ids=range(len(LIGHT)))
def test_snippets(server, tmp_path, language, code):
    if "curl" in code and not shutil.which("curl"):
        pytest.skip("curl is not installed")
    snippets.check(language, code, server, tmp_path)


def test_commands_that_install_or_deploy_name_what_exists():
    commands = "".join(code for _, code in snippets.blocks("sh"))
    for target in re.findall(r"^make ([\w-]+)", commands, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for path in re.findall(r"deploy/\S+|\./client", commands):
        assert (ROOT / path).exists()


def test_adding_an_op_as_the_architecture_page_says(tmp_path):
    files = ["client/opwire/ops/indexing.py", "service/opwire_service/kernels/ops/indexing.py"]
    for package in ("client", "service"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for file, (_, code) in zip(files, snippets.blocks("py"), strict=True):
        (tmp_path / file).write_text((ROOT / file).read_text() + code)
    script = """
import asyncio, httpx, opwire
from opwire_service.api.app import create_app
from opwire_service.settings import Settings
client = opwire.AsyncClient(transport=httpx.ASGITransport(create_app(Settings())))
print(asyncio.run(client.diag_part([[1, 2], [3, 4]])).tolist())
"""
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}/client:{tmp_path}/service", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "[1, 4]\n"


@pytest.mark.parametrize("page", snippets.PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        assert not anchor or anchor in [
            title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", text, re.M)
        ]


@pytest.mark.parametrize("path", FILES)
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text(encoding="utf-8") == FILES[path](), "run `make generate`"
