"""Find the sentences of each topic in a corpus of any size."""

from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from svmsle.analysis.themes.clusters import Clusters, Grain
from svmsle.analysis.themes.spaces import EncoderSpace, WordSpace
from svmsle.analysis.themes.terms import Role, TopicTerms
from svmsle.features.encoders import Encoder
from svmsle.runtime.arrays import Ids
from svmsle.runtime.executors import OnProgress
from svmsle.runtime.ranges import sum_ranges

# Topics are learnt from this many sentences, in which one of a thousand still has twenty. All are then placed.
_SAMPLE = 20_000
# This many vectors are held at a time.
_BATCH = 20_000


def topic_sentences(
    terms: TopicTerms,
    sentences: Sequence[str],
    rows: Ids,
    grain: Grain,
    wanted: int | None,
    encoder: Encoder | None,
    on_progress: OnProgress | None,
) -> list[Ids]:
    """Which of these rows of the sentences each topic has, the most typical first."""
    if not len(rows):
        return []
    # Copies count once. The order of their keys is as good as random, and does not depend on that of the documents.
    keys = terms.texts.sentence_keys()[rows]
    spellings = np.array([crc32(sentences[row].encode(errors="replace")) for row in rows.tolist()])
    order = np.lexsort((spellings, keys))
    rows = rows[order]
    _, firsts, copy_of = np.unique(keys[order], return_index=True, return_inverse=True)
    distinct = rows[firsts]
    sample = distinct[:_SAMPLE]
    lengths = sum_ranges(terms.roles != Role.PUNCTUATION, terms.texts.spans)

    # A sum that threads share can differ in its last bits, and k-means would make that a different answer.
    with threadpool_limits(1, "blas"):
        space: EncoderSpace | WordSpace
        if encoder is None:
            space = WordSpace(terms.presence, sample)
        else:
            space = EncoderSpace(terms.presence, sample, sentences, encoder, on_progress)
        vectors = space.vectors(sample)
        is_placed = vectors.any(axis=1)
        if not is_placed.any():
            return []
        with threadpool_limits(1, "openmp"):
            clusters = Clusters.of(vectors[is_placed], terms.presence[sample[is_placed]], grain, wanted)
        closeness = [
            clusters.memberships(space.vectors(batch), terms.presence[batch], lengths[batch])
            for batch in np.split(distinct, range(_BATCH, len(distinct), _BATCH))
        ]

    by_topic = sparse.vstack(closeness).tocsr()[copy_of].T.tocsr()
    topics = []
    for start, stop in pairwise(by_topic.indptr):
        typical_first = np.argsort(-by_topic.data[start:stop], kind="stable")
        topics.append(rows[by_topic.indices[start:stop][typical_first]])
    return topics
