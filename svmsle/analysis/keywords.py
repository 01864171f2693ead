"""The terms that can name a reason: no function words, no verdicts, and one term for the forms of a word."""

from __future__ import annotations

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex
import snowballstemmer
import stopwordsiso
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from svmsle.runtime.arrays import Ids
from svmsle.runtime.ranges import gather
from svmsle.text.characters import UNSPACED
from svmsle.text.tokens import Texts, words_of

# They say that something was good or bad, or how much so, but not what it was.
_ENGLISH_VERDICTS = """
    amazing amazed awesome awful bad beautiful best better brilliant disappoint disappointed disappointing
    disappointment dislike dreadful enjoy enjoyable enjoyed enjoying enjoys excellent exceptional fabulous fantastic
    favorite favourite fine glad good great happily happy hate hated horrible impressed impressive incredible letdown
    like liked likes love loved lovely loves loving nice ok okay outstanding perfect perfectly pleasant pleased poor
    recommend recommended regret regrets satisfied star stars super superb terrible terrific thank thanks unhappy
    wonderful worse worst avoid experience overall absolutely actually definitely especially extremely highly
    deeply honestly incredibly just pretty quite really sadly simply totally truly unfortunately"""
# scikit-learn's list lacks the first of these, and the second can be reasons.
_ENGLISH_FILLER = """
    able ask asked bit came come comes coming did does doing dont didnt far feel felt gave gets getting given goes
    going got know let little look looked looking looks lot lots make makes making need needed needs new said say
    says sure tell thing things think thought time times told took tried try trying use used using want wanted way
    went buy buying bought day days having item place product purchase purchased"""
_ENGLISH_KEPT = "bill empty fire front full system thick thin"

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip

_VOCABULARY = 20_000  # Rarer words name no theme, and stemming is slow.
# A name has at most this many words or, in a script without spaces, characters.
_MOST_WORDS = 3
_MOST_CHARACTERS = 12
# A word joins a name if it stands beside this share of the name's uses.
_USUAL_SHARE = 0.4
_IS_UNSPACED = regex.compile(UNSPACED, regex.VERSION1).match


@cache
def _stop_words(language: str) -> frozenset[str]:
    if language == "en":  # The list of stopwordsiso has words such as "room", "small" and "value".
        added = f"{_ENGLISH_FILLER} {_ENGLISH_VERDICTS}".split()
        return ENGLISH_STOP_WORDS.union(added).difference(_ENGLISH_KEPT.split())
    return frozenset("".join(words_of(word)) for word in stopwordsiso.stopwords(language) if " " not in word)


def _likeliest_language(counts: Counter[str]) -> str:
    """The one whose function words are most used, since a model's language is often left at its default."""
    uses = {
        language: sum(counts[word] for word in _stop_words(language) if word.isalpha())
        for language in sorted(stopwordsiso.langs())
    }
    return max(uses, key=uses.__getitem__)


class Phrase(NamedTuple):
    text: str
    terms: set[int]


@dataclass(frozen=True, eq=False)
class Keywords:
    """The terms of some texts. In a script without spaces, a term is two characters.

    `at` has the term that starts at each token, or -1. `presence` is a SciPy array with a row for each sentence.
    """

    texts: Texts
    at: Ids
    presence: Any
    has_verdicts: bool

    @classmethod
    def of(cls, texts: Texts) -> Keywords:
        counts = Counter(dict(zip(texts.words, np.bincount(texts.tokens).tolist(), strict=True)))
        language = _likeliest_language(counts)
        stop_words = _stop_words(language)
        content = [word for word, _ in counts.most_common(_VOCABULARY) if _is_content(word, stop_words)]
        stems = dict(zip(content, _stems(content, language), strict=True))
        numbers = {stem: number for number, stem in enumerate(sorted(set(stems.values())))}
        at = np.array([numbers[stems[word]] if word in stems else -1 for word in texts.words], np.int64)[texts.tokens]
        starts, pairs = _character_pairs(texts, stop_words)
        at[starts] = len(numbers) + pairs

        rows = np.repeat(np.arange(len(texts.spans) - 1), np.diff(texts.spans))[at >= 0]
        shape = len(texts.spans) - 1, at.max(initial=0) + 1
        presence = sparse.csr_array((np.ones(len(rows), np.bool_), (rows, at[at >= 0])), shape)
        return cls(texts, at, presence.astype(np.float64), has_verdicts=language != "en")

    def phrase(self, term: int, sentences: Ids) -> Phrase:
        """A term's commonest form in some sentences, with the words that usually stand beside it."""
        tokens = self.texts.tokens
        words = self.texts.words
        places = gather(self.texts.spans, sentences)[0]
        places = places[self.at[places] == term]
        places = places[tokens[places] == np.bincount(tokens[places]).argmax()]
        if _IS_UNSPACED(words[tokens[places[0]]]):
            span = self._usual_span(places, 2, _MOST_CHARACTERS)
            return Phrase("".join(words[token] for token in tokens[span]), set(self.at[span[:-1]].tolist()) - {-1})
        span = self._usual_span(places, 1, _MOST_WORDS)
        content = span[self.at[span] >= 0]
        text = " ".join(words[token] for token in tokens[content[0] : content[-1] + 1])
        return Phrase(text, set(self.at[content].tolist()))

    def _usual_span(self, starts: Ids, length: int, longest: int) -> Ids:
        """Lengthen equal runs of tokens, forwards and then backwards, while enough of them agree. Returns one."""
        tokens = self.texts.tokens
        spans = self.texts.spans
        enough = max(3, _USUAL_SHARE * len(starts))
        for is_forwards in True, False:
            while length < longest:
                rows = spans.searchsorted(starts, "right") - 1
                beside = starts + length if is_forwards else starts - 1
                inside = np.flatnonzero((spans[rows] <= beside) & (beside < spans[rows + 1]))
                votes = np.bincount(tokens[beside[inside]], minlength=1)
                if votes.max() < enough or unicodedata.category(self.texts.words[votes.argmax()][0])[0] not in "LM":
                    break
                agreeing = inside[tokens[beside[inside]] == votes.argmax()]
                starts = np.minimum(starts, beside)[agreeing]
                length = length + 1
        return starts[0] + np.arange(length)


def _is_content(word: str, stop_words: frozenset[str]) -> bool:
    if len(word) < 2 or not word[0].isalpha() or word in stop_words or word.endswith("n't"):
        return False
    return any(len(part) > 2 and part not in stop_words for part in word.split("'")) or "'" not in word


def _stems(words: list[str], language: str) -> list[str]:
    if language not in _STEMMERS:
        return words
    return snowballstemmer.stemmer(_STEMMERS[language]).stemWords(words)


def _character_pairs(texts: Texts, stop_words: frozenset[str]) -> tuple[Ids, Ids]:
    """The tokens at which two characters of a script without spaces start, and a number for each distinct pair."""
    is_letter = np.array([bool(_IS_UNSPACED(word)) and word not in stop_words for word in texts.words], np.bool_)
    follows = np.append(is_letter[texts.tokens], False)
    follows[texts.spans] = False
    starts = np.flatnonzero(is_letter[texts.tokens] & follows[1:])
    width = len(texts.words)
    keys = texts.tokens[starts].astype(np.int64) * width + texts.tokens[starts + 1]
    distinct, numbers = np.unique(keys, return_inverse=True)
    pairs = (texts.words[key // width] + texts.words[key % width] for key in distinct.tolist())
    is_kept = np.array([pair not in stop_words for pair in pairs], np.bool_)[numbers]
    return starts[is_kept], numbers[is_kept]
