"""One document's step of dual coordinate ascent.

A document's dual variables are a mixture of its constraints. Three marginals of that mixture are all that matter:
the share that has the wrong label, and for each sentence the shares that extract it with the right and the wrong one.

The table of terms has `WIDTH` numbers for each: its score in a sentence, its score in a document, and its squared
length. Rows are numbered as in a row vector (see `engine.kernels`).
"""

from typing import Annotated, Any

import numpy as np

from svmsle.runtime.jit import (
    Floats,
    Floats32Out,
    FloatsOut,
    Indices,
    Integers,
    Signs,
    helper,
    tight_kernel,
    tuple_of,
)

unsigned = np.uint64

WIDTH = 3
SQUARE = 2
# Places in `settings.BLOCKS`.
SUBJECTIVITY = 1
DOCUMENT = 2
# A kernel has one signature, so it always takes this many parts.
MOST_PARTS = 9
# The spare room that `ascend` gets as `work`, in numbers for each row of the longest document.
WORK_PER_ROW = 5
# A step that goes this far past the best point on its line is taken back to that point.
_OVERSHOOT = 1.3
# A label with less of the mixture moves its extraction as if it had this much, and not all the way to the best one.
_LEAST_MASS = 0.1
_MOST_ATTEMPTS = 40
_TINY = 1e-6

PartsIndices = Annotated[tuple, tuple_of(Indices, MOST_PARTS)]
PartsIntegers = Annotated[tuple, tuple_of(Integers, MOST_PARTS)]
PartsFloats = Annotated[tuple, tuple_of(Floats, MOST_PARTS)]


@helper
def _part_of(layout: Any, number: int, document: int, first: int, count: int) -> Any:
    """A part's arrays, terms and lane, its first row and count of rows in a document, and their place in that."""
    indices, indptrs, scales, blocks, first_terms, table = layout
    lane = int(blocks[number] == DOCUMENT)
    start, rows = (document, 1) if lane else (first, count)
    terms = table[WIDTH * first_terms[number] :]
    return indices[number], indptrs[number], scales[number], terms, lane, start, rows, blocks[number] * count


@helper
def _score_rows(part: Any, scores: FloatsOut, squares: FloatsOut) -> None:
    """Add to a document's scores and squared lengths what one part, as `_part_of` gives it, has of them."""
    indices, indptr, scales, table, lane, first, count, block_start = part
    for place in range(count):
        row = unsigned(first + place)
        score = square = np.float32(0.0)
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + unsigned(1)])):
            term = unsigned(WIDTH) * indices[entry]
            score += table[term + unsigned(lane)]
            square += table[term + unsigned(SQUARE)]
        scores[block_start + place] += scales[row] * score
        squares[block_start + place] += scales[row] * scales[row] * square


@helper
def _add_rows(part: Any, changes: FloatsOut, own: float, other: float) -> float:
    """Add one part's rows times their changes to the weights. Returns how much ½‖w‖² grows.

    `own` and `other` count the blocks of weights through which a row moves the scores in its lane and in the other.
    """
    indices, indptr, scales, table, lane, first, count, block_start = part
    growth = 0.0
    for place in range(count):
        row = unsigned(first + place)
        change = changes[block_start + place] * scales[row]
        if change == 0.0:
            continue
        for_own = np.float32(change * own)
        for_other = np.float32(change * other)
        before_and_after = np.float32(0.0)
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + unsigned(1)])):
            term = unsigned(WIDTH) * indices[entry]
            square = table[term + unsigned(SQUARE)]
            before = table[term + unsigned(lane)]
            after = before + for_own * square
            table[term + unsigned(lane)] = after
            table[term + unsigned(1 - lane)] += for_other * square
            before_and_after += before + after
        growth += 0.5 * change * before_and_after
    return growth


@helper
def _project(shares: FloatsOut, count: int, size: int) -> None:
    """Move to the nearest shares from 0 to 1 that add up to `size` at most, by lowering them all alike.

    Newton's method finds how far. The result is allowed even if that stops short.
    """
    low = lowering = high = 0.0
    for sentence in range(count):
        high = max(high, shares[sentence])
    total = 0.0
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        total = 0.0
        moving = 0
        for sentence in range(count):
            share = shares[sentence] - lowering
            total += min(max(share, 0.0), 1.0)
            moving += (share > 0.0) & (share < 1.0)
        if abs(total - size) < _TINY or (total < size and lowering == 0.0) or attempt == _MOST_ATTEMPTS:
            break
        low, high = (lowering, high) if total > size else (low, lowering)
        newton = lowering + (total - size) / moving if moving else low
        lowering = newton if low < newton < high else 0.5 * (low + high)
    shrinking = size / total if total > size else 1.0
    for sentence in range(count):
        shares[sentence] = shrinking * min(max(shares[sentence] - lowering, 0.0), 1.0)


