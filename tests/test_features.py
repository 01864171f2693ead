"""The features of text equal their definition, computed here one term at a time."""

import math
from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pytest
from helpers import dense
from tiny_encoder import HashingEncoder

from svmsle import InputError
from svmsle.data.classes import Classes
from svmsle.data.examples import Examples
from svmsle.features import kernels, styles
from svmsle.features.encoders import open_encoder
from svmsle.features.projection import Projection
from svmsle.features.text import TextFeaturiser
from svmsle.features.valence import valences_of
from svmsle.text.lexicon import english_lexicon
from svmsle.text.tokens import Texts

WORDS = ["the", "a", "room", "rooms", "roomy", "was", "not", "good", "goodness", "bad", "banana", "très", ",", "but"]


def random_texts(seed, words):
    random = np.random.default_rng(seed)
    return [
        [" ".join(random.choice(words, random.integers(1, 7))) for _ in range(random.integers(4))] for _ in range(30)
    ]


def examples_of(documents, targets, **known):
    return Examples.of(documents, Classes(tuple(range(targets.max() + 1))), targets, **known)


def terms_of(sentence, style):
    words = sentence.split()
    return words + [" ".join(pair) for pair in pairwise(words) if style.bigrams]


def grams_of(word):
    spelled, sizes = f"<{word}>", range(kernels.SHORTEST_GRAM, kernels.LONGEST_GRAM + 1)
    return [f"[{spelled[start : start + size]}]" for size in sizes for start in range(len(spelled) - size + 1)]


def valence_of(sentence):
    total, reach = 0.0, 0
    for word in sentence.split():
        total += english_lexicon().get(word, 0) * (-kernels.NEGATED_SHARE if reach > 0 else 1)
        reach = {"not": kernels.NEGATION_REACH, ",": 0, "but": 0}.get(word, reach - 1)
    return total


class Definition:
    def __init__(self, texts, targets, weights, style, least):
        self.style, self.total = style, weights.sum()
        listed = [[term for sentence in text for term in terms_of(sentence, style)] for text in texts]
        uses = Counter(chain(*listed))
        distinct = {
            tuple(" ".join(text).replace(",", "").split()): terms
            for text, terms in zip(texts[::-1], listed[::-1], strict=True)
        }
        having = Counter(chain(*map(set, distinct.values())))
        terms = [term for term in uses if (having[term] >= 3 if " " in term else uses[term] >= least)]
        has = np.array([[term in own for term in terms] for own in listed]) * weights[:, None]
        frequencies = has.sum(axis=0)
        ratios = np.max([self.ratios(has, targets == target, weights) for target in set(targets)], axis=0)
        scales = ratios**style.ratio_power * np.array(list(map(self.idf, frequencies))) ** style.idf_power
        self.scales = dict(zip(terms, scales / math.sqrt(np.average(scales**2, weights=frequencies)), strict=True))

        counts = Counter()
        for term, frequency in zip(terms, frequencies, strict=True):
            for gram in grams_of(term) if style.letters and " " not in term else ():
                counts[gram] += frequency
        sizes = {gram: self.idf(count) for gram, count in counts.items() if count > 1.5}
        squares = [0 if " " in term else sum(sizes.get(gram, 0) ** 2 for gram in grams_of(term)) for term in terms]
        typical = math.sqrt(np.average(squares, weights=frequencies))
        self.grams = {gram: size * style.letters / typical for gram, size in sizes.items()}

    def idf(self, frequency):
        return math.log((2 + self.total) / (1 + min(frequency, self.total)))

    def ratios(self, has, inside, weights):
        ours, theirs = (has[own].sum(axis=0) + 2 * weights[own].sum() / self.total for own in (inside, ~inside))
        return np.abs(np.log((ours / ours.sum()) / (theirs / theirs.sum())))

    def polar(self, sentences, length):
        counts = Counter(term for sentence in sentences for term in set(terms_of(sentence, self.style)))
        row, square = Counter(), self.style.softness
        for term, count in counts.items():
            own = [(term, self.scales.get(term, 0))]
            own += [(gram, self.grams.get(gram, 0)) for gram in grams_of(term) if " " not in term]
            for name, scale in own:
                value = scale * (count if self.style.repeats else 1)
                row[name] += value
                square += value**2
        row["[the lexicon]"] = self.style.valence * sum(map(valence_of, sentences))
        return {name: length * value / math.sqrt(square or 1) for name, value in row.items()}

    def subjective(self, sentence):
        row = {word: 1 for word in sentence.split() if word in self.scales}
        scale = self.style.subjectivity / math.sqrt(len(row) or 1)
        row["[the lexicon]"] = self.style.intensity * sum(
            abs(english_lexicon().get(word, 0)) for word in sentence.split()
        )
        return {name: scale * value for name, value in row.items()}


