"""The documents that are most worth labelling next.

A label teaches most about the documents near it. So each pick is the one, of some contenders, that brings the most
documents nearer to a label than they were, where a document counts by how unsure the model is of it. With no model, all
count alike, and the picks are typical documents of different kinds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from svmsle.analysis.early_models import fit_early
from svmsle.analysis.likeness import document_vectors
from svmsle.data.documents import Documents, TextDocuments
from svmsle.data.examples import Examples
from svmsle.features.featuriser import Featuriser
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import TwoClasses
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Embeddings, Ids, Mask, Vector
from svmsle.runtime.executors import OnProgress

# Every candidate is compared with every other, so a large table gives only a sample of them.
_MOST_CANDIDATES = 4000
_MOST_PICKS_FROM_A_SAMPLE = 1000
# How fast a label's worth falls as the cosine falls from 1.
_REACH = 0.35
# The best of all candidates would be a bland text that is a little like every other. Those teach a model of two
# classes less than random ones do, while many classes need a wide choice to find the ones that have no label yet.
_CONTENDERS_FOR_A_CLASS = 10
_CONTENDERS_WITH_NO_MODEL = 500
# An early model of two classes has its one boundary in the wrong place, and the documents near it teach no more than
# random ones. So until there are this many labels, every second pick takes no notice of the model.
_FEW_LABELS = 300

# Gives the documents at some places, as the featuriser has read them.
Reader = Callable[[Ids], Documents]


def suggest(
    examples: Examples,
    featuriser: Featuriser,
    recipe: Recipe,
    count: int,
    classifier: Classifier | None = None,
    on_progress: OnProgress | None = None,
) -> Ids:
    """Places of unlabelled examples, the best first. Without a classifier, one is trained on the labelled ones.

    The featuriser need not have read the examples, and reads only those that are compared.
    """

    def read(rows: Ids) -> Documents:
        return featuriser.read(examples.documents[rows], on_progress)

    labelled = np.flatnonzero(examples.is_labelled)
    if classifier is None and len(labelled):
        training = replace(examples[labelled], documents=read(labelled))
        model = fit_early(training, featuriser, replace(recipe, self_train=False, tune=False))
        classifier = model.classifier if model else None
    is_open = ~examples.is_labelled & has_words(examples.documents)
    random = np.random.default_rng([recipe.random_state, len(labelled)])
    return most_useful(read, examples.copies, labelled, is_open, classifier, count, random)


def has_words(documents: Documents) -> Mask:
    offsets = documents.offsets
    return np.diff(documents.texts.spans[offsets] if isinstance(documents, TextDocuments) else offsets) > 0


def most_useful(
    read: Reader,
    copies: Ids,
    labelled: Ids,
    is_open: Mask,
    classifier: Classifier | None,
    count: int,
    random: np.random.Generator,
) -> Ids:
    """Up to `count` of the open rows. A near-copy of a labelled row or of a pick comes only when no other is left."""
    is_early = _is_early(classifier, len(labelled))
    picks = np.zeros(0, np.int64)
    while len(picks) < count:
        covered = np.concatenate([labelled, picks])
        fresh = np.flatnonzero(is_open & ~np.isin(copies, copies[covered]))
        distinct = fresh[np.unique(copies[fresh], return_index=True)[1]]
        if not len(distinct):
            return np.concatenate([picks, np.setdiff1d(np.flatnonzero(is_open), picks)])[:count]
        candidates = _sample(distinct, random)
        documents = read(np.concatenate([candidates, _sample(covered, random)]))
        alike = np.ones(len(candidates))
        unsureness = alike
        contenders = _CONTENDERS_WITH_NO_MODEL
        if classifier is not None:
            unsureness = _unsureness(classifier.judge(documents[np.arange(len(candidates))]).predictions)
            contenders = _CONTENDERS_FOR_A_CLASS * max(len(classifier.classes), 2)
        wanted = min(count - len(picks), len(candidates), _MOST_PICKS_FROM_A_SAMPLE)
        turns = range(len(covered), len(covered) + wanted)
        by_pick = [alike if is_early and turn % 2 else unsureness for turn in turns]
        best = _cover(document_vectors(documents), by_pick, contenders, random)
        picks = np.append(picks, candidates[best])
    return picks


def _is_early(classifier: Classifier | None, labels: int) -> bool:
    """With no labels, the classifier has learnt from other documents, which may have been many."""
    return classifier is not None and isinstance(classifier.kind, TwoClasses) and 0 < labels < _FEW_LABELS


def _unsureness(predictions: Predictions) -> Vector:
    """From near 1, for the document that is nearest to having another label, to near 0. Only the order counts."""
    from scipy.stats import rankdata

    leads = np.where(predictions.has_evidence, np.abs(predictions.margins), 0.0)
    return rankdata(-leads) / len(leads)


def _sample(rows: Ids, random: np.random.Generator) -> Ids:
    return random.permutation(rows)[:_MOST_CANDIDATES]


def _cover(vectors: Embeddings, by_pick: Sequence[Vector], contenders: int, random: np.random.Generator) -> list[int]:
    """Stochastic greedy facility location. `by_pick` has, for each pick, the unsureness that it goes by.

    The first vectors are the candidates', and the rest are labelled.
    """
    size = len(by_pick[0])
    # Row i has what a label for document i would be worth to each candidate.
    worth = vectors @ vectors[:size].T
    worth -= 1
    worth /= _REACH
    np.exp(worth, out=worth)
    covered = worth[size:].max(axis=0, initial=0)
    picks: list[int] = []
    for unsureness in by_pick:
        chances = unsureness**3
        chances[picks] = 0
        drawn = random.choice(size, min(contenders, size - len(picks)), replace=False, p=chances / chances.sum())
        best = drawn[(np.maximum(worth[drawn], covered) @ np.square(unsureness, dtype=worth.dtype)).argmax()]
        picks.append(int(best))
        np.maximum(covered, worth[best], out=covered)
    return picks
