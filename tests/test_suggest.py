"""What to label next. All texts and labels are synthetic."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLE, reviews
from sklearn.exceptions import NotFittedError

from svmsle import InputError, SVMsle, read_corpus
from svmsle.analysis import suggestions
from svmsle.analysis.learning_curve import LearningCurve
from svmsle.data.classes import UNLABELLED
from svmsle.data.from_python import examples_of
from svmsle.model.recipe import Recipe
from svmsle.training.plans import featuriser_for

TOPICS = ["apple", "boat", "cello", "daisy", "eagle", "ferry"]
SERIALS = count()


def on_topics(sizes):
    """Each text has words of its topic, in an order of its own."""
    random = np.random.default_rng(0)
    topics = np.repeat(TOPICS[: len(sizes)], sizes).tolist()
    return [" ".join(f"{topic}{'abcdefghij'[at]}" for at in random.permutation(10)[:7]) for topic in topics], topics


class ByLetters:
    def encode(self, sentences):
        return np.array([[text.count(letter) for letter in "pobcdyg"] for text in sentences], float)


@pytest.mark.parametrize("encoder", [None, ByLetters()])
@pytest.mark.parametrize("y", [None, [None] * 130])
def test_with_no_labels_every_kind_of_document_is_suggested(y, encoder):
    texts, topics = on_topics([60, 30, 10, 10, 10, 10])
    places = SVMsle(encoder=encoder).suggest(texts, y, 8)
    assert {topics[place] for place in places} == set(TOPICS)


def test_kinds_that_have_labels_give_way_to_those_that_have_none():
    texts, topics = on_topics([40, 40, 20])
    y = [topic if place in (0, 1, 2, 40, 41, 42) else None for place, topic in enumerate(topics)]
    assert topics[SVMsle().suggest(texts, y, 1)[0]] == "cello"


def with_unclear_ones(labelled):
    """Texts and labels. Of the unlabelled texts, only the last 40 of 440 have no word that tells the class."""
    random = np.random.default_rng(0)
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    verdicts = ["awful awful", "lovely lovely"] * (labelled // 2 + 200) + [""] * 40
    texts = [" ".join([*random.choice(words, 6), verdict]) for verdict in verdicts]
    return texts, verdicts[:labelled] + [None] * 440


def test_documents_that_the_model_is_unsure_of_come_first():
    texts, y = with_unclear_ones(300)
    model = SVMsle()
    assert np.sum(model.suggest(texts, y, 10) >= 700) >= 7
    with pytest.raises(NotFittedError):
        model.predict(texts)
    assert np.sum(model.fit(texts[:300], y[:300]).suggest(texts[300:], count=10) >= 400) >= 5


def test_with_few_labels_of_two_classes_every_second_pick_ignores_the_model(monkeypatch):
    texts, y = with_unclear_ones(60)
    monkeypatch.setattr(suggestions, "_CONTENDERS_FOR_A_CLASS", 1)
    is_unclear = SVMsle().suggest(texts, y, 60) >= 460
    assert is_unclear[::2].sum() > is_unclear[1::2].sum() + 3


def test_copies_come_last_and_empty_documents_never():
    story = "The parcel came {} on a wet morning, and its box was torn open at both ends by the driver."
    texts = [story.format("late"), story.format("late").upper(), story.format("early"), "", "Fine.", "Fine!", "So so."]
    places = SVMsle().suggest(texts, ["bad", *[None] * 6], 99).tolist()
    assert sorted(places) == [1, 2, 4, 5, 6]
    assert sorted(places[:2]) == [4, 6]


@pytest.mark.parametrize(
    ("options", "label", "missing"),
    [
        ({}, lambda topic: topic, None),
        ({}, lambda topic: "same", ""),
        ({"ordinal": True}, TOPICS.index, np.nan),
        ({"ordinal": True}, lambda topic: TOPICS.index(topic) + next(SERIALS) / 100, np.nan),
        ({"self_train": True, "class_weight": {"apple": 2, "ferry": 3}}, lambda topic: topic, None),
        ({"multi_label": True}, lambda topic: [] if topic == "apple" else [topic, "any"], None),
        ({"multi_label": True}, lambda topic: [], None),
        ({}, lambda topic: [topic == "apple", topic != "boat", 0], [np.nan] * 3),
    ],
)
def test_every_kind_of_label_will_do(options, label, missing, recwarn):
    texts, topics = on_topics([20, 20, 20])
    y = [label(topic) if place % 4 == 0 else missing for place, topic in enumerate(topics)]
    places = SVMsle(**options).suggest(pd.Series(texts, index=range(100, 160)), y, 12)
    assert len(set(places)) == 12
    assert np.all((places % 4 > 0) & (places < 60))
    assert places.tolist() == SVMsle(**options).suggest(texts, y, 12).tolist()
    assert not recwarn


def test_features_will_do():
    corpus = read_corpus(SAMPLE / "test.txt")
    y = [*corpus.labels[:20].tolist(), *[None] * (len(corpus) - 20)]
    assert SVMsle().suggest(corpus, y, 5).min() >= 20


def test_edges():
    assert SVMsle().suggest(["One."], None, 3).tolist() == [0]
    assert SVMsle().suggest(["One.", "Two."], ["a", "b"], 3).tolist() == []
    assert SVMsle().suggest([], [], 3).tolist() == []
    for wanted in -1, 2.5, True:
        with pytest.raises(InputError, match="count must be a whole number"):
            SVMsle().suggest(["One."], None, wanted)
    with pytest.raises(InputError, match="2 labels for 1 documents"):
        SVMsle().suggest(["One."], [None, None], 1)


def test_a_learning_curve_holds_out_the_documents_that_it_has_not_learnt_from_too():
    texts, labels = reviews(count=80)
    recipe = Recipe()
    examples = examples_of(texts, labels, recipe)
    curve = LearningCurve(examples, np.ones(80, bool), featuriser_for(recipe, examples), recipe)
    too_few, half, whole = map(curve.held_out, [5, 40, 80])
    assert (too_few.answers == UNLABELLED).all()
    assert np.mean(half.answers[40:] == examples.targets[40:]) > 0.6
    assert (half.doubts, sorted(whole.doubts)) == ({}, list(range(80)))
