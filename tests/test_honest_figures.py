"""Figures that would mislead: leaks across folds, stock answers, training data and narrow intervals."""

import json
import re
import warnings

import numpy as np
import pytest
import tasks
from helpers import INPUTS, SAMPLE, read_csv, reviews, write_csv

from svmsle import DataWarning, SVMsle
from svmsle.analysis.metrics import evaluate
from svmsle.data.classes import Classes
from svmsle.data.documents import documents_of
from svmsle.model.kinds import kind_of
from svmsle.text.copies import fingerprints, near_copies

LABELS = INPUTS / "labels"


def noise(count, words=12, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(f"w{word}" for word in random.integers(5000, size=words)) for _ in range(count)]


def leaders_of(texts):
    read = documents_of(texts, "en").texts
    return near_copies(read, fingerprints(read))


def test_fingerprints_follow_the_words_and_their_order():
    same = ["Not bad. Good", ["not", "BAD, good!"], "RT @ann_: not bad good https://t.example/a1"]
    prints = fingerprints(documents_of([*same, "Good. Not bad", "Notbad. Good", "", []], "en").texts).tolist()
    assert list(map(prints.index, prints)) == [0, 0, 0, 3, 4, 5, 5]
    assert fingerprints(documents_of(["Other words", same[0]], "en").texts)[1] == prints[0]


@pytest.mark.parametrize("words", [12, 300])
@pytest.mark.parametrize(
    "edited",
    [
        lambda text: f"So true: {text}",
        lambda text: f"{text} via newsbot",
        lambda text: text.rsplit(" ", 2)[0] + "…",
        lambda text: " ".join("typo" if place == 5 else word for place, word in enumerate(text.split())),
    ],
)
def test_near_copies_are_found_and_nothing_else(edited, words):
    texts = noise(200, words)
    assert leaders_of(texts + list(map(edited, texts))).tolist() == list(range(200)) * 2


def test_a_shared_signature_makes_no_copies_and_a_much_copied_text_does():
    signature, viral = noise(2, 40, seed=1)
    assert len(set(leaders_of([f"{text}. {signature}" for text in noise(200, 6)]))) == 200
    assert set(leaders_of(noise(900) + [f"{viral} w{number}" for number in range(100)])[900:]) == {900}


@pytest.mark.parametrize("command", [("train", "model"), ("evaluate", "--folds", "3")])
def test_near_copies_of_noise_score_as_noise(cli, command):
    output = cli(command[0], LABELS / "noise_with_near_copies.csv", *command[1:]).out
    assert 35 < float(re.search(r"accuracy:? +([\d.]+)%", output)[1]) < 62


def test_a_stock_answer_does_not_set_the_thresholds(cli):
    rows = [row for row in read_csv(LABELS / "stock_answer.csv") if row["text"] != "No comment"]
    assert "never predicted" not in cli("train", LABELS / "stock_answer.csv", "model", "--ordinal").err
    predicted = SVMsle.load("model").predict([row["text"] for row in rows])
    assert np.bincount(predicted)[1:] == pytest.approx(np.bincount([int(row["label"]) for row in rows])[1:], rel=0.35)


def test_a_class_that_is_never_predicted_is_named(cli):
    texts, labels = tasks.task("two")
    texts += [["Zorp."], ["Quib."], ["Blem."], ["Vash."]]  # No one of them says anything of another.
    labels += ["odd"] * 4
    with pytest.warns(DataWarning, match="never predicted odd"):
        SVMsle().fit(texts, labels)
    write_csv("a.csv", [["text", "label"], *zip(map(" ".join, texts), labels, strict=True)])
    assert "never predicted odd" in cli("train", "a.csv", "model").err


def test_a_score_on_training_data_says_so(cli, text_model):
    for command in "evaluate", "explain":
        assert "own training documents" in cli(command, SAMPLE / "reviews.csv", text_model).out
        assert "too high" not in cli(command, SAMPLE / "new_reviews.csv", text_model).out
    old = [(text.upper() + "!", label) for text, label in zip(*reviews(count=15), strict=True)]
    write_csv("mixed.csv", [["text", "label"], *old, *zip(*reviews("new_reviews.csv"), strict=True)])
    fresh = json.loads(cli("evaluate", SAMPLE / "new_reviews.csv", text_model, "--format", "json").out)["accuracy"]
    for command in "evaluate", "explain":
        assert re.search(
            f"trained on 15 .* other 60 its accuracy is {fresh:.1%}", cli(command, "mixed.csv", text_model).out
        )
    assert json.loads(cli("evaluate", "mixed.csv", text_model, "--format", "json").out)["seen_in_training"] == 15


def test_training_texts_are_left_out_of_the_validation_data():
    texts, labels = tasks.task("two")
    new, truth = tasks.classes({"bad": 30, "good": 30}, seed=5, noise=0.4)
    alone = SVMsle().fit(texts, labels, validation=(new, truth))
    mixed = SVMsle().fit(texts, labels, validation=(texts + new, labels + truth))
    assert mixed.predict_proba(new) == pytest.approx(alone.predict_proba(new), abs=0.02)


def test_intervals_across_folds_are_wider_the_nearer_a_model_is_to_chance():
    kind = kind_of(Classes(("a", "b")))
    truth = np.arange(400) % 2
    for wrong, stretch in (200, 2**0.5), (20, 1.1**0.5):
        predicted = np.where(np.arange(400) < wrong, 1 - truth, truth)
        plain, crossed = (evaluate(truth, predicted, kind, crosses=crosses).accuracy for crosses in (False, True))
        assert (crossed.high - crossed.low) / (plain.high - plain.low) == pytest.approx(stretch)


def test_the_mean_probability_of_a_rare_class_is_its_share():
    training, (new, _) = (tasks.classes({"bad": 30, "good": 570}, seed, noise=0.3) for seed in (0, 1))
    assert SVMsle().fit(*training).predict_proba(new)[:, 0].mean() == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("kind", tasks.KINDS)
def test_class_weights_move_labels_and_not_probabilities(kind):
    counts = {"bad": 25, "good": 150} | ({"lost": 25} if kind == "three" else {})
    texts, labels = tasks.classes(counts, noise=0.7)
    if kind == "ratings":
        labels = [1 if label == "bad" else 2 + (row % 5 > 0) for row, label in enumerate(labels)]
    new, _ = tasks.classes(counts, seed=1, noise=0.7)
    with warnings.catch_warnings(action="ignore"):
        plain, balanced = (
            SVMsle(ordinal=kind == "ratings", class_weight=weight).fit(texts, labels) for weight in (None, "balanced")
        )
    assert np.array_equal(plain.predict_proba(new), balanced.predict_proba(new))
    assert np.any(plain.predict(new) != balanced.predict(new))
