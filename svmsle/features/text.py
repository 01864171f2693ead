"""The featuriser for text: n-grams, and beside them an encoder's vectors if one is given."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from svmsle.data.documents import GivenDocuments, TextDocuments, documents_of
from svmsle.data.examples import Examples
from svmsle.engine.blocks import score_parts
from svmsle.engine.corpus import Corpus
from svmsle.engine.space import Weights
from svmsle.errors import InputError
from svmsle.features.encoders import Encoder, reopen_encoder
from svmsle.features.featuriser import Featurised, Featuriser
from svmsle.features.projection import Projection
from svmsle.features.styles import WORDS, Style
from svmsle.features.terms import HIDDEN, Terms
from svmsle.features.text_blocks import ExtraIds, TextBlocks
from svmsle.features.valence import tested_weight, word_valences
from svmsle.features.vocabulary import Found, Vocabulary
from svmsle.formats.npz import Arrays
from svmsle.runtime.arrays import Vector
from svmsle.runtime.executors import OnProgress, Spread


@dataclass(frozen=True, eq=False)
class TextFeaturiser(Featuriser):
    """`least` says how often a term must be seen. Fitting a fitted one extends it."""

    language: str = "en"
    encoder: Encoder | None = None
    style: Style = WORDS
    least: int = 1
    hides_words: bool = True
    # Models before version 3 read long numbers and addresses as they stand.
    has_shapes: bool = True
    projection: Projection | None = None
    vocabulary: Vocabulary | None = None

    is_text = True

    def read(
        self, given: GivenDocuments, on_progress: OnProgress | None = None, spread: Spread | None = None
    ) -> TextDocuments:
        documents = documents_of(given, self.language, self.has_shapes)
        if not isinstance(documents, TextDocuments):
            raise InputError("this model is for text, so it needs text and not features")
        if self.encoder is None:
            return documents
        sentences = list(chain(*documents.texts.sentences))
        return TextDocuments(documents.texts, self.encoder.encode(sentences, on_progress, spread), self.encoder.tuning)

    def suited_to(self, documents: TextDocuments, min_count: int | None) -> Self:
        """With what follows from the training documents but not from their labels, so that all folds share it."""
        tokens = len(documents.texts.tokens)
        # A small corpus needs its rare terms. In a large one they cost time and add little.
        least = min_count or (4 if tokens >= 2_000_000 else 2 if tokens >= 300_000 else 1)
        return replace(self, least=least)

    def in_style(self, style: Style, documents: TextDocuments) -> Self:
        """The axes of the vectors follow from the training documents too."""
        projection = self.projection
        is_stale = projection is None or (style.axes, style.whitening) != (self.style.axes, self.style.whitening)
        if is_stale and documents.vectors is not None and len(documents.vectors):
            projection = Projection.fit(documents.vectors, style)
        if self.language != "en":
            style = replace(style, valence=0.0, intensity=0.0)
        return replace(self, style=style, projection=projection)

    def fit(self, examples: Examples) -> tuple[Self, Corpus]:
        documents = examples.documents
        assert isinstance(documents, TextDocuments)
        texts = documents.texts
        earlier = self.vocabulary.terms if self.vocabulary else None
        terms = Terms.frequent(
            texts, examples.is_first_copy(), self.least, self.style.bigrams, self.hides_words, earlier
        )
        found = Found.of(terms, texts)
        # Only the ratios between classes need the labels.
        targets = examples.targets if self.style.ratio_power else np.zeros(len(texts), np.int64)
        vocabulary = Vocabulary.fit(terms, texts, found, targets, examples.relative_weights(), self.style)
        if self.vocabulary is not None:
            vocabulary = self.vocabulary.extended(vocabulary)
            found = Found.of(vocabulary.terms, texts)
        fitted = replace(self, vocabulary=vocabulary)
        if self.style.tests_valence and self.style.valence:
            valences = fitted._blocks(TextDocuments(texts), found).document_valences()
            weight = self.style.valence * tested_weight(valences, examples.targets)
            fitted = replace(fitted, style=replace(self.style, valence=weight, tests_valence=False))
        return fitted, fitted._blocks(documents, found).corpus()

    def transform(self, documents: TextDocuments) -> Featurised:
        blocks = self._blocks(documents)
        return Featurised(blocks.corpus(), blocks.familiarity())

    @property
    def largest_id(self) -> int:
        return len(self._vocabulary) + sum(map(len, self._extra_ids))

    def adopt(self, weights: Weights, earlier: Self) -> Weights:
        ids = np.concatenate([[0], self._vocabulary.ids_of(earlier._vocabulary), *self._extra_ids])
        return Weights(ids[weights.ids], weights.values)

    def token_scores(self, documents: TextDocuments, weights: Weights) -> Vector:
        """Each token's part of the score that polarity weights give its sentence."""
        return self._blocks(TextDocuments(documents.texts)).token_scores(weights)

    def named_weights(self, weights: Weights, subjective: bool = False) -> tuple[list[str], Vector]:
        """Polarity is that of a sentence with the term alone, so that a long word gains nothing from its length.

        A word's weight includes those of its character n-grams and of its valence.
        """
        vocabulary = self._vocabulary
        places = np.flatnonzero([not word.startswith(HIDDEN) for word in vocabulary.terms.words])
        words = [vocabulary.terms.words[place] for place in places.tolist()]
        if subjective:
            return words, weights.at(places + 1)
        terms = vocabulary.polar_words(words, places)[0], vocabulary.pairs
        rows = [features.rows for features in terms]
        of_words, of_pairs = score_parts(rows, [weights.at(part.ids) for part in rows], np.empty)
        if self.style.valence:
            of_words += word_valences(words) * self.style.valence * weights.at(self._extra_ids.lexicon)
        lengths = np.sqrt(self.style.softness + np.concatenate([features.squares for features in terms]))
        lengths[lengths == 0] = 1.0
        return words + vocabulary.terms.pair_names(), np.concatenate([of_words, of_pairs]) / lengths

    def feature_names(self) -> list[str]:
        """The name of feature 1, 2 and so on. Only those of words and bigrams have no brackets around them."""
        lexicon, constant, vectors = self._extra_ids
        extras = ["[the lexicon]"] * len(lexicon) + ["[the constant]"] * len(constant)
        return self._vocabulary.names() + extras + [f"[encoder axis {axis + 1}]" for axis in range(len(vectors))]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        vocabulary = self._vocabulary
        record = {
            "language": self.language,
            "encoder": self.encoder.describe() if self.encoder else None,
            "style": asdict(self.style),
            "has_shapes": self.has_shapes,
            "words": vocabulary.terms.words,
        }
        arrays: Arrays = {
            "bigrams": vocabulary.terms.pairs,
            "scales": vocabulary.scales,
            "counted": vocabulary.counted,
            "grams": vocabulary.grams,
            "gram_scales": vocabulary.gram_scales,
        }
        if self.projection:
            arrays |= {"centre": self.projection.centre, "axes": self.projection.axes}
        if self.encoder:
            arrays |= self.encoder.state()
        return record, arrays

    @classmethod
    def restored(cls, record: dict[str, Any], arrays: Arrays) -> Self:
        def array(name: str, element: type) -> Any:
            return np.ascontiguousarray(arrays[name], element)

        terms = Terms(record["words"], array("bigrams", np.int64))
        scales = array("scales", np.float32), array("counted", np.bool_)
        vocabulary = Vocabulary(terms, *scales, array("grams", np.int64), array("gram_scales", np.float32))
        style = Style(**{name: type(getattr(WORDS, name))(value) for name, value in record["style"].items()})
        featuriser = cls(
            str(record["language"]), style=style, has_shapes=bool(record["has_shapes"]), vocabulary=vocabulary
        )
        if record["encoder"] is None:
            return featuriser
        projection = Projection(array("centre", np.float32), array("axes", np.float32))
        return replace(featuriser, encoder=reopen_encoder(record["encoder"], arrays), projection=projection)

    def _blocks(self, documents: TextDocuments, found: Found | None = None) -> TextBlocks:
        if self.encoder and documents.vectors is not None and documents.tuning != self.encoder.tuning:
            documents = self.read(documents)  # They were read before training tuned the encoder.
        vectors = None
        if self.projection and documents.vectors is not None:
            vectors = self.projection.apply(documents.vectors)
        found = found or Found.of(self._vocabulary.terms, documents.texts)
        return TextBlocks(documents.texts, found, vectors, self._vocabulary, self._extra_ids, self.style)

    @property
    def _vocabulary(self) -> Vocabulary:
        assert self.vocabulary is not None, "the featuriser is not fitted"
        return self.vocabulary

    @cached_property
    def _extra_ids(self) -> ExtraIds:
        return ExtraIds.after(self._vocabulary, self.style, self.projection.width if self.projection else 0)
