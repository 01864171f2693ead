"""The *forms* that a version 2 model mutes, such as "Posted by NAME on DATE". Training finds no new ones.

A form's key joins a frame (how the sentence opens or ends, or the sentence before it), a length and a place.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmsle.runtime.arrays import Ids, Mask
from svmsle.runtime.ranges import places


def matching(forms: Ids, texts: Any) -> Mask:
    texts = replace(texts, words=["0" if word.isdecimal() else word for word in texts.words])
    starts = texts.spans[:-1]
    stops = texts.spans[1:]
    from_start = places(texts.offsets)
    from_end = from_start - np.repeat(np.diff(texts.offsets), np.diff(texts.offsets))
    previous = np.where(from_start > 0, np.roll(starts, 1), starts)

    frames = [texts.hashes(starts, np.minimum(starts + length, stops)) for length in (1, 2, 3)]
    frames += [texts.hashes(np.maximum(stops - length, starts), stops) for length in (2, 3)]
    frames.append(np.where(previous < starts, texts.hashes(previous, starts), frames[0]))
    keys = np.array(frames) ^ (np.arange(len(frames))[:, None] << 48) ^ (stops - starts)
    return np.isin(np.vstack([keys ^ (from_start << 24), keys ^ (from_end << 24)]), forms).sum(axis=0) > 0
