"""Numbers as labels, the expected rating, and declining unsure documents."""

import json

import numpy as np
import pytest
import tasks
from helpers import read_csv, read_jsonl, write_csv
from hypothesis import given
from hypothesis import strategies as st
from test_flat import intents

from svmsle import SVMsle
from svmsle.data.steps import Steps
from svmsle.errors import InputError
from svmsle.model.precision_curve import PrecisionCurve


def scored(count, seed):
    random = np.random.default_rng(seed)
    goods = random.integers(0, 6, count)
    texts = [" ".join(tasks.document(random, ["good"] * good + ["bad"] * (5 - good), 1)) for good in goods]
    return texts, (10 * goods - 20 + random.normal(0, 2, count)).round(2).tolist()


def noisy(count, seed):
    texts, labels = tasks.classes({"bad": count, "good": count, "lost": count}, seed, noise=0.4)
    return list(map(" ".join, texts)), labels


@pytest.fixture(scope="module")
def model():
    return SVMsle(ordinal=True).fit(*scored(300, 0))


def test_scores_are_predicted_as_numbers(model, tmp_path):
    texts, scores = scored(200, 1)
    predicted = model.predict(texts)
    assert len(model.classes_) == 7
    assert np.abs(predicted - scores).mean() < 0.4 * np.abs(scores - np.median(scores)).mean()
    assert model.score(texts, scores) == pytest.approx(1 - np.mean((predicted - scores) ** 2) / np.var(scores))
    model.save(tmp_path / "model.npz")
    loaded = SVMsle.load(tmp_path / "model.npz")
    assert np.array_equal(loaded.predict(texts), predicted)
    first = loaded.explain(texts, scores)[0]
    assert (first.true_label, first.probability, first.is_mistake) == (scores[0], None, False)
    assert first.label == pytest.approx(predicted[0], abs=0.01)


def test_the_commands_measure_scores_beside_a_constant(cli):
    training, new = (
        write_csv(f"{seed}.csv", [("text", "label"), *zip(*scored(200, seed), strict=True)]) for seed in (0, 1)
    )
    assert "add --ordinal" in cli("train", training, "model.npz", ok=False).err
    summary = cli("train", training, "model.npz", "--ordinal").out
    assert "always answering the median" in summary
    assert "accuracy" not in summary.replace("more accurate", "")
    report = json.loads(cli("evaluate", new, "model.npz", "--format", "json", "--predictions", "p.csv").out)
    truth = np.array(scored(200, 1)[1])
    errors = [abs(float(row["label"]) - float(row["true_label"])) for row in read_csv("p.csv")]
    assert report["mean_absolute_error"] == pytest.approx(np.mean(errors), abs=0.01)
    assert report["constant_error"] == pytest.approx(np.abs(truth - np.median(truth)).mean())
    for output in "out.jsonl", "out.parquet", "out.html", "out.txt":
        assert f"Mean absolute error: {np.mean(errors):.2g}"[:-1] in cli("explain", new, "model.npz", output).out
    assert (
        json.loads(cli("evaluate", training, "--ordinal", "--folds", "2", "--format", "json").out)["baseline"][
            "correlation"
        ]
        > 0.5
    )


@pytest.mark.parametrize("code", [-99, 999])
def test_a_code_for_no_answer_among_scores_is_refused(code):
    texts, scores = scored(60, 0)
    with pytest.raises(InputError, match=f"far off the scale.*{code}"):
        SVMsle(ordinal=True).fit(texts, [code, code, *scores[2:]])


@given(st.lists(st.integers(-50, 50), min_size=13, unique=True), st.integers(0, 300), st.sampled_from([1e-4, 1, 1e5]))
def test_every_step_has_scores_however_they_are_tied(values, ties, unit):
    scores = np.array(values + values[:1] * ties) * unit
    steps = Steps.of(scores)
    assert np.all(np.diff(steps.names) > 0)
    assert set(steps.targets(scores.tolist())) == set(range(len(steps))) != {0}


