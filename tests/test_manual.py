"""Blocks marked `sh` or `python` are run as written. `shell` marks those that need a network or other machines."""

import os
import re
import runpy
import sys

import pandas as pd
import pytest
from helpers import ROOT, SAMPLE, SCRIPTS, isolated, process

import svmsle

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    # The survey is partly labelled on purpose.
    assert "warning" not in re.sub(r".*survey.csv: skipped 900 rows.*", "", result.err.lower())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (path := page.parent / (target or page.name)).exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", path.read_text())
            ]


def test_the_api_page_is_current():
    built = runpy.run_path(ROOT / "docs/build_api.py")["page"]()
    assert (ROOT / "docs/api.md").read_text() == built, "run make api"


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {svmsle.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[0] == svmsle.__version__


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Run an example in an empty folder, and give its variables."""
    (tmp_path / "data_sample").symlink_to(SAMPLE)
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")


@pytest.mark.slow
def test_the_example_of_star_ratings(example):
    names = example("star_ratings")
    assert names["error"] < names["error_of_median"] / 2
    sheets = pd.read_excel("outputs/star_ratings.xlsx", sheet_name=None)
    assert sheets["predictions"].id.tolist() == pd.read_csv(SAMPLE / "new_shop_reviews.csv").id.tolist()
    assert sheets["themes"].query("pulls == 'down'").theme.str.contains("delivery").any()


@pytest.mark.slow
def test_the_example_of_few_labels(example):
    names = example("few_labels")
    test = names["test"]
    assert names["self_trained"].score(test.text, test.label) >= names["alone"].score(test.text, test.label) > 0.75
    suggested = pd.read_csv("outputs/to_label.csv").text
    assert len(suggested) == 20
    assert suggested.isin(names["unlabelled"].text).all()


@pytest.mark.slow
def test_the_example_of_rationales(example):
    names = example("own_rationales")
    untaught, taught = (names["agreement"](names[model], names["test"]) for model in ("untaught", "taught"))
    assert 0.6 < untaught < taught


def test_the_example_of_a_codebook(example):
    names = example("codebook")
    assert names["evidence_f1"](names["marked"], names["test"]) >= names["evidence_f1"](names["plain"], names["test"])
    quotations = pd.read_csv("outputs/quotations.csv")
    assert quotations.query("code == 'rude support'").quotation.str.contains("(?i)support|service|rude").mean() > 0.7


def test_the_example_of_a_survey(example, tmp_path):
    names = example("survey_table")
    planted = {"good value": -0.1, "late delivery": 0.15, "rude support": 0}
    for change in names["counts"].differences:
        assert change.low < planted.pop(change.label) < change.high < change.low + 0.15
    assert not planted
    row = " & ".join(["late delivery", *names["table"].loc["late delivery"]])
    assert row in (tmp_path / "outputs/survey_table.tex").read_text()


@pytest.mark.slow
def test_the_example_of_a_table(example, tmp_path):
    table = example("paper_table")["table"]
    assert table.shape == (3, 4)
    assert (table > 80).all(axis=None)
    assert (
        f"rationales & {table.loc['rationales'].iloc[0]:.1f}"
        in (tmp_path / "outputs/paper_table/table.tex").read_text()
    )
