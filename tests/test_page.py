"""The HTML page and the notebook's view. The slow tests drive Chromium."""

import csv
import gc
from html.parser import HTMLParser
from pathlib import Path

import pytest
from helpers import SAMPLE, read_csv

from svmsle import SVMsle
from svmsle.analysis.grouping import Grouping
from svmsle.analysis.themes import find_themes
from svmsle.reports.html import documents_html, notebook_html, page_html, templates
from svmsle.reports.notebook import Explanation
from svmsle.reports.themes_page import themes_page

HOSTILE = [
    "The lid leaks </script></noscript><script>document.title = 'run'</script> <!-- everywhere.",
    "Great value \ud800 for money &amp; {{7*7}} \x1b[31m.",
    'Rude support "><img src=x onerror=alert(1)>.',
]
TOPICS = ["apple", "boat", "cello", "daisy", "eagle", "ferry", "granite", "harp", "iris"]


def shop(name):
    with open(SAMPLE / name, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [f"{row['title']}\n\n{row['text']}" for row in rows], [int(row["stars"]) for row in rows]


def moods(stars):
    return ["pos" if count > 3 else "neg" for count in stars]


@pytest.fixture(scope="module")
def model():
    texts, stars = shop("shop_reviews.csv")
    return SVMsle().fit(texts[:400], moods(stars[:400]))


@pytest.fixture(scope="module")
def topics():
    texts = [f"It was day {day}. I saw the {topic}." for topic in TOPICS for day in range(12)]
    return SVMsle().fit(texts, [topic.upper() for topic in TOPICS for _ in range(12)])


class Parsed(HTMLParser):
    """Each element as (tag, attributes, the pieces of its text)."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes), []))
        if tag not in ("meta", "input"):
            self.open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        for _, _, pieces in self.open:
            pieces.append(data)

    def texts(self, tag, style=""):
        found = [one for one in self.elements if one[0] == tag and style in one[1].get("class", "")]
        return ["".join(pieces).strip() for _, _, pieces in found]

    def tags(self):
        return [attributes.get("data-tag") for tag, attributes, _ in self.elements if tag == "mark"]


def test_both_sides_the_words_and_the_paragraphs_are_shown(model):
    explanations = model.explain(shop("new_shop_reviews.csv")[0])
    mixed = next(one for one in explanations if one.against and len(one.paragraph_starts) == 2)
    shown = Parsed(mixed._repr_html_())
    assert shown.texts("mark", "svmsle-for") == [sentence.text for sentence in mixed.sentences]
    assert shown.texts("mark", "svmsle-against") == [sentence.text for sentence in mixed.against]
    assert set(shown.tags()) == {None, "neg" if mixed.label == "pos" else "pos"}
    assert shown.texts("p") == [mixed.texts[0], " ".join(mixed.texts[1:])]
    marked = [word.text for index in sorted(mixed.extraction + mixed.opposition) for word in mixed.marked_words(index)]
    assert "".join(shown.texts("b")).replace(" ", "") == "".join(marked) != ""
    assert shown.texts("script") == []


def test_ratings_show_up_and_down():
    texts, stars = shop("shop_reviews.csv")
    explanations = SVMsle(ordinal=True).fit(texts[:300], stars[:300]).explain(texts[300:400])
    mixed = next(one for one in explanations if one.up and one.down)
    shown = Parsed(documents_html([mixed]))
    expected = {(one.text, "▲") for one in mixed.up} | {(one.text, "▼") for one in mixed.down}
    assert set(zip(shown.texts("mark"), shown.tags(), strict=True)) == expected


def test_a_document_with_no_evidence_shows_no_label(model):
    shown = Parsed(documents_html(model.explain(["ᚠᚢᚦ ᚨᚱᚲ", ""])))
    assert shown.texts("bdi", "svmsle-label") == shown.texts("mark") == []
    assert [header.startswith("No label") for header in shown.texts("header")] == [True, True]


def test_a_chosen_class_is_named(model):
    [header] = Parsed(documents_html(model.explain(["Excellent value for money."], label="neg"))).texts("header")
    assert header.startswith("pos") and "explaining neg" in header


def test_a_notebook_shows_the_first_few(model):
    html = notebook_html(model.explain(["Avoid."] * 30))
    assert len(Parsed(html).texts("article")) == 25 and "5 more" in html


def test_the_page_holds_no_explanation_that_it_has_written(model):
    def alive():
        return sum(isinstance(one, Explanation) for one in gc.get_objects())

    def batches():
        for _ in range(4):
            yield from model.explain(["Avoid."] * 50)
            counts.append(alive())

    counts = [alive()]
    assert "".join(page_html(batches(), ("neg", "pos"), "Many")).count("<article") == 200
    assert max(counts) <= counts[0] + 50


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, which must report no error, break no policy and ask for nothing."""
    problems, contexts = [], []

    def open_page(html, **options):
        path = tmp_path / "page.html"
        path.write_bytes("".join(html).encode())
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: None if request.url == path.as_uri() else problems.append(request.url))
        page.goto(path.as_uri())
        return page

    open_page.problems = problems
    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="module")
