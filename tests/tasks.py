"""Small labelled texts whose reasons are known, and models of them that tests share."""

from functools import cache

import numpy as np

from svmsle import SVMsle

THINGS = ["room", "soup", "bed", "garden", "towel", "lobby"]
FILLERS = [
    "We came by train on Sunday.",
    "Our key was on the desk.",
    "The bus stops outside.",
    "My sister booked it in May.",
    "There is a church across the road.",
    "We stayed for three nights.",
    "The car park is at the back.",
    "Breakfast starts at seven.",
]
CUES = {
    "bad": ["filthy", "dreadful", "awful", "nasty"],
    "good": ["lovely", "superb", "wonderful", "charming"],
    "lost": ["missing", "stolen", "mislaid", "gone"],
}


def reason(random, cue):
    return f"The {random.choice(THINGS)} was {random.choice(CUES[cue])}."


def document(random, cues, fillers=3):
    """A reason for each cue, anywhere among sentences that say nothing."""
    sentences = [reason(random, cue) for cue in cues] + random.choice(FILLERS, fillers).tolist()
    return random.permutation(sentences).tolist()


def is_reason(sentence, cue):
    return sentence.split()[-1].rstrip(".") in CUES[cue]


def classes(counts, seed=0, fillers=3, noise=0.0):
    """`counts` maps cues to numbers of documents. With `noise`, that share of the reasons is for any class."""
    random = np.random.default_rng(seed)
    labels = random.permutation([cue for cue, count in counts.items() for _ in range(count)]).tolist()

    def cues(label):
        return [random.choice(list(counts)) if random.random() < noise else label for _ in range(random.integers(1, 4))]

    return [document(random, cues(label), fillers) for label in labels], labels


def ratings(count=120, seed=0):
    """From 1 to 4 stars: one more for each of three reasons that is good."""
    random = np.random.default_rng(seed)
    stars = (1 + np.arange(count) % 4).tolist()
    return [document(random, ["good"] * (own - 1) + ["bad"] * (4 - own), 2) for own in stars], stars


def task(kind, seed=0):
    if kind == "ratings":
        return ratings(seed=seed)
    return classes({"bad": 40, "good": 60} | ({"lost": 30} if kind == "three" else {}), seed)


KINDS = ["two", "three", "ratings"]


@cache
def model_of(kind):
    return SVMsle(ordinal=kind == "ratings").fit(*task(kind))
