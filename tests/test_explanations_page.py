"""The page that `svmsle explain` writes, in Chromium. The JSONL of the same run says what it should show."""

import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from helpers import INPUTS, SAMPLE, read_csv, read_jsonl, write_csv
from playwright.sync_api import expect
from test_page import HOSTILE
from test_scores import scored

from svmsle import SVMsle
from svmsle.cli.main import run

pytestmark = pytest.mark.slow

SHOP = read_csv(SAMPLE / "new_shop_reviews.csv")
PAIRS = [(true, label) for true in range(1, 6) for label in range(1, 6)]
PHONE = {"viewport": {"width": 320, "height": 600}}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A folder with a model of the stars, its page, and the same as JSONL."""
    folder = tmp_path_factory.mktemp("shop")
    columns = "--text-column", "title", "--text-column", "text", "--label-column", "stars", "--ordinal"
    assert run(["train", str(SAMPLE / "shop_reviews.csv"), str(folder / "model.npz"), *columns]) == 0
    for name in "page.html", "lines.jsonl":
        assert (
            run(["explain", str(SAMPLE / "new_shop_reviews.csv"), str(folder / "model.npz"), str(folder / name)]) == 0
        )
    return folder


@pytest.fixture(scope="module")
def reviews(shop):
    return [row | line for row, line in zip(SHOP, read_jsonl(shop / "lines.jsonl"), strict=True)]


@pytest.fixture
def explained(cli, text_model):
    """Writes the page for some rows."""

    def explain(rows, *options, model=text_model):
        cli("explain", write_csv("data.csv", rows), model, "page.html", *options)
        return "page.html"

    return explain


def ids(page):
    return page.locator("#shown .svmsle-id").all_text_contents()


def shows(page, rows):
    """Waits for exactly these documents, of which there must be some."""
    assert rows
    expect(page.locator("#shown .svmsle-id")).to_have_text([str(row["id"]) for row in rows[:50]])


def search(page, query):
    page.fill("#search", query)
    page.wait_for_url(lambda address: parse_qs(urlsplit(address).fragment).get("search") == [query])
    return ids(page)


def test_the_largest_misses_come_first(visit, shop, reviews):
    misses = {row["id"]: abs(row["label"] - int(row["stars"])) for row in reviews}
    shown = [misses[name] for name in ids(visit(shop / "page.html"))]
    assert shown == sorted(misses.values(), reverse=True)[:50] and len(set(shown)) > 1


def test_filters_combine_and_survive_back_reload_and_sharing(visit, shop, reviews):
    page = visit(shop / "page.html", "#order=file")
    blenders = [row for row in reviews if row["product"] == "blender"]
    mixed = [row for row in blenders if row["against"]]
    assert len(mixed) < len(blenders)
    page.select_option("[name='column.product']", "blender")
    shows(page, blenders)
    page.select_option("#contrary", "Has one")
    shows(page, mixed)

    shared = visit(shop / "page.html", page.url[page.url.index("#") :])
    page.reload()
    for view in page, shared:
        shows(view, mixed)
        assert (view.input_value("[name='column.product']"), view.input_value("#contrary")) == ("blender", "yes")

    page.go_back()
    shows(page, blenders)
    assert page.input_value("#contrary") == ""
    page.go_back()
    shows(page, reviews)
    page.go_forward()
    shows(page, blenders)


def test_back_from_another_page_restores_the_list_with_its_controls(visit, shop, reviews):
    page = visit(shop / "page.html", "#order=file")
    page.select_option("#true", "1")
    page.goto("about:blank")
    page.go_back()
    shows(page, [row for row in reviews if row["stars"] == "1"])
    assert page.input_value("#true") == "is:1"


def test_a_typed_word_is_one_step_of_the_history(visit, shop, reviews):
    page = visit(shop / "page.html", "#order=file")
    for typed in "li", "lid":
        search(page, typed)
    page.go_back()
    shows(page, reviews)
    assert page.input_value("#search") == ""


def test_a_wrong_address_shows_what_it_asks_for_and_can_be_cleared(visit, shop):
    page = visit(shop / "page.html", "#predicted=is:9&order=nonsense&page=-3&other=%")
    assert (page.inner_text("#status"), page.input_value("#predicted")) == ("No document matches.", "is:9")
    page.click("#clear")
    assert len(ids(page)) == 50


def test_the_matrix_filters_the_list(visit, shop, reviews):
    page = visit(shop / "page.html", "#order=file")
    counts = [sum((int(row["stars"]), row["label"]) == (true, label) for row in reviews) for true, label in PAIRS]
    assert page.locator("#matrix button").all_text_contents() == list(map(str, counts))
    page.locator("#matrix button").nth(PAIRS.index((4, 5))).click()
    shows(page, [row for row in reviews if (row["stars"], row["label"]) == ("4", 5)])


def test_a_filtered_view_is_exported_with_its_other_columns(visit, shop, reviews):
    page = visit(shop / "page.html", "#order=file&outcome=correct&least=50")
    with page.expect_download() as download:
        page.click("#export")
    exported = read_csv(download.value.path())
    wanted = [row for row in reviews if row["label"] == int(row["stars"]) and row["probability"] >= 0.495]
    assert [(row["id"], row["product"], row["label"]) for row in exported] == [
        (row["id"], row["product"], str(row["label"])) for row in wanted
    ]
    assert exported[0]["sentences"] == " ".join(sentence["text"] for sentence in wanted[0]["sentences"])


@pytest.fixture
def exported_like_table(visit, cli):
    """Some columns of a page's export, which must be those of the table."""

    def export(data, model, headings, *options):
        for name in "page.html", "table.csv":
            cli("explain", data, model, name, *options)
        page = visit("page.html", "#order=file")
        with page.expect_download() as download:
            page.click("#export")
        exported = pd.read_csv(download.value.path(), dtype=str, keep_default_na=False)[headings]
        assert exported.equals(pd.read_csv("table.csv", dtype=str, keep_default_na=False)[headings])
        return exported

    return export


