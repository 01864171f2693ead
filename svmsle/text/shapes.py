"""Turn long numbers, and mail and web addresses, into a word for their shape.

They name people and teach a model nothing. Each token keeps its place, so words can still be found in the text.
"""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import repeat

import numpy as np

from svmsle.runtime import parallel
from svmsle.runtime.jit import Indices, IndicesOut, Integers, helper, kernel
from svmsle.text.tokens import Texts

NUMBER = "[number]"
ADDRESS = "[address]"
# Shorter numbers are years, prices and models. A telephone's or an account's may be typed in groups.
_FEWEST_DIGITS = 7

# A word's role. A number's is its count of digits above these.
_WORD = 0
_AT = 1
_SCHEME = 2
_DOT = 3
_IN_NAME = 4
_IN_PATH = 5
_OTHER = 6
_DIGITS = 8
_ROLES = {
    "@": _AT,
    ".": _DOT,
    **dict.fromkeys(("http", "https", "www"), _SCHEME),
    **dict.fromkeys("-_+", _IN_NAME),
    **dict.fromkeys(":/?=&%#~", _IN_PATH),
}
_DIGIT = re.compile(r"\d")


def with_shapes(texts: Texts) -> Texts:
    """Writes over the tokens of `texts`, which may be large."""
    words = texts.words
    roles = np.fromiter(map(_ROLES.get, words, repeat(_WORD)), np.int64, len(words))
    others = np.flatnonzero(~np.fromiter(map(str.isalpha, words), np.bool_, len(words))).tolist()
    roles[others] = [_role(words[place]) for place in others]

    def write(first: int, last: int) -> bool:
        return _write_shapes(texts.tokens, texts.spans[first : last + 1], roles, len(roles))

    if not any(parallel.over_rows(write, texts.spans)):
        return texts
    return replace(texts, words=[*texts.words, NUMBER, ADDRESS])


@lru_cache(1 << 12)
def _role(word: str) -> int:
    digits = len(_DIGIT.findall(word))
    if word.isdecimal() or digits >= _FEWEST_DIGITS - 1:  # Letters and digits together make an id sooner.
        return _DIGITS + digits + (not word.isdecimal())
    return _ROLES.get(word, _WORD if word[0].isalnum() else _OTHER)


@helper
def _is_name(role: int) -> bool:
    return role in (_WORD, _SCHEME) or role > _DIGITS


@helper
def _name_edge(tokens: Indices, roles: Integers, at: int, step: int, limit: int) -> int:
    """From the name at `at`, the last one that dots or dashes join to it, going by `step` and short of `limit`."""
    while (limit - at) * step > 2 and _DOT <= roles[tokens[at + step]] <= _IN_NAME:
        if not _is_name(roles[tokens[at + 2 * step]]):
            break
        at += 2 * step
    return at


@helper
def _path_end(tokens: Indices, roles: Integers, at: int, stop: int) -> int:
    """From a scheme, the place after the last name that marks join to it."""
    end = at + 1
    for place in range(at + 1, stop):
        role = roles[tokens[place]]
        if _is_name(role) and place > end:
            end = place + 1
        elif not _DOT <= role <= _IN_PATH:
            break
    return end


@helper
def _number_end(tokens: Indices, roles: Integers, at: int, stop: int) -> int:
    """The place after the groups of digits that start at `at`, or `at` if they are too few."""
    end = at
    digits = 0
    for place in range(at, stop):
        role = roles[tokens[place]]
        if role > _DIGITS:
            digits += role - _DIGITS
            end = place + 1
        elif place > end or not _DOT <= role <= _IN_NAME:
            break
    return end if digits >= _FEWEST_DIGITS else at


@kernel
def _write_shapes(tokens: IndicesOut, spans: Integers, roles: Integers, number: int) -> bool:
    """The word `number` stands for a number, and the next for an address. Returns whether there were any."""
    has_any = False
    for sentence in range(len(spans) - 1):
        at = unwritten = spans[sentence]
        stop = spans[sentence + 1]
        while at < stop:
            role = roles[tokens[np.uint64(at)]]
            start = end = at
            if role > _DIGITS:
                end = _number_end(tokens, roles, at, stop)
            elif role == _SCHEME:
                end = _path_end(tokens, roles, at, stop)
                end = end if end > at + 1 else at
            elif role == _AT and at + 3 < stop and _is_name(roles[tokens[at + 1]]):
                last = _name_edge(tokens, roles, at + 1, 1, stop)
                end = last + 1 if last > at + 1 else at
                if at > unwritten and _is_name(roles[tokens[at - 1]]):
                    start = _name_edge(tokens, roles, at - 1, -1, unwritten - 1)
            if end == at:
                at += 1
                continue
            for place in range(start, end):
                tokens[place] = number + (role < _DIGITS)
            at = unwritten = end
            has_any = True
    return has_any
