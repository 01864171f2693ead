import io
import json
import pickle
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, REFERENCE, SAMPLE, process, read_csv, reviews
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from svmsle import Corpus, InputError, SVMsle, read_corpus
from svmsle.text.sentences import split_sentences

X, Y = reviews(count=200)
NEW, TRUTH = reviews("new_reviews.csv")
VERDICTS = [list(map(int, row["verdicts"].split())) for row in read_csv(SAMPLE / "reviews.csv")[:200]]
CORPUS = read_corpus(SAMPLE / "train.txt")


@pytest.fixture(scope="module")
def fitted():
    return SVMsle().fit(X, Y)


def margins(model):
    return model.decision_function(NEW).tolist()


def found_share(model):
    extracted = [
        (index in own) for one, own in zip(model.explain(X), VERDICTS, strict=True) for index in one.extraction
    ]
    return np.mean(extracted)


def test_it_learns_the_labels_and_finds_the_verdicts(fitted):
    assert fitted.classes_.tolist() == ["neg", "pos"]
    assert fitted.score(NEW, TRUTH) > 0.85
    assert found_share(fitted) > 0.75
    assert fitted.history_[-1].round == fitted.n_rounds_


@pytest.mark.parametrize(
    "wrap",
    [
        np.array,
        tuple,
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: pd.DataFrame({"text": texts}),
        lambda texts: [split_sentences(text, "en") for text in texts],
    ],
)
def test_every_container_gives_the_same_model(fitted, wrap):
    model = SVMsle().fit(wrap(X), pd.Series(Y, index=range(5, 205), dtype="category"))
    assert model.decision_function(wrap(NEW)).tolist() == margins(fitted)


@pytest.mark.parametrize("names", [(0, 1), (False, True), (-2.5, 7.5), ("a", "b")])
def test_any_two_labels_work_and_survive_saving(fitted, names, tmp_path):
    SVMsle().fit(X, [names[label == "pos"] for label in Y]).save(tmp_path / "model")
    predicted = SVMsle.load(tmp_path / "model").predict(NEW).tolist()
    assert predicted == [names[label == "pos"] for label in fitted.predict(NEW).tolist()]
    assert type(predicted[0]) is type(names[0])


def test_clone_pickle_and_pipeline(fitted):
    assert margins(clone(fitted).fit(X, Y)) == margins(pickle.loads(pickle.dumps(fitted))) == margins(fitted)
    pipeline = Pipeline(
        [("text", FunctionTransformer(lambda rows: [row["text"] for row in rows])), ("model", SVMsle())]
    )
    pipeline.fit([{"text": text} for text in X], Y)
    assert pipeline.decision_function([{"text": text} for text in NEW]).tolist() == margins(fitted)


@pytest.mark.parametrize("documents", [X, pd.Series(X), CORPUS], ids=["list", "series", "corpus"])
def test_model_selection_and_calibration(documents):
    search = GridSearchCV(SVMsle(rounds=2), {"mode": [0, 3]}, cv=3).fit(documents, Y)
    assert search.best_params_ == {"mode": 3}
    in_parallel = cross_val_score(SVMsle(rounds=2), documents, Y, cv=3, n_jobs=2)
    assert in_parallel.mean() == pytest.approx(search.best_score_)
    probabilities = CalibratedClassifierCV(SVMsle(rounds=2), cv=3).fit(documents, Y).predict_proba(documents)
    assert np.mean((probabilities[:, 1] > 0.5) == (np.array(Y) == "pos")) > 0.9


def test_a_third_class_points_to_one_vs_rest_which_works():
    texts, labels = X + ["The shop opens at nine. It sells bread."] * 30, Y + ["other"] * 30
    with pytest.raises(InputError, match="OneVsRestClassifier"):
        SVMsle().fit(texts, labels)
    assert OneVsRestClassifier(SVMsle(rounds=2)).fit(texts, labels).score(texts, labels) > 0.95
    three = np.where(np.arange(200) < 20, "other", Y)
    assert OneVsRestClassifier(SVMsle(rounds=1)).fit(CORPUS, three).score(CORPUS, three) > 0.7


def test_concurrent_fits_agree(fitted):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: margins(SVMsle().fit(X, Y)), range(3))) == [margins(fitted)] * 3