def test_an_export_has_the_guess_of_a_declined_document(exported_like_table, shop):
    headings = ["label", "true_label", "guess"]
    found = exported_like_table(SAMPLE / "new_shop_reviews.csv", shop / "model.npz", headings, "--min-precision", 0.9)
    assert any((found.label == "") & (found.guess != ""))


def test_an_export_lists_labels_that_have_a_semicolon(exported_like_table, cli):
    cells = {"It was late.": '["late; lost"]', "It was loud.": '["loud"]', "Loud, and cheap.": '["cheap", "loud"]'}
    data = write_csv("a.csv", [("text", "label"), *((f"{text} {n}", cells[text]) for text in cells for n in range(10))])
    cli("train", data, "model.npz", "--multi-label")
    found = exported_like_table(data, "model.npz", ["labels", "true_labels"])
    assert set(found.true_labels) == {'["late; lost"]', "loud", "cheap; loud"}


def test_search_finds_words_and_phrases_and_highlights_them(visit, explained):
    rows = [
        ("H12", "The breakfast was great, as in H1.", "Paris"),
        ("H1", "I didn't see a rat. Café <3", "Rome"),
        ("H3", "It’s rather good. Breakfast was cold.", "Rome"),
        ("H4", "房间很大。服务很好。", "Oslo"),
    ]
    page = visit(explained([("id", "text", "city"), *rows]))
    for query, expected, hits in [
        ('"breakfast"', ["H12", "H3"], "breakfastBreakfast"),
        ("“breakfast was cold”", ["H3"], "Breakfast was cold"),
        ("didn’t", ["H1"], "didn't"),
        ("it's", ["H3"], "It’s"),
        ("很大。服务", ["H4"], "很大。 服务"),
        ("cafe <3", ["H1"], "Café<3"),
        ("rome cold", ["H3"], "coldRome"),
        ("h1", ["H1", "H12"], "H1H1"),
        ("svmsle", [], ""),
        ("rat", ["H1"], "rat"),
    ]:
        assert search(page, query) == expected
        assert "".join(page.locator(".hit").all_text_contents()) == hits
    page.click("text=Include them")
    assert ids(page) == ["H1", "H3"]


def test_a_large_page_lays_out_few_documents_and_can_jump(visit, explained):
    page = visit(explained([("text",), *[("The acting is wonderful. " * 9,)] * 2500]))
    assert (page.inner_text("#status"), page.locator("article").count()) == ("1 to 50 of 2,500", 50)
    page.locator("article").last.scroll_into_view_if_needed()
    assert page.locator("#controls").bounding_box()["y"] == 0
    page.fill("#page", "41")
    page.keyboard.press("Enter")
    page.reload()
    assert page.inner_text("#status") == "2,001 to 2,050 of 2,500"


def test_the_keyboard_reaches_every_control(visit, shop):
    page = visit(shop / "page.html")
    page.focus("#search")
    reached = []
    while "next" not in reached and len(reached) < 30:
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id || document.activeElement.name"))
    assert {"export", "predicted", "true", "least", "order", "column.product", "page", "next"} <= set(reached)
    page.keyboard.press("Enter")
    assert page.inner_text("#status") == "51 to 100 of 100"


def test_the_key_names_the_class_that_was_asked_about(visit, explained):
    page = visit(explained([("text",), ("The acting is wonderful. The plot is awful.",)], "--label", "neg"))
    assert "speaks for neg, whatever is predicted" in page.inner_text(".key")
    colour = "node => getComputedStyle(node).borderBottomColor"
    in_key = page.locator(".key .svmsle-label", has_text="neg").evaluate(colour)
    assert page.locator("#shown .svmsle-for").evaluate(colour) == in_key


