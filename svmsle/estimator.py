"""The scikit-learn estimator."""

from __future__ import annotations

import textwrap
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state

from svmsle.data import from_python
from svmsle.data.classes import FOREIGN, are_right, has_label, is_unlabelled
from svmsle.data.documents import Documents
from svmsle.errors import DataWarning, InputError, abridged
from svmsle.explaining.explain import explain, target_to_explain
from svmsle.features.featuriser import Familiarity
from svmsle.formats.files import FilePath
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Judgement
from svmsle.model.kinds import TwoClasses
from svmsle.model.recipe import OPTIONS, Options, Recipe
from svmsle.model.rule import Predictions
from svmsle.reports.caveats import warn_of_unpredicted
from svmsle.reports.notebook import Explanation, Explanations
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.reports.training_progress import Display
from svmsle.training.fitting import Observer, fit
from svmsle.training.plans import featuriser_for, read_by
from svmsle.training.selection import RoundSummary

if TYPE_CHECKING:
    from svmsle.reports.counts import Counts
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
        The labels, sorted, or else the names or numbers of y's columns. With two classes, a margin
        above 0 means `classes_[1]`.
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
            A label for each document, or a matrix or DataFrame of 0 and 1 with a column for each label.
            With `self_train`, None or a blank string stands for no label.
        sample_weight : array-like, optional
            A weight for each document. One of weight 0 counts for nothing.
        rationales : list, optional
            For each document, None or the sentences that a reader marked: quoted passages, indexes from 0, or a
            0 or 1 for each sentence. With several labels, a dict from labels to such marks. They teach the
            explanations.
        validation : (X, y), optional
            Documents that choose the round and the thresholds, in place of held-out ones.
        groups : array-like, optional
            Documents with the same value, such as an author, are held out together. None is no group.

        Returns
        -------
        SVMsle
            This estimator.
        """
        recipe = self._recipe()
        examples = from_python.examples_of(X, y, recipe, sample_weight, rationales, groups)
        held_out = None
        if validation is not None:
            held_out = from_python.validation_of(validation, examples.classes, recipe.language_code)
        featuriser = featuriser_for(recipe, examples)
        with ProgressBar() as bar:
            examples = read_by(featuriser, examples, bar.counting(ENCODING))
            held_out = None if held_out is None else read_by(featuriser, held_out, bar.counting(ENCODING))
            result = fit(examples, featuriser, recipe, held_out, _observer(recipe, bar))
        if result.held_out:
            rows, predictions = result.held_out
            documents = "validation documents" if held_out else "held-out documents"
            warn_of_unpredicted(examples.classes, (held_out or examples).targets[rows], predictions.answers, documents)
        return self._fitted(result.classifier, result.history)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each document's label. One in which the model knows nothing gets the commonest class, with a warning.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents,) or, with several labels, of 0 and 1 in shape (documents, labels)
        """
        classifier = self._classifier()
        if classifier.classes.are_scores:
            judgement = classifier.judge(self._read(X))
            familiarity = judgement.familiarity
            predicted: NDArray[Any] = self._expected(judgement.predictions)
        else:
            labels, familiarity = classifier.label(self._read(X))
            predicted = labels if classifier.classes.are_codes else self.classes_[np.argsort(self._order)[labels]]
        _warn_if_mostly_unknown(familiarity, stacklevel=3)
        if len(unknown := np.flatnonzero(~familiarity.has_evidence)):
            message = f"the documents {abridged(unknown.tolist())} are empty, or have no word that the model knows"
            warnings.warn(f"{message}; predict gives them the commonest class, and explain no label", DataWarning, 2)
        return predicted

    def expected(self, X: Any) -> NDArray[np.float64]:
        """For ratings and scores, the mean of each document's predicted distribution.

        It is nearer to the truth, on average, than a predicted rating is.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents,)
        """
        return self._expected(self._judge(X).predictions)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each document's probability for each of `classes_`.

        The label need not be the likeliest class, since thresholds favour rare classes.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.

        Returns
        -------
        ndarray of shape (documents, classes)
        """
        probabilities = self._judge(X).predictions.probabilities[:, self._order]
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
        scores = self._judge(X).predictions.scores[:, self._order]
        return scores[:, 1] - scores[:, 0] if isinstance(self.classifier_.kind, TwoClasses) else scores

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of documents whose labels are all right or, for scores, the share of variance explained.

        A model that groups labels groups these too, and leaves out any others.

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
        predictions = self._judge(X).predictions
        predicted = predictions.labels
        classes = self.classifier_.classes
        truth = from_python.targets_in(y, len(predicted), classes, is_strict=False)
        if FOREIGN in truth and not np.any(truth >= 0):
            raise InputError(f"y has none of the model's classes, which are {self.classes_.tolist()}")
        weights = has_label(truth) if classes.members else ~is_unlabelled(truth)
        if sample_weight is not None:
            weights = weights * from_python.column("sample_weight", sample_weight, len(truth), np.float64)
        if not weights.any():
            raise InputError("no document has both a label and a weight above zero")
        if (scores := from_python.scores_of(y, len(truth), classes)) is not None:
            from sklearn.metrics import r2_score

            weights = weights * ~np.isnan(scores)
            return float(r2_score(np.nan_to_num(scores), self._expected(predictions), sample_weight=weights))
        return float(np.average(are_right(predicted, truth), weights=weights))

    def explain(
        self, X: Any, y: ArrayLike | None = None, label: Any = None, min_precision: float | None = None
    ) -> Explanations:
        """Say why each document gets its label.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            The documents.
        y : array-like, optional
            Their true labels, which mark the mistakes.
        label : optional
            The class to explain, in place of each document's predicted one.
        min_precision : float, optional
            Label only at a sureness where held-out documents were right this often. The others have only a `guess`.

        Returns
        -------
        list of Explanation
        """
        judgement = self._judge(X)
        classes = self.classifier_.classes
        count = len(judgement.documents)
        truth = None if y is None else from_python.targets_in(y, count, classes)
        target = target_to_explain(classes, label)
        scores = None if y is None else from_python.scores_of(y, count, classes)
        if min_precision is not None:
            self.classifier_.rule.check_declining(min_precision)
        explanations = list(
            explain(
                self.classifier_,
                judgement,
                range(count),
                truth,
                target,
                Explanation,
                exact_scores=scores,
                min_precision=min_precision,
            )
        )
        if self._order.tolist() == [1, 0]:
            for explanation in explanations:
                explanation.margin = explanation.margin and -explanation.margin
        return Explanations(explanations)

    def themes(
        self,
        X: Any,
        by: ArrayLike | None = None,
        *,
        period: str | None = None,
        topics: int | None = None,
        encoder: Any = None,
    ) -> Themes:
        """Find what the documents are about and, once fitted, the reasons that recur for each class.

        Parameters
        ----------
        X : list of str, or list of lists of str
            The documents.
        by : array-like, optional
            A value for each document, such as its product or date, to compare the themes' shares by.
        period : str, optional
            "week", "month" or "year", to group the dates of `by`.
        topics : int, optional
            About how many topics to make, from 2 to 200. By default the data decides.
        encoder : optional
            The encoder that finds the topics, in place of this estimator's. False is none.

        Returns
        -------
        list of Theme
            Its `topics` are the whole topics, its `sizes` those of the groups, its `sentences` each document's, and
            its `labels` the names of each document's themes.
        """
        from svmsle.analysis.grouping import Grouping
        from svmsle.analysis.themes import Sides, find_themes  # Clustering is slow to import.
        from svmsle.reports.themes import Themes

        documents = from_python.documents_in(X)
        if not isinstance(documents, list):
            raise InputError("themes are found in text, and X is features")
        grouping = Grouping.of_array(by, len(documents), period)
        sides = None
        if hasattr(self, "classifier_"):
            recipe = self.classifier_.recipe
            sides = Sides.of(self.classifier_, map(self._judge, [documents]))
        else:
            recipe = self._recipe()
            encoder = recipe.encoder if encoder is None else encoder
        with ProgressBar() as bar:
            findings = find_themes(
                documents,
                recipe.language_code,
                sides=sides,
                encoder=encoder,
                topics=topics,
                grouping=grouping,
                on_progress=bar.counting(ENCODING),
            )
        return Themes(findings.themes, findings)

    def count(
        self,
        X: Any,
        y: ArrayLike | None = None,
        by: ArrayLike | None = None,
        *,
        period: str | None = None,
        against: Any = None,
        groups: ArrayLike | None = None,
        selection: ArrayLike | None = None,
    ) -> Counts:
        """Estimate each class's share, and a rating's mean, with 95% intervals. A labelled sample corrects the model.

        An estimator that is not fitted learns from `y` by folds, and stays unfitted. A fitted one is corrected by
        the labelled documents that it did not learn from.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            All the documents, labelled or not.
        y : array-like, optional
            The labels of a random sample, and None for the rest. In a matrix, those have a row of NaN.
        by : array-like, optional
            A value for each document, such as its product or date, to compare the shares by.
        period : str, optional
            "week", "month" or "year", to group the dates of `by`.
        against : optional
            The value of `by` to compare the others with. By default each is compared with the one before.
        groups : array-like, optional
            Documents with the same value, such as an author, are not independent. None is no group.
        selection : array-like, optional
            "random" or True where a document was drawn at random. Other labelled documents only train the model.

        Returns
        -------
        Counts
        """
        from svmsle.analysis.counting.from_python import Given, count_by_folds, count_by_model
        from svmsle.reports.counts import Counts

        given = Given(X=X, y=y, by=by, period=period, against=against, groups=groups, selection=selection)
        with ProgressBar() as bar:
            if hasattr(self, "classifier_"):
                return Counts(count_by_model(given, self.classifier_, bar.counting(ENCODING)))
            recipe = self._recipe()
            return Counts(count_by_folds(given, recipe, bar.counting(ENCODING), _observer(recipe, bar)))

    def suggest(self, X: Any, y: ArrayLike | None = None, count: int = 20) -> NDArray[np.int64]:
        """Choose the unlabelled documents that are most worth labelling next.

        A fitted estimator goes by its own model. One that is not fitted learns from `y`, and stays as it was.

        Parameters
        ----------
        X : list of str, list of lists of str, or Corpus
            All the documents, with a label or without.
        y : array-like, optional
            The labels so far, as for `fit`, with None for each document that has none.
        count : int
            How many to choose. Empty documents are never chosen, and near-copies only when no others are left.

        Returns
        -------
        ndarray
            Places in X, the most useful first.
        """
        from svmsle.analysis.suggestions import suggest

        if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"count must be a whole number of 0 or more, not {count!r}")
        classifier = getattr(self, "classifier_", None)
        recipe = self._recipe() if classifier is None else classifier.recipe
        examples = from_python.partly_labelled(X, y, recipe, classifier and classifier.classes)
        featuriser = featuriser_for(recipe, examples) if classifier is None else classifier.featuriser
        with ProgressBar() as bar:
            return suggest(examples, featuriser, recipe, count, classifier, bar.counting(ENCODING))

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
        tags.classifier_tags.multi_label = True
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def __sklearn_clone__(self) -> SVMsle:
        """A fitted prior and an encoder are inputs, so a clone shares them."""
        shared = {"prior": self.prior, "encoder": self.encoder}
        bare = type(self)(**self.get_params(deep=False) | dict.fromkeys(shared))
        copy = BaseEstimator.__sklearn_clone__(bare).set_params(**shared)
        if hasattr(self, "_metadata_request"):
            copy._metadata_request = clone(self._metadata_request, safe=False)
        return copy

    def _recipe(self) -> Recipe:
        options = {name: getattr(self, name) for name in OPTIONS}
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            options["random_state"] = check_random_state(self.random_state).randint(2**31)
        return Recipe(**options)

    def _fitted(self, classifier: Classifier, history: list[RoundSummary]) -> SVMsle:
        self.classifier_ = classifier
        self.history_ = history
        self.n_rounds_ = classifier.origin.rounds
        # A classifier sorts names whatever their case, or as ratings, and scikit-learn expects Python's order.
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

    def _expected(self, predictions: Predictions) -> NDArray[np.float64]:
        expected = self.classifier_.kind.expected(predictions.probabilities)
        if expected is None:
            raise InputError("only ratings and scores have an expected value; fit with ordinal=True")
        return expected

    def _read(self, X: Any) -> Documents:
        with ProgressBar() as bar:
            return self.classifier_.featuriser.read(from_python.documents_in(X), bar.counting(ENCODING))

    def _judge(self, X: Any) -> Judgement:
        judgement = self._classifier().judge(self._read(X))
        _warn_if_mostly_unknown(judgement.familiarity, stacklevel=4)
        return judgement


def _warn_if_mostly_unknown(familiarity: Familiarity, stacklevel: int) -> None:
    if familiarity.is_mostly_unknown:
        warnings.warn(familiarity.complaint(), DataWarning, stacklevel=stacklevel)


def _observer(recipe: Recipe, bar: ProgressBar) -> Observer:
    """Only tuning takes long enough to be worth a bar in a user's own program."""
    return Display(bar) if recipe.tune else Observer()


def _parameters() -> str:
    entries = (
        f"{name} : default={option.default!r}\n"
        + textwrap.indent(textwrap.fill(f"{option.help} {option.in_python}", 104), "    ")
        for name, option in OPTIONS.items()
    )
    return textwrap.indent("\n".join(entries), "    ").lstrip()


SVMsle.__doc__ = SVMsle.__doc__ and SVMsle.__doc__.replace("{parameters}", _parameters())
