"""A start for the cutting planes on very long documents.

Under the default norm, an extraction's score grows with the root of its size, while the document's row stays at unit
length. The solver then spends hundreds of passes on the sentences alone. The same problem with the extractions scaled
down takes a few, and its solution is a good point of the true one.
"""

from dataclasses import replace

import numpy as np

from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Extractions
from svmsle.engine.settings import Mode
from svmsle.engine.space import Weights
from svmsle.engine.training.loss import Loss
from svmsle.engine.training.solver import Solver
from svmsle.runtime.arrays import Vector

# Under the default size and norm, documents of about 750 sentences reach this. Shorter ones take few passes anyway.
_LEAST_SCALE = 15
# The start leans on the documents' rows, which takes long weights. They are worth it only where C is large.
_LEAST_C_PER_DOCUMENT = 10
# The start is only as good as its own solve, whose passes are few.
_EPSILON = 0.01


def rescaled_start(corpus: Corpus, loss: Loss, guess: Extractions, C: float) -> Vector | None:
    """Weights in the loss's space. None where they would not help."""
    settings = loss.settings
    scale = float(np.mean(loss.structure.norms * loss.structure.sizes))
    has_both_rows = settings.mode in (Mode.COMBINED, Mode.SMOOTHED)
    if not (has_both_rows and scale >= _LEAST_SCALE and C / len(corpus) >= _LEAST_C_PER_DOCUMENT):
        return None

    def smaller_norm(size: int) -> float:
        return float(settings.norms(np.array([size]))[0]) / scale

    scaled = Loss(corpus, replace(settings, mode=Mode.COMBINED, norm=smaller_norm), loss.shares)
    solver = Solver(scaled, np.zeros(scaled.space.dimension), C, _EPSILON)
    solver.solve(guess)
    *of_sentences, document = scaled.space.weights(solver.weights)
    polarity, subjectivity = (Weights(ids, values / scale) for ids, values in of_sentences)
    if settings.mode == Mode.SMOOTHED:  # There, the document's weights score the sentences too.
        polarity = polarity.plus(Weights(document.ids, -document.values))
    return loss.space.vector([polarity, subjectivity, document])
