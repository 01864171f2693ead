"""Labels, thresholds and probabilities, for two classes, several and ratings."""

import warnings

import numpy as np
import pandas as pd
import pytest
import tasks
from sklearn.metrics import f1_score, get_scorer

from svmsle import DataWarning, InputError, SVMsle

NO_EVIDENCE = ["", "  ", "?!", "zxqv blorf", []]


@pytest.mark.filterwarnings("ignore:this model was not calibrated")
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"class_weight": {}, "calibrate": False}])
@pytest.mark.parametrize("kind", tasks.KINDS)
def test_labels_margins_probabilities_and_explanations_agree(kind, options):
    (texts, labels), (new, truth) = tasks.task(kind), tasks.task(kind, seed=1)
    if kind != "ratings":  # Capitals sort first in Python, but not in a model.
        labels, truth = ([label.replace("good", "Good") for label in own] for own in (labels, truth))
    if options.get("class_weight") == {}:
        options = options | {"class_weight": {labels[0]: 3}}
    model = SVMsle(ordinal=kind == "ratings", **options).fit(texts, labels)
    assert model.classes_.tolist() == sorted(set(labels))
    assert model.score(new, truth) > (0.4 if kind == "ratings" else 0.8)
    new += NO_EVIDENCE + tasks.classes({"bad": 20, "good": 20}, noise=1)[0]
    predicted, scores, probabilities = model.predict(new), model.decision_function(new), model.predict_proba(new)
    shape = len(new), len(model.classes_)
    assert (probabilities.shape, scores.shape) == (shape, shape[:1] if kind == "two" else shape)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(model.classes_[(scores > 0) * 1 if kind == "two" else scores.argmax(axis=1)], predicted)
    margins = scores if kind == "two" else np.ptp(np.sort(scores)[:, -2:], axis=1)
    for one, label, margin, row in zip(model.explain(new), predicted, margins, probabilities, strict=True):
        expected = (label, label, margin, one.probabilities[label]) if one.has_evidence else (None,) * 4
        assert (one.label, one.explained, one.margin, one.probability) == expected
        assert one.probabilities == dict(zip(model.classes_.tolist(), row, strict=True))


def test_scikit_learns_scorers_read_the_probabilities():
    assert get_scorer("roc_auc_ovr")(tasks.model_of("three"), *tasks.task("three", seed=1)) > 0.95
    assert get_scorer("neg_log_loss")(tasks.model_of("two"), *tasks.task("two", seed=1)) > -0.2


def test_at_95_to_5_the_rare_class_is_predicted():
    counts = {"bad": 20, "good": 380}
    model, (new, truth) = SVMsle().fit(*tasks.classes(counts, noise=0.1)), tasks.classes(counts, seed=1, noise=0.1)
    assert f1_score(truth, model.predict(new), pos_label="bad") > 0.45


@pytest.mark.filterwarnings("ignore:this model was not calibrated")
@pytest.mark.parametrize("options", [{}, {"calibrate": False}, {"features": "bigrams"}])
@pytest.mark.parametrize("names", [("bad", "good"), ("bad", "good", "lost")])
def test_class_weight_moves_the_threshold(names, options):
    training, (new, _) = (tasks.classes(dict.fromkeys(names, 50), seed, noise=0.6) for seed in (0, 1))
    counts = [
        np.sum(SVMsle(rounds=1, class_weight={"bad": weight}, **options).fit(*training).predict(new) == "bad")
        for weight in (0.1, 1, 10)
    ]
    assert counts[0] + 5 < counts[1] < counts[2] - 5


def test_too_few_documents_say_so():
    texts, labels = tasks.classes({"bad": 4, "good": 4})
    with pytest.warns(DataWarning, match="too few documents to calibrate"):
        model = SVMsle().fit(texts, labels)
    with pytest.warns(DataWarning, match="not calibrated"):
        assert model.classes_[model.predict_proba(texts).argmax(axis=1)].tolist() == labels
    with pytest.warns(DataWarning, match="too few documents to calibrate"):
        SVMsle().fit(texts * 20, labels * 20)
    with pytest.warns(DataWarning, match="too few documents to calibrate"):
        SVMsle().fit(*tasks.task("two"), validation=(texts, labels))


