"""The docs' snippets that need Node.js or tritonclient."""

import pytest

from tests import snippets

HEAVY = [block for block in snippets.blocks("python", "js") if snippets.needs_heavy_tools(*block)]


@pytest.mark.parametrize(("language", "code"), HEAVY, ids=range(len(HEAVY)))
def test_snippets(server, tmp_path, language, code):
    snippets.check(language, code, server, tmp_path)
