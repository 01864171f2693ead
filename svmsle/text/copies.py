"""Find texts that are copies, or near-copies, of one another, in linear time."""

from contextlib import suppress

import numpy as np

from svmsle.runtime.arrays import Ids
from svmsle.runtime.jit import Floats32, Indices, IndicesOut, Integers, IntegersOut, helper, kernel
from svmsle.runtime.key_table import GOLDEN_RATIO
from svmsle.text.tokens import Texts, are_words

unsigned = np.uint64

# Near-copies share this much of their word pairs, by weight. One changed word in a sentence of ten leaves more.
_SHARED = 0.5
# A text is looked up by this many of its pairs, and each leads to this many earlier texts at most.
_SKETCH = 8
_LONGEST_CHAIN = 8
# Where nine texts in ten are long, a sample of this many pairs from such a text will do.
_ENOUGH_PAIRS = 40
# The table of pairs stays in the processor's cache. Pairs that share a slot only look a little commoner.
_MOST_SLOTS = 1 << 22
# What stands for a word's hash: a word that does not count, and one that takes the next word with it.
_SKIPPED = 0
_MENTION = 1


def fingerprints(texts: Texts) -> Ids:
    """Equal, in any process, for texts of the same words in the same order.

    Case, punctuation, shapes and what a retweet adds do not count.
    """
    hashes = np.empty(len(texts), np.int64)
    _hash_texts(texts.tokens, texts.spans[texts.offsets], _word_hashes(texts), hashes)
    return hashes


def near_copies(texts: Texts, fingerprints: Ids) -> Ids:
    """For each text, the first one that it nearly repeats, which may be itself.

    A pair of words weighs less the more texts have it, so a shared signature makes no copies. Each text is
    compared with first ones only, so no chain of small changes ties unlike texts together.
    """
    _, firsts, originals = np.unique(fingerprints, return_index=True, return_inverse=True)
    distinct = np.sort(firsts)
    bounds = texts.spans[texts.offsets]
    sampled = 1 / max(np.quantile(np.diff(bounds), 0.1) / _ENOUGH_PAIRS, 1) if len(texts) else 1.0
    counts = np.zeros(min(2 << int(sampled * len(texts.tokens)).bit_length(), _MOST_SLOTS), np.uint32)
    slots = np.empty(len(texts.tokens), np.uint32)
    ends = np.empty(len(distinct) + 1, np.int64)
    _list_pairs(texts.tokens, bounds, distinct, _word_hashes(texts), int(256 * sampled) + 1, counts, slots, ends)

    weights = np.log((len(distinct) + 1) / np.arange(1, len(distinct) + 1), dtype=np.float32)
    leaders = np.empty(len(distinct), np.int64)
    heads, marks = np.zeros((2, len(counts)), np.uint32)
    links = np.zeros(_SKETCH * len(distinct) + 1, np.uint32)
    _follow_leaders(slots, ends, counts, weights, heads, links, marks, np.zeros(len(distinct), np.uint32), leaders)
    return distinct[leaders][distinct.searchsorted(firsts)][originals]


def _word_hashes(texts: Texts) -> Indices:
    hashes = np.where(are_words(texts.words), texts.word_hashes | 2, np.uint32(_SKIPPED))
    for word, role in ("@", _MENTION), ("rt", _SKIPPED):
        with suppress(ValueError):
            hashes[texts.words.index(word)] = role
    return hashes


@helper
def _mixed(earlier: np.uint64, word: int) -> np.uint64:
    return (earlier ^ (earlier >> unsigned(29)) ^ unsigned(word)) * GOLDEN_RATIO


@kernel
def _hash_texts(tokens: Indices, bounds: Integers, word_hashes: Indices, hashes: IntegersOut) -> None:
    for text in range(len(hashes)):
        mixed = unsigned(0)
        previous = _SKIPPED
        for at in range(bounds[text], bounds[text + 1]):
            word = int(word_hashes[tokens[unsigned(at)]])
            mixed = _mixed(mixed, word) if (word > _MENTION) & (previous != _MENTION) else mixed
            previous = word
        hashes[text] = mixed >> unsigned(1)


