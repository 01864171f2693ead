"""Extraction and separation.

A *row vector* has one number for each row of a corpus: the sentences' polarity rows, then their
subjectivity rows, then the documents' rows. Scores are row vectors, and so are the coefficients
that make a cutting plane out of the rows.
"""

import math

import numpy as np

from svmsle.runtime.jit import Floats, FloatsOut, Integers, IntegersOut, MaskOut, Signs, helper, tight_kernel

# An unsigned index spares Numba its test for negative ones, which is a third of a tight loop.
unsigned = np.uint64

# The spare room that a kernel gets as `work`, in numbers for each sentence of the longest document.
WORK_PER_SENTENCE = 5


@helper
def _choose_highest(joint: FloatsOut, count: int, size: int, chosen: MaskOut, spare: FloatsOut) -> float:
    """Mark the `size` highest scores above zero, and give their threshold. Among equals the higher index wins."""
    left = 0
    for sentence in range(count):
        spare[unsigned(left)] = joint[sentence]
        left += joint[sentence] > 0.0
    threshold, ties, takes_all_ties = 0.0, 0, False
    # Quickselect without branches on the scores, which a processor cannot predict.
    # The candidates are in one half of `spare`. Those above the pivot stay, and those below go to the other half.
    wanted, draw, here = size, 0, 0
    while left > wanted:
        draw = (draw * 1103515245 + 12345) & 0x7FFFFFFF
        threshold, there = spare[unsigned(here + ((draw * left) >> 31))], count - here
        above = below = 0
        for candidate in range(left):
            score = spare[unsigned(here + candidate)]
            spare[unsigned(here + above)] = spare[unsigned(there + below)] = score
            above += score > threshold
            below += score < threshold
        if above <= wanted <= left - below:
            ties, takes_all_ties = wanted - above, wanted == left - below
            break
        is_higher = above > wanted
        wanted -= 0 if is_higher else left - below
        here, left = (here, above) if is_higher else (there, below)
    for sentence in range(count):
        chosen[sentence] = (joint[sentence] > threshold) | (takes_all_ties & (joint[sentence] == threshold))
    while ties > 0 and not takes_all_ties:
        count -= 1
        tied = joint[unsigned(count)] == threshold
        chosen[unsigned(count)] |= tied
        ties -= tied
    return threshold


@helper
def _choose_run(joint: FloatsOut, count: int, size: int, chosen: MaskOut, spare: IntegersOut) -> None:
    """Mark the best run of at most `size` sentences: the earliest among equals, then the shortest."""
    gain = 0.0
    for sentence in range(count):
        gain += joint[sentence] if joint[sentence] > 0.0 else 0.0
        chosen[sentence] = False
    if not 0.0 < gain < math.inf:
        return
    # Prefix sums are fixed-point, so that equal runs tie exactly wherever they lie. A score under
    # -2 * gain is in no winning run, so raising it to that changes nothing and bounds the sums.
    unit = 2.0 ** (math.floor(math.log2(gain * count)) - 59.0)
    unit = unit if unit > 0.0 else 5e-324
    prefix = best = best_start = best_stop = 0
    head = tail = count  # spare[:count] holds prefix sums, and spare[head:tail] starts by rising sum.
    for sentence in range(count):
        spare[sentence] = prefix
        while tail > head and spare[spare[tail - 1]] > prefix:
            tail -= 1
        spare[tail] = sentence
        tail += 1
        head += spare[head] <= sentence - size
        prefix += int((joint[sentence] if joint[sentence] > -2.0 * gain else -2.0 * gain) / unit)
        if prefix - spare[spare[head]] > best:
            best, best_start, best_stop = prefix - spare[spare[head]], spare[head], sentence + 1
    for sentence in range(best_start, best_stop):
        chosen[sentence] = True


@helper
def _extract(
    joint: FloatsOut, count: int, size: int, window: bool, chosen: MaskOut, spare: FloatsOut, queue: IntegersOut
) -> tuple[float, float]:
    """Mark the best extraction for one document's joint scores. Give its sum, and a threshold for `_excess`."""
    threshold = 0.0
    if window:
        _choose_run(joint, count, size, chosen, queue)
    else:
        threshold = _choose_highest(joint, count, size, chosen, spare)
    total = 0.0
    for sentence in range(count):
        total += joint[sentence] if chosen[sentence] else 0.0
    return total, threshold


