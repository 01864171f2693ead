import os
import re
from pathlib import Path

import pytest
from helpers import DATA, INPUTS, REFERENCE, SAMPLE, read_csv, read_jsonl, reviews, write_csv

from svmsle import SVMsle, read_corpus
from svmsle.model import storage

TRAIN, NEW, THREE = SAMPLE / "reviews.csv", SAMPLE / "new_reviews.csv", INPUTS / "text" / "three_classes.csv"
TEXTS, LABELS = reviews("new_reviews.csv")


@pytest.mark.parametrize("mode", range(4))
def test_inspect_shows_the_strongest_features(cli, mode):
    cli("train", TRAIN, "model", "-m", mode, "--features", "words", "--rounds", 3, "-c", 100)
    output = cli("inspect", "model", "--top", 10).out
    assert re.search(r"(?m)^(wonderful|brilliant|charming|lovely) +\+", output)
    assert re.search(r" (dreadful|dull|awful|tedious) +-", output)
    assert ("Subjectivity" in output) == (mode > 0)
    assert re.search(r"C 100, round \d, style words", output)
    threshold = float(re.search(r"threshold (\S+)", output)[1])
    assert threshold == pytest.approx(-storage.load("model").rule.offsets[1], rel=0.01)


def test_a_long_rare_word_does_not_lead(cli):
    rows = [[f"It is {word}, number {row}.", word] for row in range(30) for word in ("good", "bad")]
    rows += [
        ["Antidisestablishmentarianism.", "good"],
        ["Antidisestablishmentarianism!", "good"],
        ["S" + "o" * 40, "good"],
    ]
    cli("train", write_csv("a.csv", [["text", "label"], *rows]), "model")
    shown = cli("inspect", "model", "--top", 1).out.partition("Subjectivity")[0]
    assert "antidis" not in shown
    assert "oooo" not in shown


def test_inspect_leaves_out_punctuation_and_stop_word_bigrams(cli):
    rows = [[f"It was good, {number}", "pos"] for number in range(9)]
    rows += [[f"This is not good! {number}", "neg"] for number in range(9)]
    cli("train", write_csv("a.csv", [["text", "label"], *rows]), "model", "--features", "bigrams")
    shown, everything = (cli("inspect", "model", *flags).out for flags in ([], ["--all"]))
    assert "not good" in shown
    for pattern in r"(?m)^, ", "it was", "!":
        assert re.search(pattern, everything)
        assert not re.search(pattern, shown)


def test_inspect_takes_classes_ratings_priors_and_features(cli):
    cli("train", THREE, "model", "-p", "flat")
    output = cli("inspect", "model", "--top", 4).out
    assert "prior flat" in output
    assert re.search(r"(?m)^(password|longer|works) +\+", output.partition("for login")[2])
    cli("train", INPUTS / "text" / "stars.csv", "model", "--ordinal")
    assert re.search(r"thresholds (\S+, ){3}\S+ \((.|\n)*for a higher rating", cli("inspect", "model").out)
    assert "id 5 " in cli("inspect", REFERENCE / "smoothed.model").out


def test_featurize_and_the_original_programs_agree_with_the_estimator(cli):
    cli("featurize", TRAIN, "out")
    cli("featurize", NEW, "out", "--vocabulary", "out/vocabulary.npz")
    cli("learn", "-c", 70, "out/reviews.txt", "out/reviews.latent", "model")
    estimator = SVMsle(C=70, rounds=1, features="bigrams", init="last", calibrate=False).fit(*reviews())
    through_files = SVMsle.load("model").decision_function(read_corpus("out/new_reviews.txt"))
    assert through_files == pytest.approx(estimator.decision_function(TEXTS), abs=0.02)
    assert " ".join(read_jsonl("out/new_reviews.sentences.jsonl")[0]["text"]) == TEXTS[0]
    assert [row["feature"].lstrip("'") for row in read_csv("out/vocabulary.csv")] == [
        name.lstrip("'") for name in estimator.classifier_.featuriser.feature_names()
    ]
    assert "pass it as --vocabulary" in cli("featurize", NEW, "out", ok=False).err
    assert "only a vocabulary" in cli("inspect", "out/vocabulary.npz", ok=False).err


def test_featurize_overwrites_nothing_that_is_still_needed(cli):
    os.mkdir("other")
    for name in "other/reviews.csv", "other/vocabulary.csv":
        Path(name).write_bytes(NEW.read_bytes())
    for init in "last", "lexicon":
        cli("featurize", TRAIN, "out", "--init", init)
        cli("featurize", "other/reviews.csv", "out", "--vocabulary", "out", "--name", "test", "--init", init)
    assert "is the training data" in cli("featurize", "other/reviews.csv", "out", "--vocabulary", "out", ok=False).err
    assert "test.txt its feature ids" in cli("featurize", "other/reviews.csv", "out", ok=False).err
    assert "also an input" in cli("featurize", "other/vocabulary.csv", "other", ok=False).err


def test_a_models_features_give_its_margins(cli, text_model):
    for path in text_model, DATA / "models" / "text-1.npz":
        cli("featurize", NEW, "out", "--vocabulary", path)
        classifier = storage.load(path)
        expected = classifier.judge(classifier.featuriser.read(TEXTS)).scores.margins[:, 0]
        found = classifier.scorer.models[0].predict(read_corpus("out/new_reviews.txt")).margins
        assert found == pytest.approx(expected, abs=1e-4)
        assert len(read_csv("out/new_reviews.features.csv")) == classifier.featuriser.largest_id


def test_featurize_with_more_classes_or_automatic_features(cli):
    assert "--classes A B" in cli("featurize", THREE, "out", ok=False).err
    cli("train", THREE, "model")
    assert "written unlabelled" in cli("featurize", THREE, "out", "--vocabulary", "model").err
    assert not read_corpus("out/three_classes.txt").labels.any()
    cli("featurize", NEW, "auto", "--features", "auto")
    assert "[the constant]" in Path("auto/vocabulary.csv").read_text()
