"""Fill in what a recipe leaves to the data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from svmsle.data.documents import Documents, TextDocuments
from svmsle.data.examples import Examples
from svmsle.engine.corpus import Corpus
from svmsle.engine.settings import Mode, Settings
from svmsle.errors import InputError
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.features.styles import Style
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind, TwoClasses, kind_of
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Vector
from svmsle.runtime.executors import OnProgress, Spread
from svmsle.training import presets, priors
from svmsle.training.class_names import names_as_texts
from svmsle.training.presets import Learner, Preset

if TYPE_CHECKING:
    from svmsle.features.text import TextFeaturiser

# Under this many sentences, on average, there is nothing to choose from.
_SHORT_DOCUMENT = 2
# With fewer labels for each class, no model can learn which sentences matter.
_FEW_LABELS = 25


@dataclass(frozen=True, eq=False)
class Plan:
    """All that one run of training needs. `labelled` counts the documents of the whole training set."""

    recipe: Recipe
    kind: Kind
    preset: Preset
    featuriser: Featuriser
    labelled: int
    prior: Classifier | None
    # Of two classes, one that is only the lack of the other.
    absent_side: int | None = None
    # The classes' names, as the featuriser has read them, if they are evidence.
    class_names: TextDocuments | None = None
    # Whether a run begins by tuning the encoder on its training documents.
    tunes: bool = False

    @property
    def settings(self) -> Settings:
        return self.recipe.settings()

    @property
    def init(self) -> str:
        return self.recipe.init or self.preset.init

    @property
    def rounds(self) -> int:
        if self.recipe.mode == Mode.FLAT or self.preset.learner is not Learner.LATENT:
            return 1
        return self.recipe.rounds or self.preset.most_rounds

    @property
    def moves_thresholds(self) -> bool:
        """Two classes of features keep the original's threshold of 0."""
        return self.recipe.calibrate and (self.preset is not presets.AS_GIVEN or len(self.kind.classes) > 2)

    @property
    def has_fixed_size(self) -> bool:
        """Whether explanations are the paper's extractions."""
        return self.recipe.size is not None or self.recipe.window or self.preset is presets.AS_GIVEN

    def C_for(self, documents: int) -> float:
        """A given C is exactly that for all the labelled documents, and in proportion for more or fewer."""
        if self.recipe.C:
            return self.recipe.C * (documents / self.labelled)
        default = self.preset.flat_C_per_document if self.recipe.mode == Mode.FLAT else self.preset.C_per_document
        return (self.recipe.C_per_document or default) * documents

    def importance(self, examples: Examples) -> Vector | None:
        """The user's weight for each class."""
        chosen = self.recipe.class_weight
        if chosen is None:
            return None
        if isinstance(chosen, str):
            return self.kind.balancing(smoothed_shares(examples))
        names = self.kind.classes.names
        if not set(chosen) <= set(names):
            raise InputError(f"class_weight must have keys in {list(names)}, not {list(chosen)}")
        return np.array([chosen.get(name, 1.0) for name in names], np.float64)

    def in_rounds(self, rounds: int) -> Plan:
        return replace(self, recipe=replace(self.recipe, rounds=rounds))

    def flat(self) -> Plan:
        """For the flat model that serves as a prior."""
        return replace(self, recipe=replace(self.recipe, mode=int(Mode.FLAT), prior=None, C=None, C_per_document=None))


def featuriser_for(recipe: Recipe, examples: Examples) -> Featuriser:
    """One that has learnt nothing yet."""
    if isinstance(examples.documents, Corpus):
        recipe.refuse_text_options()
        return AsGiven()
    # Feature files need none of the text libraries, which are slow to import.
    from svmsle.features.encoders import open_encoder
    from svmsle.features.text import TextFeaturiser

    encoder = open_encoder(recipe.encoder, recipe.language_code) if recipe.has_encoder else None
    if encoder and recipe.tune:
        encoder.check_tunable()
    featuriser = TextFeaturiser(recipe.language_code, encoder)
    prior = priors.load(recipe.prior, featuriser)
    return priors.reading_alike(prior, featuriser) if prior else featuriser


def read_by(
    featuriser: Featuriser, examples: Examples, on_progress: OnProgress | None = None, spread: Spread | None = None
) -> Examples:
    """The examples as `fit` takes them, with the vectors of the featuriser's encoder if it has one."""
    return replace(examples, documents=featuriser.read(examples.documents, on_progress, spread))


