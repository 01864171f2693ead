"""Few labels, short texts and many classes, and the choice among the learners."""

import numpy as np
import pytest
import tasks
from helpers import write_csv
from scipy.optimize import minimize
from tiny_encoder import HashingEncoder

from svmsle import SVMsle
from svmsle.data import from_python
from svmsle.data.classes import Classes
from svmsle.features import styles
from svmsle.features.text import TextFeaturiser
from svmsle.model.recipe import Recipe
from svmsle.model.scorers import PooledModels
from svmsle.training import flat, presets
from svmsle.training.class_names import names_as_texts

pytestmark = pytest.mark.filterwarnings("ignore::svmsle.errors.DataWarning")


def intents(classes, each, seed=0):
    """One sentence a document, with two of its class's four words among common ones."""
    random = np.random.default_rng(seed)
    words = np.random.default_rng(99).choice(list("abcdefghiklmnoprstuv"), (classes + 5, 4, 6))
    words = [["".join(word) for word in row] for row in words]
    common = [word for row in words[classes:] for word in row]
    labels = np.arange(classes * each) % classes
    texts = [" ".join([*random.choice(words[label], 2, False), *random.choice(common, 4)]) for label in labels]
    return texts, [f"#{label}" for label in labels]


def style_of(model):
    return model.classifier_.origin.style


def test_ascent_reaches_the_minimum_of_the_sparsemax_loss():
    examples = from_python.examples_of(*tasks.classes({"bad": 6, "good": 6, "lost": 6}, noise=0.3), Recipe())
    _, corpus = TextFeaturiser(style=styles.BROAD).fit(examples)
    rows = corpus.document.to_matrix().toarray().astype(float)
    costs = np.linspace(0.5, 3, len(rows))

    def objective(scores, squared_length):
        ordered = -np.sort(-scores, axis=1)
        cuts = ((ordered.cumsum(axis=1) - 1) / np.arange(1, 4)).max(axis=1)
        shares = np.maximum(scores - cuts[:, None], 0)
        losses = (shares * scores - shares**2 / 2).sum(axis=1) + 0.5 - scores[np.arange(len(rows)), examples.targets]
        return squared_length / 2 + costs @ losses

    kernel = rows @ rows.T

    def of_duals(duals):
        duals = duals.reshape(-1, 3)
        return objective(kernel @ duals, np.sum(duals * (kernel @ duals)))

    best = minimize(of_duals, np.zeros(3 * len(rows))).fun
    start = PooledModels.zeros(Recipe().settings(), corpus.document.ids, 3, 1.0)
    model, certificate = flat.train_flat(
        start, corpus.document, flat.FlatTargets(examples.targets, costs), 1e-5, 0, None
    )
    assert certificate.objective == pytest.approx(best, rel=1e-3)
    assert objective(rows @ model.weights, np.sum(model.weights**2)) == pytest.approx(best, rel=1e-2)


@pytest.mark.parametrize(
    ("data", "options", "style"),
    [
        (intents(3, 60), {}, "flat"),
        (tasks.classes({"bad": 10, "good": 10}), {}, "flat"),
        (tasks.classes({"bad": 40, "good": 40}), {}, "broad"),
        (intents(3, 60), {"rounds": 2}, "broad"),
        (intents(3, 60), {"C": 5}, "broad"),
    ],
)
def test_the_flat_learner_is_for_where_little_is_latent(data, options, style):
    assert style_of(SVMsle(**options).fit(*data)) == style


def test_the_focused_style_wins_on_short_documents_whose_last_sentence_decides():
    def reviews(seed):
        random = np.random.default_rng(seed)
        labels = random.choice(["bad", "good"], 400).tolist()
        told = [
            [f"They say it is {random.choice(tasks.CUES[cue])}." for cue in random.choice(["bad", "good"], 5)]
            for _ in labels
        ]
        return [
            [*text, f"I found it {random.choice(tasks.CUES[label])} myself, though."]
            for text, label in zip(told, labels, strict=True)
        ], labels

    model = SVMsle().fit(*reviews(0))
    assert [summary.style for summary in model.history_ if summary.stage == "trial"] == ["broad", "focused"]
    assert model.score(*reviews(1)) > 0.95


def test_many_classes_make_a_small_file_that_scores_the_same(tmp_path):
    model = SVMsle().fit(*intents(150, 12))
    new, labels = intents(150, 2, seed=1)
    assert model.score(new, labels) > 0.97
    model.save(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 1_500_000
    assert np.array_equal(SVMsle.load(tmp_path / "model.npz").decision_function(new), model.decision_function(new))


def test_a_class_is_known_by_its_name():
    topics = ["refund", "password", "delivery"]
    texts = [f"{start} my {topic}" for topic in topics for start in ("about", "help with", "where is")]
    texts += ["money back", "locked out", "parcel late"]

    def margin(names):
        model = SVMsle().fit(texts, [*np.repeat(names, 3), *names])
        return model.explain(["a refund, locked out"])[0].probabilities[names[0]]

    assert margin(topics) > margin(["#1", "#2", "#3"]) + 0.1
    assert margin(np.roll(topics, 1).tolist()) == pytest.approx(margin(["#1", "#2", "#3"]), abs=0.05)


@pytest.mark.parametrize(
    ("names", "texts"),
    [
        (("card_lost", "topUp", "Sci/Tech"), [["card lost"], ["top up"], ["sci/tech"]]),
        (("not-spam", "spam"), None),
        (("relevant", "irrelevant"), None),
        ((1, 2, 3), None),
    ],
)
def test_names_are_read_as_words_unless_they_deny_each_other(names, texts):
    assert names_as_texts(Classes(names)) == texts


def test_vectors_weigh_more_where_labels_are_few():
    few, many = (presets.balanced(presets.BROAD_ENCODED, labels, 2, True) for labels in (20, 5000))
    assert many == presets.BROAD_ENCODED
    assert few.style.polar_vectors > 3 * many.style.polar_vectors


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("encoder", [None, HashingEncoder()])
def test_a_flat_prior_keeps_what_it_knew(classes, encoder):
    texts, labels = intents(classes, 30)
    prior = SVMsle(encoder=encoder).fit(texts, labels)
    model = SVMsle(prior=prior, encoder=encoder).fit([f"novel{label[1:]}" for label in labels[:12]], labels[:12])
    assert style_of(model) == "flat"
    assert model.score(*intents(classes, 10, seed=1)) > 0.9
    assert model.predict(["novel0", "novel1"]).tolist() == ["#0", "#1"]


def test_train_suggests_the_encoder_only_where_labels_are_few(cli):
    for each, is_suggested in (20, True), (600, False):
        data = write_csv(
            "a.csv", [("text", "label"), *zip(*tasks.classes({"bad": each, "good": each}, noise=0.5), strict=True)]
        )
        assert ("--encoder would probably" in cli("train", data, "model.npz").out) == is_suggested