@pytest.mark.parametrize("kind", tasks.KINDS)
def test_enough_documents_give_no_warning(kind):
    texts, labels = tasks.task(kind)
    with warnings.catch_warnings(action="error"):
        assert SVMsle(ordinal=kind == "ratings").fit(texts, labels).predict_proba(texts).min() > 0


@pytest.mark.parametrize("class_weight", [None, {"bad": 50}])
def test_no_evidence_gives_the_commonest_class_and_the_training_shares(class_weight):
    model = SVMsle(class_weight=class_weight).fit(*tasks.task("three"))
    with pytest.warns(DataWarning, match="documents 0, 1, 2, 3, 4 are empty, or have no word"):
        assert model.predict(NO_EVIDENCE).tolist() == ["good"] * 5
    assert np.allclose(model.predict_proba(NO_EVIDENCE), np.array([40, 60, 30]) / 130)
    assert [(one.label, one.sentences, one.against) for one in model.explain(NO_EVIDENCE)] == [(None, [], [])] * 5


def test_mostly_unknown_words_warn():
    with pytest.warns(DataWarning, match=r"does not know \d+% of the words") as caught:
        tasks.model_of("two").predict(["Das Zimmer war schmutzig und zu klein."] * 10)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("missing", [None, np.nan])
def test_self_training_learns_words_that_only_unlabelled_documents_have(missing):
    texts, labels = tasks.classes({"bad": 60, "good": 60})
    words = {"bad": "Zorp zorps.", "good": "Quib quibs."}
    texts[40:] = [[*text, words[label]] for text, label in zip(texts[40:], labels[40:], strict=True)]
    model = SVMsle(self_train=True).fit(texts, labels[:40] + [missing] * 80)
    assert model.classes_.tolist() == ["bad", "good"]
    assert [(one.label, one.has_evidence) for one in model.explain(list(words.values()))] == [
        ("bad", True),
        ("good", True),
    ]


def test_self_training_with_nothing_to_label_changes_nothing():
    texts, labels = tasks.task("two")
    expected = tasks.model_of("two").decision_function(texts)
    for extra in [], ["zxqv", ""]:
        model = SVMsle(self_train=True).fit(texts + extra, labels + [None] * len(extra))
        assert model.decision_function(texts) == pytest.approx(expected, abs=1e-12)


def test_a_stray_label_is_named_with_its_row():
    texts, labels = tasks.task("two")
    labels[17] = "godo"
    with pytest.warns(DataWarning, match="too few documents to be learnt well: 'godo' .* 17$"):
        model = SVMsle().fit(texts, labels)
    assert model.score(*tasks.task("two", seed=1)) > 0.9


@pytest.mark.parametrize("labels", [range(100), [f"R{number}" for number in range(100)], np.linspace(0, 1, 100)])
def test_ids_and_measurements_are_not_classes(labels):
    with pytest.raises(InputError, match=r"look like (ids|continuous scores)"):
        SVMsle().fit(tasks.task("two")[0], labels)


def test_numbers_suggest_ratings():
    with pytest.warns(DataWarning, match="ordinal=True"):
        SVMsle(rounds=1, calibrate=False).fit(*tasks.ratings(40))


def test_ratings_follow_their_own_order_and_not_the_alphabet():
    (texts, stars), names = tasks.task("ratings"), ["poor", "fair", "good", "best"]
    words = [names[own - 1] for own in stars]
    with pytest.raises(InputError, match="ratings need an order"):
        SVMsle(ordinal=True).fit(texts, words)
    expected = tasks.model_of("ratings").predict_proba(texts)
    for labels in pd.Categorical(words, names, ordered=True), [f"{5 * own} points" for own in stars]:
        model = SVMsle(ordinal=True).fit(texts, labels)
        assert model.classes_.tolist() == sorted(set(labels))
        assert np.array_equal(model.predict_proba(texts)[:, model.classes_.searchsorted(list(labels[:4]))], expected)


