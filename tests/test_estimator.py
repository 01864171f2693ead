import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import tasks
from helpers import DATA, SAMPLE, read_csv, read_jsonl, reviews, split_sentences, write_csv
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from tiny_encoder import HashingEncoder

from svmsle import Corpus, InputError, SVMsle, read_corpus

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
    assert found_share(fitted) > 0.6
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
    model = SVMsle(rounds=2, calibrate=False)
    search = GridSearchCV(model, {"mode": [0, 3]}, cv=3).fit(documents, Y)
    assert search.best_params_ == {"mode": 3}
    in_parallel = cross_val_score(model, documents, Y, cv=3, n_jobs=2)
    assert in_parallel.mean() == pytest.approx(search.best_score_)
    probabilities = CalibratedClassifierCV(model, cv=3).fit(documents, Y).predict_proba(documents)
    assert np.mean((probabilities[:, 1] > 0.5) == (np.array(Y) == "pos")) > 0.9


def test_one_vs_rest_works():
    texts, labels = X + ["The shop opens at nine. It sells bread."] * 30, Y + ["other"] * 30
    assert OneVsRestClassifier(SVMsle(rounds=2)).fit(texts, labels).score(texts, labels) > 0.9
    three = np.where(np.arange(200) < 20, "other", Y)
    assert OneVsRestClassifier(SVMsle(rounds=1)).fit(CORPUS, three).score(CORPUS, three) > 0.7


def test_concurrent_fits_agree(fitted):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: margins(SVMsle().fit(X, Y)), range(3))) == [margins(fitted)] * 3


def test_an_explanation_accounts_for_its_document():
    model = SVMsle(size=30).fit(X, Y)
    explanations = model.explain([*NEW, ""], [*TRUTH, "pos"])
    assert [one.margin for one in explanations] == [*margins(model), None]
    for one, text in zip(explanations, NEW, strict=False):
        assert " ".join(one.texts) == text
        best = np.argsort(one.scores, kind="stable")[::-1][: (30 * len(one.texts) + 50) // 100]
        assert one.sentences == [(j, one.texts[j], one.scores[j]) for j in sorted(best) if one.scores[j] > 0]
    assert (explanations[-1].sentences, explanations[-1].is_mistake) == ([], True)


def test_a_notebook_shows_highlighted_and_escaped_text(fitted):
    explanations = fitted.explain([["<b>Frankly</b>, the acting is wonderful."]] * 30)
    for shown in explanations[0], explanations[:2], explanations:
        assert "<mark" in shown._repr_html_()
        assert "&lt;b&gt;Frankly&lt;/b&gt;" in shown._repr_html_()
    assert "5 more are not shown" in explanations._repr_html_()


def test_rationales_help_even_if_only_some_documents_have_them():
    def share(rationales):
        return found_share(SVMsle(rounds=1, init="first").fit(X, Y, rationales=rationales))

    half = [own if number % 4 < 2 else None for number, own in enumerate(VERDICTS)]
    assert share(None) + 0.1 < min(share(half), share(VERDICTS))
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
    labels, options = CORPUS.labels, {"C": 50, "rounds": 1, "epsilon": 1e-5, "calibrate": False}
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


def test_a_flat_prior_is_a_mode_0_model():
    options = {"features": "bigrams", "calibrate": False, "rounds": 1}
    flat = SVMsle(mode=0, **options).fit(X, Y)
    assert margins(clone(SVMsle(prior=flat, **options)).fit(X, Y)) == margins(SVMsle(prior="flat", **options).fit(X, Y))
    with pytest.raises(InputError, match="prior's classes"):
        SVMsle(prior=flat).fit(X, [label.upper() for label in Y])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *(("two", {"features": features}) for features in ("auto", "bigrams", "words")),
        ("two", {"mode": 0}),
        ("two", {"mode": 1}),
        ("two", {"encoder": HashingEncoder()}),
        ("three", {}),
        ("ratings", {"ordinal": True}),
    ],
)
def test_a_text_prior_keeps_its_margins_when_nothing_pulls_against_it(kind, options):
    (texts, labels), (others, truth) = tasks.task(kind), tasks.task(kind, seed=1)
    prior = SVMsle(calibrate=False, **options).fit(texts, labels)
    others = [[*text, f"Aardvark{number % 3} found the lovelier room zesty."] for number, text in enumerate(others)]
    model = SVMsle(1e-9, prior=prior, calibrate=False, **options).fit(others[:30], truth[:30])
    assert "zesty" in model.classifier_.featuriser.feature_names()
    assert model.decision_function(texts + others) == pytest.approx(prior.decision_function(texts + others), abs=1e-5)


