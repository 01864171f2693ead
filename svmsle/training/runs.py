"""One run of training: features from some examples, and then their models round by round."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import numpy as np

from svmsle.data.documents import Documents
from svmsle.data.examples import Examples
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.model import Model, Scores
from svmsle.engine.settings import Mode
from svmsle.engine.training import loop
from svmsle.engine.training.solver import Certificate
from svmsle.features.featuriser import Featuriser
from svmsle.model.rule import Rule
from svmsle.model.scorers import LatentModels, PooledModels, Scorer
from svmsle.model.scores import ModelScores
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Mask, Vector
from svmsle.runtime.executors import Spread
from svmsle.runtime.ranges import sample_of
from svmsle.training import priors
from svmsle.training.first_guess import first_guess
from svmsle.training.plans import Plan
from svmsle.training.presets import Learner
from svmsle.training.selection import at_round

OnPass = Callable[[Certificate], None] | None

# Self-training labels this share of the unlabelled documents: the surest of each class.
_PSEUDO_SHARE = 0.8
# What such a document weighs beside one with a label of the user's, since some of those labels are wrong.
_PSEUDO_WEIGHT = 0.3
# Scores of training documents only go into summaries, so a sample will do where they would take much memory.
_MOST_TRAINING_SCORES = 2_000_000


class Keep(Enum):
    """Which rounds' weights are wanted. They take much memory."""

    NONE = auto()
    LAST = auto()
    ALL = auto()


class TrainedRound(NamedTuple):
    """All the models after one round, and their scores on the training and on the held-out documents."""

    scorer: Scorer | None
    certificates: list[Certificate]
    changed: int
    training: ModelScores
    held_out: ModelScores | None


class Run(NamedTuple):
    """It trained on so many `documents`, and scored the `examples` among them. `has_evidence` is for held-out ones."""

    featuriser: Featuriser
    documents: int
    examples: Examples
    rounds: list[TrainedRound]
    has_evidence: Mask

    def at(self, number: int) -> TrainedRound:
        return at_round(self.rounds, number)

    def held_out_scores(self, number: int) -> ModelScores:
        scores = self.at(number).held_out
        assert scores is not None
        return scores


