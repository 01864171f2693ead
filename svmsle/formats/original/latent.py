"""Latent files, predictions and sentence scores: the original's lists of extractions."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Labels
from svmsle.engine.model import Extractions, Prediction, Scores
from svmsle.errors import FileError
from svmsle.formats.files import FilePath, read_whole
from svmsle.formats.original.numbers import NUMBER, check_lines, integer_lines
from svmsle.runtime.arrays import Offsets, Vector
from svmsle.runtime.ranges import offsets_of, places, sum_ranges


def read_latent(path: FilePath, offsets: Offsets) -> Extractions:
    """Read an extraction for each of the documents that `offsets` describes."""
    lengths = np.diff(offsets)
    content = re.sub(rb"#.*", b"", read_whole(path, (16 << 20) + 32 * int(offsets[-1] + len(lengths)))) + b"\n"
    check_lines(path, content, rb"%b(?:[ \t]++%b)*+" % (NUMBER, NUMBER), "a count, then that many sentence indexes")
    numbers = np.fromstring(content.replace(b"\n", b" nan "), sep=" ")
    widths = np.diff(np.flatnonzero(np.isnan(numbers)), prepend=-1) - 1
    lines = np.flatnonzero(widths) + 1
    numbers = numbers[~np.isnan(numbers)]
    if len(lines) != len(lengths):
        cause = f"has {len(lines):,} extractions, but the data has {len(lengths):,} documents"
        raise FileError(path, cause, lines[len(lengths)] if len(lines) > len(lengths) else None)

    counts = widths[lines - 1] - 1
    heads = offsets_of(counts + 1)[:-1]
    if len(wrong := np.flatnonzero(numbers[heads] != counts)):
        cause = f"the count is {numbers[heads[wrong[0]]]:g}, but {counts[wrong[0]]} indexes follow it"
        raise FileError(path, cause, lines[wrong[0]])
    indexes = np.delete(numbers, heads)
    owners = np.repeat(np.arange(len(counts)), counts)
    if len(wrong := np.flatnonzero((indexes < -1) | (indexes >= lengths[owners]) | (indexes != np.floor(indexes)))):
        owner = owners[wrong[0]]
        cause = f"the index {indexes[wrong[0]]:g} is out of range: this document has {lengths[owner]} sentences, from 0"
        raise FileError(path, cause, lines[owner])
    owners, indexes = owners[indexes >= 0], indexes[indexes >= 0]
    rows = (offsets[owners] + indexes).astype(np.int64)
    uses = np.bincount(rows, minlength=offsets[-1])
    if len(wrong := np.flatnonzero(uses[rows] > 1)):
        raise FileError(path, f"the index {indexes[wrong[0]]:g} is repeated", lines[owners[wrong[0]]])
    return Extractions(uses > 0, counts)


def _lines(heads: NDArray[np.integer], offsets: Offsets, extractions: Extractions, joint: Vector | None) -> bytes:
    """List extractions by falling `joint` score, higher index first among equals, or else in document order."""
    rows = np.flatnonzero(extractions.chosen)
    taken = sum_ranges(extractions.chosen, offsets)
    if joint is not None:
        rows = rows[np.lexsort((-rows, -joint[rows], np.repeat(np.arange(len(taken)), taken)))]
    slots = offsets_of(extractions.counts)
    padded = np.full(slots[-1], -1)
    padded[places(offsets_of(taken)) + np.repeat(slots[:-1], taken)] = rows - np.repeat(offsets[:-1], taken)
    return integer_lines(heads, padded, slots)


def _ranked_lines(heads: NDArray[np.integer], scores: Scores, labels: Labels, extractions: Extractions) -> bytes:
    structure = scores.structure
    return _lines(heads, structure.offsets, extractions, None if structure.window else scores.joint(labels))


def guess_lines(guess: Extractions, offsets: Offsets) -> bytes:
    return _lines(guess.counts, offsets, guess, None)


def inferred_lines(scores: Scores, labels: Labels) -> bytes:
    extractions = scores.infer(labels)
    return _ranked_lines(extractions.counts, scores, labels, extractions)


def prediction_lines(scores: Scores, prediction: Prediction) -> bytes:
    return _ranked_lines(prediction.labels, scores, prediction.labels, prediction.extractions)


def score_blocks(scores: Scores, prediction: Prediction) -> Iterator[bytes]:
    """The output of `-a`, a document at a time."""
    offsets = scores.structure.offsets
    polar, subjective = scores.polar, scores.subjective
    table = np.column_stack([places(offsets), polar, subjective, subjective + polar, subjective - polar])
    for document, line in enumerate(prediction_lines(scores, prediction).splitlines(keepends=True)):
        rows = table[offsets[document] : offsets[document + 1]]
        totals = prediction.positive[document], prediction.negative[document], scores.document[document]
        yield line + b"SENTENCE POS SCORE: %f\nSENTENCE NEG SCORE: %f\nDOCUMENT POLARITY SCORE: %f\n" % totals
        if prediction.extractions.counts[document]:
            yield b"SENTENCE: [polar] [subj] [joint pos] [joint neg]\n"
        yield (b"%d: %f %f %f %f\n" * len(rows)) % tuple(rows.ravel().tolist()) + b"\n"
