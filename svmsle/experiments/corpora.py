"""The public corpora: Pang and Lee's reviews, Zaidan et al.'s rationales, and Thomas et al.'s debates."""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from svmsle.errors import InputError
from svmsle.experiments import archives
from svmsle.experiments.archives import Archive, Members
from svmsle.runtime.arrays import Mask
from svmsle.runtime.ranges import offsets_of, sum_ranges

MOVIES = Archive(
    "https://www.cs.cornell.edu/people/pabo/movie-review-data/review_polarity.tar.gz",
    "fc0dccc2671af5db3c5d8f81f77a1ebfec953ecdd422334062df61ede36b2179",
)
RATIONALES = Archive("https://www.cs.jhu.edu/~ozaidan/rationales/review_polarity_rationales.zip")
DEBATES = Archive("https://www.cs.cornell.edu/home/llee/data/convote/convote_v1.1.tar.gz")

DEBATE_SEGMENTS = {"training_set": 2740, "development_set": 257, "test_set": 860}


class MovieReview(NamedTuple):
    number: int
    label: str
    sentences: list[str]


class Speaker(NamedTuple):
    """All that one speaker said in one debate, as the sentences of each segment."""

    part: str
    name: str
    vote: str
    segments: list[list[str]]


def _expect(found: Counter[str], expected: dict[str, int]) -> None:
    if found != expected:
        raise InputError(f"it should hold the documents {expected}, but holds {dict(found)}")


def reviews() -> list[MovieReview]:
    """The 2,000 movie reviews, by number. A review's fold is its number // 100."""

    def parse(members: Members) -> list[MovieReview]:
        found = [
            MovieReview(int(name[1]), path.parent.name, [line.strip() for line in text.split("\n") if line.strip()])
            for path, text in members
            if (name := re.match(r"cv(\d{3})_", path.name))
        ]
        _expect(Counter(review.label for review in found), {"neg": 1000, "pos": 1000})
        return sorted(found)

    return archives.load(MOVIES, parse)


def rationales(of: list[MovieReview]) -> Mask:
    """Which sentences overlap a span that Zaidan et al.'s annotators marked. Fold 9 has none."""

    def parse(members: Members) -> dict[tuple[int, str], str]:
        found = {
            (int(name[2]), name[1]): text
            for path, text in members
            if (name := re.fullmatch(r"withRats_(pos|neg)/\1R_([0-8]\d\d)\.txt", "/".join(path.parts[-2:])))
        }
        _expect(Counter(label for _, label in found), {"neg": 900, "pos": 900})
        return found

    marked = archives.load(RATIONALES, parse)
    return np.concatenate([align(review.sentences, marked.get((review.number, review.label), "")) for review in of])


def align(sentences: list[str], marked: str) -> Mask:
    """Match a marked copy to the sentences word by word, since its spacing differs and a few were retouched."""

    def words(text: str) -> list[str]:
        return re.findall("[a-z0-9]+", text.lower())

    sentence_words = list(map(words, sentences))
    tokens = list[str]()
    in_span = list[bool]()
    is_open = False
    for piece in re.split("(</?(?:POS|NEG)>)", marked):
        if re.fullmatch("</?(POS|NEG)>", piece):
            is_open = piece[1] != "/"
        else:
            tokens += words(piece)
            in_span += [is_open] * (len(tokens) - len(in_span))
    flat = [word for sentence in sentence_words for word in sentence]
    blocks = [(0, 0, len(flat))] if flat == tokens else SequenceMatcher(None, flat, tokens, False).get_matching_blocks()
    flags = np.zeros(len(flat), np.bool_)
    for start, other, size in blocks:
        flags[start : start + size] = in_span[other : other + size]
    return sum_ranges(flags, offsets_of(list(map(len, sentence_words)))) > 0


def speakers() -> list[Speaker]:
    def parse(members: Members) -> list[Speaker]:
        segments = sorted(
            (path.parent.name, name[1], name[2], path.name, text)
            for path, text in members
            if path.parent.parent.name == "data_stage_three"
            and (name := re.fullmatch(r"(\d+_\d+)_\d+_\w\w([YN])\.txt", path.name))
        )
        _expect(Counter(part for part, *_ in segments), DEBATE_SEGMENTS)
        grouped = defaultdict(list)
        for part, speaker, vote, _, text in segments:
            grouped[part, speaker, vote].append(
                [sentence.strip() for sentence in text.split("  ") if sentence.strip()] or [""]
            )
        return [Speaker(*key, found) for key, found in grouped.items()]

    return archives.load(DEBATES, parse)