def test_an_explanation_accounts_for_its_document(fitted):
    explanations = fitted.explain([*NEW, ""], [*TRUTH, "pos"])
    assert [one.margin for one in explanations] == [*margins(fitted), 0]
    for one, text in zip(explanations, NEW, strict=False):
        assert " ".join(one.texts) == text
        best = np.argsort(one.scores, kind="stable")[::-1][: (30 * len(one.texts) + 50) // 100]
        assert one.sentences == [(j, one.texts[j], one.scores[j]) for j in sorted(best) if one.scores[j] > 0]
    assert (explanations[-1].sentences, explanations[-1].is_mistake) == ([], True)


def test_a_notebook_shows_highlighted_and_escaped_text(fitted):
    explanations = fitted.explain([["<b>Frankly</b>, the acting is wonderful."]] * 30)
    for shown in explanations[0], explanations[:2], explanations:
        assert "&lt;b&gt;Frankly&lt;/b&gt;, the acting is wonderful.</mark>" in shown._repr_html_()
    assert "5 more are not shown" in explanations._repr_html_()


def test_rationales_help_even_if_only_some_documents_have_them():
    def share(rationales):
        return found_share(SVMsle(rounds=1, init="first").fit(X, Y, rationales=rationales))

    half = [own if number % 4 < 2 else None for number, own in enumerate(VERDICTS)]
    assert share(None) < share(half) < share(VERDICTS)
    passages = [[split_sentences(text, "en")[j].upper() for j in own] for text, own in zip(X, VERDICTS, strict=True)]
    assert share(passages) == pytest.approx(share(VERDICTS), abs=0.01)


def test_rationales_and_lexicons_can_come_from_pandas(tmp_path):
    indexes = SVMsle(rounds=1).fit(X, Y, rationales=pd.Series([2] + [None] * 199))
    passages = pd.Series([split_sentences(X[0], "en")[2]] + [None] * 199, dtype="string")
    assert (
        margins(indexes)
        == margins(SVMsle(rounds=1).fit(X, Y, rationales=passages))
        != margins(SVMsle(rounds=1).fit(X, Y))
    )
    model = SVMsle(rounds=1, init="lexicon", lexicon=pd.Series({"dull": -1}), class_weight={"pos": 2}).fit(X, Y)
    model.save(tmp_path / "model")
    assert margins(clone(SVMsle.load(tmp_path / "model")).fit(X, Y)) == margins(model)


def test_size_and_norm_can_be_functions(tmp_path):
    same = SVMsle(rounds=2, size=lambda n: (30 * n + 50) // 100, norm=lambda k: 1 / k).fit(X, Y)
    assert margins(same) == margins(SVMsle(rounds=2, norm=1).fit(X, Y))
    assert max(len(one.sentences) for one in SVMsle(rounds=2, size=lambda n: 1).fit(X, Y).explain(NEW)) == 1
    with pytest.raises(InputError, match="Python function"):
        same.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_class_weights_equal_sample_weights_and_repeated_documents():
    labels, options = CORPUS.labels, {"C": 50, "rounds": 1, "epsilon": 1e-5}
    repeated = np.concatenate([np.arange(200), np.flatnonzero(labels > 0)])
    models = [
        SVMsle(class_weight={1: 2}, **options).fit(CORPUS, labels),
        SVMsle(**options).fit(CORPUS, labels, np.where(labels > 0, 2, 1)),
        SVMsle(**options).fit(CORPUS[repeated], labels[repeated]),
        SVMsle(class_weight="balanced", **options).fit(CORPUS[repeated], labels[repeated]),
        SVMsle(**options).fit(CORPUS, labels),
    ]
    objectives = [model.history_[0].objective for model in models]
    assert objectives == pytest.approx([objectives[0]] * 3 + [objectives[4]] * 2, abs=1e-3)
    assert objectives[0] != pytest.approx(objectives[4], abs=1e-2)


def test_priors():
    flat = SVMsle(mode=0).fit(X, Y)
    assert margins(clone(SVMsle(prior=flat, rounds=1)).fit(X, Y)) == margins(SVMsle(prior="flat", rounds=1).fit(X, Y))
    other = SVMsle(mode=0, C=1e-9, prior=flat).fit(X[:60], Y[:60])

    def weights(model):
        return dict(zip(model.classifier_.feature_names, model.classifier_.model.document.values, strict=True))

    assert weights(other) == pytest.approx({name: weights(flat)[name] for name in weights(other)}, abs=1e-8)
    with pytest.raises(InputError, match="prior's classes"):
        SVMsle(prior=flat).fit(X, [label.upper() for label in Y])


def test_the_lexicon_guess_finds_what_the_last_sentences_miss():
    texts = [split_sentences(text, "en")[::-1] for text in X]
    lexicon = {"i found": 0, "wonderful": 1, "brilliant": 1, "dull": -1, "awful": -1}
    shares = [found_share(SVMsle(rounds=1, init=init).fit(texts, Y)) for init in ("last", "lexicon")]
    assert shares[0] + 0.1 < shares[1]
    assert margins(SVMsle(init="lexicon", lexicon=lexicon).fit(X, Y)) != margins(SVMsle(init="lexicon").fit(X, Y))


def test_validation_data_chooses_the_round():
    model = SVMsle(init="random").fit(X, Y, validation=(NEW, TRUTH))
    assert model.score(NEW, TRUTH) == max(row.valid_accuracy for row in model.history_)


def test_a_corpus_from_any_matrix():
    matrix, counts = CORPUS.polarity.to_matrix(), np.diff(CORPUS.offsets)
    hashed = sparse.csr_array(
        (matrix.data, matrix.indices.astype(np.int64) * 10**7, matrix.indptr), (matrix.shape[0], 2**31)
    )
    corpora = [
        Corpus.from_matrices(form, counts) for form in (matrix, matrix.toarray(), sparse.coo_matrix(matrix), hashed)
    ]
    found = [SVMsle(rounds=2).fit(corpus, Y).decision_function(corpus).tolist() for corpus in corpora]
    assert found[1:] == found[:1] * 3
    assert (len(corpora[0][np.array([3, 1])]), len(corpora[0][10:20]), len(corpora[0][CORPUS.labels > 0])) == (
        2,
        10,
        100,
    )


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: SVMsle().fit("one text", ["a", "b"]), "list of documents"),
        (lambda: SVMsle().fit(["a", float("nan")], [0, 1]), "document 1 is nan"),
        (lambda: SVMsle().fit(np.ones((2, 3)), [0, 1]), "Corpus"),
        (lambda: SVMsle().fit(pd.DataFrame({"a": ["x", "y"], "b": ["x", "y"]}), [0, 1]), "only the one"),
        (lambda: SVMsle().fit(X, Y[1:]), "199 labels for 200"),
        (lambda: SVMsle().fit(X[:3], ["a", None, "b"]), "missing labels"),
        (lambda: SVMsle().fit(X[:2], ["a", float("nan")]), "missing labels"),
        (lambda: SVMsle(init="lexicon", lexicon={"dull": "bad"}).fit(X, Y), "maps words to numbers"),
        (lambda: SVMsle().fit(X, Y, -np.ones(200)), "weights must be"),
        (lambda: SVMsle().fit(X, Y, rationales=[[99]] * 200), "rationale 99 of document 0"),
        (lambda: SVMsle(size=0.3).fit(X, Y), "1 to 99"),
        (lambda: SVMsle(norm=lambda k: 0).fit(X, Y), "above 0"),
        (lambda: SVMsle(language="German").fit(X, Y), "code such as"),
        (lambda: SVMsle(init="middle").fit(X, Y), "middle"),
        (lambda: SVMsle(class_weight={"good": 2}).fit(X, Y), "keys in"),
        (lambda: SVMsle(rounds=1).fit(X, Y).predict(CORPUS), "needs text"),
        (lambda: Corpus.from_matrices([[np.nan]], [1]), "NaN"),
        (lambda: Corpus.from_matrices([[1], [2]], [1]), "adds up to 1"),
        (lambda: Corpus.from_matrices([[1]], [1], document=[[1], [2]]), "document has 2 rows"),
    ],
)
def test_bad_input_names_its_cause(action, cause):
    with pytest.raises(InputError, match=cause):
        action()


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        SVMsle().predict(NEW)


