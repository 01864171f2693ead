"""The method by plain enumeration, written from its definition and sharing no code with the product."""

from fractions import Fraction
from itertools import combinations
from math import floor

import numpy as np
from helpers import dense
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

WIDTH = 7


def size_of(n, percent):
    return max(1, floor(Fraction(percent * n, 100) + Fraction(1, 2)))


def norm_of(k, mode):
    return [1.0, 1 / max(k, 1), max(k, 1) ** -0.5][mode]


def weights_of(model):
    blocks = np.zeros((3, WIDTH))
    for block, weights in zip(blocks, model.weights, strict=True):
        block[weights.ids] = weights.values
    return blocks.ravel()


class Oracle:
    def __init__(self, corpus, settings):
        self.corpus, self.settings = corpus, settings
        self.p, self.s, self.x = (dense(b, WIDTH) for b in (corpus.polarity, corpus.subjectivity, corpus.document))

    def length(self, i):
        return 0 if self.settings.mode == 0 else int(np.diff(self.corpus.offsets)[i])

    def extractions(self, i):
        n = self.length(i)
        every = [h for size in range(size_of(n, self.settings.size) + 1) for h in combinations(range(n), size)]
        return [h for h in every if not (self.settings.window and h and h[-1] - h[0] >= len(h))]

    def features(self, i, y, h, count=None):
        mode, rows = self.settings.mode, self.corpus.offsets[i] + np.array(h, int)
        norm = norm_of(size_of(self.length(i), self.settings.size) if count is None else count, self.settings.norm)
        u, v = norm * y * self.p[rows].sum(axis=0), norm * self.s[rows].sum(axis=0)
        return np.concatenate([u, v, (mode != 1) * 0.5 * y * self.x[i] + (mode == 3) * u])

    def best(self, w, i, y):
        return max(w @ self.features(i, y, h) for h in self.extractions(i))

    def chosen(self, extractions, i):
        start = self.corpus.offsets[i]
        return tuple(np.flatnonzero(extractions.chosen[start : start + self.length(i)]))

    def constraints(self, guess, i):
        """Rows a and offsets b: the slack is at least b - a·w."""
        label = self.corpus.labels[i]
        truth = self.features(i, label, self.chosen(guess, i), guess.counts[i])
        rivals = [(y, h) for y in (1, -1) for h in self.extractions(i)]
        return np.array([truth - self.features(i, y, h) for y, h in rivals]), np.array([y != label for y, _ in rivals])

    def loss(self, w, guess, weights):
        slacks = [max(0, np.max(b - a @ w)) for a, b in (self.constraints(guess, i) for i in range(len(weights)))]
        return np.average(slacks, weights=weights)

    @threadpool_limits.wrap(1)  # On a busy machine, BLAS's threads make small problems very slow.
    def optimum(self, guess, C, prior, weights):
        """Solve the QP with a slack for each document and every constraint written out."""
        size, n = len(prior), len(weights)
        parts = [self.constraints(guess, i) for i in range(n)]
        matrix = np.vstack([np.hstack([a, np.tile(np.eye(n)[i], (len(a), 1))]) for i, (a, _) in enumerate(parts)])
        offsets, costs = np.concatenate([b for _, b in parts]), C * weights / weights.sum()
        found = minimize(
            lambda z: (0.5 * np.sum((z[:size] - prior) ** 2) + costs @ z[size:], np.append(z[:size] - prior, costs)),
            np.append(prior, np.full(n, 100.0)),
            jac=True,
            method="SLSQP",
            bounds=[(None, None)] * size + [(0, None)] * n,
            constraints={"type": "ineq", "fun": lambda z: matrix @ z - offsets, "jac": lambda z: matrix},
            options={"ftol": 1e-12, "maxiter": 1000},
        )
        w = found.x[:size]
        return 0.5 * np.sum((w - prior) ** 2) + C * self.loss(w, guess, weights)