@kernel
def _list_pairs(
    tokens: Indices,
    bounds: Integers,
    picks: Integers,
    word_hashes: Indices,
    sampled: int,
    counts: IndicesOut,
    slots: IndicesOut,
    ends: IntegersOut,
) -> None:
    """Picked text i gets the pairs slots[ends[i]:ends[i + 1]], and `counts` how often each slot is used.

    Only `sampled` pairs in 256 are listed, and the same ones in every text.
    """
    written = ends[0] = 0
    for place in range(len(picks)):
        before = previous = _SKIPPED
        for at in range(bounds[picks[place]], bounds[picks[place] + 1]):
            word = int(word_hashes[tokens[unsigned(at)]])
            counts_here = (word > _MENTION) & (previous != _MENTION)
            pair = np.int64(_mixed(unsigned(before) << unsigned(32), word) >> unsigned(32))
            slots[unsigned(written)] = pair & (len(counts) - 1)
            written += counts_here & (before != _SKIPPED) & (int(pair) >> 24 < sampled)
            before = word if counts_here else before
            previous = word
        ends[place + 1] = written
    for at in range(written):
        counts[slots[unsigned(at)]] += 1


@helper
def _sketch(pairs: Indices, counts: Indices, ranks: IntegersOut) -> int:
    """A sample of the pairs that other texts have too, drawn alike for every text and in favour of rare pairs.

    Each of `ranks` gets a pair's slot in its low half. Returns how many there are.
    """
    size = 0
    for slot in pairs:
        count = min(int(counts[slot]), 1 << 14)
        rank = (np.int64(_mixed(unsigned(0), slot) >> unsigned(48)) * count << 32) | slot
        if count < 2 or (size == _SKETCH and rank >= ranks[size - 1]):
            continue
        place = 0
        while place < size and ranks[place] < rank:
            place += 1
        if place == size or ranks[place] != rank:
            size = min(size + 1, _SKETCH)
            for later in range(size - 1, place, -1):
                ranks[later] = ranks[later - 1]
            ranks[place] = rank
    return size


@helper
def _likeliest_leader(ranks: Integers, heads: Indices, links: Indices, votes: IndicesOut) -> int:
    """The leader whose sketch has most of these pairs, or -1 if that is one among several."""
    best = -1
    most = min(len(ranks) - 1, 1)
    for is_counting in True, False:
        for rank in ranks:
            link = int(heads[rank & 0xFFFFFFFF])
            for _ in range(_LONGEST_CHAIN):
                if link == 0:
                    break
                leader = (link - 1) // _SKETCH
                votes[leader] = votes[leader] + 1 if is_counting else 0
                if votes[leader] > most:
                    best = leader
                    most = votes[leader]
                link = int(links[link])
    return best


@helper
def _are_alike(
    first: Indices, second: Indices, counts: Indices, weights: Floats32, marks: IndicesOut, stamp: int
) -> bool:
    """Weighted Jaccard similarity. `stamp` and the number after it must be new to `marks`."""
    either = both = 0.0
    for slot in first:
        either += weights[min(counts[slot], len(weights)) - 1] * (marks[slot] != stamp)
        marks[slot] = stamp
    for slot in second:
        weight = weights[min(counts[slot], len(weights)) - 1]
        both += weight * (marks[slot] == stamp)
        either += weight * (marks[slot] < stamp)
        marks[slot] = stamp + 1
    return both >= _SHARED * either


@kernel
def _follow_leaders(
    slots: Indices,
    ends: Integers,
    counts: Indices,
    weights: Floats32,
    heads: IndicesOut,
    links: IndicesOut,
    marks: IndicesOut,
    votes: IndicesOut,
    leaders: IntegersOut,
) -> None:
    """Give each text an earlier leader that it is like, or make it one.

    `heads` and `links` chain the leaders whose sketches have a slot. They, `marks` and `votes` must be zeroed.
    """
    ranks = np.empty(_SKETCH, np.int64)
    for text in range(len(leaders)):
        pairs = slots[ends[text] : ends[text + 1]]
        size = _sketch(pairs, counts, ranks)
        leader = _likeliest_leader(ranks[:size], heads, links, votes)
        if leader >= 0 and _are_alike(slots[ends[leader] : ends[leader + 1]], pairs, counts, weights, marks, 2 * text):
            leaders[text] = leader
            continue
        leaders[text] = text
        for place in range(size):
            slot = ranks[place] & 0xFFFFFFFF
            link = text * _SKETCH + place + 1
            links[link] = heads[slot]
            heads[slot] = link
