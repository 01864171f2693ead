"""Read the original's data files."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.blocks import Block, Sparse
from svmsle.engine.corpus import LARGEST_ID, Corpus
from svmsle.errors import FileError
from svmsle.formats.files import FilePath, read_chunks
from svmsle.formats.original import scanner
from svmsle.formats.original.scanner import Fault
from svmsle.runtime import parallel
from svmsle.runtime.ranges import offsets_of

LARGEST_DOCUMENT = 64 << 20

# A label and a count are the only two words that stand alone on a line without a colon.
_HEADER = re.compile(rb"[\r\n][ \t]*+(?=[-+.\d]++[ \t]++[-+.\deE]++[ \t]*+[\r\n#])")
_WORD = re.compile(rb"[^ \t\r\n]{0,40}")
_LINE = re.compile(rb"[^\r\n]{0,40}")

_CAUSES = {
    Fault.HEADER: "expected a document's label and sentence count, such as '1 12', but found {line}",
    Fault.LABEL: "the label {word} is not 1, -1 or 0",
    Fault.COUNT: f"the sentence count {{word}} is not a whole number from 0 to {scanner.MOST_SENTENCES:,}",
    Fault.INDEX: "a line must start with its index, but this one starts with {word}",
    Fault.PAIR: "{word} is not a feature; expected id:value or Sid:value",
    Fault.ID: f"the feature id in {{word}} is not a whole number from 0 to {LARGEST_ID:,}",
    Fault.VALUE: "the value in {word} is not a finite float32 number written with a decimal point",
    Fault.SUBJECTIVE_DOCUMENT: (
        "{word} is a subjectivity feature on the document line; remove it, or correct the sentence count in {header}"
    ),
    Fault.TOO_FEW_LINES: (
        "the document {header} ends early; it needs as many sentence lines as its count, then a document line"
    ),
    Fault.TOO_MANY_LINES: "found {line} after the last line of the document {header}; is its sentence count too small?",
}


class _Scanned(NamedTuple):
    text: NDArray[np.uint8]
    line_count: int
    report: NDArray[np.int64]
    labels: NDArray[np.int64]
    counts: NDArray[np.int64]
    ends: NDArray[np.int64]
    ids: NDArray[np.uint32]
    values: NDArray[np.float32]


def read_corpus(path: FilePath, labelled: bool = False) -> Corpus:
    """Read a feature file in the original's format.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped.
    labelled : bool
        Whether a document that has no label is an error.

    Returns
    -------
    Corpus
        Its `labels` are those of the file.
    """
    # A bytearray grows in place, so the corpus is never in memory twice.
    ids, values, ends = ([bytearray() for _ in range(3)] for _ in range(3))
    labels, counts = bytearray(), bytearray()
    line = 1
    unsorted = False
    first_unlabelled = None
    for part in parallel.stream(_scan, _whole_documents(path)):
        if part.report[scanner.FAULT]:
            raise _error(path, part, line)
        documents, sentences = part.report[scanner.DOCUMENTS], part.report[scanner.SENTENCES]
        for block, rows in enumerate((sentences, sentences, documents)):
            entries = part.report[scanner.ENTRIES + block]
            ends[block] += (part.ends[block, :rows] + len(ids[block]) // 4).data
            ids[block] += part.ids[block, :entries].data
            values[block] += part.values[block, :entries].data
        if labelled and first_unlabelled is None and not part.labels[:documents].all():
            first_unlabelled = _line_of_document(part, int(np.argmin(part.labels[:documents] != 0)), line)
        labels += part.labels[:documents].data
        counts += part.counts[:documents].data
        unsorted |= bool(part.report[scanner.UNSORTED])
        line += part.line_count
    if not labels:
        raise FileError(path, "is empty: it holds no documents")

    signs = np.frombuffer(labels, np.int64).astype(np.int8)
    if signs.max() == 1 and signs.min() == 0:
        signs[signs == 0] = -1
    elif first_unlabelled is not None:
        raise FileError(path, "label 0 means unlabelled here, but every document needs 1 or -1", first_unlabelled)
    blocks: dict[int, Block] = {}

    def finish(block: int) -> None:
        blocks[block] = Block(_matrix(ids[block], values[block], ends[block], unsorted))

    # Most files use one vector for polarity and subjectivity. One copy of it saves memory traffic.
    distinct = (0, 2) if all(arrays[0] == arrays[1] for arrays in (ends, ids, values)) else (0, 1, 2)
    parallel.run([partial(finish, block) for block in distinct], sum(map(len, ids)))
    return Corpus(blocks[0], blocks.get(1, blocks[0]), blocks[2], offsets_of(np.frombuffer(counts, np.int64)), signs)


def read_training_corpus(path: FilePath) -> Corpus:
    corpus = read_corpus(path, labelled=True)
    if corpus.labels.min() == corpus.labels.max():
        raise FileError(path, f"every document has the label {corpus.labels[0]}, and learning needs both classes")
    return corpus


def _whole_documents(path: FilePath) -> Iterator[bytes]:
    """Cut a file where documents start, so that the parts can be scanned independently."""
    held: list[bytes | memoryview] = []
    for chunk in read_chunks(path):
        # A large file is cut at the first header of each chunk, which is found without reading on.
        if held and (header := _HEADER.search(chunk)):
            view = memoryview(chunk)
            yield b"".join([*held, view[: header.start() + 1]])
            held = [view[header.start() + 1 :]]
            continue
        held.append(chunk)
        if sum(map(len, held)) > LARGEST_DOCUMENT:
            raise FileError(path, f"has a line or document of more than {LARGEST_DOCUMENT >> 20} MB, the limit")
    yield b"".join([*held, b"\n"])


def _scan(content: bytes) -> _Scanned:
    text = np.frombuffer(content, np.uint8)
    colons, breaks, lines = scanner.count_marks(text)
    # A row is at least two bytes long, and an entry four.
    rows = min(breaks, len(text) // 2)
    entries = min(colons, len(text) // 4)
    labels, counts = np.empty((2, rows // 2 + 1), np.int64)
    ends = np.empty((3, rows), np.int64)
    ids, values = np.empty((3, entries), np.uint32), np.empty((3, entries), np.float32)
    report = np.zeros(scanner.REPORT_SLOTS, np.int64)
    scanner.scan(text, labels, counts, ends.ravel(), ids.ravel(), values.ravel(), report)
    return _Scanned(
        text=text, line_count=lines, report=report, labels=labels, counts=counts, ends=ends, ids=ids, values=values
    )


def _line_at(part: _Scanned, position: int, first_line: int) -> int:
    return first_line + scanner.count_marks(part.text[:position])[2]


def _line_of_document(part: _Scanned, document: int, first_line: int) -> int:
    rows_before = document + int(np.sum(part.counts[:document] + 1))
    lines = enumerate(part.text.tobytes().splitlines(), first_line)
    return [number for number, line in lines if line.partition(b"#")[0].strip()][rows_before]


def _error(path: FilePath, part: _Scanned, first_line: int) -> FileError:
    def quote(pattern: re.Pattern[bytes], position: int) -> str:
        return repr(pattern.findall(part.text[position : position + 40].tobytes())[0].decode(errors="replace").strip())

    fault = Fault(part.report[scanner.FAULT])
    position, header = part.report[[scanner.POSITION, scanner.HEADER_POSITION]]
    cause = _CAUSES[fault].format(
        word=quote(_WORD, position),
        line=quote(_LINE, position),
        header=f"{quote(_LINE, header)} on line {_line_at(part, header, first_line)}",
    )
    return FileError(path, cause, _line_at(part, header if fault == Fault.TOO_FEW_LINES else position, first_line))


def _matrix(ids: bytearray, values: bytearray, ends: bytearray, unsorted: bool) -> Sparse:
    """Turn feature ids into columns in place."""
    entries = np.frombuffer(ids, np.uint32)
    span = int(entries.max(initial=0)) + 1
    distinct = np.empty(min(span, len(entries)), np.uint32)
    table = np.zeros(1 << min(span, 2 * len(entries)).bit_length(), np.uint32)
    distinct = distinct[: scanner.number_ids(entries, table, distinct)]
    order = np.argsort(distinct)
    columns = np.empty(len(order), np.uint32)
    columns[order] = np.arange(len(order))
    scanner.renumber(entries, columns)
    indptr = np.concatenate([[0], np.frombuffer(ends, np.int64)])
    part = Sparse(np.frombuffer(values, np.float32), entries, indptr, distinct[order].astype(np.int64))
    if not unsorted:
        return part
    matrix = part.to_matrix()
    matrix.sum_duplicates()
    return Sparse.of(matrix, part.ids)
