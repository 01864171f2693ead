"""Split texts into sentences."""

import re
from itertools import accumulate, pairwise

import sentencex

_BREAK_TAG = re.compile(r"<\s*/?\s*br\s*/?\s*>", re.IGNORECASE)
_EMOTICON = re.compile(r"([:;=]['-]?)[()]")
# sentencex takes quadratic time in a line's length, so it gets a long line in pieces.
_PIECE = 5_000


def _segment(text: str, language: str) -> list[str]:
    """sentencex ends no sentence inside brackets, so it must not see those of :( and :)."""
    if ("(" not in text and ")" not in text) or not _EMOTICON.search(text):
        return sentencex.segment(language, text)
    lengths = map(len, sentencex.segment(language, _EMOTICON.sub(r"\1|", text)))
    return [text[start:stop] for start, stop in pairwise([0, *list(accumulate(lengths))[:-1], len(text)])]


def split_sentences(text: str, language: str) -> list[str]:
    """Line breaks and <br> end a sentence, as does the language's punctuation."""
    sentences = []
    for line in _BREAK_TAG.sub("\n", text).splitlines():
        unfinished = ""
        for start in range(0, len(line), _PIECE):
            found = _segment(unfinished + line[start : start + _PIECE], language)
            unfinished = found.pop() if start + _PIECE < len(line) and len(found) > 1 else ""
            sentences += found
    return list(filter(None, map(str.strip, sentences)))
