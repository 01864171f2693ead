"""A model with all that it takes to use it: class names and, for text, the vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsle.engine.corpus import LARGEST_ID, Corpus, Labels, offsets_of, places
from svmsle.engine.model import Model
from svmsle.engine.settings import Settings
from svmsle.engine.space import Weights
from svmsle.errors import FileError, InputError
from svmsle.formats import npz
from svmsle.formats.files import FilePath, write_bytes
from svmsle.formats.original.model_file import model_bytes, read_model
from svmsle.reports.records import Explanation, Explanations

if TYPE_CHECKING:  # Feature files need none of the text libraries, which are slow to import.
    from svmsle.features.vocabulary import Vocabulary
    from svmsle.text.tokens import Texts

FORMAT, VERSION = "svmsle model", 1
BLOCKS = ("polarity", "subjectivity", "document")


@dataclass(frozen=True, eq=False)
class Classifier:
    """`classes` name the labels -1 and +1. `parameters` record how it was trained."""

    model: Model
    classes: tuple[Any, Any] = (-1, 1)
    vocabulary: Vocabulary | None = None
    language: str = "en"
    parameters: dict[str, Any] | None = None

    @property
    def feature_names(self) -> list[str]:
        """The name of feature 1, 2 and so on, if the model was trained on text."""
        return self.vocabulary.names if self.vocabulary else []

    def with_classes(self, classes: tuple[Any, Any]) -> Classifier:
        """The same classifier, turned round if these are its classes in the other order."""
        if classes != self.classes[::-1]:
            return self
        polarity, subjectivity, document = self.model.weights
        polarity, document = (Weights(ids, -values) for ids, values in (polarity, document))
        return replace(self, model=Model(self.model.settings, polarity, subjectivity, document), classes=classes)

    def features(self, documents: Corpus | Texts) -> Corpus:
        if isinstance(documents, Corpus):
            if self.vocabulary is not None:
                raise InputError("this model was trained on text, so it needs text and not features")
            return documents
        if self.vocabulary is None:
            raise InputError("this model was trained on features, so it needs features and not text")
        return self.vocabulary.apply(documents)

    def explain(self, documents: Corpus | Texts, ids: Sequence[int | str], truth: Labels | None = None) -> Explanations:
        """`truth` is 0 for a document whose label is not known."""
        scores = self.model.score(self.features(documents))
        prediction, offsets = scores.predict(), scores.structure.offsets
        joint, chosen = scores.joint(prediction.labels), prediction.extractions.chosen
        extracted, ends = places(offsets)[chosen].tolist(), offsets_of(chosen)[offsets].tolist()
        names = {-1: self.classes[0], 0: None, 1: self.classes[1]}
        return Explanations(
            map(
                Explanation,
                ids,
                map(names.get, prediction.labels.tolist()),
                prediction.margins.tolist(),
                [None] * len(ids) if isinstance(documents, Corpus) else documents.sentences,
                (joint[start:stop] for start, stop in pairwise(offsets.tolist())),
                (extracted[start:stop] for start, stop in pairwise(ends)),
                [None] * len(ids) if truth is None else map(names.get, truth.tolist()),
            )
        )

    def native_bytes(self) -> bytes:
        """The file that the commands write: `.npz` for text, and the original's format for features."""
        return self.npz_bytes() if self.vocabulary else model_bytes(self.model)

    def npz_bytes(self) -> bytes:
        if not all(isinstance(name, str | int | float) for name in self.classes):
            raise InputError("only a model whose classes are strings, numbers or booleans can be saved; pickle it")
        record = {
            "settings": self.model.settings.as_numbers(),
            "classes": self.classes,
            "language": self.language,
            "parameters": self.parameters,
            "words": self.vocabulary.words if self.vocabulary else None,
        }
        arrays: npz.Arrays = {}
        for name, weights in zip(BLOCKS, self.model.weights, strict=True):
            arrays |= {f"{name}_ids": weights.ids.astype(np.uint32), f"{name}_weights": weights.values}
        if self.vocabulary:
            arrays |= {"bigrams": self.vocabulary.bigrams, "scales": self.vocabulary.scales}
        return npz.pack(FORMAT, VERSION, record, arrays)

    def save(self, path: FilePath) -> None:
        write_bytes(path, self.npz_bytes())

    @classmethod
    def load(cls, path: FilePath, trained: bool = True) -> Classifier:
        """Read an `.npz` model or one in the original's format, whatever the file is called.

        Unless `trained`, a file that holds only a vocabulary will do.
        """
        if not npz.is_npz(path):
            return cls(read_model(path))
        with npz.unpack(path, FORMAT, VERSION) as (record, arrays):
            vocabulary = None
            if record["words"] is not None:
                from svmsle.features.vocabulary import Vocabulary

                bigrams, scales = arrays["bigrams"].astype(np.int64), arrays["scales"].astype(np.float32)
                vocabulary = Vocabulary(record["words"], bigrams, scales)
            most = len(vocabulary) if vocabulary else LARGEST_ID
            blocks = (_checked(arrays[f"{name}_ids"], arrays[f"{name}_weights"], most) for name in BLOCKS)
            negative, positive = record["classes"]
            model = Model(Settings.checked(**record["settings"]), *blocks)
            if trained and vocabulary and not any(len(weights.ids) for weights in model.weights):
                raise FileError(path, "holds only a vocabulary, not a trained model")
            return cls(model, (negative, positive), vocabulary, str(record["language"]), record["parameters"])


def _checked(ids: Any, values: Any, most: int) -> Weights:
    ids, values = ids.astype(np.int64), values.astype(np.float64)
    if ids.ndim != 1 or ids.shape != values.shape or not np.all(np.diff(ids, prepend=-1, append=most + 1) > 0):
        raise InputError("the feature ids do not fit the weights")
    if not np.isfinite(values).all():
        raise InputError("a weight is not a finite number")
    return Weights(ids, values)
