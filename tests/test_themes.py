"""Themes in Python."""

import runpy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SAMPLE, read_csv
from scipy.stats import binomtest
from sklearn.feature_extraction.text import HashingVectorizer

from svmsle import SVMsle
from svmsle.analysis.themes import encoder_choice, topics
from svmsle.analysis.themes.shares import differences
from svmsle.errors import DataWarning, InputError
from svmsle.features.encoders import open_encoder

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


def named(themes, word):
    return next(theme for theme in themes if word in theme.name)


def givers(reviews, reason):
    return {number for number, review in enumerate(reviews) if reason in review.reasons}


def overlap(theme, documents):
    return len(documents.intersection(theme.documents)) / len(documents.union(theme.documents))


def numbered(sentences, copies=6):
    """Documents that differ, so that none is a stock answer."""
    return [[sentence, f"{number} {copy}"] for number, sentence in enumerate(sentences) for copy in range(copies)]


@pytest.mark.parametrize(("reason", "word"), COMPLAINTS.items())
def test_a_planted_complaint_is_found_whole(themes, reviews, reason, word):
    theme = named([theme for theme in themes if theme.speaks_for == "down"], word)
    assert overlap(theme, givers(reviews, reason)) > 0.95


def test_no_aside_or_repeat_is_a_complaint(themes):
    assert len([theme for theme in themes if theme.speaks_for == "down" and theme.share > 0.02]) == len(COMPLAINTS)


def test_an_unfitted_estimator_finds_topics(texts, reviews):
    themes = SVMsle().themes(texts)
    assert {theme.speaks_for for theme in themes} == {None}
    assert themes == themes.topics
    for reason in "short battery life", "leaking lid", "plastic smell", "rude support":
        assert overlap(named(themes, COMPLAINTS[reason]), givers(reviews, reason)) > 0.9


def test_the_order_of_the_documents_does_not_matter(texts):
    forwards = SVMsle().themes(texts[:400])
    backwards = SVMsle().themes(texts[399::-1])
    assert [(theme.name, theme.documents) for theme in forwards] == [
        (theme.name, sorted(399 - document for document in theme.documents)) for theme in backwards
    ]


def test_more_or_fewer_can_be_asked_for(texts):
    few, usual, many = (len(SVMsle().themes(texts[:400], topics=count)) for count in (6, None, 60))
    assert 4 <= few <= 6 < usual < many <= 60
    with pytest.raises(InputError, match="from 2 to 200"):
        SVMsle().themes(texts, topics=1)


def test_sentences_beyond_the_sample_are_placed_too(texts, reviews, monkeypatch):
    monkeypatch.setattr(topics, "_SAMPLE", 500)
    monkeypatch.setattr(topics, "_BATCH", 300)
    assert overlap(named(SVMsle().themes(texts), "lid"), givers(reviews, "leaking lid")) > 0.9


def test_a_theme_leads_to_its_sentences(themes, model, texts):
    split = [explanation.texts for explanation in model.explain(texts)]
    assert list(themes.sentences) == split
    for theme in themes:
        sentences = [split[document][index] for document, index in theme.sentences]
        assert theme.documents == sorted({document for document, _ in theme.sentences})
        assert theme.share == len(theme.documents) / 1200 == theme.count / 1200
        assert set(theme.examples) <= set(sentences)
        assert any(theme.name.lower() in sentence.lower() for sentence in sentences)


def test_sentences_that_are_not_extracted_count(themes, model, texts):
    extracted = [{sentence.index for sentence in explanation.down} for explanation in model.explain(texts)]
    complaints = [place for theme in themes if theme.speaks_for == "down" for place in theme.sentences]
    assert any(index not in extracted[document] for document, index in complaints)


