"""The terms that say what a sentence is about: no function words, no verdicts, and one term for a word's forms."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from svmsle.analysis.themes.languages import Languages
from svmsle.analysis.themes.word_lists import WordLists, stems_of, word_lists
from svmsle.runtime.arrays import Ids, Mask
from svmsle.text.characters import UNSPACED
from svmsle.text.tokens import Texts, words_of

NO_TERM = -1
_MOST_WORDS = 20_000  # Rarer words name no theme, and stemming is slow.
_IS_UNSPACED = regex.compile(UNSPACED, regex.VERSION1).match


class Role(IntEnum):
    PUNCTUATION = 0
    FUNCTION = 1
    NEGATION = 2
    VERDICT = 3
    CONTENT = 4
    # Of a script without spaces, in which a term is two of them.
    CHARACTER = 5


@dataclass(frozen=True, eq=False)
class TopicTerms:
    """`at` has the term that starts at each token, as a place in `stems`, and `roles` has each token's role.

    `presence` is a SciPy array with a row for each sentence and a column for each term.
    """

    texts: Texts
    languages: Languages
    stems: list[str]
    at: NDArray[np.int32]
    roles: NDArray[np.int8]
    presence: Any

    @classmethod
    def of(cls, texts: Texts, languages: Languages) -> TopicTerms:
        roles = np.empty(len(texts.tokens), np.int8)
        at = np.empty(len(texts.tokens), np.int32)
        numbers: dict[str, int] = {}
        token_languages = languages.numbers.astype(np.int8).repeat(np.diff(texts.spans[texts.offsets]))
        for number, language in enumerate(languages.codes):
            is_in_language = token_languages == number
            tokens = texts.tokens[is_in_language]
            word_roles, word_terms = _read_words(texts.words, np.bincount(tokens), language, numbers)
            roles[is_in_language] = word_roles[tokens]
            at[is_in_language] = word_terms[tokens]
        _read_character_pairs(texts, word_lists(languages.main), roles, at, numbers)

        # Alphabetical numbers do not depend on the order of the documents.
        stems = sorted(numbers)
        renumbered = np.full(len(stems) + 1, NO_TERM, np.int32)
        renumbered[[numbers[stem] for stem in stems]] = np.arange(len(stems))
        at = renumbered[at]
        places = np.flatnonzero(at != NO_TERM)
        shape = len(texts.spans) - 1, len(stems)
        uses = sparse.csr_array((np.ones(len(places), np.bool_), at[places], places.searchsorted(texts.spans)), shape)
        uses.sum_duplicates()
        return cls(texts, languages, stems, at, roles, uses.astype(np.float32))

    def among(self, phrases: Iterable[str]) -> Mask:
        """Which terms these phrases have."""
        words = [word for phrase in phrases for word in words_of(phrase.replace("_", " "))]
        wanted = {*stems_of(words, self.languages.main), *map(str.__add__, words, words[1:])}
        return np.array([stem in wanted for stem in self.stems], np.bool_)


def _read_words(words: list[str], counts: Ids, language: str, numbers: dict[str, int]) -> tuple[NDArray, NDArray]:
    """The role and the term of each word that is used. New stems are added to `numbers`."""
    lists = word_lists(language)
    roles = np.zeros(len(counts), np.int8)
    terms = np.full(len(counts), NO_TERM, np.int32)
    used = sorted(np.flatnonzero(counts).tolist(), key=lambda place: (-counts[place], words[place]))
    stems = stems_of([_without_clitic(words[place]) for place in used[:_MOST_WORDS]], language)
    for rank, place in enumerate(used):
        stem = stems[rank] if rank < len(stems) else None
        roles[place] = role = _role(words[place], stem, lists)
        if stem and role == Role.CONTENT:
            terms[place] = numbers.setdefault(stem, len(numbers))
    return roles, terms


def _without_clitic(word: str) -> str:
    """Such as accueil for l'accueil, and hotel for hotel's."""
    return max(word.split("'"), key=len)


def _role(word: str, stem: str | None, lists: WordLists) -> Role:
    if not word[0].isalnum() and not _IS_UNSPACED(word):
        return Role.PUNCTUATION
    if word in lists.negations:
        return Role.NEGATION
    if stem in lists.verdict_stems:
        return Role.VERDICT
    bare = _without_clitic(word)
    if word in lists.function_words or bare in lists.function_words or not word[0].isalpha():
        return Role.FUNCTION
    if _IS_UNSPACED(word):
        return Role.CHARACTER
    is_too_short = len(bare) < (2 if bare == word else 3)
    return Role.FUNCTION if is_too_short else Role.CONTENT


def _read_character_pairs(texts: Texts, lists: WordLists, roles: NDArray, at: NDArray, numbers: dict[str, int]) -> None:
    """Write the terms and verdicts of scripts without spaces into `at`, `roles` and `numbers`."""
    is_character = roles == Role.CHARACTER
    continues = np.append(is_character, False)
    continues[texts.spans] = False
    starts = np.flatnonzero(is_character & continues[1:])
    width = len(texts.words)
    keys = texts.tokens[starts].astype(np.int64) * width + texts.tokens[starts + 1]
    distinct, pair_numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    pairs = [texts.words[key // width] + texts.words[key % width] for key in distinct.tolist()]

    # A pair that is rarer than one that overlaps it most likely straddles two words.
    uses = np.zeros(len(roles) + 1, np.int32)
    uses[starts] = counts[pair_numbers]
    is_word = (uses[starts] >= uses[starts - 1]) & (uses[starts] >= uses[starts + 1])
    verdicts = starts[np.array([pair in lists.verdict_stems for pair in pairs], np.bool_)[pair_numbers]]
    roles[verdicts] = roles[verdicts + 1] = Role.VERDICT
    is_word &= (roles[starts] == Role.CHARACTER) & (roles[starts + 1] == Role.CHARACTER)
    terms = [NO_TERM if pair in lists.function_words else numbers.setdefault(pair, len(numbers)) for pair in pairs]
    at[starts[is_word]] = np.array(terms, np.int32)[pair_numbers[is_word]]