def reviews(model):
    texts, stars = shop("new_shop_reviews.csv")
    return model.explain([*texts, "ᚠᚢᚦ", "Café <3 value"], [*moods(stars), None, None])


def ids(page):
    return [int(text) for text in page.locator("#shown .svmsle-id").all_text_contents()]


@pytest.mark.slow
def test_mistakes_come_first_and_the_filters_combine(visit, reviews):
    page = visit(page_html(iter(reviews), ("neg", "pos"), "Reviews"))
    mistakes = sorted((one for one in reviews if one.is_mistake), key=lambda one: -one.probability)
    assert mistakes and ids(page)[: len(mistakes)] == [one.id for one in mistakes]
    assert f"({100 - len(mistakes)} of 100 labelled). No label for 1." in page.inner_text("#summary")
    page.select_option("#outcome", "Mistakes")
    assert ids(page) == [one.id for one in mistakes]

    page.select_option("#outcome", "Correct")
    page.select_option("#label", "neg")
    page.fill("#least", "70")
    page.fill("#most", "99")
    right = [one for one in reviews if one.label == one.true_label == "neg"]
    assert ids(page) == [one.id for one in right if 0.695 <= one.probability < 0.995] != []


@pytest.mark.slow
def test_search_reads_the_text_and_not_its_markup(visit, reviews):
    page = visit(page_html(reviews, ("neg", "pos"), "Reviews"))
    page.fill("#search", "BATTERY the")
    texts = [" ".join(one.texts).lower() for one in reviews]
    assert sorted(ids(page)) == [place for place, text in enumerate(texts) if "battery" in text and "the" in text] != []
    for query, expected in ("cafe <3", [101]), ("101", [101]), ("svmsle", []), ("lt;", []):
        page.fill("#search", query)
        assert ids(page) == expected


@pytest.mark.slow
def test_the_keyboard_reaches_every_control_and_document(visit, reviews):
    page = visit(page_html(reviews, ("neg", "pos"), "Reviews"))
    for control in "search", "label", "least", "most", "outcome", "order":
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.id") == control
    page.keyboard.press("ArrowDown")
    seen = ids(page)
    for keys in ("Tab", "Enter"), ("Tab", "Tab", "Enter"):
        for key in keys:
            page.keyboard.press(key)
        seen += ids(page)
    assert seen == list(range(102))
    assert page.is_disabled("#next")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:there are too few")
@pytest.mark.parametrize("scripts", [True, False])
def test_users_text_stays_text(visit, scripts):
    with open(Path(__file__).parent / "data/inputs/text/escapes.csv", encoding="utf-8", newline="") as file:
        texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    model = SVMsle().fit(list(texts), list(labels))
    explanations = model.explain([[text] for text in (*texts, *HOSTILE)], [*labels[::-1], *labels[:3]])
    explanations[0].id = title = "</title></noscript><i>\udc00"
    page = visit(page_html(explanations, model.classifier_.classes.names, title), java_script_enabled=scripts)
    assert page.title() == "</title></noscript><i>\ufffd"
    assert page.locator("article").count() == 9
    assert page.locator("img, i, article script").count() == 0
    shown = " ".join(page.locator("article").all_text_contents())
    for text in HOSTILE[0], HOSTILE[2], "\ufffd for money &amp; {{7*7}} \ufffd[31m", "=1+1<b>x</b>", "</mark><img":
        assert text in shown


