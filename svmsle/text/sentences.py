"""Split texts into sentences."""

import re

import sentencex

_BREAK_TAG = re.compile(r"<\s*/?\s*br\s*/?\s*>", re.IGNORECASE)
# sentencex takes quadratic time in a line's length, so it gets a long line in pieces.
_PIECE = 5_000


def split_sentences(text: str, language: str) -> list[str]:
    """Line breaks and <br> end a sentence, as does the language's punctuation."""
    sentences = []
    for line in _BREAK_TAG.sub("\n", text).splitlines():
        unfinished = ""
        for start in range(0, len(line), _PIECE):
            found = sentencex.segment(language, unfinished + line[start : start + _PIECE])
            unfinished = found.pop() if start + _PIECE < len(line) and len(found) > 1 else ""
            sentences += found
    return list(filter(None, map(str.strip, sentences)))
