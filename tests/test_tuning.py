"""Tuning the encoder: what it learns from, what it never sees, when it is kept, and how it is saved."""

import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain

import numpy as np
import pytest
import tasks
import tiny_encoder
from helpers import process, write_csv
from safetensors.numpy import save_file

from svmsle import SVMsle
from svmsle.data import from_python
from svmsle.errors import DataWarning, FileError, InputError
from svmsle.features.encoders import open_encoder
from svmsle.features.encoders.changes import Changes
from svmsle.features.encoders.networks import choosing
from svmsle.features.encoders.pretrained import PretrainedEncoder, loaded_network
from svmsle.formats import npz
from svmsle.model import storage
from svmsle.model.recipe import Recipe
from svmsle.reports import training_progress
from svmsle.training.fitting import Observer, fit
from svmsle.training.plans import featuriser_for, plans_for, read_by
from svmsle.training.tuning import Verdict
from svmsle.training.tuning_lessons import lessons_for

pytestmark = pytest.mark.usefixtures("vector_cache")
needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="the encoder extra is not installed")


def agreeing(count, seed=0):
    """Whether two words are alike. They stand too far apart for a bigram, so no sum of features can tell."""
    random = np.random.default_rng(seed)
    texts = []
    for number in range(count):
        first, last = ["good", "bad"][number % 2], ["great", "awful"][number // 2 % 2]
        texts.append(" ".join([first, *random.choice(list("cdefghijkl"), 2), last, "."]))
    return texts, [int(number % 4 in (0, 3)) for number in range(count)]


def prepared(X, y, rationales=None, **options):
    recipe = Recipe(**options)
    examples = from_python.examples_of(X, y, recipe, None, rationales)
    featuriser = featuriser_for(recipe, examples)
    return read_by(featuriser, examples), featuriser, recipe


def lessons_of(X, y, rationales=None, absent_side=None, **options):
    examples, featuriser, recipe = prepared(X, y, rationales, **options)
    return lessons_for(replace(plans_for(recipe, featuriser, examples)[0], absent_side=absent_side), examples)


def taught_as(lessons, column):
    return [lessons.passages[row][0] for row in np.flatnonzero(lessons.shares[:, column])]


@pytest.fixture
def taught(monkeypatch):
    """The lessons of each tuning, which here changes one bias by a little and needs no PyTorch."""
    given = []

    def tuned(self, lessons, seed, on_progress):
        given.append(lessons)
        on_progress(1, 2)
        changes = Changes.rounded({"embeddings.LayerNorm.bias": np.full(tiny_encoder.WIDTH, 0.01 * len(given))})
        return PretrainedEncoder(self.identity._replace(changes=changes))

    monkeypatch.setattr(PretrainedEncoder, "tuned", tuned)
    monkeypatch.setattr(choosing, "_has_extra", lambda: True)
    return given


@pytest.fixture
def helping(monkeypatch):
    monkeypatch.setattr(Verdict, "helps", True)


@needs_extra
@pytest.mark.slow
def test_tuning_learns_what_frozen_vectors_cannot_and_the_file_needs_no_pytorch(tiny, cli, tmp_path):
    write_csv("train.csv", [("text", "label"), *zip(*agreeing(320), strict=True)])
    texts, labels = agreeing(200, seed=1)
    said = cli("train", "train.csv", "tuned.npz", "--tune", "--encoder", tiny)
    assert "tuning helped" in said.out
    assert "tuned on labelled documents" in cli("inspect", "tuned.npz").out
    model = SVMsle.load("tuned.npz")
    assert model.score(texts, labels) > 0.95
    assert SVMsle(encoder=tiny).fit(*agreeing(320)).score(texts, labels) < 0.8

    script = "import sys, svmsle; print(svmsle.SVMsle.load('tuned.npz').decision_function(sys.argv[1:]).tolist())"
    done = process(sys.executable, "-c", f"{script}; assert 'torch' not in sys.modules", *texts[:5])
    assert done.out.strip() == str(model.decision_function(texts[:5]).tolist())


@needs_extra
def test_a_seed_fixes_the_changes_and_both_runtimes_apply_them_alike(tiny):
    from svmsle.features.encoders.networks.pytorch import PyTorchNetwork

    frozen = open_encoder(tiny, "en")
    lessons = lessons_of(*agreeing(40))
    first, again, other = (frozen.tuned(lessons, seed, lambda *_: None) for seed in (0, 0, 1))
    assert first.tuning == again.tuning != other.tuning
    assert not any(name.endswith("_embeddings.weight") for name in first.identity.changes.counts)

    halved = frozen.tuned(lessons._replace(strength=0.5), 0, lambda *_: None).identity.changes
    assert {name: 2 * step for name, step in halved.steps.items()} == pytest.approx(first.identity.changes.steps)

    identity = first.identity._replace(precision="float32")
    sentences = tiny_encoder.SENTENCES
    built_in = loaded_network(identity, "cpu").encode(sentences)
    np.testing.assert_allclose(built_in, PyTorchNetwork(tiny, identity, "cpu").encode(sentences), atol=1e-4)
    assert np.abs(built_in - loaded_network(identity._replace(changes=None), "cpu").encode(sentences)).max() > 0.01


@needs_extra
def test_tuning_leaves_the_environment_as_it_was(tiny, monkeypatch):
    variables = "LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"
    monkeypatch.setenv(variables[0], "7")
    monkeypatch.delenv(variables[1], raising=False)
    during = set()

    def on_progress(*_):
        during.add(tuple(map(os.getenv, variables)))

    open_encoder(tiny, "en").tuned(lessons_of(*agreeing(8)), 0, on_progress)
    assert during == {("7", "32")}
    assert tuple(map(os.getenv, variables)) == ("7", None)


def awkward_task(kind):
    """Each has an empty document, and half of a surrogate pair."""
    X, y = tasks.ratings(24) if kind in ("ratings", "scores") else tasks.classes({"bad": 8, "good": 8, "lost": 8})
    X[:2] = [], ["Cut \ud83d"]
    if kind == "codes":
        return X, np.array([[label == "bad", label == "lost"] for label in y], np.int64)
    return X, np.add(y, np.linspace(0, 0.5, len(y))) if kind == "scores" else y


@needs_extra
@pytest.mark.filterwarnings("ignore::svmsle.errors.DataWarning")
@pytest.mark.parametrize("kind", ["classes", "ratings", "scores", "codes"])
def test_every_kind_of_label_tunes(tiny, kind):
    X, y = awkward_task(kind)
    model = SVMsle(encoder=tiny, tune=True, ordinal=kind in ("ratings", "scores"), calibrate=False)
    with pytest.warns(DataWarning, match="too few documents to check that tuning helped"):
        model.fit(X, y)
    assert model.classifier_.featuriser.encoder.tuning
    assert len(model.explain(X)) == len(X)


def test_held_out_documents_are_scored_by_an_encoder_that_never_saw_them(tiny, taught, helping, monkeypatch):
    texts = [f"the film was {['bad', 'good'][number % 2]} {number}" for number in range(60)]
    examples, featuriser, recipe = prepared(texts, [0, 1] * 30, encoder=tiny, tune=True)
    read = {}
    encode = PretrainedEncoder.encode

    def recording(self, sentences, *rest):
        read.setdefault(self.tuning, set()).update(sentences)
        return encode(self, sentences, *rest)

    monkeypatch.setattr(PretrainedEncoder, "encode", recording)
    result = fit(examples, featuriser, recipe)
    *by_fold, final = [set(chain(*lessons.passages)) for lessons in taught]
    unseen = [text for seen in by_fold for text in texts if text not in seen]
    assert unseen == [texts[row] for row in result.held_out.rows]
    assert sorted(unseen) == sorted(final) == sorted(texts)
    assert [sentences for tuning, sentences in read.items() if tuning] == [set(texts)] * len(taught)
    assert [row.stage for row in result.history][-3:] == ["frozen", "tuned", "final"]


def test_validation_documents_judge_one_tuning_on_all_the_others(tiny, taught, helping):
    X, y = tasks.task("two")
    validation = [[f"{sentence} Yes." for sentence in text] for text in X], y
    model = SVMsle(encoder=tiny, tune=True).fit(X, y, validation=validation)
    (lessons,) = taught
    assert lessons.strength == 1
    assert lessons.passages == [*X, ["bad"], ["good"]]
    assert model.classifier_.featuriser.encoder.tuning


@pytest.mark.parametrize("validation", [None, tasks.task("two", seed=1)])
def test_tuning_that_harms_leaves_the_frozen_model_and_says_so(tiny, taught, monkeypatch, validation):
    def scrambling(self, *_):
        scrambled = tiny_encoder.HashingEncoder()
        scrambled.encode = lambda sentences: np.random.default_rng(len(sentences)).normal(size=(len(sentences), 32))
        encoder = open_encoder(scrambled, "en")
        monkeypatch.setattr(type(encoder), "tuning", "scrambled")
        return encoder

    monkeypatch.setattr(PretrainedEncoder, "tuned", scrambling)
    X, y = tasks.task("two")
    with pytest.warns(DataWarning, match="tuning did not help, so the frozen encoder is kept"):
        model = SVMsle(encoder=tiny, tune=True).fit(X, y, validation=validation)
    frozen = SVMsle(encoder=tiny).fit(X, y, validation=validation)
    np.testing.assert_array_equal(model.predict_proba(X), frozen.predict_proba(X))


def test_evaluate_and_count_tune_inside_each_fold(tiny, taught, cli):
    rows = [(f"the film was {label} {number}", label) for number in range(6) for label in ("good", "bad")]
    write_csv("labelled.csv", [("text", "label"), *rows])
    write_csv("partly.csv", [("text", "label"), *rows, *((f"the food was fine {number}", "") for number in range(9))])
    cli("evaluate", "labelled.csv", "--folds", 2, "--tune", "--encoder", tiny)
    cli("count", "partly.csv", "--folds", 2, "--tune", "--encoder", tiny)
    assert [len(lessons.passages) - len(lessons.names) for lessons in taught] == [6] * 4
    assert {lessons.strength for lessons in taught} == {0.5}  # So few cannot check it.


def test_long_texts_teach_their_reasons_and_poor_sentences_teach_no_class():
    lessons = lessons_of(*tasks.classes({"bad": 40, "good": 40}, fillers=7))
    assert {len(passage) for passage in lessons.passages} == {1}
    for column, cue in enumerate(["bad", "good"]):
        assert np.mean([tasks.is_reason(sentence, cue) for sentence in taught_as(lessons, column)]) > 0.6
    assert set(taught_as(lessons, 2)) <= set(tasks.FILLERS)


def test_marked_sentences_come_first_and_an_absent_class_has_none():
    X, y = tasks.classes({"bad": 40, "good": 40}, fillers=9)
    X = [[*text, "Well."] for text in X]
    lessons = lessons_of(X, y, rationales=[[len(text) - 1] for text in X], absent_side=0)
    assert taught_as(lessons, 1).count("Well.") == 40
    assert not taught_as(lessons, 0)


def test_each_code_of_a_long_text_teaches_its_own_sentences():
    random = np.random.default_rng(0)
    y = random.integers(2, size=(80, 2))
    X = [tasks.document(random, np.repeat(["bad", "lost"], 3 * row), fillers=9) for row in y]
    lessons = lessons_of(X, y)
    for column, cue in enumerate(["bad", "lost"]):
        assert np.mean([tasks.is_reason(sentence, cue) for sentence in taught_as(lessons, column)]) > 0.7


def test_progress_rises_to_the_end_and_gives_the_time_left(tiny, taught, helping, monkeypatch):
    shares = []
    observer = Observer()
    observer.on_tuning = shares.append
    fit(*prepared(*tasks.task("two"), encoder=tiny, tune=True), observer=observer)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, pytest.approx(1))

    titles = []
    bar = type("Bar", (), {"show": staticmethod(titles.append)})
    display = training_progress.Display(bar)
    monkeypatch.setattr(training_progress, "time", type("Clock", (), {"monotonic": iter([0, 0, 60]).__next__}))
    display.on_fold(0, 2)
    display.on_tuning(0.0)
    display.on_tuning(0.5)
    assert titles[-1].strip() == "fold 1 of 2, tuning the encoder: 25%, about 3 min left"


