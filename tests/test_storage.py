import copy
import io
import json
import pickle
import sys

import numpy as np
import pytest
import tasks
import tiny_encoder
from helpers import DATA, REFERENCE, SAMPLE, process, read_jsonl, reviews, write_csv
from sklearn.base import clone

from svmsle import Corpus, InputError, SVMsle, read_corpus
from svmsle.formats import npz
from svmsle.model import storage

MODELS = DATA / "models"
MARGINS = json.loads((MODELS / "margins.json").read_text())
RESULTS = json.loads((MODELS / "results-1.json").read_text())
NEW = [*tasks.task("three", seed=1)[0][:12], ["The beds were loveliest."], ["zxqv"], []]

pytestmark = pytest.mark.filterwarnings("ignore:this model was not calibrated")


def results(model, documents=NEW):
    explained = [
        (one.label, one.margin, one.probabilities, one.sentences, one.against, one.scores.tolist())
        for one in model.explain(documents)
    ]
    return model.classes_.tolist(), model.decision_function(documents).tolist(), explained


def reopened(model, path):
    model.save(path)
    return SVMsle.load(path)


@pytest.mark.parametrize("name", MARGINS)
def test_models_saved_by_released_versions_still_open(name, tmp_path):
    recorded = MARGINS[name]
    documents = recorded.get("texts") or read_corpus(REFERENCE / "test.txt")
    model = SVMsle.load(MODELS / name)
    for own in model, reopened(model, tmp_path / "again"):
        assert own.classes_.tolist() == recorded["classes"]
        assert own.decision_function(documents) == pytest.approx(recorded["margins"], rel=1e-6)


@pytest.mark.parametrize("name", RESULTS["models"])
def test_version_1_gives_what_it_gave_and_survives_saving(name, tmp_path):
    recorded, model = RESULTS["models"][name], SVMsle.load(MODELS / name)
    documents = Corpus.from_matrices(**RESULTS["matrices"]) if name == "high-ids-1.npz" else RESULTS["sentences"]
    explanations = model.explain(documents)
    assert model.classes_.tolist() == recorded["classes"]
    assert model.predict(documents).tolist() == recorded["labels"]
    assert model.decision_function(documents) == pytest.approx(recorded["margins"], abs=1e-6)
    assert [one.extraction for one in explanations] == recorded["extractions"]
    assert explanations[0].scores == pytest.approx(recorded["scores"], abs=1e-6)
    again = reopened(model, tmp_path / "again")
    assert results(again, documents) == results(model, documents)
    assert again.get_params() == model.get_params()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("words", {"features": "words", "min_count": 3}),
        ("window", {"features": "bigrams", "mode": 2, "window": True, "size": 50}),
        ("weighted", {"class_weight": {1: 3.0}, "lexicon": {"dull": -1, "wonderful": 2}, "prior": "flat"}),
    ],
)
def test_version_1_keeps_its_options_so_its_clone_trains_it_again(name, options):
    model, (texts, labels) = SVMsle.load(MODELS / f"{name}-1.npz"), reviews(count=24)
    assert model.get_params().items() >= options.items()
    again = clone(model).fit(texts, model.classes_[[int(label == "pos") for label in labels]])
    # Version 1 kept the pairs that fewer than three documents have.
    assert np.corrcoef(again.decision_function(texts), model.decision_function(texts))[0, 1] > 0.99


def test_version_1_remembers_its_columns(cli):
    write_csv("new.csv", [["text", "review", "verdict"], ["No.", " ".join(RESULTS["sentences"][0]), "Positive"]])
    cli("explain", "new.csv", MODELS / "command-1.npz", "out.jsonl")
    (line,), recorded = read_jsonl("out.jsonl"), RESULTS["models"]["command-1.npz"]
    assert line["label"] == recorded["labels"][0]
    assert [sentence["index"] for sentence in line["sentences"]] == recorded["extractions"][0]
    assert SVMsle.load(MODELS / "command-1.npz").classifier_.origin.label_column == "verdict"


