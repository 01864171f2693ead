import json
import os
from collections import Counter

import numpy as np
import pytest
from helpers import INPUTS, REFERENCE, SAMPLE, read_csv, reviews, write_csv
from sklearn import metrics

from svmsle import SVMsle
from svmsle.analysis.metrics import evaluate
from svmsle.data.classes import Classes
from svmsle.model.kinds import kind_of
from svmsle.reports.caveats import warn_of_caveats

NEW, TEXT = SAMPLE / "new_reviews.csv", INPUTS / "text"
TEXTS, LABELS = reviews("new_reviews.csv")


def figures(cli, *arguments):
    return json.loads(cli("evaluate", *arguments, "--format", "json").out)


TWO = kind_of(Classes(("a", "b")))


def test_the_measures_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=200)
    predicted = np.clip(truth + random.integers(-1, 2, 200), 0, 3)
    found = evaluate(truth, predicted, kind_of(Classes((1, 2, 3, 4)), ordinal=True))
    assert found.confusion.tolist() == metrics.confusion_matrix(truth, predicted).tolist()
    for estimate, expected in [
        (found.macro_f1, metrics.f1_score(truth, predicted, average="macro")),
        (found.classes[2].precision, metrics.precision_score(truth, predicted, average=None)[1]),
        (found.mean_absolute_error, metrics.mean_absolute_error(truth, predicted)),
        (found.kappa, metrics.cohen_kappa_score(truth, predicted, weights="quadratic")),
    ]:
        assert estimate.low < estimate.value == pytest.approx(expected)
        assert estimate.value < estimate.high


def test_intervals_are_wide_where_the_evidence_is_thin():
    truth = np.arange(12) % 2
    assert 0.65 < evaluate(truth, truth, TWO).accuracy.low < 0.85
    truth, predicted = np.repeat([0, 1] * 10, 20), np.repeat([0, 1, 1, 1] * 5, 20)
    alone, together = (evaluate(truth, predicted, TWO, units=own).accuracy for own in (None, np.arange(400) // 20))
    assert together.high - together.low > 3 * (alone.high - alone.low)


def test_a_high_accuracy_from_one_answer_is_a_warning():
    with pytest.warns(UserWarning, match=r"no better than always answering the commonest class \(a, 95.0%\)"):
        warn_of_caveats(evaluate(np.repeat([0, 1], [95, 5]), np.zeros(100, int), TWO))


def test_a_model_is_scored(cli, text_model):
    found, predicted = figures(cli, NEW, text_model), SVMsle.load(text_model).predict(TEXTS)
    assert found["accuracy"] == metrics.accuracy_score(LABELS, predicted)
    assert found["classes"]["pos"]["f1"] == pytest.approx(metrics.f1_score(LABELS, predicted, pos_label="pos"))
    assert found["classes"]["pos"]["count"] == 30
    assert figures(cli, REFERENCE / "test.txt", REFERENCE / "smoothed.model")["accuracy"] == 0.65


def test_documents_with_no_evidence_count_as_mistakes(cli, text_model):
    labels = SVMsle.load(text_model).predict(TEXTS[:2])
    write_csv(
        "a.csv", [["text", "label"], *zip(TEXTS, labels, strict=False), ["", "neg"], ["很好", "pos"], ["Fine", ""]]
    )
    found = figures(cli, "a.csv", text_model)
    assert (found["accuracy"], found["confusion"]["no_label"], found["left_out"]) == (0.5, [1, 1], 1)
    assert "2 of 4 documents got no label" in cli("evaluate", "a.csv", text_model).err


def test_the_models_grouping_is_applied(cli):
    cli("train", TEXT / "stars.csv", "model", "--classes", "neg=1,2", "pos=4,5")
    found = figures(cli, TEXT / "stars.csv", "model")
    assert (found["documents"], found["left_out"], list(found["classes"])) == (12, 1, ["neg", "pos"])


def test_out_of_fold_predictions_are_those_of_models_that_never_saw_them(cli):
    rows = [
        [f"r{number}", text, label, number // 4] for number, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]
    write_csv("a.csv", [["id", "text", "label", "author"], *rows])
    found = figures(
        cli, "a.csv", "--folds", 3, "--group-column", "author", "--predictions", "p.csv", "--no-calibration"
    )
    written = read_csv("p.csv")
    assert [[row["id"], row["text"], row["true_label"]] for row in written] == [row[:3] for row in rows]
    assert len({(number // 4, row["fold"]) for number, row in enumerate(written)}) == 15
    for own, column in (found, "label"), (found["baseline"], "baseline_label"):
        assert own["accuracy"] == np.mean([row[column] == row["true_label"] for row in written])

    figures(cli, NEW, "--folds", 2, "--predictions", "p.csv")
    held, texts = np.array([row["fold"] == "1" for row in read_csv("p.csv")]), np.array(TEXTS, object)
    margins = SVMsle().fit(list(texts[~held]), np.array(LABELS)[~held]).decision_function(list(texts[held]))
    assert [float(row["margin"]) for row in read_csv("p.csv") if row["fold"] == "1"] == pytest.approx(margins, abs=0.02)


def test_repeated_noise_is_at_chance(cli):
    found = figures(cli, TEXT / "noise_repeated.csv", "--folds", 3)
    assert max(found["accuracy"], found["baseline"]["accuracy"]) < 0.7


def test_a_feature_file_is_cross_validated_with_no_baseline(cli):
    found = figures(cli, SAMPLE / "train.txt", "--folds", 2, "--rounds", 1, "--predictions", "p.csv")
    assert (found["documents"], found["baseline"]) == (200, None)
    assert Counter(row["fold"] for row in read_csv("p.csv")) == {"1": 100, "2": 100}


@pytest.mark.parametrize(("count", "title"), [(9, "Confusion matrix"), (14, "commonest mistakes")])
def test_many_long_names_fit_a_terminal(cli, monkeypatch, count, title):
    names = [f"complaints about the department of {letter * 5}" for letter in "abcdefghijklmn"[:count]]
    rows = [[f"It is {name[-5:]}, case {case}.", name] for name in names for case in range(4)]
    write_csv("a.csv", [["text", "label"], *rows, [rows[0][0], names[1]]])
    monkeypatch.setattr("svmsle.reports.terminal._LOG_WIDTH", 80)
    output = cli("evaluate", "a.csv", "--folds", 2).out
    assert title in output
    assert "…" not in output
    assert max(map(len, output.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([NEW, "MODEL", "-c", 1], "-c is for cross-validation"),
        ([NEW, "MODEL", "--folds", 3], "--folds is for cross-validation"),
        ([NEW, "MODEL", "--ray"], "is for cross-validation"),
        ([NEW, "--predictions", "p.pdf"], "does not end in"),
        ([NEW, "--id-column", "id"], "only for --predictions"),
        ([NEW, "--folds", 61], "there are 60"),
        ([TEXT / "wrapped.txt", "MODEL"], "has no document with one of the model's classes"),
    ],
)
def test_what_does_not_apply_is_refused(cli, text_model, arguments, cause):
    assert cause in cli("evaluate", *(text_model if own == "MODEL" else own for own in arguments), ok=False).err
    assert os.listdir() == []
