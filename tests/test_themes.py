"""Themes, in Python and as a command."""

import runpy
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
import tasks
from helpers import SAMPLE, read_csv, write_csv
from sklearn.feature_extraction.text import HashingVectorizer

from svmsle import SVMsle
from svmsle.errors import InputError

SHOP = SAMPLE / "shop_reviews.csv"
COMPLAINTS = {
    "short battery life": "battery",
    "connection drops": "connection",
    "late delivery": "delivery",
    "rude support": "support",
    "leaking lid": "lid",
    "plastic smell": "smell",
    "noise": "noise",
    "missing screws": "screws",
}


@pytest.fixture(scope="module")
def reviews():
    return runpy.run_path(SAMPLE / "generate_shop.py")["reviews"]()[:1200]


@pytest.fixture(scope="module")
def texts(reviews):
    return [f"{review.title}\n\n{review.text}" for review in reviews]


@pytest.fixture(scope="module")
def model(reviews, texts):
    return SVMsle(ordinal=True).fit(texts, [review.stars for review in reviews])


@pytest.fixture(scope="module")
def themes(model, texts, reviews):
    return model.themes(texts, by=[review.month for review in reviews])


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("themes") / "model.npz"
    model.save(path)
    return path


def named(themes, word):
    return next(theme for theme in themes if word in theme.name)


def recovered(themes, reviews):
    """The planted reasons for which a theme has many of their documents and few others, with that theme."""
    planted = Counter(reason for review in reviews for reason in review.reasons)
    found = {}
    for theme in themes:
        given = Counter(reason for document in theme.documents for reason in reviews[document].reasons)
        for reason, count in given.items():
            if count >= 0.85 * theme.count and count >= 0.4 * planted[reason]:
                found[reason] = theme
    return found


def test_values_that_print_alike_are_one_group():
    texts, _ = tasks.task("two")
    themes = tasks.model_of("two").themes(texts, by=[1, "1", 2, 2] * 25)
    assert list(themes[0].shares) == [1, 2]


def test_the_planted_reasons_are_recovered(themes, reviews):
    found = recovered(themes, reviews)
    complaints = {reason: theme for reason, theme in found.items() if theme.speaks_for == "down"}
    assert len(complaints) >= 7
    assert all(COMPLAINTS[reason] in theme.name for reason, theme in complaints.items())
    assert len(found.keys() - COMPLAINTS.keys()) >= 6  # Of eight kinds of praise.


def test_a_theme_is_made_of_the_sentences_that_explain_shows(themes, model, texts):
    explanations = model.explain(texts)
    for theme in themes:
        pulling = [getattr(explanations[document], theme.speaks_for) for document in theme.documents]
        assert all(pulling)
        assert set(theme.examples) <= {sentence.text for sentences in pulling for sentence in sentences}
        assert theme.share == len(theme.documents) / 1200 == theme.count / 1200
    assert any(explanations[document].label >= 4 for document in named(themes, "delivery").documents)


def test_bare_verdicts_make_no_theme(model, texts):
    verdicts = ["Very disappointed.", "Terrible!", "I love it!", "Would not recommend this product."] * 100
    themes = model.themes(verdicts + texts[:300])
    assert len(themes) >= 10
    assert min(document for theme in themes for document in theme.documents) >= len(verdicts)


def test_shares_are_compared_within_each_group(themes, reviews):
    delivery = named(themes, "delivery")
    assert list(delivery.shares) == sorted({review.month for review in reviews})
    assert max(delivery.shares, key=delivery.shares.get) == "2025-12"
    december = {number for number, review in enumerate(reviews) if review.month == "2025-12"}
    assert delivery.shares["2025-12"] == len(december.intersection(delivery.documents)) / len(december)


def test_groups_are_in_order_and_blanks_are_one_group(model, texts):
    by = ["10", "9", " b", "b", "A", None, np.nan, "", pd.NA, np.int64(0)] * 10
    assert list(model.themes(texts[:100], by=by)[0].shares) == [0, "9", "10", "A", "b", None]
    with pytest.raises(InputError, match="by has shape"):
        model.themes(texts[:100], by=by[:3])


def test_a_few_documents(model):
    few = ["Delivery was a week late. Awful.", "Very late delivery. I chose the grey one.", "Really comfortable."]
    [theme] = model.themes(few)
    assert (theme.speaks_for, theme.documents) == ("down", [0, 1])
    assert "delivery" in theme.name
    for nothing in few[:1], ["", "?!"]:
        assert model.themes(nothing) == []
        assert "No reason recurs" in model.themes(nothing)._repr_html_()


def test_a_file_of_complaints_alone(model, reviews):
    kinds = "late delivery", "leaking lid"
    complaints = [review.reasons[kind] for review in reviews for kind in kinds if kind in review.reasons]
    first, second, *_ = model.themes(complaints)
    assert "delivery" in first.name and "lid" in second.name
    assert first.share + second.share > 0.7


def test_records_suit_a_notebook_and_a_data_frame(themes):
    assert pd.DataFrame(themes)["name"].tolist() == [theme.name for theme in themes]
    html = themes[:2]._repr_html_()
    assert themes[1].name in html and "2025-12" in html and "<script" not in html