def test_right_to_left_text_keeps_its_direction(visit, explained):
    arabic = "Hotel \u202bهذا الفندق في وسط المدينة وهو من أفضل ما رأيت على الإطلاق\u202c."
    page = visit(explained([("id", "text"), ("", arabic), *((name, arabic) for name in "abc")]), **PHONE)
    assert page.locator("#shown p[dir=rtl][lang=ar]").count() == 4
    assert "\ufffd" not in page.inner_text("#shown")
    assert ids(page) == ["", "a", "b", "c"]


@pytest.mark.filterwarnings("ignore:there are too few")
@pytest.mark.parametrize("scripts", [True, False])
def test_users_text_stays_text(visit, cli, explained, scripts):
    cli("train", INPUTS / "text" / "escapes.csv", "model.npz")
    texts = [text.replace("\ud800", "") for text in HOSTILE]
    rows = [("id", "text", "</script><i>"), *(("</noscript><i>", text, "<img src=x>") for text in texts)]
    page = visit(explained(rows, model="model.npz"), java_script_enabled=scripts)
    assert page.title() == "Explanations for data.csv"
    assert page.locator("article").count() == 3
    assert page.locator("img, i, article script").count() == 0
    shown = " ".join(page.locator("article").all_text_contents())
    assert "{{7*7}} \ufffd[31m" in shown and "</noscript><i>" in shown


def test_an_export_has_no_formula(visit, explained):
    page = visit(explained([("id", "text", "note"), ("=1+1", "@SUM(A1) is wonderful.", "a;=2+2"), ("-5", "No.", "")]))
    with page.expect_download() as download:
        page.click("#export")
    first, second = read_csv(download.value.path())
    assert (first["id"], first["text"][:2], first["note"], second["id"]) == ("'=1+1", "'@", "a;'=2+2", "-5")


def test_the_policy_lets_no_other_script_run(visit, shop, tmp_path):
    html = (shop / "page.html").read_text().replace("</main>", "<script>document.title = 'run'</script></main>")
    (tmp_path / "page.html").write_text(html)
    assert visit(tmp_path / "page.html").title().startswith("Explanations")
    assert "Content Security Policy" in visit.problems.pop()


def test_scores_are_ordered_by_their_misses(visit, cli, explained):
    SVMsle(ordinal=True).fit(*scored(300, 0)).save("model.npz")
    texts, scores = scored(40, 1)
    page = visit(explained([("text", "label"), *zip(texts, scores, strict=True)], model="model.npz"))
    misses = [float(miss) for miss in re.findall(r"off by ([\d.]+)", page.inner_text("#shown"))]
    assert len(misses) == 40 and misses == sorted(misses, reverse=True)
    assert "Mean absolute error" in page.inner_text("#summary")


def test_declined_documents_have_their_own_filter(visit, cli, shop):
    for name in "page.html", "lines.jsonl":
        cli("explain", SAMPLE / "new_shop_reviews.csv", shop / "model.npz", name, "--min-precision", 0.9)
    page = visit("page.html", "#order=file")
    page.select_option("#predicted", "Declined")
    shows(page, [line for line in read_jsonl("lines.jsonl") if line["label"] is None])


def test_several_labels_are_filtered_one_at_a_time(visit, cli):
    cli("train", SAMPLE / "survey.csv", "model.npz", "--multi-label")
    for name in "page.html", "lines.jsonl":
        cli("explain", SAMPLE / "survey.csv", "model.npz", name)
    lines = read_jsonl("lines.jsonl")
    label = next(line["labels"][1] for line in lines if len(line["labels"] or []) > 1)
    page = visit("page.html", "#order=file")
    page.select_option("#predicted", f"is:{label}")
    shows(page, [line for line in lines if label in (line["labels"] or [])])


def test_many_classes_fit_a_phone_and_list_their_commonest_mistakes(visit, explained, cli):
    topics = [f"{first}{second}ium" for first in "bcdfg" for second in "aeiou"]
    texts = [f"It was day {day}. I saw the {topic}." for topic in topics for day in range(12)]
    SVMsle().fit(texts, [f"a_long_name_for_{topic}" for topic in topics for _ in range(12)]).save("model.npz")
    rows = [(f"I saw the {topic}. {'x' * 300}", "a_long_name_for_baium") for topic in [*topics, topics[7]]]
    page = visit(explained([("text", "label"), *rows], model="model.npz"), **PHONE)
    page.click("#confusion summary")
    page.click("#toggle")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.locator("#matrix button").first.click()
    assert ids(page) == ["9", "27"]  # Rows are numbered as in a spreadsheet.