@pytest.mark.filterwarnings("ignore:there are too few")
def test_a_topic_shows_both_sides_and_how_it_bears_on_the_label():
    asides = ["The pool is on the roof.", "We parked in the garage.", "The lift is by the stairs."]
    good = ["The breakfast was tasty.", "A tasty breakfast."]
    bad = ["The breakfast was stale.", "A stale breakfast."]
    rows = [([sentence, aside], "pos") for sentence, aside in product(good, asides)] * 8
    rows += [([sentence, aside], "neg") for sentence, aside in product(bad, asides)] * 4
    texts = [[*sentences, str(number)] for number, (sentences, _) in enumerate(rows)]
    themes = SVMsle().fit(texts, [label for _, label in rows]).themes(texts)
    complaint, praise = themes
    assert (complaint.speaks_for, complaint.name, complaint.count) == ("neg", "stale breakfast", 24)
    assert (praise.speaks_for, praise.name, praise.count) == ("pos", "tasty breakfast", 48)
    assert complaint.topic == praise.topic == "breakfast"
    assert named(themes.topics, "breakfast").sides == complaint.sides == {"neg": 24, "pos": 48}
    assert complaint.predicted["neg"] > 0.8 > 0.2 > praise.predicted["neg"]
    assert named(themes.topics, "pool").sides == {"neg": 0, "pos": 0}


def test_a_code_gets_the_themes_of_the_sentences_that_show_it(texts, reviews):
    codes = pd.DataFrame({reason: [reason in review.reasons for review in reviews] for reason in COMPLAINTS})
    themes = SVMsle().fit(texts, codes[["leaking lid", "noise", "rude support"]].set_axis(list("abc"), axis=1))
    largest = {theme.speaks_for: theme for theme in reversed(themes.themes(texts))}
    assert overlap(largest["a"], givers(reviews, "leaking lid")) > 0.9
    assert overlap(largest["b"], givers(reviews, "noise")) > 0.9


def test_bare_verdicts_make_no_theme(model, texts):
    verdicts = ["Very disappointed.", "Terrible!", "No problems there.", "Would not recommend this product."] * 100
    themes = model.themes(verdicts + texts[:300])
    assert len(themes) >= 10
    assert min(document for theme in themes + themes.topics for document in theme.documents) >= len(verdicts)


@pytest.mark.filterwarnings("ignore:there are too few")
def test_the_name_of_a_class_names_no_theme():
    texts = numbered(["I am worried about the rent.", "Worried about rent.", "The garden is so calm.", "Calm garden."])
    assert any("worried" in theme.name for theme in SVMsle().themes(texts))
    themes = SVMsle().fit(texts, ["worry"] * 12 + ["calm"] * 12).themes(texts)
    assert {theme.name for theme in themes} == {"rent", "garden"}


@pytest.mark.parametrize(
    ("sentences", "name"),
    [
        (["There was no hot water.", "No hot water at all.", "We had no hot water."], "no hot water"),
        (["The remote doesn't work.", "Our remote doesn't work.", "That remote doesn't work."], "remote doesn't work"),
        (["Die Heizung funktioniert nicht.", "Aber die Heizung funktioniert nicht."], "Heizung funktioniert nicht"),
        (["卫生不干净。", "我们的卫生不干净。"], "卫生不干净"),
    ],
    ids=["before", "within", "after", "unspaced"],
)
def test_a_name_keeps_its_negation(sentences, name):
    assert [theme.name for theme in SVMsle().themes(numbered(sentences))] == [name]


def test_a_stock_answer_stands_apart():
    rows = read_csv(ROOT / "tests/data/inputs/labels/stock_theme.csv")
    texts = [row["text"] for row in rows]
    silent = [number for number, text in enumerate(texts) if text == "Did not answer"]
    for model in SVMsle(), SVMsle().fit(texts, [row["label"] for row in rows]):
        *others, stock = model.themes(texts)
        assert (stock.is_stock, stock.name, stock.count, stock.documents) == (True, "Did not answer", 66, silent)
        assert named(others, "answer").count == 24
        assert all(set(silent).isdisjoint(theme.documents) for theme in others)