def test_a_version_1_vocabulary_gives_the_same_features_and_is_no_model(tmp_path):
    with pytest.raises(InputError, match="only a vocabulary"):
        SVMsle.load(MODELS / "vocabulary-1.npz")
    storage.save(storage.load(MODELS / "vocabulary-1.npz", trained=False), tmp_path / "again")
    for path in MODELS / "vocabulary-1.npz", tmp_path / "again":
        featuriser = storage.load(path, trained=False).featuriser
        block = featuriser.transform(featuriser.read(RESULTS["sentences"][3:4])).corpus.document
        row, names = block.to_matrix().tocsr(), featuriser.feature_names()
        found = {names[block.ids[column] - 1]: value for column, value in zip(row.indices, row.data, strict=True)}
        assert found == pytest.approx(RESULTS["vocabulary-1.npz"], abs=1e-6)


def taught():
    texts, labels = tasks.task("two")
    marks = [[tasks.is_reason(own, label) for own in text] for text, label in zip(texts, labels, strict=True)]
    return SVMsle().fit(texts, labels, rationales=marks)


@pytest.mark.parametrize(
    "build",
    [
        *(pytest.param(lambda kind=kind: tasks.model_of(kind), id=kind) for kind in tasks.KINDS),
        taught,
        lambda: SVMsle(prior=tasks.model_of("two")).fit(*reviews_as_good_and_bad()),
        lambda: SVMsle(mode=0, class_weight={"lost": 2}).fit(*tasks.task("three")),
        lambda: SVMsle(mode=1, window=True, language="de", features="words", rounds=2).fit(*tasks.task("two")),
    ],
)
def test_every_kind_of_model_comes_back_whole(build, tmp_path):
    model = build()
    again = reopened(model, tmp_path / "model")
    assert results(again) == results(model) == results(pickle.loads(pickle.dumps(again)))
    assert again.get_params(deep=False) == model.get_params(deep=False) | {"prior": None}
    assert again.n_rounds_ == model.n_rounds_
    again.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def reviews_as_good_and_bad():
    texts, labels = reviews(count=30)
    return texts, ["good" if label == "pos" else "bad" for label in labels]


def test_several_classes_of_features_come_back_whole(tmp_path):
    corpus = read_corpus(SAMPLE / "train.txt")[:90]
    model = SVMsle(rounds=1).fit(corpus, np.where(np.arange(90) < 20, "other", corpus.labels.astype(str)))
    assert results(reopened(model, tmp_path / "model"), corpus) == results(model, corpus)


def test_a_grouping_of_labels_is_kept(cli, tmp_path):
    texts, stars = tasks.ratings()
    write_csv("stars.csv", [["text", "label"], *zip(map(" ".join, texts), stars, strict=True)])
    cli("train", "stars.csv", "model", "--classes", "low=1,2", "high=4")
    model = reopened(SVMsle.load("model"), tmp_path / "again")
    assert [one.true_label for one in model.explain(texts[:4], stars[:4])] == ["low", "low", None, "high"]


@pytest.mark.slow
def test_a_model_with_an_encoder_comes_back_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("SVMSLE_CACHE_MB", "0")
    model = SVMsle(encoder=str(tiny_encoder.build(tmp_path / "encoder"))).fit(*tasks.task("three"))
    again = reopened(model, tmp_path / "model")
    assert again.decision_function(NEW) == pytest.approx(model.decision_function(NEW), abs=1e-3)
    assert again.get_params() == model.get_params()


def test_an_encoder_object_is_pickled_and_not_saved(tmp_path):
    model = SVMsle(encoder=tiny_encoder.HashingEncoder()).fit(*tasks.task("two"))
    with pytest.raises(InputError, match="pickle"):
        model.save(tmp_path / "model")
    assert results(pickle.loads(pickle.dumps(model))) == results(model)


