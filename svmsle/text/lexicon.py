"""Sentence polarity from a word list, for the `lexicon` first guess."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from numbers import Real
from os import PathLike

import numpy as np

from svmsle.errors import FileError, InputError
from svmsle.formats.decoding import read_text
from svmsle.formats.files import FilePath
from svmsle.formats.spelling import plain
from svmsle.runtime.arrays import Vector
from svmsle.text.tokens import Texts, words_of

Lexicon = Mapping[str, float] | FilePath | None

_SCORE = r"""
    "?(?:(?P<score>[-+]?(?:\d++(?:[.,]\d++)?|\.\d++)(?:e[-+]?\d++)?)|(?P<name>pos|neg|neu)(?:itive|ative|tral)?)
    "?(?:[\t,;].*|\s*+)"""
# A tab is the surest separator: the word before it may hold commas or numbers.
_TABBED_ENTRY = re.compile(r'\s*+"?(?P<word>[^\t]+?)"?(?<!\s)\ *+\t\s*+' + _SCORE, re.VERBOSE | re.IGNORECASE)
_ENTRY = re.compile(r'\s*+"?(?P<word>.+?)"?(?<![\s,;])[\s,;]++' + _SCORE, re.VERBOSE | re.IGNORECASE)
# A numbered row, or a class with a flag after it: either would be read as something that it is not.
_OTHER_LAYOUT = re.compile(r'"?\d++"?[\t,;]"?[^\W\d].*[\t,;]|.+[\t,;]"?(pos|neg)\w*+"?[\t,;]"?\d', re.IGNORECASE)
# Any other heading could be an entry whose score is absent or mistyped.
_HEADING = re.compile(r'"?(word|term|token|phrase)s?"?\s*+[\s,;]"?[^\W\d]', re.IGNORECASE)
_NAMED_SCORES = {"pos": 1.0, "neg": -1.0, "neu": 0.0}


def read_lexicon(path: FilePath) -> dict[str, float]:
    """Read lines of a word and then a number, `positive` or `negative`. A heading may come first."""
    scores: dict[str, float] = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path)), 1):
        if line.startswith("# ") or not line.strip(' \t,;"'):
            continue
        if _OTHER_LAYOUT.match(line):
            raise FileError(path, f"expected a word first and then only its score, but found {line[:40]!r}", number)
        if entry := _TABBED_ENTRY.fullmatch(plain(line)) or _ENTRY.fullmatch(plain(line)):
            named = entry["name"]
            scores[entry["word"]] = _NAMED_SCORES[named.lower()] if named else float(entry["score"].replace(",", "."))
        elif scores or not _HEADING.match(plain(line)):
            advice = "" if scores else "; if that is a heading, put '# ' in front"
            raise FileError(path, f"expected a word and its score, but found {line[:40]!r}{advice}", number)
    if not scores:
        raise FileError(path, "is not a lexicon: no line has a word and then a score")
    return scores


@cache
def english_lexicon() -> dict[str, float]:
    """VADER's scores (Hutto and Gilbert, 2014). Every caller gets the same dictionary, so none may change it."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return {word: float(score) for word, score, *_ in rows}


def sentence_polarity(texts: Texts, lexicon: Lexicon) -> Vector:
    """Add up the scores of each sentence's words. The default lexicon is the English one."""
    if lexicon is None:
        lexicon = english_lexicon()
    elif isinstance(lexicon, str | PathLike):
        lexicon = read_lexicon(lexicon)
    numbers = {word: number for number, word in enumerate(texts.words)}
    owners = np.repeat(np.arange(len(texts.spans) - 1), np.diff(texts.spans))
    # Entries of one length are matched together. In an unspaced script most have several tokens.
    by_length: dict[int, dict[tuple[int, ...], float]] = {}
    for entry, score in lexicon.items():
        if not (isinstance(entry, str) and isinstance(score, Real) and np.isfinite(score)):
            raise InputError(f"a lexicon maps words to numbers, but this one maps {entry!r} to {score!r}")
        if (words := words_of(entry)) and all(word in numbers for word in words):
            by_length.setdefault(len(words), {})[tuple(numbers[word] for word in words)] = score
    polarity = np.zeros(len(texts.spans) - 1)
    for length, entries in by_length.items():
        starts = np.flatnonzero(owners[length - 1 :] == owners[: max(len(owners) - length + 1, 0)])
        for place in range(length):
            starts = starts[np.isin(texts.tokens[starts + place], [entry[place] for entry in entries])]
        phrases = zip(*(texts.tokens[starts + place].tolist() for place in range(length)), strict=True)
        np.add.at(polarity, owners[starts], [entries.get(phrase, 0.0) for phrase in phrases])
    if not polarity.any():
        raise InputError("no word of the lexicon occurs in the texts; give a lexicon for their language")
    return polarity
