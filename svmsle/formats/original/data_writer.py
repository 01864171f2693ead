"""Write the original's data files."""

from itertools import pairwise

import numpy as np

from svmsle.engine.blocks import Block
from svmsle.engine.corpus import Corpus
from svmsle.formats.files import FilePath, whole_file
from svmsle.formats.original.numbers import pairs
from svmsle.runtime.parallel import spans
from svmsle.runtime.ranges import places

_ENTRIES_AT_ONCE = 500_000


def _rows(block: Block, mark: bytes = b" ") -> list[bytes]:
    matrix = block.to_matrix()
    text, offsets = pairs(block.ids[matrix.indices], matrix.data, before=mark, after=b"")
    return [text[first:last] for first, last in pairwise(offsets[matrix.indptr].tolist())]


def write_corpus(path: FilePath, corpus: Corpus) -> None:
    entries = sum(part.pieces.entries for part in (*corpus.polarity.parts, *corpus.document.parts))
    with whole_file(path) as file:
        for start, stop in spans(corpus.offsets + np.arange(len(corpus) + 1), entries // _ENTRIES_AT_ONCE):
            batch = corpus[start:stop]
            sentences = zip(
                places(batch.offsets).tolist(), _rows(batch.polarity), _rows(batch.subjectivity, b" S"), strict=True
            )
            lines = [b"%d%b%b\n" % sentence for sentence in sentences]
            documents = zip(batch.labels, pairwise(batch.offsets), _rows(batch.document), strict=True)
            for label, (begin, end), features in documents:
                count = end - begin
                file.write(b"%d %d\n%b%d%b\n\n" % (label, count, b"".join(lines[begin:end]), count, features))
