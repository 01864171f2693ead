import json
import pickle

import numpy as np
import pytest
import tasks
from helpers import INPUTS, dense, read_csv, reviews
from tiny_encoder import HashingEncoder

from svmsle import SVMsle
from svmsle.runtime import parallel

MIXED = ["The room was lovely.", "The bus stops outside.", "The soup was filthy.", "The bed was superb."]
SIGNATURE = ["Thanks for reading.", "Sent from my phone.", "This message is confidential.", "Please do not print it."]


def summary(one):
    words = [one.words(index) for index in range(len(one.texts))]
    return one.label, one.margin, one.probabilities, one.scores.tolist(), one.sentences, one.against, words


@pytest.mark.filterwarnings("ignore:there are too few")
def test_boilerplate_is_never_the_explanation():
    rows = read_csv(INPUTS / "text" / "boilerplate.csv")
    texts = [row["text"] for row in rows]
    assert [one.extraction for one in SVMsle().fit(texts, [row["label"] for row in rows]).explain(texts)] == [[1]] * 24


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        ({"bad": 40, "good": 40}, {}),
        ({"bad": 15, "good": 85}, {}),
        ({"bad": 15, "good": 85}, {"mode": 1}),
        ({"bad": 15, "good": 85}, {"features": "bigrams"}),
        ({"bad": 15, "good": 85}, {"encoder": HashingEncoder()}),
        ({"bad": 15, "good": 60, "lost": 25}, {}),
    ],
)
def test_a_signature_at_the_end_of_long_documents_is_never_the_explanation(counts, options):
    (texts, labels), (new, _) = (tasks.classes(counts, seed, fillers=12) for seed in (0, 1))
    model = SVMsle(**options).fit([text + SIGNATURE for text in texts], labels)
    explanations = model.explain([text + SIGNATURE for text in new])
    shown = [sentence.text for one in explanations for sentence in one.sentences + one.against]
    assert [text for text in shown if text in SIGNATURE] == []
    assert np.mean([text in tasks.FILLERS for text in shown]) < 0.1
    assert model.explain([SIGNATURE[:1]])[0].extraction == [0]


def test_a_closing_form_that_tells_the_label_is_a_reason():
    texts, labels = tasks.classes({"bad": 40, "good": 40}, fillers=14)
    verdicts = {"bad": "Verdict: filthy.", "good": "Verdict: superb."}
    texts = [[*text, verdicts[label]] for text, label in zip(texts, labels, strict=True)]
    assert SVMsle().fit(texts, labels).explain([[*tasks.FILLERS[:2], verdicts["bad"]]])[0].extraction == [2]


def test_a_stock_sentence_of_one_class_is_a_reason_and_not_boilerplate():
    texts, labels = tasks.classes({"bad": 12, "good": 108})
    texts = [[*text, "Five stars."] if label == "good" else text for text, label in zip(texts, labels, strict=True)]
    assert SVMsle().fit(texts, labels).explain([[tasks.FILLERS[0], "Five stars."]])[0].extraction == [1]


@pytest.mark.parametrize("kind", ["two", "three"])
def test_there_are_as_many_sentences_as_reasons_and_at_least_one(kind):
    model, random = tasks.model_of(kind), np.random.default_rng(0)
    for count in 1, 2, 5:
        explanations = model.explain([tasks.document(random, ["bad"] * count, 8 - count) for _ in range(20)])
        assert np.mean([len(one.sentences) for one in explanations]) == pytest.approx(count, abs=0.7)
    assert all(one.sentences for one in model.explain([[own, own] for own in tasks.FILLERS]))


@pytest.mark.parametrize("kind", ["two", "three"])
def test_against_has_the_other_side_and_label_turns_them_round(kind):
    model = tasks.model_of(kind)
    (own,), (other,) = model.explain([MIXED]), model.explain([MIXED], label="bad")
    assert (own.label, own.explained, own.extraction, own.opposition) == ("good", "good", [0, 3], [2])
    assert (other.label, other.explained, other.extraction, other.opposition) == ("good", "bad", [2], [0, 3])
    assert (other.margin, other.sentences, other.against) == (own.margin, own.against, own.sentences)
    assert [own.speaks_for(index) for index in (0, 2, 3)] == ["good", "bad", "good"]


