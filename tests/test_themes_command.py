"""`svmsle themes` and its outputs."""

import json
import re

import pandas as pd
import pytest
from helpers import SAMPLE, read_csv, write_csv

from svmsle import SVMsle
from svmsle.cli import model_input
from svmsle.cli.main import run
from svmsle.reports import themes_page

SHOP = SAMPLE / "shop_reviews.csv"
COLUMNS = "--text-column", "title", "--text-column", "text"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("themes") / "model.npz"
    assert run(["train", str(SHOP), str(path), *COLUMNS, "--label-column", "stars", "--ordinal", "-v", "0"]) == 0
    return path


@pytest.fixture(scope="module")
def reviews():
    return pd.read_csv(SHOP, keep_default_na=False)


@pytest.fixture(scope="module")
def themes(saved, reviews):
    return SVMsle.load(saved).themes(reviews.title + "\n\n" + reviews.text, by=reviews.month)


def test_the_command_finds_what_python_does_in_any_batches(cli, saved, themes, monkeypatch):
    read_rows = model_input.read_rows
    monkeypatch.setattr(model_input, "read_rows", lambda *arguments: read_rows(*arguments, batch_bytes=50_000))
    cli("themes", SHOP, saved, "themes.csv")
    rows = [(row["speaks_for"], row["theme"], int(row["documents"]), row["examples"]) for row in read_csv("themes.csv")]
    listed = themes + themes.topics
    assert rows == [(theme.speaks_for or "", theme.name, theme.count, " | ".join(theme.examples)) for theme in listed]

    cli("themes", SHOP, saved, "--output", "months.parquet", "--by", "month")
    table = pd.read_parquet("months.parquet").query("kind == 'reason'")
    assert table[["group", "documents", "out_of", "share", "low", "high"]].values.tolist() == [
        [month, theme.counts[month], size, theme.shares[month], *theme.intervals[month]]
        for theme in themes
        for month, size in themes.sizes.items()
    ]


def test_the_terminal_compares_every_group_in_the_users_words(cli, saved, themes):
    shown = cli("themes", SHOP, saved, "--by", "month").out
    assert shown.startswith("Reasons for a lower rating in “stars”\n")
    assert re.findall(r"(2025-\d\d) \((\d+)\)", shown) == [(month, str(size)) for month, size in themes.sizes.items()]
    assert re.search(r"differs most.*\n  .*delivery.*: [\d.]+% in 2025-12", shown)
    assert "predicted rating" in shown


def test_the_sentences_join_back(cli, saved, themes, reviews):
    cli("themes", SHOP, saved, "sentences.xlsx", "--by-sentence")
    table = pd.read_excel("sentences.xlsx", keep_default_na=False)
    assert table.sentence.tolist() == [sentence for sentences in themes.sentences for sentence in sentences]
    leaks = table[table.themes.str.contains("lid leaks (down)", regex=False)]
    theme = next(theme for theme in themes if theme.name == "lid leaks")
    assert list(zip(leaks.id, leaks["index"], strict=True)) == [
        (reviews.id[document], index) for document, index in sorted(theme.sentences)
    ]


def test_the_documents_are_labels_to_train_on(cli):
    answers = ['=No, thanks; "see #2" | [later]', "The lid leaks.", "Late delivery. The lid leaks.", "Great!"]
    texts = [answer if answer.startswith("=") else f"{answer} {number}" for number in range(30) for answer in answers]
    data = write_csv("data.csv", [("text",), *zip(texts)])
    cli("themes", data, "--by-document", "--output", "labels.csv")
    stock = "No thanks see 2 later (stock answer)"
    assert [row["themes"] for row in read_csv("labels.csv")[:4]] == [stock, "lid leaks", "lid leaks; late delivery", ""]
    cli("train", "labels.csv", "themes.npz", "--multi-label", "--label-column", "themes")
    assert set(SVMsle.load("themes.npz").classes_) == {stock, "lid leaks", "late delivery"}


