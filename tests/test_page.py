"""The parts that pages share, as a notebook shows them."""

import csv
from html.parser import HTMLParser

import pytest
from helpers import SAMPLE
from hypothesis import given
from hypothesis import strategies as st

from svmsle import SVMsle
from svmsle.data.classes import Classes
from svmsle.model.kinds import kind_of
from svmsle.reports.axis import Axis
from svmsle.reports.colours import BLUE, ORANGE, class_colours
from svmsle.reports.html import notebook_html

HOSTILE = [
    "The lid leaks </script></noscript><script>document.title = 'run'</script> <!-- everywhere.",
    "Great value \ud800 for money &amp; {{7*7}} \x1b[31m.",
    'Rude support "><img src=x onerror=alert(1)>.',
]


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
    shown = Parsed(notebook_html([mixed]))
    expected = {(one.text, "▲") for one in mixed.up} | {(one.text, "▼") for one in mixed.down}
    assert set(zip(shown.texts("mark"), shown.tags(), strict=True)) == expected


def test_a_document_with_no_evidence_shows_no_label(model):
    shown = Parsed(notebook_html(model.explain(["ᚠᚢᚦ ᚨᚱᚲ", ""])))
    assert shown.texts("bdi", "svmsle-label") == shown.texts("mark") == []
    assert [header.startswith("No label") for header in shown.texts("header")] == [True, True]


def test_a_chosen_class_is_named(model):
    [header] = Parsed(notebook_html(model.explain(["Excellent value for money."], label="neg"))).texts("header")
    assert header.startswith("Predictedpos") and "Explainingneg" in header


def test_a_notebook_shows_the_first_few(model):
    html = notebook_html(model.explain(["Avoid."] * 30))
    assert len(Parsed(html).texts("article")) == 25 and "5 more" in html


def test_a_declined_document_shows_its_guess_as_a_guess(model):
    texts, _ = shop("new_shop_reviews.csv")
    explanations = model.explain(texts, min_precision=0.99)[:25]
    headers = Parsed(notebook_html(explanations)).texts("header")
    declined = [explanation.label is None for explanation in explanations]
    assert [header.startswith("Declined. Best guess") for header in headers] == declined
    assert len(set(declined)) == 2


@pytest.mark.parametrize("names", [("Happy", "Unhappy"), ("good", "not good"), ("pos", "neg")])
def test_the_good_class_is_blue_and_the_bad_one_orange(names):
    colours = class_colours(kind_of(Classes.found_in(names), False))
    assert [colours[name] for name in names] == [BLUE, ORANGE]


def test_ten_ratings_have_ten_colours():
    assert len(set(class_colours(kind_of(Classes.found_in(range(1, 11), True), True)).values())) == 10


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda number: number / 1000), min_size=1))
def test_an_axis_holds_its_values_between_a_few_ticks(values):
    axis = Axis.around(values)
    assert 2 <= len(axis.ticks) <= 6
    assert all(0 <= float(axis.place(value).removesuffix("%")) <= 100 for value in values)