def test_ratings_are_pulled_up_and_down():
    for label in None, 1, 2, 4:
        (one,) = tasks.model_of("ratings").explain([MIXED], label=label)
        assert ([own.index for own in one.up], [own.index for own in one.down]) == ([0, 3], [2])
        assert (one.label, one.speaks_for(0), one.speaks_for(2)) == (3, "up", "down")
    assert not hasattr(tasks.model_of("three").explain([MIXED])[0], "up")


@pytest.mark.parametrize(
    "options",
    [
        {"size": 30},
        {"size": 50, "mode": 1, "norm": 1},
        {"size": 50, "mode": 2, "norm": 0},
        {"window": True},
        {"size": lambda count: 2},
    ],
)
def test_an_explicit_size_gives_the_engines_extraction(options):
    model, (new, _) = SVMsle(calibrate=False, **options).fit(*tasks.task("two")), tasks.task("two", seed=1)
    featuriser, (engine,) = model.classifier_.featuriser, model.classifier_.scorer.models
    corpus = featuriser.transform(featuriser.read(new)).corpus
    chosen = np.split(engine.predict(corpus).extractions.chosen, corpus.offsets[1:-1])
    assert [one.extraction for one in model.explain(new)] == [np.flatnonzero(own).tolist() for own in chosen]
    assert sum(map(np.sum, chosen)) >= len(new)


@pytest.mark.parametrize("kind", tasks.KINDS)
@pytest.mark.parametrize("mode", [0, 1, 2])
def test_every_mode_predicts_and_only_mode_0_extracts_nothing(kind, mode):
    model, (new, truth) = SVMsle(mode=mode, rounds=3, ordinal=kind == "ratings"), tasks.task(kind, seed=1)
    explanations = model.fit(*tasks.task(kind)).explain(new, truth)
    assert np.mean([one.is_mistake for one in explanations]) < (0.5 if kind == "ratings" else 0.2)
    assert {bool(one.sentences) for one in explanations} == {mode != 0}
    assert explanations[0].texts == new[0]
    assert len(explanations[0].scores) == len(new[0]) or mode == 0
    assert bool(explanations[0].words(0)) == (mode != 0)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in tasks.KINDS),
        ("two", {"features": "bigrams"}),
        ("two", {"features": "words", "mode": 2}),
    ],
)
def test_word_contributions_add_up_to_the_n_gram_support(kind, options):
    model = SVMsle(**options).fit(*tasks.task(kind)) if options else tasks.model_of(kind)
    text = [*MIXED, "The room, the room was not lovely, lovely or lovelier!", "Große ½ zxqv", "..."]
    classifier, (one,) = model.classifier_, model.explain([text])
    support = classifier.kind.support(classifier.judge(classifier.featuriser.read([text])).scores.polar)
    for index, sentence in enumerate(text):
        words, side = one.words(index), one.side_names.index(one.speaks_for(index))
        assert sum(word.score for word in words) == pytest.approx(support[index, side], abs=1e-6)
        assert all(sentence[word.start : word.stop] == word.text for word in words)
    assert max(one.marked_words(2), key=lambda word: word.score).text == "filthy"


