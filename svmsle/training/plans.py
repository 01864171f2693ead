"""Fill in what a recipe leaves to the data. docs/method.md gives the reasons for these numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmsle.engine.settings import Mode, Settings
from svmsle.errors import InputError
from svmsle.features import styles
from svmsle.features.featuriser import AsGiven, Documents, Featuriser
from svmsle.features.styles import Style
from svmsle.model.kinds import Scheme
from svmsle.model.recipe import MOST_ROUNDS, Recipe

if TYPE_CHECKING:
    from svmsle.model.classifier import Classifier

DEFAULT_SIZE = 30
# Documents of this many sentences, on average, may do better in the focused style.
LONG_DOCUMENT = 15


class Defaults(NamedTuple):
    """One way to train. A flat model's only score is halved, so it has a C of its own."""

    name: str
    style: Style | None
    C_per_document: float
    flat_C_per_document: float = 3.0
    init: str = "last"
    most_rounds: int = MOST_ROUNDS
    evens_classes: bool = False
    # The share of sentences that are relevant enough to explain, and how much a late place adds to relevance.
    relevant_share: float = 0.42
    late_bonus: float = 0.0


AS_GIVEN = Defaults("given", None, 0.25)
WORDS = Defaults("words", styles.WORDS, 0.25)
BIGRAMS = Defaults("bigrams", styles.BIGRAMS, 0.25)
BROAD = Defaults("broad", styles.BROAD, 0.7, 1.0, "strongest", 2, evens_classes=True)
FOCUSED = Defaults("focused", styles.FOCUSED, 0.15, evens_classes=True, late_bonus=0.6)
BROAD_ENCODED = BROAD._replace(style=styles.BROAD_ENCODED, C_per_document=0.6, relevant_share=0.34)
FOCUSED_ENCODED = FOCUSED._replace(
    style=styles.FOCUSED_ENCODED, C_per_document=0.035, relevant_share=0.34, late_bonus=0.3
)


@dataclass(frozen=True, eq=False)
class Plan:
    """All that one run of training needs."""

    recipe: Recipe
    scheme: Scheme
    defaults: Defaults
    featuriser: Featuriser
    settings: Settings
    labelled: int
    init: str
    rounds: int
    prior: Classifier | None

    def C_for(self, documents: int) -> float:
        """A given C is exactly that for all the labelled documents, and in proportion for more or fewer."""
        if self.recipe.C:
            return self.recipe.C * (documents / self.labelled)
        is_flat = self.settings.mode == Mode.FLAT
        default = self.defaults.flat_C_per_document if is_flat else self.defaults.C_per_document
        return (self.recipe.C_per_document or default) * documents

    def flat(self) -> Plan:
        """For the flat model that serves as a prior."""
        recipe = replace(self.recipe, prior=None, C=None, C_per_document=None)
        return replace(self, recipe=recipe, settings=Settings(Mode.FLAT), rounds=1)


def settings_of(recipe: Recipe) -> Settings:
    return Settings.checked(recipe.mode, recipe.size or DEFAULT_SIZE, recipe.norm, recipe.window)


def featuriser_for(recipe: Recipe, is_text: bool) -> Featuriser:
    """One that has learnt nothing yet. Nothing else asks whether documents are text or features."""
    if not is_text:
        recipe.refuse_text_options()
        return AsGiven()
    # Feature files need none of the text libraries, which are slow to import.
    from svmsle.features.encoders import open_encoder
    from svmsle.features.text import TextFeaturiser

    encoder = open_encoder(recipe.encoder, recipe.language_code) if recipe.has_encoder else None
    return TextFeaturiser(recipe.language_code, encoder)


def plans_for(
    recipe: Recipe, scheme: Scheme, featuriser: Any, documents: Documents, labelled: int, prior: Classifier | None
) -> list[Plan]:
    """The plans that held-out documents choose among. The first is for when there are too few to choose."""
    if prior is not None:
        featuriser = _from_prior(featuriser, prior.featuriser)
    if not featuriser.is_text:
        choices = [(AS_GIVEN, featuriser)]
    else:
        suited = featuriser.suited_to(documents, recipe.min_count, drops_rare_pairs=recipe.features == "auto")
        if prior is None:
            choices = [(own, suited.in_style(own.style)) for own in _text_defaults(recipe, scheme, documents)]
        else:
            choices = [(_defaults_like(prior), suited)]
    settings = settings_of(recipe)
    is_flat = settings.mode == Mode.FLAT
    return [
        Plan(
            recipe,
            scheme,
            defaults,
            own,
            settings,
            labelled,
            recipe.init or defaults.init,
            1 if is_flat else recipe.rounds or defaults.most_rounds,
            prior,
        )
        for defaults, own in choices
    ]


def _text_defaults(recipe: Recipe, scheme: Scheme, documents: Documents) -> list[Defaults]:
    if recipe.features != "auto":
        return [WORDS if recipe.features == "words" else BIGRAMS]
    broad, focused = (BROAD_ENCODED, FOCUSED_ENCODED) if recipe.has_encoder else (BROAD, FOCUSED)
    if recipe.mode == Mode.SENTENCES:  # With no document block, only the extraction can decide.
        return [focused]
    if scheme.models > 2 and not recipe.has_encoder:  # A second round adds little, and would be paid for many times.
        broad = broad._replace(most_rounds=1)
    # The focused style starts from the last sentences, where verdicts stand but topics do not.
    is_long = np.mean(np.diff(documents.offsets)) >= LONG_DOCUMENT
    return [broad, focused] if is_long and scheme.is_scale else [broad]


def _defaults_like(prior: Classifier) -> Defaults:
    encoded = (BROAD_ENCODED, FOCUSED_ENCODED) if prior.recipe.has_encoder else ()
    return next((own for own in (*encoded, BROAD, FOCUSED, WORDS) if own.name == prior.origin.style), BIGRAMS)


def _from_prior(own: Any, theirs: Any) -> Featuriser:
    """A prior's weights mean what they do only under its own features, so those are kept and extended."""
    if own.is_text != theirs.is_text:
        raise InputError("the prior and the training documents must both be text, or both be features")
    if not own.is_text:
        return own
    if not _is_same_encoder(own.encoder, theirs.encoder):
        raise InputError("the prior and the new model must have the same encoder, or both have none")
    return replace(theirs, language=own.language, encoder=own.encoder)


def _is_same_encoder(first: Any, second: Any) -> bool:
    if first is None or second is None:
        return first is second
    try:
        return bool(first.describe()["fingerprint"] == second.describe()["fingerprint"])
    except InputError:  # An object has no identity to compare, so its user is trusted.
        return True
