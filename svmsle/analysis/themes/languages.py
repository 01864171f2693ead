"""Tell the language of texts by their function words, since a user often leaves it at its default."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmsle.analysis.themes.word_lists import LANGUAGES, word_lists
from svmsle.runtime.arrays import Ids, Vector
from svmsle.text.tokens import Texts

# Short words are shared by chance, so another language needs this many times the function words, and these more.
_LEAD_FACTOR = 1.5
_LEAD_WORDS = 3
# Documents in rarer languages cluster by their language, and not by what they say.
_LEAST_LANGUAGE_SHARE = 0.1


class Languages(NamedTuple):
    """The first of `codes` is that of the corpus. `numbers` has each document's place among them."""

    codes: list[str]
    numbers: Ids

    @property
    def main(self) -> str:
        return self.codes[0]

    def of_document(self, document: int) -> str:
        return self.codes[self.numbers[document]]

    def are_mostly_foreign(self, documents: Ids) -> bool:
        """Whether most of these documents are in languages that are rare in the corpus."""
        is_rare = np.bincount(self.numbers) < _LEAST_LANGUAGE_SHARE * len(self.numbers)
        return bool(is_rare[self.numbers[documents]].mean() > 0.5)


def languages_of(texts: Texts, stated: str) -> Languages:
    """A stated language other than the default is believed of the corpus, but not of each document."""
    candidates = list(dict.fromkeys([stated, *LANGUAGES]))
    uses = _function_word_uses(texts, candidates)
    main = int(_likeliest(uses.sum(axis=0, keepdims=True), 0)[0]) if stated == "en" else 0
    found = _likeliest(uses, main)
    used = list(dict.fromkeys([main, *np.unique(found).tolist()]))
    numbers = np.zeros(len(candidates), np.int64)
    numbers[used] = np.arange(len(used))
    return Languages([candidates[place] for place in used], numbers[found])


def _function_word_uses(texts: Texts, candidates: list[str]) -> Vector:
    """A row for each document and a column for each language."""
    # Latin letters stand alone in every language, as initials and units.
    telling = {word: place for place, word in enumerate(texts.words) if word.isalpha() and len(word.encode()) > 1}
    is_listed = np.zeros((len(texts.words), len(candidates)), np.float32)
    for column, language in enumerate(candidates):
        is_listed[[telling[word] for word in word_lists(language).function_words if word in telling], column] = 1
    ones = np.ones(len(texts.tokens), np.float32)
    return (
        sparse.csr_array((ones, texts.tokens, texts.spans[texts.offsets]), (len(texts), len(texts.words))) @ is_listed
    )


def _likeliest(uses: Vector, presumed: int) -> Ids:
    has_lead = uses.max(axis=1) >= _LEAD_FACTOR * uses[:, presumed] + _LEAD_WORDS
    return np.where(has_lead, uses.argmax(axis=1), presumed)
