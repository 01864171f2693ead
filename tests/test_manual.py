"""Blocks marked `sh` or `python` are run as written. `shell` marks those that need a network or other machines."""

import os
import re
import sys

import pytest
from helpers import ROOT, SAMPLE, SCRIPTS, isolated, process

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return "\n".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ("sh", "python") if blocks(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_examples_run(page, language, tmp_path):
    (tmp_path / "data_sample").symlink_to(SAMPLE)
    shell = ["bash", "-e", "-o", "pipefail"] if language == "sh" else [sys.executable]
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    result = process(*isolated(), *shell, "-c", blocks(page, language), cwd=tmp_path, env=environment)
    assert result.out
    assert "warning" not in result.err.lower()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (path := page.parent / (target or page.name)).exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", path.read_text())
            ]