@pytest.mark.slow
def test_the_policy_lets_no_other_script_run(visit, reviews):
    html = "".join(page_html(reviews, ("neg", "pos"), "Reviews"))
    page = visit(html.replace("</main>", "<script>document.title = 'run'</script></main>"))
    assert page.title() == "Reviews"
    assert "Content Security Policy" in visit.problems.pop()


@pytest.mark.slow
def test_nine_classes_and_other_scripts_fit_a_phone(visit, topics):
    texts = [f"I saw the {topic}." for topic in TOPICS] + ["x" * 300, "رأيت هذا في الفندق apple."]
    html = page_html(topics.explain(texts), tuple(topics.classes_), "A_long_name_" * 9)
    page = visit(html, viewport={"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    badges = page.locator("#shown .svmsle-label")
    assert badges.all_text_contents()[:9] == [topic.upper() for topic in TOPICS]
    assert len(set(badges.evaluate_all("all => all.map(one => getComputedStyle(one).borderColor)"))) == 9
    directions = page.locator("#shown p").evaluate_all("all => all.map(one => getComputedStyle(one).direction)")
    assert directions == ["ltr"] * 10 + ["rtl"]


@pytest.mark.slow
def test_a_large_page_lays_out_few_documents(visit, reviews):
    page = visit(page_html(reviews[:100] * 250, ("neg", "pos"), "Many"))
    assert page.inner_text("#status") == "1 to 50 of 25,000"
    assert page.locator("article").count() == 50


@pytest.mark.slow
def test_documents_keep_their_styles_in_another_page(visit, reviews):
    template = templates().from_string("{% extends 'base.html' %}{% block content %}{{ shown }}{% endblock %}")
    page = visit(template.render(title="Report", shown=documents_html(reviews)))
    lines = page.locator("mark").evaluate_all("all => all.map(one => getComputedStyle(one).borderBottomStyle)")
    assert set(lines) == {"solid", "dashed"}


@pytest.mark.slow
def test_the_themes_page_draws_each_share_on_a_dark_phone(visit):
    texts = shop("shop_reviews.csv")[0][:300]
    found = find_themes(texts, grouping=Grouping.of(["</th><i>", *"bcdef"] * 50))
    page = visit(themes_page(found, "Themes", range(300)), viewport={"width": 320, "height": 600}, color_scheme="dark")
    page.locator("summary").first.click()
    page.wait_for_selector("article")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 18, 18)"
    assert page.locator("i").count() == 0
    assert page.locator("tbody td").count() == 6 * len(found.themes)
    widths = page.locator("summary rect").evaluate_all("all => all.map(bar => bar.getBoundingClientRect().width)")
    expected = [theme.share / found.themes[0].share for theme in found.themes]
    assert [width / max(widths) for width in widths] == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_a_theme_leads_to_all_its_documents_with_the_sentence_marked(visit):
    texts = [[f"<i>{number}</i>", HOSTILE[0]] for number in range(30)]
    page = visit(themes_page(find_themes(texts), "Themes", [f"<i>R{number}" for number in range(30)]))
    page.locator("summary").first.click()
    page.wait_for_selector("article")
    for _ in range(2):
        page.locator("button").first.click()
    assert page.locator("button").first.is_hidden()
    assert sorted(page.locator(".svmsle-id").all_text_contents()) == sorted(f"<i>R{number}" for number in range(30))
    assert page.locator("article p[lang=en] mark").all_text_contents() == [HOSTILE[0]] * 30
    assert page.locator("i, article script").count() == 0
    assert page.title() == "Themes"


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(18, 18, 18)")])
def test_the_counts_page_draws_each_interval_and_fits_a_phone(visit, cli, scheme, background):
    cli("count", SAMPLE / "survey.csv", "--multi-label", "--by", "wave", "--output", "counts.html")
    cli("count", SAMPLE / "survey.csv", "--multi-label", "--by", "wave", "--output", "counts.csv")
    page = visit(Path("counts.html").read_text(), viewport={"width": 360, "height": 700}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == background
    drawn = (
        page.locator("table").first.locator(".svmsle-interval").evaluate_all("all => all.map(x => x.getBBox().width)")
    )
    rows = sorted(read_csv("counts.csv"), key=lambda row: row["label"])
    scales = [width / (float(row["high"]) - float(row["low"])) for width, row in zip(drawn, rows, strict=True)]
    assert 100 < min(scales) < max(scales) < 1.02 * min(scales)