def test_shares_are_compared_within_each_group(themes, reviews):
    delivery = named(themes, "delivery")
    assert list(delivery.shares) == list(themes.sizes) == sorted({review.month for review in reviews})
    december = {number for number, review in enumerate(reviews) if review.month == "2025-12"}
    count = len(december.intersection(delivery.documents))
    assert (delivery.counts["2025-12"], themes.sizes["2025-12"]) == (count, len(december))
    assert delivery.shares["2025-12"] == count / len(december)
    for theme in themes:
        expected = binomtest(theme.counts["2025-12"], len(december)).proportion_ci(method="wilson")
        assert theme.intervals["2025-12"] == pytest.approx(tuple(expected))


def test_only_real_differences_are_reported(themes, texts):
    found = {difference.theme.name: difference.highest for difference in differences(themes, themes.sizes)}
    assert next(iter(found.items())) == ("late delivery", "2025-12")
    assert not any("battery" in name or "smell" in name for name in found)
    for groups in 3, 150:
        shuffled = SVMsle().themes(texts[:400], by=np.random.default_rng(0).integers(groups, size=400))
        assert differences(shuffled, shuffled.sizes) == []


def test_dates_can_be_grouped(texts):
    days = pd.date_range("2024-12-01", periods=60)
    for by in days, days.to_numpy().astype("datetime64[ns]"):
        assert SVMsle().themes(texts[:60], by=by, period="month").sizes == {"2024-12": 31, "2025-01": 29}


def test_mistakes_are_named(model, texts):
    with pytest.raises(InputError, match="by has shape"):
        model.themes(texts[:100], by=[1, 2, 3])
    with pytest.raises(InputError, match="give by too"):
        model.themes(texts, period="month")
    with pytest.raises(InputError, match="2,400 groups"):
        SVMsle().themes(texts * 2, by=range(2400))
    with pytest.raises(InputError, match="mode 0"):
        SVMsle(mode=0).fit(texts[:60], [0, 1] * 30).themes(texts)


def test_a_few_documents(model):
    few = ["Delivery was a week late. Awful.", "Very late delivery. I chose the grey one.", "Really comfortable."]
    [theme] = model.themes(few)
    assert (theme.speaks_for, theme.documents) == ("down", [0, 1])
    assert "delivery" in theme.name
    for estimator, nothing in product([model, SVMsle()], [few[:1], ["", "?!"], []]):
        assert estimator.themes(nothing) == []
        assert "No theme recurs" in estimator.themes(nothing)._repr_html_()


def test_a_file_of_complaints_alone(model, reviews):
    kinds = "late delivery", "leaking lid"
    complaints = [review.reasons[kind] for review in reviews for kind in kinds if kind in review.reasons]
    first, second, *_ = model.themes([[complaint, str(number)] for number, complaint in enumerate(complaints)])
    assert "delivery" in first.name and "lid" in second.name
    assert first.share + second.share > 0.7


def test_records_suit_a_notebook_and_a_data_frame(themes):
    assert pd.DataFrame(themes)["name"].tolist() == [theme.name for theme in themes]
    html = themes[:2]._repr_html_()
    assert themes[1].name in html and themes[2].name not in html
    assert "2025-12" in html and "<script" not in html
    assert [number for number, labels in enumerate(themes.labels) if "lid leaks (down)" in labels] == (
        named(themes, "lid").documents
    )


