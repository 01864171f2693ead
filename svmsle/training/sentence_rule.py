"""Learn which sentences explain, from held-out scores and from any rationales."""

from dataclasses import replace

import numpy as np

from svmsle.data.examples import Examples
from svmsle.engine.blocks import Block
from svmsle.engine.space import Weights
from svmsle.explaining.sentences import Evidence
from svmsle.features.featuriser import Featuriser
from svmsle.model.scores import ModelScores
from svmsle.model.sentence_rule import FIXED_SIZE, SentenceRule
from svmsle.runtime.arrays import Ids, Mask
from svmsle.runtime.ranges import sum_ranges
from svmsle.training.plans import Plan

# What subjectivity counts for beside polarity, in what readers mark.
_SUBJECTIVITY = 2.0
# A sentence says nothing for a side if its support is under this share of the mean size of support.
_SILENT_SHARE = 0.05
# It takes this many marked sentences, and as many others, to fit a model of the marks.
_FEWEST_MARKED = 5
# Relevance stays in units of support, which keeps this weight even if the marks give it none.
_LEAST_SUPPORT = 0.05


def fit_sentence_rule(
    plan: Plan, scores: ModelScores, examples: Examples, featuriser: Featuriser, boilerplate: Ids
) -> SentenceRule:
    """One threshold for all documents."""
    rule = SentenceRule(_SUBJECTIVITY, boilerplate=boilerplate)
    evidence = Evidence.of(plan.kind, scores, examples.documents, rule)
    if not evidence.offsets[-1]:
        return FIXED_SIZE
    sides = evidence.per_sentence(plan.kind.sides_of(examples.targets, scores.margins))
    evidence = evidence._replace(
        support=np.take_along_axis(evidence.support, sides[:, None], axis=1),
        subjectivity=np.take_along_axis(evidence.subjectivity, sides[:, None], axis=1),
    )
    rule = replace(rule, silence=_SILENT_SHARE * float(np.abs(evidence.support).mean()))
    if examples.rationales is not None:
        read = np.flatnonzero(evidence.per_sentence(sum_ranges(examples.rationales, evidence.offsets) > 0))
        marks = examples.rationales[read]
        if min(np.count_nonzero(marks), np.count_nonzero(~marks)) >= _FEWEST_MARKED:
            return _taught(rule, evidence, featuriser.transform(examples.documents).corpus.subjectivity, read, marks)
    rule = replace(rule, position=plan.preset.late_bonus * float(evidence.relevance(rule).std()))
    return replace(rule, threshold=float(np.quantile(evidence.relevance(rule), 1 - plan.preset.relevant_share)))


def _taught(untaught: SentenceRule, evidence: Evidence, features: Block, read: Ids, marks: Mask) -> SentenceRule:
    """A logistic model of which sentences readers mark, among those of the documents that they `read`."""
    from scipy import sparse
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    cues = np.column_stack([evidence.support, evidence.subjectivity, evidence.positions(), evidence.log_lengths()])
    centres = cues.mean(axis=0)
    spreads = np.where(np.ptp(cues, axis=0) > 0, cues.std(axis=0), 1.0)
    words = features.rows(read).to_matrix()
    word_length = np.sqrt(np.sum(words.data.astype(np.float64) ** 2) / len(read)) or 1.0
    inputs = sparse.hstack([sparse.csr_array((cues[read] - centres) / spreads), words / word_length], format="csr")
    learnt = LogisticRegression(solver="liblinear", intercept_scaling=10, random_state=0).fit(inputs, marks)

    of_cues, of_words = np.split(learnt.coef_[0], [len(centres)])
    of_cues[0] = max(of_cues[0], _LEAST_SUPPORT)
    of_cues /= spreads
    unit = of_cues[0]
    subjectivity, position, length = (of_cues[1:] / unit).tolist()
    used = np.flatnonzero(of_words)
    taught = Weights(features.ids[used], of_words[used] / word_length / unit)
    rule = replace(untaught, subjectivity=subjectivity, position=position, length=length, taught=taught)

    # The threshold with the best F1 that the model's own chances lead one to expect.
    relevance = np.sort(evidence.relevance(rule, features)[:, 0])[::-1]
    chances = expit(unit * relevance + learnt.intercept_[0] - np.sum(of_cues * centres))
    expected_f1 = np.cumsum(chances) / (np.arange(1, len(chances) + 1) + chances.sum())
    last = int(expected_f1.argmax())
    return replace(rule, threshold=float(relevance[last : last + 2].mean()))