def test_two_ratings_are_ordered_by_their_numbers_too():
    texts, labels = tasks.task("two")
    model = SVMsle(ordinal=True).fit(texts, ["10 points" if label == "good" else "2 points" for label in labels])
    assert [sentence.index for sentence in model.explain(["The room was lovely."])[0].up] == [0]


def test_validation_ratings_need_not_have_the_training_shares():
    new, stars = tasks.ratings(400, seed=1)
    mostly_high = [row for row, own in enumerate(stars) if own > 2 or row < 40]
    validation = [new[row] for row in mostly_high], [stars[row] for row in mostly_high]
    assert SVMsle(ordinal=True).fit(*tasks.task("ratings"), validation=validation).score(new, stars) > 0.75


@pytest.mark.parametrize("kind", tasks.KINDS)
def test_no_documents_give_no_results(kind):
    model = tasks.model_of(kind)
    assert (model.predict([]).shape, model.predict_proba([]).shape) == ((0,), (0, len(model.classes_)))
    assert (len(model.decision_function([])), model.explain([])) == (0, [])


@pytest.mark.filterwarnings("ignore::svmsle.DataWarning")
@pytest.mark.parametrize("options", [{}, {"features": "bigrams"}, {"mode": 0}, {"mode": 1}, {"self_train": True}])
@pytest.mark.parametrize(
    "texts", [["yes", "no"], ["yes", ""], ["same", "same"], ["!", "?"], ["yes", "no", "maybe"], ["yes", "no"] * 15]
)
def test_corpora_of_one_word_texts_give_results(texts, options):
    labels = np.arange(len(texts)) % (3 if len(texts) == 3 else 2)
    model = SVMsle(**options).fit(texts, labels)
    assert np.isfinite(model.predict_proba([*texts, "", "other"])).all()
    assert len(model.explain([*texts, ""])) == len(texts) + 1
    if "no" in texts:
        assert model.predict(texts).tolist() == labels.tolist()


@pytest.mark.filterwarnings("ignore::svmsle.DataWarning")
def test_texts_that_share_no_word_are_still_told_apart_after_calibration():
    texts, labels = [chr(0x4E00 + number) for number in range(40)], np.arange(40) % 2
    model = SVMsle().fit(texts, labels)
    assert model.predict(texts).tolist() == labels.tolist()
    assert all(one.extraction == [0] for one in model.explain(texts))


def test_a_few_rare_documents_still_set_the_threshold():
    texts, labels = tasks.classes({"bad": 5, "good": 150}, noise=0.3)
    new, _ = tasks.classes({"bad": 50}, seed=1)
    with pytest.warns(DataWarning, match="too few documents to calibrate well"):
        plain, balanced = (SVMsle(class_weight=own).fit(texts, labels) for own in (None, "balanced"))
    assert np.all(balanced.decision_function(new) < plain.decision_function(new))
    assert np.mean(balanced.predict(new) == "bad") > 0.8


def test_score_takes_half_stars_and_counts_an_unknown_label_as_wrong():
    texts, stars = tasks.ratings()
    halves = np.array(stars) / 2
    model = SVMsle(ordinal=True).fit(texts, halves)
    assert model.score(texts, halves) == np.mean(model.predict(texts) == halves) > 0.5
    assert model.score(texts[:3], [model.predict(texts)[0], 9, None], sample_weight=[3, 1, 5]) == 0.75
    with pytest.raises(InputError, match="none of the model's classes"):
        model.score(texts[:1], ["good"])


def test_a_blank_label_is_no_class_in_self_training():
    texts, labels = tasks.task("two")
    assert SVMsle(self_train=True).fit(texts, labels[:60] + [""] * 40).classes_.tolist() == ["bad", "good"]
