"""A number for each sentence that depends only on its words and their order. Models store them."""

from zlib import crc32

import numpy as np

from svmsle.engine.blocks import Ids
from svmsle.engine.jit import Columns, Integers, IntegersOut, kernel
from svmsle.text.tokens import Texts

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def sentence_keys(texts: Texts) -> Ids:
    of_words = np.fromiter(map(crc32, map(str.encode, texts.words)), np.uint32, len(texts.words))
    keys = np.empty(len(texts.spans) - 1, np.int64)
    _hash_sentences(texts.tokens, texts.spans, of_words, keys)
    return keys


@kernel
def _hash_sentences(tokens: Columns, spans: Integers, of_words: Columns, keys: IntegersOut) -> None:
    for sentence in range(len(keys)):
        key = np.uint64(0)
        for at in range(spans[sentence], spans[sentence + 1]):
            key = (key ^ (key >> np.uint64(29)) ^ np.uint64(of_words[tokens[at]])) * _MULTIPLIER
        keys[sentence] = np.int64(key >> np.uint64(1))