@pytest.mark.parametrize("names", [["bad", "good"], ["bad", "good", "lost"]])
def test_a_prior_may_have_its_classes_in_another_order(names, cli):
    texts, labels = tasks.classes(dict.fromkeys(names, 20))
    write_csv("data.csv", [["text", "label"], *zip(map(" ".join, texts), labels, strict=True)])
    cli("train", "data.csv", "prior", "--no-calibration", "--ordinal", "--classes", *names[::-1])
    prior = SVMsle.load("prior")
    assert list(prior.classifier_.classes.names) == names[::-1]
    model = SVMsle(1e-9, prior="prior", calibrate=False)
    if len(names) == 3:
        with pytest.raises(InputError, match="prior's classes"):
            model.fit(texts, labels)
        labels = pd.Series(labels, dtype=pd.CategoricalDtype(names[::-1], ordered=True))
        model.set_params(ordinal=True)
    assert model.fit(texts, labels).decision_function(texts) == pytest.approx(prior.decision_function(texts), abs=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"features": "bigrams", "class_weight": "balanced"}, {"encoder": HashingEncoder()}, {"C": 5}]
)
def test_a_document_of_weight_0_counts_for_nothing(options):
    texts, labels = tasks.task("two")
    weights = np.random.default_rng(0).uniform(0.5, 2, len(texts))
    idle, idle_labels = [["Zebras are lovely.", "The room was filthy."], texts[0], X[0]], ["good", "bad", "neither"]
    without = SVMsle(**options).fit(texts, labels, weights)
    model = SVMsle(**options).fit(idle + texts, idle_labels + labels, np.append(np.zeros(3), weights))
    assert model.classes_.tolist() == ["bad", "good"]
    assert model.classifier_.featuriser.feature_names() == without.classifier_.featuriser.feature_names()
    assert model.decision_function(idle + texts).tolist() == without.decision_function(idle + texts).tolist()
    assert [one.sentences for one in model.explain(texts)] == [one.sentences for one in without.explain(texts)]


def test_a_model_from_the_command_has_its_options_and_its_clone_trains_it_again(cli):
    write_csv("data.csv", [["text", "label"], *zip(X[:80], Y[:80], strict=True)])
    flags = "-c 7 -m 2 -l 40 -n 1 -i --rounds 2 --init random --balanced --features words --min-count 2 --seed 5"
    cli("train", "data.csv", "model", *flags.split(), "-e", "0.1", "-p", "flat")
    model = SVMsle.load("model")
    given = {"C": 7, "mode": 2, "size": 40, "norm": 1, "window": True, "rounds": 2, "init": "random", "epsilon": 0.1}
    given |= {"class_weight": "balanced", "features": "words", "min_count": 2, "random_state": 5, "prior": "flat"}
    assert model.get_params() == SVMsle(**given).get_params()
    assert margins(clone(model).fit(X[:80], Y[:80])) == margins(model)


def test_a_margin_of_0_gives_the_same_class_from_the_command_and_from_python(cli):
    write_csv("data.csv", [["text", "label"], ["alpha", "Positive"], ["alpha", "negative"]])
    cli("train", "data.csv", "model", "--features", "words", "--no-calibration")
    cli("explain", "data.csv", "model", "out.jsonl")
    line = read_jsonl("out.jsonl")[0]
    fitted = SVMsle(features="words", calibrate=False).fit(["alpha"] * 2, ["Positive", "negative"])
    for model in fitted, SVMsle.load("model"):
        assert model.decision_function(["alpha"]).tolist() == [line["margin"]] == [0]
        assert model.predict(["alpha"]).tolist() == [line["label"]] == [model.classes_[0]] == ["Positive"]


