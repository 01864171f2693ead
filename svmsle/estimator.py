"""The scikit-learn estimator."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state

from svmsle.data import from_python
from svmsle.data.examples import Examples
from svmsle.data.rationales import rationale_mask
from svmsle.engine.corpus import Corpus
from svmsle.errors import DataWarning, InputError
from svmsle.formats.files import FilePath
from svmsle.formats.tables.table import is_blank
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Judgement
from svmsle.model.recipe import OPTIONS, Options, Recipe
from svmsle.reports.notebook import Explanation, Explanations
from svmsle.reports.progress import encoding_progress
from svmsle.training.fitting import fit
from svmsle.training.plans import featuriser_for
from svmsle.training.selection import RoundSummary

if TYPE_CHECKING:
    from svmsle.reports.themes import Themes


@dataclass(repr=False, eq=False)
class SVMsle(ClassifierMixin, BaseEstimator, Options):
    """Classify documents, and extract the sentences that explain each label, from document labels alone.

    The model is that of Yessenalina, Yue and Cardie (EMNLP 2010). X is a list of texts, a list of
    sentence lists, or a `Corpus`.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. With two, a margin above 0 means `classes_[1]`.
    history_ : list
        A record of each round: objective, gap, changed extractions and accuracy.
    n_rounds_ : int
        The round that was kept.
    """

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        rationales: Any = None,
        validation: tuple[Any, ArrayLike] | None = None,
        groups: ArrayLike | None = None,
    ) -> SVMsle:
        """Learn from documents and their labels.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.
        y : array-like
            A label for each document. With `self_train`, None or a blank string stands for no label.
        sample_weight : array-like, optional
            A weight for each document. One of weight 0 counts for nothing.
        rationales : list, optional
            For each document, None or the sentences that a reader marked: quoted passages, indexes from 0, or a
            0 or 1 for each sentence. They are the first guess, and teach the explanations.
        validation : (X, y), optional
            Documents that choose the round and the thresholds, in place of held-out ones.
        groups : array-like, optional
            Documents with the same value, such as an author, are held out together. None is no group.

        Returns
        -------
        SVMsle
            This estimator.
        """
        recipe, source = self._recipe(), from_python.source_of(X)
        cells = from_python.labels_of(y, len(source))
        if recipe.self_train:
            cells = [None if is_blank(cell) else cell for cell in cells]
        if None in cells and not recipe.self_train:
            raise InputError("y has missing labels (None or NaN); drop those documents, or set self_train=True")
        weights = None if sample_weight is None else _column("sample_weight", sample_weight, len(cells), np.float64)
        if weights is not None and not weights.any():
            raise InputError("every sample_weight is zero")
        classes = from_python.classes_of(
            y, cells, np.ones(len(cells), np.bool_) if weights is None else weights != 0, recipe.ordinal
        )
        if validation is not None and not (isinstance(validation, tuple | list) and _is_pair(validation)):
            raise InputError("validation must be a pair of documents and their labels: validation=(X, y)")
        if rationales is not None and (isinstance(rationales, str | Mapping) or not np.iterable(rationales)):
            raise InputError("rationales must be a list with an entry for each document, and None where there is none")

        featuriser = featuriser_for(recipe, is_text=not isinstance(source, Corpus))
        with encoding_progress() as on_progress:
            documents = featuriser.read(source, on_progress)
            checks = None
            if validation is not None:
                own = featuriser.read(from_python.source_of(validation[0]), on_progress)
                checks = Examples(own, from_python.targets_of(from_python.labels_of(validation[1], len(own)), classes))
                if not len(checks.labelled()):
                    raise InputError("validation has no labelled document")
        examples = Examples(documents, from_python.targets_of(cells, classes, strict=False), weights)
        if groups is not None:
            examples = replace(examples, groups=from_python.groups_of(_column("groups", groups, len(cells), object)))
        if rationales is not None:
            sources = None if isinstance(source, Corpus) else source
            marks = rationale_mask(list(rationales), documents.offsets, featuriser.sentences(documents), sources)
            examples = replace(examples, rationales=marks)
        result = fit(examples, classes, featuriser, recipe, checks)
        return self._fitted(result.classifier, result.history)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each document's label. One in which the model knows nothing gets the commonest class.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents,)
        """
        labels = self._judge(X).verdicts.labels
        return self.classes_[np.argsort(self._order)[labels]]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each document's probability for each of `classes_`. The highest is that of its label.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents, classes)
        """
        probabilities = self._judge(X).verdicts.probabilities[:, self._order]
        if not self.classifier_.rule.is_calibrated:
            warnings.warn("this model was not calibrated, so its probabilities are rough", DataWarning, stacklevel=2)
        return probabilities

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """With two classes, each document's margin for `classes_[1]`. With more, its score for each class.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents,) or (documents, classes)
        """
        scores = self._judge(X).verdicts.scores[:, self._order]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of right labels. A model that groups labels groups these too, and leaves out any others.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.
        y : array-like
            Their true labels. A document with None is left out.
        sample_weight : array-like, optional
            A weight for each document.

        Returns
        -------
        float
        """
        predicted, classes = self._judge(X).verdicts.labels, self.classifier_.classes
        cells = from_python.labels_of(y, len(predicted))
        truth = from_python.targets_of(cells, classes, strict=False)
        if not np.any(truth >= 0) and not from_python.are_of_one_kind([*classes.names, *cells]):
            raise InputError(f"y has none of the model's classes, which are {self.classes_.tolist()}")
        weights = truth >= 0 if classes.members else np.array([cell is not None for cell in cells])
        if sample_weight is not None:
            weights = weights * _column("sample_weight", sample_weight, len(cells), np.float64)
        if not weights.any():
            raise InputError("no document has both a label and a weight above zero")
        return float(np.average(predicted == truth, weights=weights))

    def explain(self, X: Any, y: ArrayLike | None = None, label: Any = None) -> Explanations:
        """Say why each document gets its label.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.
        y : array-like, optional
            Their true labels, which mark the mistakes.
        label : optional
            The class to explain, in place of each document's predicted one.

        Returns
        -------
        list of Explanation
        """
        judgement, classes = self._judge(X), self.classifier_.classes
        count = len(judgement.documents)
        truth = None if y is None else from_python.targets_of(from_python.labels_of(y, count), classes)
        if label is not None and label not in classes.names:
            raise InputError(f"the label {label!r} is not one of {self.classes_.tolist()}")
        target = None if label is None else classes.names.index(label)
        explanations = list(self.classifier_.explain(judgement, range(count), truth, target, Explanation))
        if self._order.tolist() == [1, 0]:
            for explanation in explanations:
                explanation.margin = -explanation.margin
        return Explanations(explanations)

    def themes(self, X: Any, by: ArrayLike | None = None) -> Themes:
        """Group the sentences that speak for each class, in all documents, into the reasons that recur.

        Parameters
        ----------
        X : list of str, or list of lists of str
            The documents.
        by : array-like, optional
            A value for each document, such as its product or month, to compare the themes' shares by.

        Returns
        -------
        list of Theme
        """
        from svmsle.analysis.themes import ThemeFinder  # Clustering is slow to import.
        from svmsle.reports.themes import Themes

        finder, judgement = ThemeFinder(self._classifier()), self._judge(X)
        values = None if by is None else _column("by", by, len(judgement.documents), object).tolist()
        finder.add(judgement)
        return Themes(*finder.themes(values))

    def save(self, path: FilePath) -> None:
        """Write one `.npz` file at exactly this path. The commands read it too."""
        storage.save(self._classifier(), path)

    @classmethod
    def load(cls, path: FilePath) -> SVMsle:
        """Read a model that `save` or a command wrote, or one in the original's format."""
        classifier = storage.load(path)
        return cls(**{name: getattr(classifier.recipe, name) for name in OPTIONS})._fitted(classifier, [])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __sklearn_clone__(self) -> SVMsle:
        """A fitted prior and an encoder are inputs, so a clone shares them."""
        shared = {"prior": self.prior, "encoder": self.encoder}
        bare = type(self)(**self.get_params(deep=False) | dict.fromkeys(shared))
        clone = BaseEstimator.__sklearn_clone__(bare).set_params(**shared)
        if hasattr(self, "_metadata_request"):
            clone._metadata_request = self._metadata_request.__sklearn_clone__()
        return clone

    def _recipe(self) -> Recipe:
        options = {name: getattr(self, name) for name in OPTIONS}
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            options["random_state"] = check_random_state(self.random_state).randint(2**31)
        return Recipe(**options)

    def _fitted(self, classifier: Classifier, history: list[RoundSummary]) -> SVMsle:
        # A classifier sorts names whatever their case, or as ratings, and scikit-learn expects Python's order.
        self.classifier_, self.history_, self.n_rounds_ = classifier, history, classifier.origin.rounds
        self.classes_ = np.array(classifier.classes.names)[self._order]
        return self

    @property
    def _order(self) -> NDArray[np.int64]:
        """The classifier's number for each of `classes_`."""
        return self.classifier_.rule.precedence

    def _classifier(self) -> Classifier:
        if not hasattr(self, "classifier_"):
            raise NotFittedError("This SVMsle instance is not fitted yet. Call 'fit' first.")
        return self.classifier_

    def _judge(self, X: Any) -> Judgement:
        classifier = self._classifier()
        with encoding_progress() as on_progress:
            judgement = classifier.judge(classifier.featuriser.read(from_python.source_of(X), on_progress))
        if judgement.familiarity.is_mostly_unknown:
            warnings.warn(judgement.familiarity.complaint(), DataWarning, stacklevel=3)
        return judgement


def _column(name: str, values: Any, count: int, element: type) -> NDArray[Any]:
    try:
        column: NDArray[Any] = np.asarray(values, element)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must have one number for each document ({error})") from error
    if column.shape != (count,):
        raise InputError(f"{name} has shape {column.shape}, but there are {count:,} documents")
    return column


def _is_pair(validation: Any) -> bool:
    return len(validation) == 2 and not isinstance(validation[0], str) and not isinstance(validation[1], str)


def _parameters() -> str:
    entries = (
        f"{name} : default={option.default!r}\n"
        + textwrap.indent(textwrap.fill(f"{option.help} {option.in_python}", 104), "    ")
        for name, option in OPTIONS.items()
    )
    return textwrap.indent("\n".join(entries), "    ").lstrip()


SVMsle.__doc__ = SVMsle.__doc__ and SVMsle.__doc__.replace("{parameters}", _parameters())
