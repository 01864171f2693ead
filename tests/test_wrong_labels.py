"""The ranking of labels that may be wrong. All texts and labels are synthetic."""

from pathlib import Path

import numpy as np
import pytest
from helpers import SAMPLE, read_csv, reviews, write_csv

from svmsle.analysis.wrong_labels import _other_opinions
from svmsle.data.from_python import examples_of
from svmsle.model.recipe import Recipe
from svmsle.training.plans import featuriser_for, read_by

VERDICTS = ["It was awful and dirty.", "It was average and plain.", "It was lovely and clean."]
FLIPPED = (7, 30)


def write_flipped(names):
    fillers = [f"We came on day {row} by {('bus', 'car', 'train', 'ferry')[row % 4]}." for row in range(90)]
    rows = [
        [f"<{row}>", f"{filler} {VERDICTS[row % 3]}", names[(row + 2 * (row in FLIPPED)) % 3]]
        for row, filler in enumerate(fillers)
    ]
    write_csv("data.csv", [["id", "text", "label"], *rows])


def most_doubted(path):
    return sorted(read_csv(path), key=lambda row: int(row["doubt_rank"]))


@pytest.mark.parametrize(
    ("names", "options"),
    [(["bad", "fair", "good"], []), (["1", "2", "3"], ["--ordinal"]), (["[]", "fair", "good"], ["--multi-label"])],
)
def test_flipped_labels_come_first_with_the_sentence_against_them(cli, names, options):
    write_flipped(names)
    cli("evaluate", "data.csv", "--folds", 3, "--predictions", "p.csv", *options)
    first = {row["id"]: row for row in most_doubted("p.csv")[:2]}
    assert first.keys() == {"<7>", "<30>"}
    assert [first[key]["likelier_label"] for key in ("<7>", "<30>")] == [names[1], names[0]]
    if "--ordinal" not in options:
        assert first["<7>"]["against"] == VERDICTS[1]
    assert first["<30>"]["against"] == ("" if "--multi-label" in options else VERDICTS[0])
    last = most_doubted("p.csv")[-1]
    assert (last["likelier_label"], last["against"], float(last["belief"]) > 0.5) == ("", "", True)


def test_the_page_has_the_same_ranking_as_text(cli):
    write_flipped(["<b>bad", "fair", "good"])
    for name in "p.csv", "p.html":
        cli("evaluate", "data.csv", "--folds", 3, "--predictions", name)
    _, *articles = Path("p.html").read_text().split("<article")
    suspects = [row for row in most_doubted("p.csv") if row["likelier_label"]]
    assert len(articles) == len(suspects) >= 2
    for article, row in zip(articles, suspects, strict=True):
        assert f"&lt;{row['id'][1:-1]}&gt;" in article
        assert f'svmsle-hue0">{row["against"]}</mark>' in article
        assert "<b>bad" not in article


def test_a_saved_model_ranks_the_labels_of_new_documents(cli, text_model):
    texts, labels = reviews("new_reviews.csv")
    write_csv("data.csv", [["text", "label"], ["No label.", ""], *zip(texts, labels, strict=True)])
    cli("evaluate", "data.csv", text_model, "--predictions", "p.csv")
    assert all((row["label"] != row["true_label"]) == bool(row["against"]) for row in read_csv("p.csv"))
    assert all(row["against"].partition(".")[0] in row["text"] for row in read_csv("p.csv"))
    cli("evaluate", SAMPLE / "test.txt", "--folds", 2, "--rounds", 1, "--predictions", "p.html")
    assert "[sentence " in Path("p.html").read_text()


def test_the_encoder_has_an_opinion_where_the_words_say_nothing():
    class ByLength:
        def encode(self, sentences):
            return np.array([[1.0, len(text) % 2] for text in sentences])

    recipe = Recipe(encoder=ByLength())
    examples = examples_of([f"The {'x' * size}" for size in range(2, 42)], ["even", "odd"] * 20, recipe)
    examples = read_by(featuriser_for(recipe, examples), examples)
    unseen = examples[np.arange(30, 40)]
    _, by_vectors = _other_opinions(examples[np.arange(30)], unseen.documents)
    assert by_vectors.argmax(axis=1).tolist() == unseen.targets.tolist()