@helper
def _propose(
    scores: FloatsOut,
    squares: FloatsOut,
    count: int,
    size: int,
    norm: float,
    right: FloatsOut,
    wrong: FloatsOut,
    mistaken: float,
    proposed: FloatsOut,
) -> float:
    """Improve the extractions of each label in turn, and then the share of the wrong label, which is returned.

    `proposed` gets the sentences' shares within the right label, and then within the wrong one. Rows are taken to be
    orthogonal. Polar scores are for the right label, and squared lengths are times the document's part of C.
    """
    stiffness = _TINY
    for sentence in range(count):
        stiffness = max(stiffness, norm * (squares[sentence] + squares[count + sentence]))
    for is_wrong in range(2):
        mass = max(mistaken if is_wrong else 1.0 - mistaken, _TINY)
        shares = wrong if is_wrong else right
        for sentence in range(count):
            joint = scores[count + sentence] + (1 - 2 * is_wrong) * scores[sentence]
            proposed[is_wrong * count + sentence] = shares[sentence] / mass + joint / (
                stiffness * max(mass, _LEAST_MASS)
            )
        _project(proposed[is_wrong * count :], count, size)

    slope = 1.0 - 2.0 * scores[2 * count]
    curvature = 4.0 * squares[2 * count] + _TINY
    for sentence in range(count):
        if_right = proposed[sentence]
        if_wrong = proposed[count + sentence]
        more_right = (1.0 - mistaken) * if_right - right[sentence]
        more_wrong = mistaken * if_wrong - wrong[sentence]
        polar = scores[sentence] - norm * squares[sentence] * (more_right - more_wrong)
        subjective = scores[count + sentence] - norm * squares[count + sentence] * (more_right + more_wrong)
        slope += norm * (if_wrong * (subjective - polar) - if_right * (subjective + polar))
        curvature += norm * norm * squares[sentence] * (if_right + if_wrong) ** 2
        curvature += norm * norm * squares[count + sentence] * (if_right - if_wrong) ** 2
    return min(max(mistaken + slope / curvature, 0.0), 1.0)


@tight_kernel
def ascend(
    documents: Integers,
    offsets: Integers,
    sizes: Integers,
    norms: Floats,
    labels: Signs,
    costs: Floats,
    indices: PartsIndices,
    indptrs: PartsIntegers,
    scales: PartsFloats,
    blocks: Integers,
    first_terms: Integers,
    sharing: Floats,
    table: Floats32Out,
    right: FloatsOut,
    wrong: FloatsOut,
    mistaken: FloatsOut,
    coefficients: FloatsOut,
    work: FloatsOut,
) -> None:
    """Take a step for each of the documents in turn, and add what it does to the weights to the rows' coefficients.

    `costs` are the documents' parts of C. Each part belongs to one of `blocks`, and its terms begin in the table at
    its `first_terms`. `sharing` has the `own` and the `other` of `_add_rows` for each block.
    """
    layout = indices, indptrs, scales, blocks, first_terms, table
    sentences = len(right)
    longest = len(work) // WORK_PER_ROW
    scores, squares, changes = work[:longest], work[longest : 2 * longest], work[2 * longest : 3 * longest]
    proposed, moves = work[3 * longest : 4 * longest], work[4 * longest :]
    for document in documents:
        first = offsets[document]
        count = offsets[document + 1] - first
        whole = 2 * count
        label, norm, cost = labels[document], norms[document], costs[document]

        for row in range(whole + 1):
            scores[row] = squares[row] = 0.0
        for number in range(len(blocks)):
            _score_rows(_part_of(layout, number, document, first, count), scores, squares)
        for row in range(whole + 1):
            block = DOCUMENT if row == whole else int(row >= count)
            squares[row] *= cost * sharing[2 * block]
            scores[row] *= 1 if block == SUBJECTIVITY else label

        share = _propose(
            scores, squares, count, sizes[document], norm, right[first:], wrong[first:], mistaken[document], proposed
        )
        more_mistaken = share - mistaken[document]
        changes[whole] = 2.0 * label * cost * more_mistaken
        # The dual's slope along the step, and the part of that which comes from ½‖w‖².
        pull = label * changes[whole] * scores[whole]
        for sentence in range(count):
            more_right = moves[sentence] = (1.0 - share) * proposed[sentence] - right[first + sentence]
            more_wrong = moves[count + sentence] = share * proposed[count + sentence] - wrong[first + sentence]
            changes[sentence] = -label * cost * norm * (more_right - more_wrong)
            changes[count + sentence] = -cost * norm * (more_right + more_wrong)
            pull += label * changes[sentence] * scores[sentence] + changes[count + sentence] * scores[count + sentence]
        slope = cost * more_mistaken - pull
        if slope <= _TINY * cost:
            continue

        # The whole step is made first, since that is what measures its curvature.
        step = factor = 1.0
        for is_correction in range(2):
            growth = 0.0
            for number in range(len(blocks)):
                own = factor * sharing[2 * blocks[number]]
                other = factor * sharing[2 * blocks[number] + 1]
                growth += _add_rows(_part_of(layout, number, document, first, count), changes, own, other)
            curvature = 2.0 * (growth - pull)
            if is_correction or curvature <= _OVERSHOOT * slope:
                break
            step = slope / curvature
            factor = step - 1.0

        mistaken[document] += step * more_mistaken
        coefficients[2 * sentences + document] += step * changes[whole]
        for sentence in range(count):
            right[first + sentence] += step * moves[sentence]
            wrong[first + sentence] += step * moves[count + sentence]
            coefficients[first + sentence] += step * changes[sentence]
            coefficients[sentences + first + sentence] += step * changes[count + sentence]