def test_the_expected_rating_is_the_mean_of_the_probabilities():
    model = tasks.model_of("ratings")
    texts, _ = tasks.task("ratings", 1)
    assert model.expected(texts) == pytest.approx(model.predict_proba(texts) @ model.classes_)
    assert model.explain(texts)[0].to_dict()["expected"] == model.expected(texts)[0]
    with pytest.raises(InputError, match="only ratings and scores"):
        tasks.model_of("two").expected(texts)


def test_the_curve_gives_the_lowest_level_that_is_precise_enough():
    curve = PrecisionCurve.fit(np.arange(10.0), np.array([0, 1, 0, 1, 1, 0, 1, 1, 1, 1], bool), np.ones(10))
    assert curve.at(np.array([-1, 0, 1, 2.5, 3, 5, 6, 99])).tolist() == [0, 0.636, 0.7, 0.7, 0.75, 0.75, 0.8, 0.8]


def test_declining_reaches_the_precision_on_new_documents(cli):
    training, new = (
        write_csv(f"{seed}.csv", [("text", "label"), *zip(*noisy(400, seed), strict=True)]) for seed in (0, 1)
    )
    cli("train", training, "model.npz")
    assert "and declined" in cli("explain", new, "model.npz", "out.jsonl", "--min-precision", "0.9").out
    lines = read_jsonl("out.jsonl")
    truth = noisy(400, 1)[1]
    given = [line["label"] == label for line, label in zip(lines, truth, strict=True) if line["label"]]
    assert np.mean([line["guess"] == label for line, label in zip(lines, truth, strict=True)]) < 0.85
    assert np.mean(given) == pytest.approx(0.9, abs=0.04)
    report = json.loads(cli("evaluate", new, "model.npz", "--format", "json").out)
    assert report["coverage"][1] == {"min_precision": 0.9, "share": len(given) / 1200, "precision": np.mean(given)}
    cli("explain", new, "model.npz", "out.csv", "--min-precision", "0.9")
    assert [(row["label"] or None, row["guess"]) for row in read_csv("out.csv")] == [
        (line["label"], line["guess"]) for line in lines
    ]
    assert "declined (best guess" in cli("explain", new, "model.npz", "--min-precision", "0.9").out
    assert "showed" in cli("explain", new, "model.npz", "--min-precision", "0.9999", ok=False).err
    assert "below 1" in cli("explain", new, "model.npz", "--min-precision", "95", ok=False).err


def test_texts_of_no_known_class_are_declined():
    texts, labels = intents(30, 30)
    is_known = np.arange(len(texts)) % 30 < 20
    model = SVMsle().fit(np.array(texts)[is_known], np.array(labels)[is_known])
    is_declined = np.array([found.label is None for found in model.explain(intents(30, 30, 1)[0], min_precision=0.95)])
    assert is_declined[~is_known].mean() > 0.9
    assert is_declined[is_known].mean() < 0.05


@pytest.mark.parametrize("has_model", [False, True])
def test_evaluate_by_a_column(cli, has_model):
    texts, labels = noisy(60, 0)
    rows = [
        (text, label, f"week {10 - number % 2}") for number, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    data = write_csv("a.csv", [("text", "label", "week"), *rows])
    cli("train", data, "model.npz")
    arguments = "evaluate", data, *(["model.npz"] if has_model else ["--folds", "2"]), "--by", "week"
    groups = json.loads(cli(*arguments, "--format", "json", "--predictions", "p.csv").out)["groups"]
    is_right = [row["label"] == row["true_label"] for row in read_csv("p.csv")]
    assert [(group["group"], group["accuracy"]) for group in groups] == [
        ("week 9", pytest.approx(np.mean(is_right[1::2]))),
        ("week 10", pytest.approx(np.mean(is_right[::2]))),
    ]
    assert "week 10" in cli(*arguments).out
