"""The language that a page declares for its texts."""

from collections.abc import Sequence
from typing import Any

from svmsle.model.classifier import Classifier

_SAMPLE = 200
# These are a tenth of the tokens of most English, and next to none of another language's.
_ENGLISH_WORDS = frozenset({"the", "and", "of", "it", "my", "you", "this", "that", "with"})
_LEAST_ENGLISH_SHARE = 0.02


def language_for(classifier: Classifier, texts: Sequence[Any]) -> str:
    if not classifier.featuriser.is_text:
        return "en"
    return language_of(texts, classifier.text_featuriser("a language").language)


def language_of(texts: Sequence[Any], stated: str = "en") -> str:
    """The stated one, unless that is only the default and the first texts say otherwise."""
    if stated != "en" or not texts:
        return stated
    from svmsle.text.tokens import Texts  # Feature files need no text library.

    sample = Texts.of(texts[:_SAMPLE], stated)
    english = sum(sample.words[token] in _ENGLISH_WORDS for token in sample.tokens.tolist())
    if english >= _LEAST_ENGLISH_SHARE * len(sample.tokens):
        return stated
    from svmsle.analysis.themes.languages import languages_of  # Its word lists take a second to import.

    return languages_of(sample, stated).main
