"""Fill in what a recipe leaves to the data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.engine.corpus import Corpus
from svmsle.engine.settings import Mode, Settings
from svmsle.errors import InputError
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.features.styles import Style
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind, kind_of
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Vector
from svmsle.runtime.executors import OnProgress, Spread
from svmsle.training import presets, priors
from svmsle.training.presets import Preset

if TYPE_CHECKING:
    from svmsle.features.text import TextFeaturiser

# Documents of this many sentences, on average, may do better in the focused style.
_LONG_DOCUMENT = 15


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

    @property
    def settings(self) -> Settings:
        return self.recipe.settings()

    @property
    def init(self) -> str:
        return self.recipe.init or self.preset.init

    @property
    def rounds(self) -> int:
        return (
            1 if self.recipe.mode == Mode.FLAT or self.preset.pooling else self.recipe.rounds or self.preset.most_rounds
        )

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
    return TextFeaturiser(recipe.language_code, encoder)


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
    choices = [(presets.POOLED_AS_GIVEN if kind.classes.are_codes else presets.AS_GIVEN, featuriser)]
    if isinstance(examples.documents, TextDocuments):
        choices = _text_choices(recipe, kind, featuriser, examples.documents, prior)
    labelled = int(np.count_nonzero(examples.is_labelled))
    absent_side = priors.absent_side(prior, kind) if prior else None
    return [Plan(recipe, kind, preset, styled, labelled, prior, absent_side) for preset, styled in choices]


def pooled_plan(plan: Plan, absent_side: int) -> Plan | None:
    """The same for two classes of which one is only the lack of the other, unless the recipe asks for the paper's."""
    if plan.prior or plan.preset.pooling or plan.recipe.features != "auto" or plan.recipe.latent_options():
        return None
    if plan.recipe.mode != Mode.SMOOTHED or plan.has_fixed_size or plan.recipe.C or plan.recipe.C_per_document:
        return None
    preset = presets.POOLED_ENCODED if plan.recipe.has_encoder else presets.POOLED
    featuriser = cast("TextFeaturiser", plan.featuriser).in_style(cast(Style, preset.style))
    return replace(plan, preset=preset, featuriser=featuriser, absent_side=absent_side)


def smoothed_shares(examples: Examples) -> Vector:
    """Only a code can be in no document, or in all."""
    half = 0.5 / np.count_nonzero(examples.is_labelled)
    shares = examples.shares()
    return np.where(shares <= 0, half, np.where(shares >= 1, 1 - half, shares))


def _text_choices(
    recipe: Recipe, kind: Kind, featuriser: TextFeaturiser, documents: TextDocuments, prior: Classifier | None
) -> list[tuple[Preset, Any]]:
    if prior is not None:
        featuriser = priors.extending(prior, featuriser)
    featuriser = featuriser.suited_to(documents, recipe.min_count)
    if prior is not None:
        return [(_preset_of(prior), featuriser)]
    return [(preset, featuriser.in_style(preset.style)) for preset in _presets(recipe, kind, documents) if preset.style]


def _presets(recipe: Recipe, kind: Kind, documents: TextDocuments) -> list[Preset]:
    if kind.classes.are_codes:
        pooled = presets.POOLED_ENCODED if recipe.has_encoder else presets.POOLED
        return [pooled if recipe.features == "auto" else pooled._replace(style=Style(recipe.features == "bigrams"))]
    if recipe.features != "auto":
        return [presets.WORDS if recipe.features == "words" else presets.BIGRAMS]
    broad = presets.BROAD_ENCODED if recipe.has_encoder else presets.BROAD
    focused = presets.FOCUSED_ENCODED if recipe.has_encoder else presets.FOCUSED
    if recipe.mode == Mode.SENTENCES:  # With no document block, only the extraction can decide.
        return [focused]
    # The focused style starts from the last sentences, where verdicts stand but topics do not.
    is_long = np.mean(np.diff(documents.offsets)) >= _LONG_DOCUMENT
    return [broad, focused] if is_long and kind.is_two_sided else [broad]


def _preset_of(prior: Classifier) -> Preset:
    known = [presets.WORDS, presets.BROAD, presets.FOCUSED, presets.POOLED]
    if prior.recipe.has_encoder:
        known += [presets.BROAD_ENCODED, presets.FOCUSED_ENCODED, presets.POOLED_ENCODED]
    return {preset.name: preset for preset in known}.get(prior.origin.style, presets.BIGRAMS)