@helper
def _excess(score: float, threshold: float) -> float:
    """For any threshold from 0 up, no extraction's sum is above size * threshold plus the sentences' excesses.

    At the best extraction's threshold, that ceiling is its sum.
    """
    return (score if score > threshold else threshold) - threshold


@tight_kernel
def extract(
    offsets: Integers,
    sizes: Integers,
    window: bool,
    joint: FloatsOut,
    chosen: MaskOut,
    totals: FloatsOut,
    work: FloatsOut,
    start: int,
    stop: int,
) -> None:
    """Mark each document's best extraction under the sentences' joint scores, and sum it."""
    queue = work.view(np.int64)
    for document in range(start, stop):
        first, count = offsets[document], offsets[document + 1] - offsets[document]
        totals[document] = _extract(joint[first:], count, sizes[document], window, chosen[first:], work, queue)[0]


@tight_kernel
def separate(
    offsets: Integers,
    sizes: Integers,
    norms: Floats,
    window: bool,
    labels: Signs,
    shares: Floats,
    given: Floats,
    origin: Floats,
    target: Floats,
    step: float,
    thresholds: FloatsOut,
    coefficients: FloatsOut,
    losses: FloatsOut,
    mistakes: FloatsOut,
    slopes: FloatsOut,
    work: FloatsOut,
    start: int,
    stop: int,
) -> None:
    """Find each document's most violated constraint at the scores origin + step * (target - origin).

    `given` is each sentence's norm in the given extraction, or 0 outside it. The outputs carry the
    document's share of the loss: the row vector that makes (joint features of the truth) - (joint
    features of the violator), the slack, whether the violator has the wrong label, and the slack's
    rate of change with the step. `thresholds` remembers each label's last one, which is usually
    near enough to show that one of the two labels need not be extracted for.
    """
    sentences = len(given)
    longest = len(work) // WORK_PER_SENTENCE
    right, wrong, spare = work[:longest], work[longest : 2 * longest], work[2 * longest : 4 * longest]
    chosen = work[4 * longest :].view(np.bool_)
    queue = spare.view(np.int64)
    for document in range(start, stop):
        first, count = offsets[document], offsets[document + 1] - offsets[document]
        label, size, norm = labels[document], sizes[document], norms[document]
        right_threshold, wrong_threshold = thresholds[2 * document], thresholds[2 * document + 1]
        truth, right_ceiling, wrong_ceiling = 0.0, size * right_threshold, size * wrong_threshold
        for sentence in range(count):
            row, other = unsigned(first + sentence), unsigned(sentences + first + sentence)
            polar = label * (origin[row] + step * (target[row] - origin[row]))
            subjective = origin[other] + step * (target[other] - origin[other])
            right[sentence], wrong[sentence] = subjective + polar, subjective - polar
            truth += given[row] * (subjective + polar)
            right_ceiling += _excess(subjective + polar, right_threshold)
            wrong_ceiling += _excess(subjective - polar, wrong_threshold)
        whole = 2 * sentences + document
        handicap = 1.0 - 2.0 * label * (origin[whole] + step * (target[whole] - origin[whole]))

        if_right, if_wrong = norm * right_ceiling, norm * wrong_ceiling + handicap
        trial, rival = (1, if_right) if if_wrong > if_right else (0, if_wrong)
        best, mistaken = -math.inf, 0
        for _ in range(2):
            place = trial * longest
            total, thresholds[2 * document + trial] = _extract(
                work[place:], count, size, window, chosen[place:], spare, queue
            )
            if norm * total + trial * handicap > best:
                best, mistaken = norm * total + trial * handicap, trial
            if best >= rival:
                break
            trial = 1 - trial

        share = shares[document] if best > truth else 0.0
        coefficients[whole] = 2.0 * label * share * mistaken
        slope = coefficients[whole] * (origin[whole] - target[whole])
        for sentence in range(count):
            row, other = unsigned(first + sentence), unsigned(sentences + first + sentence)
            taken = norm * chosen[unsigned(mistaken * longest + sentence)]
            for_polar = share * label * (given[row] - (1 - 2 * mistaken) * taken)
            for_subjective = share * (given[row] - taken)
            coefficients[row], coefficients[other] = for_polar, for_subjective
            slope += for_polar * (origin[row] - target[row]) + for_subjective * (origin[other] - target[other])
        losses[document], mistakes[document], slopes[document] = share * (best - truth), share * mistaken, slope
