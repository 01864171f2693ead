"""Write the original's data files."""

from itertools import pairwise

import numpy as np

from svmsle.engine.blocks import Block, Sparse
from svmsle.engine.corpus import Corpus, places
from svmsle.engine.jit import Bytes, BytesOut, Integers, IntegersOut, tight_kernel
from svmsle.engine.parallel import spans
from svmsle.formats.files import FilePath, whole_file
from svmsle.formats.original.numbers import as_json

_COMMA, _COLON, _SPACE, _S = b",: S"
_ENTRIES_AT_ONCE = 500_000


@tight_kernel
def _pair_up(ids: Bytes, values: Bytes, indptr: Integers, subjective: bool, text: BytesOut, ends: IntegersOut) -> None:
    """Write " id:value" for each entry, from two lists in which every number is followed by a comma."""
    id_at = value_at = at = 0
    for row in range(len(ends)):
        for _ in range(indptr[row + 1] - indptr[row]):
            text[at], text[at + 1] = _SPACE, _S
            at += 1 + subjective
            while ids[id_at] != _COMMA:
                text[at], at, id_at = ids[id_at], at + 1, id_at + 1
            text[at], at, id_at = _COLON, at + 1, id_at + 1
            while values[value_at] != _COMMA:
                text[at], at, value_at = values[value_at], at + 1, value_at + 1
            value_at += 1
        ends[row] = at


def _rows(block: Block, subjective: bool = False) -> list[bytes]:
    matrix = Sparse.of(block.to_matrix(), block.ids)
    ids, values = (
        np.frombuffer(as_json(numbers)[1:-1] + b",", np.uint8) for numbers in (matrix.ids[matrix.indices], matrix.data)
    )
    text, ends = np.empty(2 * len(ids) + len(values), np.uint8), np.empty(block.row_count, np.int64)
    _pair_up(ids, values, matrix.indptr, subjective, text, ends)
    content = text.tobytes()
    return [content[first:last] for first, last in pairwise([0, *ends.tolist()])]


def write_corpus(path: FilePath, corpus: Corpus) -> None:
    entries = sum(part.pieces.entries for part in (*corpus.polarity.parts, *corpus.document.parts))
    with whole_file(path) as file:
        for start, stop in spans(corpus.offsets + np.arange(len(corpus) + 1), entries // _ENTRIES_AT_ONCE):
            batch = corpus[start:stop]
            sentences = zip(
                places(batch.offsets).tolist(), _rows(batch.polarity), _rows(batch.subjectivity, True), strict=True
            )
            lines = [b"%d%b%b\n" % sentence for sentence in sentences]
            documents = zip(batch.labels, pairwise(batch.offsets), _rows(batch.document), strict=True)
            for label, (begin, end), features in documents:
                count = end - begin
                file.write(b"%d %d\n%b%d%b\n\n" % (label, count, b"".join(lines[begin:end]), count, features))