def test_a_saved_model_gives_identical_margins_in_a_new_process(fitted, tmp_path):
    fitted.save(path := tmp_path / "modèle sans suffixe")
    script = "import sys, json, svmsle; model = svmsle.SVMsle.load(sys.argv[1]); "
    script += "print(model.decision_function(json.load(sys.stdin)).tolist())"
    assert json.loads(process(sys.executable, "-c", script, path, input=json.dumps(NEW)).out) == margins(fitted)
    assert SVMsle.load(path).get_params() == fitted.get_params()


@pytest.mark.parametrize("name", sorted(json.loads((DATA / "models" / "margins.json").read_text())))
def test_models_saved_by_released_versions_still_open(name):
    recorded = json.loads((DATA / "models" / "margins.json").read_text())[name]
    documents = recorded.get("texts") or read_corpus(REFERENCE / "test.txt")
    model = SVMsle.load(DATA / "models" / name)
    assert model.classes_.tolist() == recorded["classes"]
    assert model.decision_function(documents) == pytest.approx(recorded["margins"], rel=1e-6)


def test_a_damaged_foreign_or_newer_model_is_a_clear_error(text_model, tmp_path):
    def refused(content, cause):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            SVMsle.load(tmp_path / "model")

    def saved(**arrays):
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    whole = dict(np.load(text_model))
    newer = np.frombuffer(bytes(whole["header"]).replace(b'"version":1', b'"version":2'), np.uint8)
    refused(text_model.read_bytes()[:-100], "is a damaged")
    refused(saved(**whole | {"scales": whole["scales"][1:]}), "do not fit")
    refused(saved(**whole | {"header": newer}), "version 2.*upgrade")
    refused(saved(**whole | {"bigrams": np.array([print], object)}), "allow_pickle")
    refused(saved(weights=np.ones(3)), "is not an svmsle model")
    refused(pickle.dumps({}), "is not a model")
    assert zipfile.is_zipfile(text_model)
