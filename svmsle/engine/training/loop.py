"""The latent loop: Algorithm 2 of Yessenalina, Yue and Cardie (2010), after Yu and Joachims (2009)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Extractions, Model, Scores
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import NO_WEIGHTS, Weights
from svmsle.engine.training.loss import Loss
from svmsle.engine.training.rescaling import rescaled_start
from svmsle.engine.training.solver import Certificate, Solver
from svmsle.runtime.arrays import Vector
from svmsle.runtime.ranges import sum_ranges


@dataclass(frozen=True, eq=False)
class Round:
    """A round's model, and what it makes of the training documents."""

    number: int
    model: Model
    certificate: Certificate
    scores: Scores
    inferred: Extractions
    changed: int


def rounds(
    corpus: Corpus,
    settings: Settings,
    guess: Extractions | None,
    C: float,
    epsilon: float = 0.05,
    prior: Model | None = None,
    document_weights: Vector | None = None,
    on_pass: Callable[[Certificate], None] | None = None,
    ascends: bool = False,
) -> Iterator[Round]:
    """Alternate learning and inference until no extraction changes. Mode 0 needs no guess."""
    loss = Loss(corpus, settings, document_weights)
    start = _prior_weights(prior, settings.mode)
    if guess is None or settings.mode == Mode.FLAT:
        guess = Extractions(np.zeros(loss.space.rows.sentences, np.bool_), loss.structure.sizes)
    first_weights = None if prior or ascends else rescaled_start(corpus, loss, guess, C)
    solver = Solver(loss, loss.space.vector(start), C, epsilon, ascends, first_weights)
    number = 0
    changed = len(corpus)
    while changed:
        number += 1
        certificate = solver.solve(guess, on_pass)
        learnt = loss.space.weights(solver.weights)
        model = Model(settings, *(old.updated(new) for old, new in zip(start, learnt, strict=True)))
        scores = loss.read(solver.scores)
        inferred = scores.infer(corpus.labels)
        changed = _count_changes(guess, inferred, loss)
        yield Round(number, model, certificate, scores, inferred, changed)
        guess = inferred


def _prior_weights(prior: Model | None, mode: Mode) -> tuple[Weights, ...]:
    if prior is None:
        return NO_WEIGHTS, NO_WEIGHTS, NO_WEIGHTS
    prior = prior.as_prior()
    if mode == Mode.SENTENCES and prior.settings.mode == Mode.FLAT:
        prior = replace(prior, polarity=prior.document)
    return tuple(weights if used else NO_WEIGHTS for weights, used in zip(prior.weights, mode.blocks, strict=True))


def _count_changes(old: Extractions, new: Extractions, loss: Loss) -> int:
    offsets = loss.structure.offsets
    renormed = (loss.settings.norms(old.counts) != loss.structure.norms) & (sum_ranges(old.chosen, offsets) > 0)
    return int(np.count_nonzero(renormed | (sum_ranges(old.chosen != new.chosen, offsets) > 0)))
