"""Write the synthetic film reviews in this folder: python data_sample/generate.py [FOLDER]

No person wrote or labelled them. In each, a few verdict sentences carry the label, among plot
sentences whose emotional words say nothing of it.
"""

import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from svmsle.engine.corpus import Corpus, unit_rows
from svmsle.engine.settings import Settings
from svmsle.engine.training.guesses import positional
from svmsle.formats.original.data_writer import write_corpus
from svmsle.formats.original.latent import guess_lines
from svmsle.reports.safety import csv_bytes
from svmsle.text.tokens import words_of

SEED, TRAINING, NEW = 2010, 400, 60

ADJECTIVES = {
    "pos": "wonderful brilliant charming delightful clever graceful splendid witty gripping lovely",
    "neg": "dreadful dull clumsy awful tedious lifeless foolish miserable shallow tiresome",
}
ASPECTS = "acting script direction pacing dialogue ending music editing photography casting"
VERDICTS = (
    "I found the {aspect} {adjective}.",
    "Frankly, the {aspect} is {adjective}.",
    "Overall I thought it was {adjective} and {other}.",
    "To my mind the {aspect} feels {adjective} throughout.",
    "I have rarely seen {aspect} this {adjective}.",
    "Honestly, this film is {adjective}.",
)
PEOPLE = "baker pilot widow detective farmer violinist smuggler teacher sailor astronomer"
PLACES = "harbour village desert orchard castle station market island observatory circus"
THINGS = "letter map violin fortune key diary horse painting recipe telescope"
PLOTS = (
    "A {adjective} {person} arrives at the {place} with a stolen {thing}.",
    "The {person} spends a {adjective} winter at the {place}.",
    "Soon a {adjective} {person} asks about the {thing}.",
    "Their {adjective} journey leads to a {other} {place}.",
    "The {person} hides the {thing} from a {adjective} neighbour.",
    "Years later, the {thing} turns up at the {place}.",
    "Meanwhile the {person} writes home about the {adjective} weather.",
)


class Review(NamedTuple):
    label: str
    sentences: list[str]
    verdicts: list[int]


def sentence(draw: random.Random, templates: tuple[str, ...], mood: str) -> str:
    adjective, other = draw.sample(ADJECTIVES[mood].split(), 2)
    nouns = {"aspect": ASPECTS, "person": PEOPLE, "place": PLACES, "thing": THINGS}
    chosen = {slot: draw.choice(words.split()) for slot, words in nouns.items()}
    text = draw.choice(templates).format(adjective=adjective, other=other, **chosen)
    return text.replace("A awful", "An awful").replace(" a awful", " an awful")


def review(draw: random.Random, label: str) -> Review:
    opposite, length = "neg" if label == "pos" else "pos", draw.randint(7, 13)
    verdicts: set[int] = set()
    while len(verdicts) < round(0.3 * length):
        verdicts.add(int(draw.triangular(0, length, length)))  # Reviewers tend to judge last.
    story = draw.choices([label, opposite], k=3)
    sentences = [
        sentence(draw, VERDICTS, label if draw.random() < 0.93 else opposite)
        if place in verdicts
        else sentence(draw, PLOTS, draw.choice(story))
        for place in range(length)
    ]
    return Review(label, sentences, sorted(verdicts))


def word_features(reviews: list[Review], vectoriser: CountVectorizer) -> Corpus:
    """The paper's features: which words each sentence and each review has, at unit length."""
    sentences = unit_rows(vectoriser.transform(text for one in reviews for text in one.sentences))
    documents = unit_rows(vectoriser.transform(" ".join(one.sentences) for one in reviews))
    corpus = Corpus.from_matrices(sentences, [len(one.sentences) for one in reviews], document=documents)
    return corpus.labelled([1 if one.label == "pos" else -1 for one in reviews])


def main(folder: Path) -> None:
    draw = random.Random(SEED)
    reviews = [review(draw, ("pos", "neg")[number % 2]) for number in range(TRAINING + NEW)]
    for name, part in ("reviews.csv", reviews[:TRAINING]), ("new_reviews.csv", reviews[TRAINING:]):
        rows = [(" ".join(one.sentences), one.label, " ".join(map(str, one.verdicts)), "synthetic") for one in part]
        (folder / name).write_bytes(csv_bytes(("text", "label", "verdicts", "source"), rows))

    train = reviews[:200]
    vectoriser = CountVectorizer(analyzer=words_of, binary=True, dtype=np.float32)
    vectoriser.fit(" ".join(one.sentences) for one in train)
    corpus = word_features(train, vectoriser)
    write_corpus(folder / "train.txt", corpus)
    write_corpus(folder / "test.txt", word_features(reviews[TRAINING:], vectoriser))
    guess = positional("last", corpus.offsets, Settings(size=25))
    (folder / "train.init.last25").write_bytes(guess_lines(guess, corpus.offsets))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