def test_changed_tuned_weights_are_damage(tiny, taught, helping, tmp_path):
    SVMsle(encoder=tiny, tune=True).fit(*tasks.task("two")).save(tmp_path / "model.npz")
    with npz.unpack(tmp_path / "model.npz", storage.FORMAT, storage.VERSION) as (record, arrays):
        arrays["tuned_steps"] = 2 * arrays["tuned_steps"]
    (tmp_path / "model.npz").write_bytes(npz.pack(storage.FORMAT, storage.VERSION, record, arrays))
    with pytest.raises(FileError, match="tuned weights are not those that the model records"):
        SVMsle.load(tmp_path / "model.npz")


def test_what_cannot_be_tuned_is_refused(tiny, tmp_path, monkeypatch):
    save_file({"embeddings": np.ones((len(tiny_encoder.VOCABULARY), 4), np.float32)}, tmp_path / "model.safetensors")
    tiny_encoder.tokeniser().save(str(tmp_path / "tokenizer.json"))
    tiny_encoder.edit(tmp_path / "config.json", model_type="model2vec")
    monkeypatch.setattr(choosing, "_has_extra", lambda: False)
    for options, message in [
        ({"encoder": tmp_path}, "static encoder has no layers"),
        ({"encoder": tiny_encoder.HashingEncoder()}, "an object cannot be tuned"),
        ({"encoder": tiny}, r"tuning needs PyTorch.*\[encoder\]"),
        ({"encoder": tiny, "prior": "model.npz"}, "a prior or tune"),
    ]:
        with pytest.raises(InputError, match=message):
            SVMsle(tune=True, **options).fit(*tasks.task("two"))
