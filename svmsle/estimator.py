"""The scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.settings import Settings
from svmsle.errors import InputError, abridged
from svmsle.formats.files import FilePath
from svmsle.learning.classifier import Classifier
from svmsle.learning.examples import Examples, rationale_mask
from svmsle.learning.fitting import Recipe, fit
from svmsle.reports.records import Explanations
from svmsle.text.lexicon import Lexicon
from svmsle.text.tokens import Text, Texts


class SVMsle(ClassifierMixin, BaseEstimator):
    """Classify documents, and extract the sentences that explain each label, from document labels alone.

    The model is that of Yessenalina, Yue and Cardie (EMNLP 2010). X is a list of texts, a list of
    sentence lists, or a `Corpus`.

    Parameters
    ----------
    C : float, optional
        The weight of the mean training loss. By default it follows the number of documents.
    mode : {0, 1, 2, 3}
        Flat, sentences only, combined or smoothed.
    size : int or callable
        The most sentences to extract: a percentage, or a function of a document's sentence count.
    norm : {0, 1, 2} or callable
        The factor on an extraction of size k: 1, 1/k, 1/√k, or a function of k.
    window : bool
        Extract only consecutive sentences.
    rounds : int, optional
        Rounds of learning. By default, held-out documents choose up to 10.
    init : {"last", "first", "random", "all", "lexicon"}
        The first guess at the extractions, for documents that have no rationales.
    prior : "flat", path or fitted SVMsle, optional
        Pull the weights towards this model and not towards zero. "flat" fits a mode 0 model first.
    class_weight : "balanced" or dict, optional
        The weight of each class's documents.
    features : {"bigrams", "words"}
        For text: words and bigrams scaled by naive Bayes, or plain words.
    min_count : int, optional
        For text: how often a feature must be seen. By default 1, 2 or 4, as the corpus grows.
    language : str
        The code of the language whose rules split sentences.
    lexicon : dict or path, optional
        Word scores for `init="lexicon"`. The default is English.
    epsilon : float
        The solver's relative tolerance.
    random_state : int, RandomState or None
        Seeds the held-out part and the random first guess.

    Attributes
    ----------
    classes_ : the two labels. A margin above 0 means `classes_[1]`.
    history_ : a record of each round: objective, gap, changed extractions and accuracy.
    n_rounds_ : the round that was kept.
    """

    def __init__(
        self,
        C: float | None = None,
        *,
        mode: int = 3,
        size: int | Callable[[int], int] = 30,
        norm: int | Callable[[int], float] = 2,
        window: bool = False,
        rounds: int | None = None,
        init: str = "last",
        prior: FilePath | SVMsle | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        features: str = "bigrams",
        min_count: int | None = None,
        language: str = "en",
        lexicon: Lexicon = None,
        epsilon: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.mode = mode
        self.size = size
        self.norm = norm
        self.window = window
        self.rounds = rounds
        self.init = init
        self.prior = prior
        self.class_weight = class_weight
        self.features = features
        self.min_count = min_count
        self.language = language
        self.lexicon = lexicon
        self.epsilon = epsilon
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        rationales: Any = None,
        validation: tuple[Any, ArrayLike] | None = None,
    ) -> SVMsle:
        """Learn from documents and their labels.

        `rationales` has an entry for each document: None, or a list of sentence indexes or quoted
        passages, which become its first guess. With `validation=(X, y)`, the best round on it is kept.
        """
        classes = _two_classes(y)
        recipe = self._recipe(classes, rationales is not None)
        examples = _examples(X, y, classes, recipe.language)
        documents = examples.documents
        if sample_weight is not None:
            if (weights := np.asarray(sample_weight, np.float64)).shape != (len(examples),):
                raise InputError(f"sample_weight has shape {weights.shape}, but there are {len(examples):,} documents")
            examples = replace(examples, weights=weights)
        if rationales is not None:
            sentences = None if isinstance(documents, Corpus) else documents.sentences
            examples = replace(examples, rationales=rationale_mask(rationales, documents.offsets, sentences))
        if self.init == "lexicon":
            examples = examples.with_lexicon(self.lexicon)
        checks = None if validation is None else _examples(*validation, classes, recipe.language)
        self.classifier_, self.history_, self.n_rounds_ = fit(examples, recipe, tuple(classes.tolist()), checks)
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Each document's margin: the best score for `classes_[1]` less the best for `classes_[0]`."""
        documents = self._documents(X)
        return self.classifier_.model.predict(self.classifier_.features(documents)).margins

    def predict(self, X: Any) -> NDArray[Any]:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def explain(self, X: Any, y: ArrayLike | None = None) -> Explanations:
        """Each document's label, margin, extracted sentences and sentence scores. `y` marks the mistakes."""
        documents = self._documents(X)
        truth = None if y is None else _signs(y, self.classes_, len(documents))
        return self.classifier_.explain(documents, range(len(documents)), truth)

    def save(self, path: FilePath) -> None:
        """Write one `.npz` file at exactly this path. The commands read it too."""
        check_is_fitted(self)
        plain = {name: _plain(value) for name, value in self.get_params(deep=False).items()}
        replace(self.classifier_, parameters={**(self.classifier_.parameters or {}), "estimator": plain}).save(path)

    @classmethod
    def load(cls, path: FilePath) -> SVMsle:
        """Read a model that `save` or a command wrote, or one in the original's format."""
        classifier = Classifier.load(path)
        # The commands sort class names whatever their case, and scikit-learn's scorers expect its own order.
        classifier = classifier.with_classes(tuple(sorted(classifier.classes)))
        recorded, estimator = classifier.parameters or {}, cls()
        chosen = {**recorded.get("estimator", recorded), **classifier.model.settings.as_numbers()}
        estimator.set_params(**{name: chosen[name] for name in estimator.get_params() if name in chosen})
        estimator.language = classifier.language
        for name in "class_weight", "lexicon":
            if isinstance(pairs := getattr(estimator, name), list):
                setattr(estimator, name, dict(pairs))
        estimator.classifier_, estimator.classes_ = classifier, np.array(classifier.classes)
        estimator.history_, estimator.n_rounds_ = [], recorded.get("rounds", 1)
        return estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __sklearn_clone__(self) -> SVMsle:
        """A fitted prior is an input, so a clone keeps it fitted."""
        clone = super().__sklearn_clone__()
        clone.prior = self.prior
        return clone

    def _documents(self, X: Any) -> Corpus | Texts:
        check_is_fitted(self)
        return _documents(X, self.classifier_.language)

    def _recipe(self, classes: NDArray[Any], use_rationales: bool) -> Recipe:
        seed = self.random_state
        return Recipe(
            Settings.checked(self.mode, self.size, self.norm, self.window),
            C=self.C,
            epsilon=self.epsilon,
            rounds=self.rounds,
            init=self.init,
            use_rationales=use_rationales,
            prior=self._prior(),
            class_weight=self._class_weight(classes.tolist()),
            features=self.features,
            min_count=self.min_count,
            language=self.language,
            seed=int(seed) if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31),
        )

    def _prior(self) -> Any:
        if self.prior is None or self.prior == "flat":
            return self.prior
        if isinstance(self.prior, str | os.PathLike):
            return Classifier.load(self.prior)
        if not hasattr(self.prior, "classifier_"):
            raise InputError(f"prior must be 'flat', the path of a model or a fitted SVMsle, not {self.prior!r}")
        return self.prior.classifier_

    def _class_weight(self, classes: list[Any]) -> Any:
        if self.class_weight is None or self.class_weight == "balanced":
            return self.class_weight
        if not isinstance(self.class_weight, Mapping) or not set(self.class_weight) <= set(classes):
            raise InputError(
                f"class_weight must be 'balanced' or a dict with keys in {classes}, not {self.class_weight!r}"
            )
        return {sign: self.class_weight.get(name, 1.0) for sign, name in zip((-1, 1), classes, strict=True)}


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it. A fitted prior and a random generator are not kept."""
    if hasattr(value, "items"):
        return [(_plain(key), _plain(member)) for key, member in value.items()]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if isinstance(value, str | int | float | np.generic) else None


def _two_classes(y: ArrayLike) -> NDArray[Any]:
    labels = column_or_1d(y, warn=True)
    try:
        classes = np.unique(labels)
        # NumPy would turn a NaN in a list of strings into the class "nan".
        missing = any(name is None or name != name for name in np.asarray(y, object).ravel())
    except TypeError:
        missing = True
    if missing:
        raise InputError("y has missing labels, or mixes strings with numbers")
    if len(classes) != 2:
        advice = "; for more, use sklearn.multiclass.OneVsRestClassifier(SVMsle())" * (len(classes) > 2)
        raise InputError(f"SVMsle needs two classes, but y has {len(classes)}: {abridged(classes.tolist())}{advice}")
    return classes


def _signs(y: ArrayLike, classes: NDArray[Any], documents: int) -> Labels:
    labels = column_or_1d(y)
    if len(labels) != documents:
        raise InputError(f"there are {len(labels):,} labels for {documents:,} documents")
    signs = (labels == classes[1]).astype(np.int8) - (labels == classes[0])
    if not signs.all():
        raise InputError(f"the label {labels.tolist()[np.argmin(signs != 0)]!r} is not one of {classes.tolist()}")
    return signs


def _examples(X: Any, y: ArrayLike, classes: NDArray[Any], language: str) -> Examples:
    documents = _documents(X, language)
    return Examples(documents, _signs(y, classes, len(documents)))


def _documents(X: Any, language: str) -> Corpus | Texts:
    if isinstance(X, Corpus):
        return X
    if isinstance(X, str | bytes | Mapping):
        raise InputError(f"X must be a list of documents, not a {type(X).__name__}; put a single text in a list")
    if sparse.issparse(X):
        raise InputError("X is a matrix, which does not say where sentences are; use Corpus.from_matrices")
    if hasattr(X, "columns"):
        if len(X.columns) != 1:
            raise InputError(f"X has the columns {abridged(list(X.columns))}; pass only the one that holds the text")
        X = np.asarray(X)
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:
        X = X[:, 0]
    return Texts.of((_text(document, number) for number, document in enumerate(X)), language)


def _text(document: Any, number: int) -> Text:
    if isinstance(document, str):
        return document
    if isinstance(document, list | tuple | np.ndarray) and all(isinstance(part, str) for part in document):
        return [str(part) for part in document]
    raise InputError(
        f"document {number} is {repr(document)[:40]}, not a text or a list of sentences; "
        "drop missing texts, and pass numeric features as a Corpus"
    )
