"""Find the documents that have some words, as a reader would count them."""

from collections.abc import Sequence
from functools import cached_property

import regex

from svmsle.text.characters import UNSPACED, folded
from svmsle.text.tokens import word_places, words_of

_PHRASE_OR_WORD = regex.compile(r'"([^"]*)"|(\S+)')
_IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
_LETTER = regex.compile(_IN_WORD, regex.VERSION1)


class Query:
    """Every word must occur whole, in any case. Quotation marks keep a phrase together, and * ends the start of one."""

    def __init__(self, text: str) -> None:
        terms = [phrase or word for phrase, word in _PHRASE_OR_WORD.findall(folded(text))]
        self._terms = [(words, term.endswith("*")) for term in terms if (words := _words_in(term))]
        self._patterns = [_pattern(words, is_start) for words, is_start in self._terms]

    def places_among(self, folded_texts: Sequence[str]) -> list[int]:
        places: Sequence[int] = range(len(folded_texts)) if self._terms else ()
        for (words, _), pattern in zip(self._terms, self._patterns, strict=True):
            longest = max(words, key=len)  # Looking for plain text is much the quicker.
            places = [at for at in places if longest in folded_texts[at] and pattern.search(folded_texts[at])]
        return list(places)

    def pieces(self, sentence: str) -> list[str]:
        """The sentence, cut so that every second piece is a hit."""
        whole = folded(sentence)
        spans = [found.span() for pattern in self._patterns for found in pattern.finditer(whole)]
        if not spans:
            return [sentence]
        # Folding can change the length, so the hits are traced back through the tokens.
        cuts: list[int] = []
        for (start, stop), place in zip(word_places(whole), word_places(sentence), strict=False):
            if any(first < stop and start < last for first, last in spans):
                joins_last = bool(cuts) and not sentence[cuts[-1] : place[0]].strip()
                cuts[-1:] = [place[1]] if joins_last else [*cuts[-1:], *place]
        return [sentence[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(sentence)], strict=True)]


def _words_in(term: str) -> list[str]:
    """Punctuation is dropped, unless the term has nothing else."""
    tokens = words_of(term.strip('"*'))
    return [token for token in tokens if token[0].isalnum()] or tokens


def _pattern(words: list[str], is_start: bool) -> "regex.Pattern[str]":
    before = f"(?<!{_IN_WORD})" if _LETTER.match(words[0]) else ""
    after = f"(?!{_IN_WORD})" if _LETTER.match(words[-1][-1]) and not is_start else ""
    return regex.compile(before + r"\W*".join(map(regex.escape, words)) + after, regex.VERSION1)


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def rows(self, query: Query) -> list[int]:
        return query.places_among(self._folded)

    @cached_property
    def _folded(self) -> list[str]:
        return list(map(folded, self._texts))