def test_a_saved_model_gives_identical_margins_in_a_new_process(tmp_path):
    model = tasks.model_of("two")
    model.save(path := tmp_path / "modèle sans suffixe")
    script = "import sys, json, svmsle; model = svmsle.SVMsle.load(sys.argv[1]); "
    script += "print(model.decision_function(json.load(sys.stdin)).tolist())"
    printed = process(sys.executable, "-c", script, path, input=json.dumps(NEW)).out
    assert json.loads(printed) == model.decision_function(NEW).tolist()


def test_a_damaged_foreign_or_newer_model_is_a_clear_error(tmp_path):
    def refused(content, cause):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            SVMsle.load(tmp_path / "model")

    def saved(**arrays):
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    content = storage.npz_bytes(tasks.model_of("three").classifier_)
    whole = dict(np.load(io.BytesIO(content)))
    newer = np.frombuffer(bytes(whole["header"]).replace(b'"version":3', b'"version":4'), np.uint8)
    refused(content[:-100], "is a damaged")
    refused(saved(**whole | {"header": newer}), "version 4.*upgrade")
    refused(saved(**whole | {"bigrams": np.array([print], object)}), "is a damaged")
    refused(saved(weights=np.ones(3)), "is not an svmsle model")
    refused(pickle.dumps({}), "is not a model")
    for name in "scales", "counted", "grams", "gram_scales", "bigrams", "polarity_ids", "document_weights":
        refused(saved(**whole | {name: whole[name][1:]}), "do not fit")
    for name in "scales", "gram_scales", "subjectivity_weights":
        refused(saved(**whole | {name: whole[name] * np.nan}), "is a damaged")
    refused(saved(**whole | {"document_ids": whole["document_ids"] + 1}), "do not fit")
    for name in whole.keys() - {"header"}:
        refused(saved(**{other: array for other, array in whole.items() if other != name}), "is a damaged")


def places_in(record, path=()):
    """The path of every value of a header, with one member standing for a list."""
    members = record.items() if isinstance(record, dict) else enumerate(record[:1]) if isinstance(record, list) else ()
    for key, member in members:
        yield (*path, key)
        yield from places_in(member, (*path, key))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_wrong_value_anywhere_in_the_header_is_refused_or_harmless(version, tmp_path):
    path, faults = tmp_path / "model", []
    if version < storage.VERSION:
        path.write_bytes((MODELS / ["command-1.npz", "two-2.npz"][version - 1]).read_bytes())
    else:
        tasks.model_of("two").save(path)
    with npz.unpack(path, storage.FORMAT, version) as (record, arrays):
        del record["format"], record["version"]
    for *parents, last in places_in(record):
        for wrong in (None, "x", [[]]) if parents[:1] != ["recipe"] else ([[]],):
            holder = damaged = copy.deepcopy(record)
            for key in parents:
                holder = holder[key]
            holder[last] = wrong
            path.unlink()
            path.write_bytes(npz.pack(storage.FORMAT, version, damaged, arrays))
            try:
                model = SVMsle.load(path)
                assert np.isfinite([list(one.probabilities.values()) for one in model.explain(NEW[-4:])]).all()
                model.save(tmp_path / "again")
            except InputError:
                continue
            except Exception as error:
                faults.append((*parents, last, wrong, repr(error)))
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.filterwarnings("ignore:the model does not know")
@pytest.mark.parametrize("kind", [*tasks.KINDS, "forms"])
def test_a_model_of_version_2_gives_what_it_gave_when_it_was_saved(kind):
    model, saved = SVMsle.load(MODELS / f"{kind}-2.npz"), json.loads((MODELS / "results-2.json").read_text())[kind]
    assert model.predict_proba(saved["texts"]) == pytest.approx(np.array(saved["probabilities"]))
    assert [[one.extraction, one.opposition] for one in model.explain(saved["texts"])] == saved["sentences"]