def run(
    plan: Plan,
    examples: Examples,
    held_out: Documents | None,
    keep: Keep,
    on_pass: OnPass = None,
    spread: Spread = parallel.map,
) -> Run:
    """`spread` runs the models, if there are several that are trained apart."""
    if not examples.is_labelled.all():
        examples = _with_pseudo_labels(plan, examples, on_pass)
    documents = len(examples)
    featuriser, corpus = plan.featuriser.fit(examples)
    unseen = None if held_out is None else featuriser.transform(held_out)
    if plan.preset.learner is Learner.LATENT:
        unseen_corpus = unseen.corpus if unseen else None
        rounds = _latent_rounds(plan, examples, featuriser, corpus, unseen_corpus, keep, on_pass, spread)
    else:  # Neither needs to alternate, so there is one round.
        if plan.preset.learner is Learner.POOLED:
            scorer, certificates = _pooled(plan, examples, featuriser, corpus, on_pass, spread)
        else:
            scorer, certificates = _flat(plan, examples, featuriser, corpus, on_pass)
        if examples.rationales is None and documents * plan.kind.model_count > _MOST_TRAINING_SCORES:
            sample = sample_of(documents, _MOST_TRAINING_SCORES // plan.kind.model_count)
            examples = examples[sample]
            corpus = corpus[sample]
        scores = scorer.score(corpus), scorer.score(unseen.corpus) if unseen else None
        rounds = [TrainedRound(None if keep is Keep.NONE else scorer, certificates, 0, *scores)]
    return Run(
        featuriser, documents, examples, rounds, unseen.familiarity.has_evidence if unseen else np.zeros(0, np.bool_)
    )


def _pooled(
    plan: Plan, examples: Examples, featuriser: Featuriser, corpus: Corpus, on_pass: OnPass, spread: Spread
) -> tuple[PooledModels, list[Certificate]]:
    from svmsle.training import pooled  # The commands on feature files need not load its kernels.

    share = {Mode.FLAT: 1.0, Mode.SENTENCES: 0.0}.get(plan.settings.mode, pooled.DOCUMENT_SHARE)
    start = PooledModels.zeros(plan.settings, np.zeros(0, np.int64), plan.kind.model_count, share)
    start = replace(start, sign=-1.0 if plan.absent_side == 1 else 1.0)
    if plan.prior:
        start = priors.pooled_start(plan.prior, plan.kind, featuriser, start)
    is_present = plan.kind.presence(examples.targets) ^ (start.sign < 0)
    marks = examples.rationales
    if marks is not None and marks.ndim == 1:
        marks = marks[:, None] & is_present.repeat(np.diff(corpus.offsets), axis=0)
    labels = pooled.PooledTargets(
        is_present, np.broadcast_to(examples.relative_weights()[:, None], is_present.shape), marks
    )
    C_per_document = plan.C_for(len(corpus)) / len(corpus)
    return pooled.train_pooled(start, corpus, labels, C_per_document, plan.recipe.epsilon, on_pass, spread)


def _flat(
    plan: Plan, examples: Examples, featuriser: Featuriser, corpus: Corpus, on_pass: OnPass
) -> tuple[PooledModels, list[Certificate]]:
    from svmsle.training import flat

    class_weights = examples.class_weights()
    costs = examples.relative_weights() / class_weights[examples.targets] / np.count_nonzero(class_weights)
    labels = flat.FlatTargets(examples.targets, plan.C_for(len(corpus)) * costs)
    start = PooledModels.zeros(plan.settings, corpus.document.ids, len(plan.kind.classes), document_share=1.0)
    if plan.prior:
        priors.add_to_flat(plan.prior, plan.kind, featuriser, start)
    if plan.class_names:
        flat.add_names(start, featuriser.transform(plan.class_names).corpus.document, corpus.document, labels)
    recipe = plan.recipe
    scorer, certificate = flat.train_flat(start, corpus.document, labels, recipe.epsilon, recipe.random_state, on_pass)
    return scorer, [certificate]


class _ModelRound(NamedTuple):
    model: Model | None
    certificate: Certificate
    changed: int
    training: Scores
    held_out: Scores | None


def _latent_rounds(
    plan: Plan,
    examples: Examples,
    featuriser: Featuriser,
    corpus: Corpus,
    unseen: Corpus | None,
    keep: Keep,
    on_pass: OnPass,
    spread: Spread,
) -> list[TrainedRound]:
    def train(number: int) -> list[_ModelRound]:
        labelled = corpus.labelled(plan.kind.signs(examples.targets, number))
        costs = _costs(plan, examples, labelled.labels)
        prior = priors.model_for(plan.prior, plan.kind, number, featuriser) if plan.prior else None
        if plan.recipe.prior == "flat":
            prior = next(_loop(plan.flat(), examples, labelled, None, costs, on_pass)).model
        rounds: list[_ModelRound] = []
        for result in _loop(plan, examples, labelled, prior, costs, on_pass):
            if rounds and keep is Keep.LAST:
                rounds[-1] = rounds[-1]._replace(model=None)
            model = None if keep is Keep.NONE else result.model
            held_out = None if unseen is None else result.model.score(unseen)
            rounds.append(_ModelRound(model, result.certificate, result.changed, result.scores, held_out))
        return rounds

    def together(results: list[_ModelRound]) -> TrainedRound:
        models, certificates, changes, training, held_out = zip(*results, strict=True)
        return TrainedRound(
            scorer=LatentModels(models) if all(models) else None,
            certificates=list(certificates),
            changed=sum(changes),
            training=ModelScores.of(training),
            held_out=None if unseen is None else ModelScores.of(held_out),
        )

    count = plan.kind.model_count
    by_model = list(spread(train, list(range(count)))) if count > 1 else [train(0)]
    numbers = range(1, max(map(len, by_model)) + 1)
    return [together([at_round(rounds, number) for rounds in by_model]) for number in numbers]


def _loop(
    plan: Plan, examples: Examples, corpus: Corpus, prior: Model | None, costs: Vector, on_pass: OnPass
) -> islice[loop.Round]:
    settings = plan.settings
    guess = None
    if settings.mode != Mode.FLAT:
        guess = first_guess(examples, corpus, plan.init, settings, plan.recipe.random_state)
    C = plan.C_for(len(corpus))
    rounds = loop.rounds(corpus, settings, guess, C, plan.recipe.epsilon, prior, costs, on_pass, plan.preset.ascends)
    return islice(rounds, plan.rounds)


def _costs(plan: Plan, examples: Examples, signs: Labels) -> Vector:
    """What each document weighs in one model's loss."""
    weights = examples.relative_weights()
    if plan.preset.evens_classes:
        # Training documents are nearly separable, so the user's weights do their work through the threshold.
        sides = (signs == 1).astype(np.intp)
        return weights / np.bincount(sides, weights)[sides]
    importance = plan.importance(examples)
    return weights if importance is None else weights * importance[examples.targets]


def _with_pseudo_labels(plan: Plan, examples: Examples, on_pass: OnPass) -> Examples:
    """Let a model of the labelled documents label the others that it is surest of, in the classes' own shares."""
    labelled = examples.labelled()
    unlabelled = np.flatnonzero(~examples.is_labelled)
    teacher = run(plan, labelled, examples.documents[unlabelled], Keep.NONE, on_pass)
    margins = teacher.held_out_scores(len(teacher.rounds)).margins[teacher.has_evidence]
    unlabelled = unlabelled[teacher.has_evidence]
    targets = examples.targets.copy()
    if len(unlabelled):
        offsets = plan.kind.offsets_for_shares(margins, labelled.classes.counts(labelled.targets) / len(labelled))
        predictions = replace(Rule.plain(plan.kind), offsets=offsets).apply(margins)
        strata = examples.classes.strata(predictions.labels)
        sureness = np.abs(predictions.margins)
        for stratum in np.unique(strata).tolist():
            members = np.flatnonzero(strata == stratum)
            surest = members[np.argsort(-sureness[members], kind="stable")[: round(_PSEUDO_SHARE * len(members))]]
            targets[unlabelled[surest]] = predictions.labels[surest]
    weights = examples.relative_weights() * np.where(examples.is_labelled, 1.0, _PSEUDO_WEIGHT)
    return replace(examples, targets=targets, weights=weights).labelled()