def test_dates_are_grouped_with_no_model(cli):
    days = ["30/12/2024", "05/01/2025", "06/01/2025", ""]
    data = write_csv("data.csv", [("text", "sent"), *((f"The lid leaks {day}.", day) for day in days)])
    cli("themes", data, "--by", "sent", "--period", "week", "--output", "weeks.csv")
    rows = [(row["group"], row["out_of"]) for row in read_csv("weeks.csv")]
    assert rows == [("2025-W01", "2"), ("2025-W02", "1"), ("", "1")]


def test_a_page_of_many_documents_holds_only_typical_ones(cli, monkeypatch):
    data = write_csv("data.csv", [("text",), *((f"The lid leaks. {number}",) for number in range(300))])

    def held():
        page = cli("themes", data, "--format", "html").out
        return len(json.loads(re.search('id="documents">(.*?)</script>', page)[1])["cards"])

    assert held() == 300
    monkeypatch.setattr(themes_page, "MOST_DOCUMENTS", 299)
    assert held() == 200


def test_users_text_stays_text(cli):
    rows = [("=1+1 Delivery was late \x1b[31m</blockquote>.", "=cmd\x1b<i>"), ("Delivery was a week late.", "")] * 2
    data = write_csv("data.csv", [("text", "shop"), *rows, ("Really comfortable.", "b")])
    shown = cli("themes", data, "--by", "shop").out
    assert "\x1b" not in shown and "(blank) (2)" in shown
    page = cli("themes", data, "--by", "shop", "--format", "html").out
    assert "&lt;i&gt;" in page and "<i>" not in page
    cli("themes", data, "--output", "themes.csv", "--by", "shop")
    assert read_csv("themes.csv")[0]["group"].startswith("'=cmd")


def test_only_warnings_about_the_texts_are_mentioned(cli, saved):
    data = write_csv("data.csv", [("text", "stars"), ("Delivery was late.", "foreign"), ("ᚠᚢᚦ", "1")])
    result = cli("themes", data, saved, "--text-column", "text")
    assert "no evidence" in result.err and "foreign" not in result.err
    assert result.out == "No theme recurs in these documents.\n"


def test_ids_that_would_not_join_are_mentioned(cli):
    data = write_csv("data.csv", [("id", "text"), ("a", "The lid leaks."), ("a", "A lid that leaks.")])
    assert "a join on id would go wrong" in cli("themes", data, "--by-sentence", "--output", "out.parquet").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "colour"], "colour"),
        (["--output", "themes.pdf"], "does not end in"),
        (["themes.html"], "give --output"),
        (["model.npz", "a.csv", "--output", "b.csv"], "both name the output"),
        (["--by-sentence"], "is for tables"),
        (["--period", "month"], "name it with --by"),
        (["--by", "product", "--period", "month"], "is not a date"),
        (["model.npz", "--language", "de"], "the model's to say"),
    ],
)
def test_mistakes_in_the_command_are_named(cli, arguments, message):
    assert message in cli("themes", SHOP, *arguments, ok=False).err


def test_a_model_of_features_is_refused(cli):
    cli("learn", "-c", "1", "-m", "0", SAMPLE / "test.txt", "none", "flat.model")
    assert "themes needs a model of text" in cli("themes", SAMPLE / "test.txt", "flat.model", ok=False).err


def test_shares_leave_out_documents_with_no_text(cli):
    rows = [(f"The lid leaks. {number}", "a") for number in range(3)] + [("Hello.", "a"), (" ", "a"), ("", "b")]
    data = write_csv("data.csv", [("text", "shop"), *rows])
    assert "Shares are of the 4 documents with text, and leave out 2." in cli("themes", data).out
    for grouping in [], ["--by", "shop"]:
        cli("themes", data, *grouping, "--output", "themes.csv")
        assert [(row["documents"], row["out_of"], row["share"]) for row in read_csv("themes.csv")] == [
            ("3", "4", "0.75")
        ]
    themes = SVMsle().themes(*zip(*rows, strict=True))
    assert (themes[0].share, themes[0].shares, themes.sizes, len(themes.labels)) == (0.75, {"a": 0.75}, {"a": 4}, 6)