def test_an_encoders_part_belongs_to_no_word():
    model = SVMsle(encoder=HashingEncoder()).fit(*tasks.task("two"))
    classifier, (one,) = model.classifier_, model.explain([MIXED])
    featuriser = classifier.featuriser
    rows = dense(featuriser.transform(featuriser.read([MIXED])).corpus.polarity)
    ids = 1 + np.flatnonzero([not name.startswith("[encoder") for name in featuriser.feature_names()])
    expected = rows[0, ids] @ classifier.side_weights(1).at(ids)
    assert sum(word.score for word in one.words(0)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", [*tasks.KINDS, "encoder"])
def test_one_document_gets_what_it_gets_in_a_batch(kind):
    model = SVMsle(encoder=HashingEncoder()).fit(*tasks.task("two")) if kind == "encoder" else tasks.model_of(kind)
    new = [*tasks.task("three", seed=1)[0][:8], "", "zxqv", "Not lovelier. It was filthy!", MIXED]
    batch = model.explain(new)
    assert [summary(model.explain([text])[0]) for text in new] == list(map(summary, batch))
    assert list(map(summary, pickle.loads(pickle.dumps(batch)))) == list(map(summary, batch))


@pytest.mark.parametrize("classes", [2, 3])
def test_results_have_the_same_bits_for_any_number_of_threads(classes, monkeypatch):
    texts, labels = reviews(count=120)
    labels = ["other" if classes == 3 and number % 3 == 0 else own for number, own in enumerate(labels)]
    monkeypatch.setattr(parallel, "GRAIN", 2000)

    def results(threads):
        monkeypatch.setenv("SVMSLE_THREADS", threads)
        return list(map(summary, SVMsle(encoder=HashingEncoder()).fit(texts, labels).explain(texts[:10])))

    assert results("1") == results("3")


def test_an_encoder_sees_each_distinct_sentence_once():
    (texts, labels), encoder = tasks.task("three"), HashingEncoder()
    SVMsle(encoder=encoder, self_train=True).fit(texts, labels[:100] + [None] * 30)
    assert sorted(encoder.seen) == sorted({sentence for text in texts for sentence in text})


def test_a_chosen_class_that_nothing_speaks_for_gets_no_sentence():
    model, praise = tasks.model_of("two"), [[MIXED[0], MIXED[3]]]
    (explanation,) = model.explain(praise, label="bad")
    assert (explanation.extraction, explanation.opposition) == ([], [0, 1])


@pytest.mark.parametrize("kind", tasks.KINDS)
def test_a_pickled_explanation_holds_neither_the_model_nor_other_documents(kind):
    first, _ = tasks.model_of(kind).explain([MIXED, ["A secret of another patient."] * 500])
    content = pickle.dumps(first)
    assert len(content) < 3000
    assert b"secret" not in content
    assert json.loads(json.dumps(pickle.loads(content).to_dict()))["sentences"][0]["text"] == MIXED[0]


def planted(count, verdicts, others, seed, cues=("bad", "good")):
    """Verdicts among sentences of random words, which unlike a few fillers can seem to tell the label."""
    random = np.random.default_rng(seed)
    words = [f"w{number}" for number in range(2000)]
    chances = 1 / np.arange(1, 2001) / np.sum(1 / np.arange(1, 2001))
    labels = [cues[row % len(cues)] for row in range(count)]
    fillers = random.choice(words, (count, others, 10), p=chances).tolist()
    texts = [
        [tasks.reason(random, label) for _ in range(verdicts)] + list(map(" ".join, filler))
        for label, filler in zip(labels, fillers, strict=True)
    ]
    return [random.permutation(text).tolist() for text in texts], labels


@pytest.mark.parametrize(("verdicts", "others"), [(1, 39), (5, 0), (3, 9)])
@pytest.mark.parametrize("cues", [("bad", "good"), ("bad", "good", "lost")])
def test_the_number_of_sentences_follows_the_data(verdicts, others, cues):
    model = SVMsle().fit(*planted(300, verdicts, others, 0, cues))
    explanations = model.explain(planted(60, verdicts, others, 1, cues)[0])
    assert np.mean([len(one.sentences) for one in explanations]) == pytest.approx(verdicts, abs=0.35)
    assert np.mean([len(one.against) for one in explanations]) < 0.3


def test_a_sentence_has_one_score_in_every_document():
    alone, among = tasks.model_of("two").explain([MIXED[:1], MIXED], label="good")
    assert alone.scores[0] == among.scores[0]