def plans_for(recipe: Recipe, featuriser: Any, examples: Examples) -> list[Plan]:
    """The plans that held-out documents choose among. The first is for when there are too few to choose."""
    kind = kind_of(examples.classes, recipe.ordinal)
    prior = priors.load(recipe.prior, featuriser)
    if kind.classes.are_codes:
        recipe.refuse_latent_options()
    plan = Plan(
        recipe=recipe,
        kind=kind,
        preset=presets.POOLED_AS_GIVEN if kind.classes.are_codes else presets.AS_GIVEN,
        featuriser=featuriser,
        labelled=int(np.count_nonzero(examples.is_labelled)),
        prior=prior,
        absent_side=priors.absent_side(prior, kind) if prior else None,
    )
    documents = examples.documents
    if not isinstance(documents, TextDocuments):
        return [plan]
    featuriser = featuriser.suited_to(documents, recipe.min_count)
    if prior is not None:
        preset = _balanced(_preset_of(prior), plan)
        return [replace(plan, preset=preset, featuriser=priors.extending(prior, featuriser))]
    plans = [replace(plan, featuriser=featuriser)]
    for preset in _presets(plan, documents):  # Each takes over the axes of the one before, if they suit it.
        plans.append(_in_preset(plans[-1], preset, documents))
    return plans[1:]


def can_pool(plan: Plan) -> bool:
    """Whether one of two classes may be taken as only the lack of the other."""
    is_latent = plan.preset.learner is Learner.LATENT
    return is_latent and isinstance(plan.kind, TwoClasses) and not plan.prior and _leaves_learner_open(plan)


def pooled_plan(plan: Plan, absent_side: int, documents: Documents) -> Plan:
    preset = presets.POOLED_ENCODED if plan.recipe.has_encoder else presets.POOLED
    return replace(_in_preset(plan, preset, cast(TextDocuments, documents)), absent_side=absent_side)


def smoothed_shares(examples: Examples) -> Vector:
    """Only a code can be in no document, or in all."""
    half = 0.5 / np.count_nonzero(examples.is_labelled)
    shares = examples.shares()
    return np.where(shares <= 0, half, np.where(shares >= 1, 1 - half, shares))


def _leaves_learner_open(plan: Plan) -> bool:
    """Options that belong to the paper's model ask for it."""
    recipe = plan.recipe
    if recipe.features != "auto" or recipe.mode != Mode.SMOOTHED or recipe.C or recipe.C_per_document:
        return False
    return not (plan.has_fixed_size or recipe.latent_options())


def _presets(plan: Plan, documents: TextDocuments) -> list[Preset]:
    recipe = plan.recipe
    if plan.kind.classes.are_codes:
        pooled = presets.POOLED_ENCODED if recipe.has_encoder else presets.POOLED
        return [pooled if recipe.features == "auto" else pooled._replace(style=Style(recipe.features == "bigrams"))]
    if recipe.features != "auto":
        return [presets.WORDS if recipe.features == "words" else presets.BIGRAMS]
    broad = presets.BROAD_ENCODED if recipe.has_encoder else presets.BROAD
    focused = presets.FOCUSED_ENCODED if recipe.has_encoder else presets.FOCUSED
    if recipe.mode == Mode.SENTENCES:  # With no document block, only the extraction can decide.
        return [focused]
    sentences = np.mean(np.diff(documents.offsets))
    classes = len(plan.kind.classes)
    # The paper's model is trained once for each class, which takes too long for many.
    is_flat = sentences < _SHORT_DOCUMENT or plan.labelled < _FEW_LABELS * classes or classes > presets.MANY_CLASSES
    if is_flat and not plan.kind.is_rating and _leaves_learner_open(replace(plan, preset=broad)):
        return [presets.FLAT_ENCODED if recipe.has_encoder else presets.FLAT]
    # The focused style starts from the last sentences, where verdicts stand but topics do not.
    return [broad, focused] if sentences >= _SHORT_DOCUMENT and plan.kind.is_two_sided else [broad]


def _in_preset(plan: Plan, preset: Preset, documents: TextDocuments) -> Plan:
    preset = _balanced(preset, plan)
    featuriser = cast("TextFeaturiser", plan.featuriser).in_style(cast(Style, preset.style), documents)
    names = names_as_texts(plan.kind.classes) if preset.learner is Learner.FLAT else None
    return replace(plan, preset=preset, featuriser=featuriser, class_names=featuriser.read(names) if names else None)


def _balanced(preset: Preset, plan: Plan) -> Preset:
    classes = 2 if plan.kind.is_two_sided else len(plan.kind.classes)
    return presets.balanced(preset, plan.labelled, classes, plan.recipe.has_encoder)


def _preset_of(prior: Classifier) -> Preset:
    known = [presets.WORDS, presets.BROAD, presets.FOCUSED, presets.POOLED, presets.FLAT]
    if prior.recipe.has_encoder:
        known += [presets.BROAD_ENCODED, presets.FOCUSED_ENCODED, presets.POOLED_ENCODED, presets.FLAT_ENCODED]
    return {preset.name: preset for preset in known}.get(prior.origin.style, presets.BIGRAMS)
