"""Which encoder, if any, finds the topics."""

import warnings
from typing import Any

from svmsle.errors import DataWarning, InputError
from svmsle.features.encoders import Encoder, open_encoder
from svmsle.model.classifier import Classifier

# It groups by topic. The default for classifying English groups partly by tone.
ENGLISH_TOPIC_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def topic_encoder(choice: Any, language: str, classifier: Classifier | None) -> Encoder | None:
    """The user's `choice` or, if that is None, the model's. A choice with no name gets the best for topics."""
    if choice is False:
        return None
    if choice is not None:
        return _opened(choice, language)
    if classifier is None:
        return None
    if classifier.recipe.encoder is True:
        try:
            return _opened(True, language)
        except InputError as error:
            warnings.warn(f"the themes use the model's encoder, and are rougher, since {error}", DataWarning, 2)
    return classifier.featuriser.encoder


def _opened(choice: Any, language: str) -> Encoder:
    return open_encoder(ENGLISH_TOPIC_MODEL if choice is True and language == "en" else choice, language)
