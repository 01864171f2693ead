"""The pages of themes, counts, wrong labels and experiments, in Chromium."""

import sys

import pytest
from helpers import SAMPLE, process, read_csv
from test_page import HOSTILE, shop

from svmsle.analysis.grouping import Grouping
from svmsle.analysis.themes import find_themes
from svmsle.reports.themes_page import themes_page

pytestmark = pytest.mark.slow

DARK_PHONE = {"viewport": {"width": 390, "height": 700}, "color_scheme": "dark"}


@pytest.fixture
def saved(tmp_path):
    def save(html):
        (tmp_path / "page.html").write_bytes(html.encode())
        return tmp_path / "page.html"

    return save


def lines_under_marks(page):
    marks = page.locator("article mark")
    return set(marks.evaluate_all("all => all.map(mark => getComputedStyle(mark).borderBottomStyle)"))


def test_the_experiment_report_fits_a_dark_phone_and_draws_its_curves(visit, tmp_path):
    overrides = "+experiment=sample", "training.rounds=3", "executor=serial", f"hydra.run.dir={tmp_path}"
    process(sys.executable, "-m", "svmsle.run", *overrides)
    page = visit(tmp_path / "report.html", **DARK_PHONE)
    page.click("summary >> text=Each class")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 18, 18)"
    pens = "all => all.map(line => getComputedStyle(line).stroke)"
    in_key = page.locator(".swatch line").evaluate_all(pens)
    assert len(set(in_key)) == 4 and set(page.locator(".plot .curve line").evaluate_all(pens)) == set(in_key)
    assert "solid" in lines_under_marks(page)


def test_the_page_of_wrong_labels_fits_a_dark_phone(visit, cli):
    cli("evaluate", SAMPLE / "reviews.csv", "--folds", 2, "--predictions", "wrong.html")
    page = visit("wrong.html", **DARK_PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert lines_under_marks(page) == {"dashed"}
    assert page.locator("article p").count() == page.locator("article p[lang=en][dir=ltr]").count() > 0


def test_the_themes_page_draws_each_share_on_a_dark_phone(visit, saved):
    texts = shop("shop_reviews.csv")[0][:300]
    found = find_themes(texts, grouping=Grouping.of(["</th><i>", *"bcdef"] * 50))
    page = visit(
        saved(themes_page(found, "Themes", range(300))), viewport={"width": 320, "height": 600}, color_scheme="dark"
    )
    page.locator("summary").first.click()
    page.wait_for_selector("article")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 18, 18)"
    assert page.locator("i").count() == 0
    assert page.locator("tbody td").count() == 6 * len(found.themes)
    widths = page.locator("summary rect").evaluate_all("all => all.map(bar => bar.getBoundingClientRect().width)")
    expected = [theme.share / found.themes[0].share for theme in found.themes]
    assert [width / max(widths) for width in widths] == pytest.approx(expected, abs=0.01)


def test_a_theme_leads_to_all_its_documents_with_the_sentence_marked(visit, saved):
    texts = [[f"<i>{number}</i>", HOSTILE[0]] for number in range(30)]
    page = visit(saved(themes_page(find_themes(texts), "Themes", [f"<i>R{number}" for number in range(30)])))
    page.locator("summary").first.click()
    page.wait_for_selector("article")
    for _ in range(2):
        page.locator("button").first.click()
    assert page.locator("button").first.is_hidden()
    assert sorted(page.locator(".svmsle-id").all_text_contents()) == sorted(f"<i>R{number}" for number in range(30))
    assert page.locator("article p[lang=en] mark").all_text_contents() == [HOSTILE[0]] * 30
    assert page.locator("i, article script").count() == 0
    assert page.title() == "Themes"


@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(18, 18, 18)")])
def test_the_counts_page_draws_each_interval_and_fits_a_phone(visit, cli, scheme, background):
    cli("count", SAMPLE / "survey.csv", "--multi-label", "--by", "wave", "--output", "counts.html")
    cli("count", SAMPLE / "survey.csv", "--multi-label", "--by", "wave", "--output", "counts.csv")
    page = visit("counts.html", viewport={"width": 360, "height": 700}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == background
    drawn = (
        page.locator("table").first.locator(".svmsle-interval").evaluate_all("all => all.map(x => x.getBBox().width)")
    )
    rows = sorted(read_csv("counts.csv"), key=lambda row: row["label"])
    scales = [width / (float(row["high"]) - float(row["low"])) for width, row in zip(drawn, rows, strict=True)]
    assert 100 < min(scales) < max(scales) < 1.02 * min(scales)