def test_in_mode_3_a_margin_does_not_depend_on_how_columns_are_numbered():
    random = np.random.default_rng(0)
    training, new, documents = random.normal(size=(60, 4)), random.normal(size=(60, 4)), random.normal(size=(20, 4))
    training[:, 3] = 0

    def found(order):
        first, second = (
            Corpus.from_matrices(sparse.csr_array(own[:, order]), [3] * 20, document=documents[:, order])
            for own in (training, new)
        )
        return SVMsle(rounds=1, epsilon=1e-6).fit(first, documents[:, 3] > 0).decision_function(second)

    assert found([0, 1, 2, 3]) == pytest.approx(found([3, 0, 1, 2]), abs=0.01)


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
    assert found[2:] == found[:1] * 2
    assert found[1] == pytest.approx(found[0], abs=0.05)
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
        (lambda: SVMsle().fit(X, Y, np.zeros(200)), "every sample_weight is zero"),
        (lambda: SVMsle().fit(X, Y, Y), "sample_weight must have one number"),
        (lambda: SVMsle().fit(X, Y, groups=[1, 2]), "groups has shape"),
        (lambda: SVMsle().fit(X, Y, rationales=[[99]] * 200), "document 0: the rationale 99"),
        (lambda: SVMsle().fit(X, Y, rationales=[[0]]), "rationales for 1 documents"),
        (lambda: SVMsle().fit(X, Y, rationales=3), "rationales must be a list"),
        (lambda: SVMsle().fit(X[:2], Y[:2], rationales="ab"), "rationales must be a list"),
        (lambda: SVMsle(init="rationales").fit(X, Y), "come with none"),
        (lambda: SVMsle().fit(X, Y, validation=NEW), r"validation=\(X, y\)"),
        (lambda: SVMsle().fit(X, Y, validation=NEW[:2]), r"validation=\(X, y\)"),
        (lambda: SVMsle().fit(X, Y, validation=np.array(NEW)), r"validation=\(X, y\)"),
        (lambda: SVMsle().fit(X, Y, validation=([], [])), "validation has no labelled"),
        (lambda: SVMsle().fit(X, Y, validation=(NEW[:1], [None])), "validation has no labelled"),
        (lambda: SVMsle().fit(X, Y, validation=(NEW[:1], ["other"])), "'other' is not one of"),
        (lambda: SVMsle().fit(X, Y, validation=(CORPUS, Y)), "needs text"),
        (lambda: SVMsle(lexicon={"dull": -1}).fit(X, Y), "set init to lexicon"),
        (lambda: SVMsle(features="words").fit(CORPUS, Y), "features is for text"),
        (lambda: SVMsle(min_count=2).fit(CORPUS, Y), "min_count is for text"),
        (lambda: SVMsle(language="de").fit(CORPUS, Y), "language is for text"),
        (lambda: SVMsle(encoder=True).fit(CORPUS, Y), "encoder is for text"),
        (lambda: SVMsle(init="lexicon").fit(CORPUS, Y), "lexicon first guess is for text"),
        (lambda: SVMsle(prior=SVMsle()).fit(X, Y), "fitted SVMsle"),
        (lambda: SVMsle(prior=tasks.model_of("two")).fit(CORPUS, Y), "both be text"),
        (lambda: SVMsle(random_state="x").fit(X, Y), "random_state must be"),
        (lambda: SVMsle(window=np.ones(2)).fit(X, Y), "true or false"),
        (lambda: SVMsle().fit(sparse.eye_array(2), [0, 1]), "sparse matrix"),
        (lambda: SVMsle().fit(X[:2], [1j, 2j]), "complex numbers"),
        (lambda: SVMsle().fit([], []), "two classes or more"),
        (lambda: SVMsle().fit(X[:2], [[1], [0, 1]]), "one label for each document"),
        (lambda: SVMsle().fit(X[:2], pd.Series([(1, 0), (0, 1)])), "one label for each document"),
        (lambda: SVMsle().fit(X[:2], "ab"), "one label for each document"),
        (lambda: SVMsle().fit(X[:2], ["a", 1]), "mix strings with numbers"),
        (lambda: SVMsle().fit(["", " "], [0, 1]), "no word"),
        (lambda: SVMsle(min_count=10**6).fit(X, Y), "no word"),
        (lambda: tasks.model_of("two").explain(X, label="pos"), "'pos' is not one of"),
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


@pytest.mark.slow
def test_the_examples_of_the_first_manual_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "data_sample").symlink_to(SAMPLE)
    monkeypatch.chdir(tmp_path)
    exec((DATA / "first_manual.txt").read_text(), {})
    printed = capsys.readouterr().out.splitlines()
    assert float(printed[0]) > 0.85
    assert printed[-2] == "['no']"
    assert "label='pos'" in printed[-1]