@pytest.mark.parametrize(
    ("language", "fillers", "complaints", "praise", "verdict", "names"),
    [
        (
            "de",
            ["Wir waren im Mai dort.", "Ich war mit der Familie da.", "Das Haus ist in der Stadt."],
            ["Die Dusche war schmutzig.", "Die Duschen sind schmutzig und alt.", "Der Aufzug war kaputt."],
            "Das Frühstück war lecker.",
            "Schrecklich!",
            [{"Dusche", "schmutzig"}, {"Aufzug", "kaputt"}],
        ),
        (
            "zh",
            ["我们是五月去的。", "我和家人在那里。", "这是我们的第一次。"],
            ["空调的噪音很大。", "空调有噪音。", "电梯坏了。"],
            "早餐很丰富。",
            "太差了！",
            [{"空调", "噪音"}, {"电梯"}],
        ),
    ],
)
def test_other_languages_need_no_setting(language, fillers, complaints, praise, verdict, names):
    pairs = list(product([*fillers, "2024."], fillers))
    negative = [[first, complaint, second] for first, second in pairs for complaint in complaints]
    negative += [[first, second, verdict] for first, second in pairs] * 3
    positive = [[first, praise, second] for first, second in pairs] * 6
    texts = [[*sentences, str(number)] for number, sentences in enumerate(negative + positive)]
    themes = SVMsle().fit(texts, ["neg"] * len(negative) + ["pos"] * len(positive)).themes(texts)
    found = [theme for theme in themes if theme.speaks_for == "neg"]
    assert [theme.count for theme in found] == [24, 12]
    for theme, words in zip(found, names, strict=True):
        assert any(word in theme.name for word in words)
    assert f'<blockquote dir="ltr" lang="{language}">' in themes._repr_html_()


def test_a_few_documents_in_another_language_make_no_theme(texts):
    german = [f"Das Zimmer ist nicht so, wie wir es uns für die {number} Tage gedacht haben." for number in range(20)]
    assert [theme.count for theme in SVMsle().themes(german)] == [20]
    assert min(theme.documents[0] for theme in SVMsle().themes(german + texts[:400])) >= 20


class Synonyms:
    """An encoder to which two words mean the same."""

    def encode(self, sentences):
        same = [sentence.replace("racket", "din") for sentence in sentences]
        return HashingVectorizer(n_features=64).transform(same).toarray()


SYNONYMS = numbered(["What a din.", "What a racket.", "The hinge snapped.", "The strap is soft."], copies=12)
MOODS = ["neg"] * 36 + ["pos"] * 12


def test_an_encoder_joins_synonyms():
    def counts(model, **options):
        return [theme.count for theme in model.themes(SYNONYMS, **options) if theme.speaks_for != "pos"]

    assert counts(SVMsle()) == [12, 12, 12, 12]
    assert counts(SVMsle(encoder=Synonyms())) == [24, 12, 12]
    assert counts(SVMsle().fit(SYNONYMS, MOODS), encoder=Synonyms()) == [24, 12]
    with_encoder = SVMsle(encoder=Synonyms()).fit(SYNONYMS, MOODS)
    assert counts(with_encoder) == [24, 12]
    assert counts(with_encoder, encoder=False) == [12, 12, 12]


def test_the_topic_model_is_opened_only_if_an_encoder_was_wanted(monkeypatch):
    opened = []

    def opening(choice, language):
        opened.append(choice)
        return open_encoder(Synonyms(), language)

    monkeypatch.setattr(encoder_choice, "open_encoder", opening)
    monkeypatch.setattr("svmsle.features.encoders.open_encoder", opening)
    SVMsle().themes(SYNONYMS)
    SVMsle().fit(SYNONYMS, MOODS).themes(SYNONYMS)
    assert opened == []
    SVMsle(encoder=True).themes(SYNONYMS)
    model = SVMsle(encoder=True).fit(SYNONYMS, MOODS)
    model.themes(SYNONYMS)
    assert opened == [encoder_choice.ENGLISH_TOPIC_MODEL, True, encoder_choice.ENGLISH_TOPIC_MODEL]

    def offline(*_):
        raise InputError("it could not be downloaded")

    monkeypatch.setattr(encoder_choice, "open_encoder", offline)
    with pytest.warns(DataWarning, match="use the model's encoder"):
        assert model.themes(SYNONYMS)[0].count == 24
