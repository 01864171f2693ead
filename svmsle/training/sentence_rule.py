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
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import maximum_of_ranges
from svmsle.training.plans import Plan

# What subjectivity counts for beside polarity, in what readers mark.
_SUBJECTIVITY = 2.0
# A sentence says nothing for a side if its support is under this share of the mean size of support.
_SILENT_SHARE = 0.05
# A reason has this share of the score of a typical document's best sentence. Verdicts come in all strengths, while
# a code is stated outright, and the sentences around it share its topic.
_SHARE_OF_BEST_VERDICT = 0.25
_SHARE_OF_BEST_CODE = 0.4
# Most sentences that seem to speak against their document are misread, unless a neighbour leans the same way.
_CONTEXT = 0.7
_SHARE_OF_BEST_AGAINST = 0.4
# It takes this many marked sentences, and as many others, to fit a model of the marks.
_FEWEST_MARKED = 5
# Relevance stays in units of support, which keeps this weight even if the marks give it none.
_LEAST_SUPPORT = 0.05


def fit_sentence_rule(
    plan: Plan, scores: ModelScores, examples: Examples, featuriser: Featuriser, boilerplate: Ids
) -> SentenceRule:
    """A scale and a threshold for each side, which are the same in every document."""
    rule = SentenceRule(_SUBJECTIVITY, boilerplate=boilerplate, absent_side=plan.absent_side)
    evidence = Evidence.of(plan.kind, scores, examples.documents, rule)
    has_side = plan.kind.sides_present(examples.targets, scores.margins)
    is_of_side = evidence.per_sentence(has_side)
    if not is_of_side.any():
        return FIXED_SIZE
    rule = replace(rule, silence=_SILENT_SHARE * float(np.abs(evidence.support[is_of_side]).mean()))
    is_present_or_absent = plan.kind.classes.are_codes or plan.absent_side is not None
    if not is_present_or_absent:
        typical_support = _typical_best(maximum_of_ranges(evidence.support, evidence.offsets), has_side)
        rule = replace(rule, rival_thresholds=_SHARE_OF_BEST_AGAINST * typical_support, context=_CONTEXT)

    if examples.rationales is not None:
        marks = examples.rationales.reshape(len(is_of_side), -1) & is_of_side
        if plan.absent_side is not None:
            marks[:, plan.absent_side] = False
        was_read = evidence.per_sentence(maximum_of_ranges(marks.astype(np.float64), evidence.offsets) > 0)
        if min(np.count_nonzero(marks), np.count_nonzero(was_read & ~marks)) >= _FEWEST_MARKED:
            features = featuriser.transform(examples.documents).corpus.subjectivity
            rule, threshold = _taught(rule, evidence, features, is_of_side, was_read, marks)
            rule = _standardised(rule, evidence.scores(rule, features), is_of_side)
            assert rule.centres is not None and rule.spreads is not None
            return replace(rule, thresholds=(threshold - rule.centres) / rule.spreads)

    rule = replace(rule, position=plan.preset.late_bonus * float(evidence.scores(rule)[is_of_side].std()))
    rule = _standardised(rule, evidence.scores(rule), is_of_side)
    typical = _typical_best(maximum_of_ranges(evidence.scores(rule), evidence.offsets), has_side)
    if is_present_or_absent:
        return replace(rule, thresholds=_SHARE_OF_BEST_CODE * typical, chance=1.0)
    return replace(rule, thresholds=_SHARE_OF_BEST_VERDICT * typical)


def _standardised(rule: SentenceRule, relevance: Vector, is_of_side: Mask) -> SentenceRule:
    """A side that every document has is measured against all sentences."""
    is_other = ~is_of_side | is_of_side.all(axis=0)
    spreads = relevance.std(axis=0, where=is_other)
    # Where the other documents' sentences are all alike, their spread would make any difference look vast.
    spreads = np.maximum(spreads, 0.1 * relevance.std() or 1.0)
    return replace(rule, centres=relevance.mean(axis=0, where=is_other), spreads=spreads)


def _typical_best(best: Vector, has_side: Mask) -> Vector:
    """For each side, the median over its documents. That of all sides counts as one more, for a side with few."""
    has_side = has_side & np.isfinite(best)
    overall = np.median(best[has_side])
    return np.array(
        [np.median(np.append(scores[has], overall)) for scores, has in zip(best.T, has_side.T, strict=True)]
    )


def _taught(
    untaught: SentenceRule, evidence: Evidence, features: Block, is_of_side: Mask, was_read: Mask, marks: Mask
) -> tuple[SentenceRule, float]:
    """A logistic model of which sentences readers mark for a side, where that `was_read`. Also its threshold."""
    from scipy import sparse
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    sentences, _ = np.nonzero(is_of_side)
    places = evidence.positions()[sentences], evidence.log_lengths()[sentences]
    cues = np.column_stack([evidence.support[is_of_side], evidence.subjectivity[is_of_side], *places])
    centres = cues.mean(axis=0)
    spreads = np.where(np.ptp(cues, axis=0) > 0, cues.std(axis=0), 1.0)
    read = np.flatnonzero(was_read[is_of_side])
    words = features.rows(sentences[read]).to_matrix()
    word_length = np.sqrt(np.sum(words.data.astype(np.float64) ** 2) / len(read)) or 1.0
    inputs = sparse.hstack([sparse.csr_array((cues[read] - centres) / spreads), words / word_length], format="csr")
    learnt = LogisticRegression(solver="liblinear", intercept_scaling=10, random_state=0)
    learnt.fit(inputs, marks[is_of_side][read])

    of_cues, of_words = np.split(learnt.coef_[0], [len(centres)])
    of_cues[0] = max(of_cues[0], _LEAST_SUPPORT)
    of_cues /= spreads
    unit = of_cues[0]
    subjectivity, position, length = (of_cues[1:] / unit).tolist()
    used = np.flatnonzero(of_words)
    taught = Weights(features.ids[used], of_words[used] / word_length / unit)
    rule = replace(untaught, subjectivity=subjectivity, position=position, length=length, taught=taught)

    # The threshold with the best F1 that the model's own chances lead one to expect.
    relevance = np.sort(evidence.scores(rule, features)[is_of_side])[::-1]
    chances = expit(unit * relevance + learnt.intercept_[0] - np.sum(of_cues * centres))
    expected_f1 = np.cumsum(chances) / (np.arange(1, len(chances) + 1) + chances.sum())
    last = int(expected_f1.argmax())
    return rule, float(relevance[last : last + 2].mean())