@pytest.mark.parametrize(("classes", "least"), [(2, 1), (3, 2)])
@pytest.mark.parametrize("name", ["WORDS", "BIGRAMS", "BROAD", "FOCUSED"])
def test_features_equal_their_definition(name, classes, least):
    style, texts = getattr(styles, name), [*random_texts(classes, WORDS), ["once"]]
    targets, weights = np.arange(31) % 5 % classes, np.random.default_rng(0).uniform(0.5, 1.5, 31)
    bare = TextFeaturiser(style=style, least=least, hides_words=False)
    featuriser, trained = bare.fit(examples_of(bare.read(texts), targets, weights=weights))
    definition, names = (
        Definition(texts, targets, weights / weights.mean(), style, least),
        ["", *featuriser.feature_names()],
    )
    assert set(names) - {"", "[the lexicon]", "[the constant]"} == {*definition.scales, *definition.grams}
    new = random_texts(9, [*WORDS, "bathroom", "zxqv", "awful"])
    for documents, corpus in (texts, trained), (new, featuriser.transform(featuriser.read(new)).corpus):
        for block, rows in [
            (corpus.polarity, [definition.polar([sentence], style.polarity) for sentence in chain(*documents)]),
            (corpus.subjectivity, list(map(definition.subjective, chain(*documents)))),
            (corpus.document, [definition.polar(text, 1) | {"[the constant]": style.constant} for text in documents]),
        ]:
            expected = [[row.get(name, 0) for name in names] for row in rows]
            np.testing.assert_allclose(dense(block, len(names)), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("sentence", "share"),
    [
        ("good", 1),
        ("It isn't good", -0.5),
        ("not in the room good", 1),
        ("not that, good", 1),
        ("never very good", -0.5),
    ],
)
def test_a_negation_turns_the_next_few_words_of_its_clause(sentence, share):
    valences = valences_of(Texts.of([["It was not", sentence]], "en"))
    assert valences.signed.tolist() == pytest.approx([0, share * english_lexicon()["good"]])


def test_a_sentences_key_follows_its_words_and_never_changes():
    keys = Texts.of([["Thanks for reading.", "Reading for thanks."], ["THANKS  for reading ."]], "en").sentence_keys()
    assert keys[0] == keys[2] != keys[1]
    assert keys[0] == 8631277170331538183  # Saved models hold such keys.


def test_the_english_lexicon_is_left_out_for_other_languages():
    documents = TextFeaturiser().read(["Fine."])
    assert TextFeaturiser("en").in_style(styles.BROAD, documents).style.valence > 0
    assert TextFeaturiser("de").in_style(styles.BROAD, documents).style == replace(styles.BROAD, valence=0, intensity=0)


def test_projected_vectors_are_centred_uncorrelated_and_partly_whitened():
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(200, 5)) @ random.normal(size=(5, 8)) + 3).astype(np.float32)
    projected = Projection.fit(vectors, styles.BROAD).apply(vectors)
    variances = np.linalg.svd(vectors - vectors.mean(axis=0))[1][:5] ** (2 - 4 * styles.BROAD.whitening)
    np.testing.assert_allclose(projected.mean(axis=0), 0, atol=1e-5)
    np.testing.assert_allclose(np.cov(projected.T, bias=True), np.diag(variances / variances.sum()), atol=1e-5)
    with pytest.raises(InputError, match="same vector"):
        Projection.fit(np.full((7, 3), 0.1, np.float32), styles.BROAD)
    with pytest.raises(InputError, match="gives 5 numbers"):
        Projection.fit(vectors, styles.BROAD).apply(vectors[:, :5])


def test_a_documents_vector_is_the_sum_of_its_sentences_over_the_root_of_their_number():
    texts, style = random_texts(0, WORDS), styles.BROAD_ENCODED
    bare = TextFeaturiser(encoder=open_encoder(HashingEncoder(6), "en"), style=style)
    documents = bare.read(texts)
    featuriser, corpus = (
        bare.suited_to(documents, 1).in_style(style, documents).fit(examples_of(documents, np.arange(30) % 2))
    )
    vectors = (documents.vectors - featuriser.projection.centre) @ featuriser.projection.axes
    sums = [own.sum(axis=0) / math.sqrt(len(own) or 1) for own in np.split(vectors, corpus.offsets[1:-1])]
    for block, expected in [
        (corpus.polarity, style.polarity * style.polar_vectors * vectors),
        (corpus.subjectivity, style.subjectivity * style.subjective_vectors * vectors),
        (corpus.document, style.polar_vectors * np.array(sums)),
    ]:
        np.testing.assert_allclose(dense(block)[:, -6:], expected, atol=1e-5)
