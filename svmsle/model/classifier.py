"""Engine models with all that it takes to use them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, NamedTuple, cast

from svmsle.data.classes import Classes, Targets
from svmsle.data.documents import Documents
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Model
from svmsle.engine.settings import Settings
from svmsle.engine.space import Weights
from svmsle.errors import InputError
from svmsle.features.featuriser import Familiarity, Featurised, Featuriser
from svmsle.formats.tables.columns import ColumnNames
from svmsle.model.kinds import Kind
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions, Rule
from svmsle.model.scorers import LatentModels, Scorer
from svmsle.model.scores import ModelScores
from svmsle.model.seen_texts import SeenTexts
from svmsle.model.sentence_rule import FIXED_SIZE, SentenceRule

if TYPE_CHECKING:
    from svmsle.features.text import TextFeaturiser

# Keeping the weights of every side would treble the memory of a model with very many classes.
_MOST_KEPT_SIDES = 32


class Origin(NamedTuple):
    """What training settled on, and the table's columns, which need not be named again."""

    style: str = "given"
    C: float | None = None
    rounds: int = 1
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    more_label_columns: tuple[str, ...] = ()
    # For a vocabulary that `featurize` wrote, the name of the data that it came from.
    source: str | None = None


class Judgement(NamedTuple):
    """All that a classifier makes of some documents."""

    documents: Documents
    corpus: Corpus
    familiarity: Familiarity
    scores: ModelScores
    predictions: Predictions


@dataclass(frozen=True, eq=False)
class Classifier:
    """The scorer has the models of the rule's kind of label. A vocabulary that `featurize` wrote has none."""

    featuriser: Featuriser
    scorer: Scorer
    rule: Rule
    sentence_rule: SentenceRule = FIXED_SIZE
    recipe: Recipe = field(default_factory=Recipe)
    origin: Origin = field(default_factory=Origin)
    seen: SeenTexts = field(default_factory=SeenTexts)

    @property
    def kind(self) -> Kind:
        return self.rule.kind

    @property
    def classes(self) -> Classes:
        return self.kind.classes

    @property
    def settings(self) -> Settings:
        return self.scorer.settings

    @property
    def is_trained(self) -> bool:
        return not isinstance(self.scorer, LatentModels) or bool(self.scorer.models)

    def latent_model(self, purpose: str) -> Model:
        """For the original's files, which hold one of the paper's models."""
        if not isinstance(self.scorer, LatentModels) or len(self.classes) != 2:
            raise InputError(
                f"{purpose} needs one of the paper's models, of two classes; use this one with svmsle explain"
            )
        return self.scorer.models[0]

    def text_featuriser(self, purpose: str) -> TextFeaturiser:
        """For a job that only text allows."""
        if not self.featuriser.is_text:
            raise InputError(f"{purpose} needs a model of text, and this one was trained on features")
        return cast("TextFeaturiser", self.featuriser)

    def remembering(self, columns: ColumnNames) -> Classifier:
        origin = self.origin._replace(
            text_columns=columns.text_columns,
            label_column=columns.label_column,
            more_label_columns=columns.more_label_columns,
        )
        return replace(self, origin=origin)

    def judge(self, documents: Documents, featurised: Featurised | None = None) -> Judgement:
        """`documents` come from the featuriser's `read`, and `featurised`, if the caller has it, from `transform`."""
        corpus, familiarity = featurised or self.featuriser.transform(documents)
        scores = self.scorer.score(corpus)
        predictions = self.rule.apply(scores.margins, familiarity.has_evidence)
        return Judgement(documents, corpus, familiarity, scores, predictions)

    def label(self, documents: Documents) -> tuple[Targets, Familiarity]:
        """The labels of `judge`, without the work that only probabilities and explanations need."""
        corpus, familiarity = self.featuriser.transform(documents)
        return self.rule.labels(self.scorer.margins(corpus), familiarity.has_evidence), familiarity

    def side_weights(self, side: int, block: str = "polarity") -> Weights:
        """The weights that score one block of features for a side."""
        weights = self._side_weights.get((side, block))
        if weights is None:
            if len(self._side_weights) >= _MOST_KEPT_SIDES:
                self._side_weights.clear()
            parts = []
            for model, factor in self.kind.side_models(side).items():
                ids, values = self.scorer.weights_of(model, block)
                parts.append(Weights(ids, (abs(factor) if block == "subjectivity" else factor) * values))
            weights = self._side_weights[side, block] = reduce(Weights.plus, parts)
        return weights

    @cached_property
    def _side_weights(self) -> dict[tuple[int, str], Weights]:
        return {}