@pytest.mark.parametrize(
    ("fillers", "complaints", "praise", "verdict", "names"),
    [
        (
            ["Wir waren im Mai dort.", "Ich war mit der Familie da.", "Das Haus ist in der Stadt."],
            ["Die Dusche war schmutzig.", "Die Duschen sind schmutzig und alt.", "Der Aufzug war kaputt."],
            "Das Frühstück war lecker.",
            "Schrecklich!",
            [{"dusche", "duschen", "schmutzig"}, {"aufzug", "kaputt"}],
        ),
        (
            ["我们是五月去的。", "我和家人在那里。", "这是我们的第一次。"],
            ["空调的噪音很大。", "空调有噪音。", "电梯坏了。"],
            "早餐很丰富。",
            "太差了！",
            [{"空调", "噪音"}, {"电梯"}],
        ),
    ],
    ids=["German", "Chinese"],
)
def test_other_languages_need_no_setting(fillers, complaints, praise, verdict, names):
    pairs = list(product([*fillers, "2024."], fillers))
    negative = [[first, complaint, second] for first, second in pairs for complaint in complaints]
    negative += [[first, second, verdict] for first, second in pairs] * 3
    positive = [[first, praise, second] for first, second in pairs] * 6
    model = SVMsle().fit(negative + positive, ["neg"] * len(negative) + ["pos"] * len(positive))
    found = [theme for theme in model.themes(negative + positive) if theme.speaks_for == "neg"]
    assert [theme.count for theme in found] == [24, 12]
    for theme, words in zip(found, names, strict=True):
        assert any(word in theme.name for word in words)


class Synonyms:
    """An encoder to which two words mean the same."""

    def encode(self, sentences):
        same = [sentence.replace("racket", "din") for sentence in sentences]
        return HashingVectorizer(n_features=64).transform(same).toarray()


def test_an_encoder_joins_synonyms():
    reasons = {"neg": ["What a din.", "What a racket.", "The hinge snapped."], "pos": ["The strap is soft."] * 3}
    rows = [(f"{one} It is number {n}.", label) for label, own in reasons.items() for one in own for n in range(12)]
    texts, labels = map(list, zip(*rows, strict=True))

    def complaints(**options):
        themes = SVMsle(**options).fit(texts, labels).themes(texts)
        return [theme.count for theme in themes if theme.speaks_for == "neg"]

    assert complaints() == [12, 12, 12]
    assert complaints(encoder=Synonyms()) == [24, 12]


def test_models_without_sentences_are_refused(cli, texts):
    with pytest.raises(InputError, match="mode 0"):
        SVMsle(mode=0).fit(texts[:60], [0, 1] * 30).themes(texts)
    cli("learn", "-c", "1", "-m", "0", SAMPLE / "test.txt", "none", "flat.model")
    assert "themes needs a model of text" in cli("themes", SAMPLE / "test.txt", "flat.model", ok=False).err


def test_the_command_finds_what_python_does_in_any_batches(cli, saved, themes, monkeypatch):
    from svmsle.cli import model_input

    read_rows = model_input.read_rows
    monkeypatch.setattr(model_input, "read_rows", lambda *arguments: read_rows(*arguments, batch_bytes=50_000))
    columns = "--text-column", "title", "--text-column", "text"
    cli("themes", SHOP, saved, "themes.csv", *columns)
    rows = [(row["speaks_for"], row["theme"], int(row["documents"]), row["examples"]) for row in read_csv("themes.csv")]
    assert rows == [(theme.speaks_for, theme.name, theme.count, " | ".join(theme.examples)) for theme in themes]

    cli("themes", SHOP, saved, "months.parquet", "--by", "month", *columns)
    table = pd.read_parquet("months.parquet")
    assert list(zip(table["group"], table["share"], strict=True)) == [p for one in themes for p in one.shares.items()]
    assert table["documents"].sum() == sum(theme.count for theme in themes)


def test_users_text_stays_text(cli, saved):
    rows = [("=1+1 Delivery was late \x1b[31m</blockquote>.", "=cmd\x1b<i>"), ("Delivery was a week late.", "")] * 2
    data = write_csv("data.csv", [("text", "shop"), *rows, ("Really comfortable.", "b")])
    shown = cli("themes", data, saved, "--by", "shop").out
    assert "\x1b" not in shown and "b 0.0% | (blank) 100.0%" in shown
    page = cli("themes", data, saved, "--by", "shop", "--format", "html").out
    assert "&lt;i&gt;" in page and "<i>" not in page
    cli("themes", data, saved, "themes.csv", "--by", "shop")
    assert read_csv("themes.csv")[0]["group"].startswith("'=cmd")


def test_only_doubts_about_the_texts_are_mentioned(cli, saved):
    data = write_csv("data.csv", [("text", "label"), ("Delivery was late.", "foreign"), ("ᚠᚢᚦ", "1")])
    result = cli("themes", data, saved)
    assert "no evidence" in result.err and "foreign" not in result.err
    assert result.out == "No reason recurs in these documents.\n"


def test_mistakes_in_the_command_are_named(cli, saved):
    assert "colour" in cli("themes", SHOP, saved, "--by", "colour", ok=False).err
    assert "does not end in" in cli("themes", SHOP, saved, "themes.pdf", ok=False).err
